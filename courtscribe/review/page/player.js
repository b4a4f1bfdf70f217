// Audio playback.

import { day, buildDayUrl } from "./api.js";
import { getElement, formatTime, showStatus } from "./dom.js";

export const audio = getElement("audio");
const RESUME_REWIND_SECONDS = 1;
// Longer than the gap that the server leaves between two files, in which a late track may end.
const RECESS_PAUSE_SECONDS = 6;
const SECONDS_PER_DAY = 24 * 3600;
let track = 0;
let stopTime = Infinity;

export function loadTrack(trackNumber = 0, seconds = 0) {
  const wasPlaying = !audio.paused;
  track = trackNumber;
  getElement("microphone").textContent = !day.tracks
    ? "No recording"
    : track
      ? `Microphone ${track}`
      : "All microphones";
  if (!day.tracks) return audio.pause();
  audio.src = buildDayUrl(`/audio/${track}.wav`);
  audio.currentTime = seconds;
  if (wasPlaying) playRange(seconds, stopTime);
}

export function playRange(start, end = Infinity) {
  if (!day.tracks || start === null) return;
  stopTime = end;
  audio.currentTime = Math.max(0, start);
  // AbortError only means that a later play() or pause() interrupted this call.
  audio
    .play()
    .catch(
      (error) =>
        error.name === "AbortError" || showStatus(`The audio cannot play: ${error.message}`, true),
    );
}

export const togglePlayback = () =>
  audio.paused ? playRange(audio.currentTime - RESUME_REWIND_SECONDS) : audio.pause();
export const skipSeconds = (seconds) =>
  (audio.currentTime = Math.max(0, audio.currentTime + seconds));
export const selectNextTrack = () => loadTrack((track + 1) % (day.tracks + 1), audio.currentTime);
export const hasStopTime = () => stopTime < Infinity;

export function changeSpeed(step) {
  const rate = Math.min(2, Math.max(0.4, Math.round((audio.playbackRate + step) * 10) / 10));
  audio.playbackRate = audio.defaultPlaybackRate = rate;
  getElement("speed").textContent = `${rate}×`;
}

const findSitting = (seconds) => day.sittings?.findLast((sitting) => sitting.start <= seconds);

// A recess between .trm files keeps its true length, which can be hours of silence.
function skipRecess() {
  const current = findSitting(audio.currentTime);
  const next = day.sittings?.find((sitting) => sitting.start > audio.currentTime);
  if (!current || !next || audio.paused || hasStopTime()) return;
  if (audio.currentTime > current.start + current.seconds + RECESS_PAUSE_SECONDS)
    audio.currentTime = next.start;
}

function describeSitting(seconds) {
  const sitting = findSitting(seconds);
  if (!sitting || sitting.clock_seconds === null) return sitting?.name ?? "";
  const clockSeconds = (sitting.clock_seconds + seconds - sitting.start) % SECONDS_PER_DAY;
  return `${sitting.name}, ${formatTime(clockSeconds)} by the clock`;
}

export function addTimeListener(listener) {
  let displayedTime = -1;
  setInterval(() => {
    if (audio.currentTime >= stopTime) audio.pause();
    skipRecess();
    getElement("play").textContent = audio.paused ? "Play" : "Pause";
    if (audio.currentTime === displayedTime) return;
    displayedTime = audio.currentTime;
    getElement("clock").textContent = formatTime(displayedTime);
    getElement("clock").title = describeSitting(displayedTime);
    listener(displayedTime);
  }, 40);
}
