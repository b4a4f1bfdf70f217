// The timeline canvas: speaker turns, local perplexity with threshold and switches, and anomalies.

import { day } from "./api.js";
import { getElement } from "./dom.js";

const canvas = getElement("timeline");
const backgroundCanvas = document.createElement("canvas");
const [LEFT_MARGIN, RIGHT_MARGIN, HEIGHT] = [132, 12, 102];
const COLOURS = { judge: "#6d4c9f", lawyer: "#1d4f91", witness: "#1c7c54", other: "#7a7f88" };
let [data, anomalies, playheadSeconds] = [{ turns: [], perplexity: [] }, [], 0];

const getDuration = () => day.seconds || data.turns.at(-1)?.[2] || 1;
const secondsToX = (seconds) =>
  LEFT_MARGIN + (seconds / getDuration()) * (canvas.clientWidth - LEFT_MARGIN - RIGHT_MARGIN);
export const offsetToSeconds = (offset) =>
  (Math.max(0, offset - LEFT_MARGIN) / (canvas.clientWidth - LEFT_MARGIN - RIGHT_MARGIN)) *
  getDuration();

export function drawTimeline(changes = {}) {
  data = changes.data ?? data;
  anomalies = changes.anomalies ?? anomalies;
  for (const layer of [canvas, backgroundCanvas]) {
    Object.assign(layer, {
      width: canvas.clientWidth * devicePixelRatio,
      height: HEIGHT * devicePixelRatio,
    });
  }
  const context = backgroundCanvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "10px system-ui, sans-serif";
  context.textBaseline = "middle";
  drawSpeakers(context, 4, 50);
  drawPerplexity(context, 56, 30);
  drawLabel(context, "Anomalies", 94);
  for (const { start_time: start, mark } of anomalies.filter(
    (anomaly) => anomaly.start_time !== null,
  )) {
    context.fillStyle = { relevant: "#b3261e", "not relevant": "#c9ced6" }[mark] ?? "#e08a00";
    context.fillRect(secondsToX(start) - 2, 90, 5, 8);
  }
  drawPlayhead(playheadSeconds);
}

export function drawPlayhead(seconds) {
  playheadSeconds = seconds;
  if (!backgroundCanvas.width) return;
  const context = canvas.getContext("2d");
  context.clearRect(0, 0, canvas.width, canvas.height);
  context.drawImage(backgroundCanvas, 0, 0);
  context.fillRect(secondsToX(seconds) * devicePixelRatio, 0, devicePixelRatio, canvas.height);
}

function drawLabel(context, text, y) {
  context.fillStyle = "#565e6b";
  context.fillText(text, 12, y, LEFT_MARGIN - 18);
}

function drawSpeakers(context, top, height) {
  const speakers = [...new Set(data.turns.map(([speaker]) => speaker))];
  // With many speakers, each role shares a lane.
  const getLane = (speaker) => (speakers.length > 5 ? day.speakers[speaker] : speaker);
  const lanes = [...new Set(speakers.map(getLane))];
  const laneHeight = Math.min(14, height / lanes.length);
  lanes.forEach((lane, index) => drawLabel(context, lane, top + (index + 0.5) * laneHeight));
  for (const [speaker, start, end] of data.turns) {
    context.fillStyle = COLOURS[day.speakers[speaker]];
    context.fillRect(
      secondsToX(start),
      top + lanes.indexOf(getLane(speaker)) * laneHeight + 1,
      Math.max(1, secondsToX(end) - secondsToX(start)),
      laneHeight - 2,
    );
  }
}

function drawPerplexity(context, top, height) {
  const points = data.perplexity;
  drawLabel(context, "Local perplexity", top + 9);
  drawLabel(context, points.length ? "- - threshold   ▲▼ switch" : "(needs 600 words)", top + 21);
  const values = points.flatMap(([, local, threshold]) => [local, threshold]);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const valueToY = (value) => top + height - 3 - ((value - low) / (high - low || 1)) * (height - 6);
  for (const [column, dashes] of [
    [1, []],
    [2, [4, 3]],
  ]) {
    context.beginPath();
    context.setLineDash(dashes);
    for (const point of points) context.lineTo(secondsToX(point[0]), valueToY(point[column]));
    context.stroke();
  }
  points.forEach(([start, , threshold, isAbove], index) => {
    if (isAbove === (points[index - 1]?.[3] ?? false)) return;
    context.fillStyle = isAbove ? "#b3261e" : "#1c7c54";
    context.fillText(isAbove ? "▲" : "▼", secondsToX(start) - 4, valueToY(threshold));
  });
}
