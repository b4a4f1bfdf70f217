"""Speaker activity: the part of each track that neither noise nor bleed explains."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from courtscribe.audio import Samples
from courtscribe.audio.spectra import BAND_OF_BIN, FRAMES_PER_SECOND, HOP, compute_stft, invert_stft

Span = tuple[int, int]
"""(start, end) frame indices, with `end` exclusive."""

_MIN_POWER_TO_BLEED_RATIO = 4.0
_MIN_POWER_TO_NOISE_RATIO = 1.9
_ECHO_DECAY_PER_FRAME = 0.6
_STRONG_ONSET_THRESHOLD = 0.45
_WEAK_ONSET_THRESHOLD = 0.25
_OFFSET_THRESHOLD = 0.12
_SECOND_VOICE_DB = 0.7
_SHORT_PAUSE_FRAMES = round(0.4 * FRAMES_PER_SECOND)
_TOLERANCE_FRAMES = round(0.12 * FRAMES_PER_SECOND)
# Overlapping speakers mask each other's words, so a cut in a shorter gap could split a word.
_MAX_MASKED_GAP_FRAMES = round(0.7 * FRAMES_PER_SECOND)
_LONG_PAUSE_FRAMES = round(1.0 * FRAMES_PER_SECOND)


@dataclass(frozen=True)
class Activity:
    power: Samples
    noise: Samples
    bleed: Samples
    """(tracks, frames, bands): the power expected from the other speakers."""
    own_fraction: Samples
    """(tracks, frames): the fraction of a frame that comes from the track's own speaker."""

    @classmethod
    def from_power(cls, power: Samples, noise: Samples, leakage: Samples) -> "Activity":
        signal_power = np.maximum(power - noise, 0)
        # Bleed is delayed and reverberant, so each frame's power decays over the next frames.
        reverberant_power = signal_power.copy()
        for lag in range(1, 9):
            echo = signal_power[:, :-lag] * _ECHO_DECAY_PER_FRAME ** (lag - 1)
            np.maximum(reverberant_power[:, lag:], echo, out=reverberant_power[:, lag:])
        # Cap the threshold at the geometric midpoint between the level ratios when either of the
        # two speakers talks, so that adjacent microphones do not suppress each other.
        geometric_midpoint = np.sqrt(leakage / np.maximum(leakage.transpose(1, 0, 2), 1e-20))
        threshold_ratios = np.minimum(_MIN_POWER_TO_BLEED_RATIO * leakage, geometric_midpoint)
        threshold, bleed = np.zeros((2, *power.shape), np.float32)
        for source, source_power in enumerate(reverberant_power):
            np.maximum(threshold, threshold_ratios[source, :, None] * source_power, out=threshold)
            np.maximum(bleed, leakage[source, :, None] * source_power, out=bleed)
        # Averaging over three frames reduces the noise variance, so weaker speech is detected.
        is_own = (
            ndimage.uniform_filter1d(power - threshold, 3, axis=1)
            > _MIN_POWER_TO_NOISE_RATIO * noise
        )
        # The square root stops one strong band from dominating the weighted sum.
        magnitude = np.sqrt(power / noise)
        own_fraction = (magnitude * is_own).sum(2) / np.maximum(
            magnitude.sum(2), power.shape[2] / 2
        )
        return cls(power, noise, bleed, own_fraction)

    def find_speech_spans(self) -> list[list[Span]]:
        """Each track's speech spans. A long pause or another speaker's interjection ends a span."""
        smoothed = ndimage.uniform_filter1d(self.own_fraction, 5)
        # A weak signal may be bleed, so only the dominant track gets the lower onset threshold.
        is_dominant = smoothed >= ndimage.maximum_filter1d(smoothed.max(0), 21)
        onsets = smoothed > np.where(is_dominant, _WEAK_ONSET_THRESHOLD, _STRONG_ONSET_THRESHOLD)
        bursts = list(
            map(_find_bursts, smoothed, onsets & (is_dominant | self._detect_second_voice()))
        )
        spans_by_track = []
        for track, track_bursts in enumerate(bursts):
            other_bursts = [
                span for other in bursts[:track] + bursts[track + 1 :] for span in other
            ]
            spans: list[Span] = []
            for start, end in track_bursts:
                if (
                    spans
                    and start - (previous_end := spans[-1][1])
                    < _LONG_PAUSE_FRAMES + 2 * _TOLERANCE_FRAMES
                ):
                    is_masked = any(
                        a < previous_end + _TOLERANCE_FRAMES and b > start - _TOLERANCE_FRAMES
                        for a, b in other_bursts
                    )
                    if is_masked and start - previous_end < _MAX_MASKED_GAP_FRAMES:
                        start = spans.pop()[0]
                    elif is_masked:
                        # Another speaker fills the gap and may mask speech: split it in half.
                        start = (previous_end + start) // 2
                        spans[-1] = (spans[-1][0], start)
                    elif not any(previous_end < (a + b) / 2 < start for a, b in other_bursts):
                        start = spans.pop()[0]
                spans.append((start, end))
            spans_by_track.append(spans)
        return spans_by_track

    def _detect_second_voice(self) -> NDArray[np.bool_]:
        """(tracks, frames): whether the mean level over all bands exceeds bleed plus noise.

        A harmonic at a room resonance leaks far more than usual, but only in one or two bands. A
        second voice raises the whole spectrum.
        """
        decibels = 10 * np.log10((self.power + 1e-20) / (self.bleed + self.noise)).mean(2)
        local_peak: Samples = ndimage.maximum_filter1d(ndimage.uniform_filter1d(decibels, 7), 21)
        return local_peak > _SECOND_VOICE_DB

    def suppress_bleed(
        self, block: Samples, track: int, span: Span, overlap_mask: NDArray[np.bool_]
    ) -> Samples:
        """The samples of `span`, with bleed attenuated to the noise floor in `overlap_mask`."""
        start, end = span
        samples = block[track, start * HOP : end * HOP].copy()
        for first, last in find_runs(overlap_mask[start:end]):
            frames = slice(start + first, start + last)
            power = self.power[track, frames] + 1e-20
            target_power = np.maximum(
                power - 2 * self.bleed[track, frames], self.noise[track, frames]
            )
            gains = np.sqrt(np.minimum(target_power / power, 1))[:, BAND_OF_BIN]
            low, high = max(first - 1, 0), min(last + 1, end - start)
            stft = compute_stft(samples[low * HOP : high * HOP])
            stft[first - low : last - low] *= gains
            samples[low * HOP : high * HOP] = invert_stft(stft)
        return samples


def find_runs(mask: NDArray[np.bool_]) -> list[Span]:
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _find_bursts(own_fraction: Samples, onsets: NDArray[np.bool_]) -> list[Span]:
    """Hysteresis: the runs of `own_fraction` over the offset threshold that contain an onset."""
    merged: list[Span] = []
    for start, end in find_runs(own_fraction > _OFFSET_THRESHOLD):
        if merged and start - merged[-1][1] < _SHORT_PAUSE_FRAMES:
            start = merged.pop()[0]
        merged.append((start, end))
    return [(start, end) for start, end in merged if onsets[start:end].any()]
