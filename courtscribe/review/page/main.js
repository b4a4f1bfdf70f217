// Entry point: key bindings, event handlers and loading a day.

import { fetchJson, day, buildDayUrl, fetchDayJson, sendRequest } from "./api.js";
import { showDialog, getElement, createElement, showStatus } from "./dom.js";
import * as editing from "./editing.js";
import * as pages from "./pages.js";
import {
  selectItem,
  getSelectedItem,
  highlightItem,
  loadAnomalies,
  panel,
  showPanel,
} from "./panel.js";
import * as player from "./player.js";
import * as timeline from "./timeline.js";

let caseInfo;
const createMoveAction = (unit, step) => (event) => pages.moveCursorBy(unit, step, event.shiftKey);

// Action name: [keys, help text, handler]. Function keys also work while typing.
const ACTIONS = {
  play: [["Space", "F9"], "Play with a step back, or pause", player.togglePlayback],
  stop: [["F4"], "Stop", stopPlayback],
  back: [[",", "F7"], "Back 3 seconds", () => player.skipSeconds(-3)],
  forward: [[".", "F8"], "Forward 3 seconds", () => player.skipSeconds(3)],
  slower: [["-", "F2"], "Slower", () => player.changeSpeed(-0.1)],
  faster: [["=", "F3"], "Faster", () => player.changeSpeed(0.1)],
  microphone: [["m"], "Next microphone, or all", player.selectNextTrack],
  playWord: [["h"], "Hear the word", () => playSelectedWord(0.05)],
  playFromWord: [
    ["H"],
    "Play on from the word",
    () => player.playRange(pages.getCursorElement().position.start),
  ],
  left: [["ArrowLeft"], "Word before (Shift selects)", createMoveAction("word", -1)],
  right: [["ArrowRight"], "Next word", createMoveAction("word", 1)],
  up: [["ArrowUp"], "Line above", createMoveAction("line", -1)],
  down: [["ArrowDown"], "Line below", createMoveAction("line", 1)],
  pageUp: [["PageUp"], "Page before", createMoveAction("page", -1)],
  pageDown: [["PageDown"], "Next page", createMoveAction("page", 1)],
  goTo: [["g"], "Go to a page or a time", promptForPosition],
  search: [["/"], "Search", promptForSearch],
  edit: [["Enter"], "Edit the selected words", () => editing.editWords(false)],
  editTurn: [["e"], "Edit the whole turn", () => editing.editWords(true)],
  remove: [["Delete", "Backspace"], "Delete the selected words", editing.deleteWords],
  split: [["s"], "Split the turn before the word", editing.splitTurn],
  join: [["j"], "Join the turn to the one before", editing.joinTurns],
  speaker: [["w"], "Change this turn's speaker", () => editing.changeSpeaker(false)],
  speakerOnward: [["W"], "Change the speaker from here on", () => editing.changeSpeaker(true)],
  parenthetical: [["p"], "Add a parenthetical", editing.editParenthetical],
  replace: [["r"], "Replace a name everywhere", editing.replaceEverywhere],
  redact: [["X"], "Seal the selected words", editing.redactSelection],
  undo: [["u", "Ctrl+z"], "Undo", editing.undoEdit],
  errorCandidates: [["d"], "List doubts", () => showPanel("errorCandidates", null)],
  suggestions: [["S"], "List suggestions", () => showPanel("suggestions", null)],
  anomalies: [["a"], "List anomalies", () => showPanel("anomalies", null)],
  labels: [["l"], "List turns to label", () => showPanel("labels", null)],
  history: [["v"], "List the history", () => showPanel("history", null)],
  next: [["n"], "Next in the list", () => visitItem(panel.index + 1)],
  previous: [["N"], "Previous in the list", () => visitItem(panel.index - 1)],
  ...Object.fromEntries(
    [1, 2, 3, 4].map((n) => [
      `accept${n}`,
      [[`${n}`], n > 1 ? null : "Accept an alternative (1 to 4)", () => acceptOption(n)],
    ]),
  ),
  confirm: [["k"], "Keep the word as it is", () => runAndAdvance(editing.confirmWords)],
  relevant: [["y"], "The anomaly is relevant", () => markAnomaly("relevant")],
  irrelevant: [["i"], "The anomaly is not relevant", () => markAnomaly("not relevant")],
  label: [["t"], "Type a label", promptForLabel],
  export: [["x"], "Export", exportDay],
  day: [["o"], "Open another day", promptForDay],
  help: [["?"], "These keys", showHelp],
};
const IMMEDIATE_ACTIONS = ["play", "stop", "back", "forward", "slower", "faster"];

function playSelectedWord(marginSeconds) {
  const position = pages.getFirstSelectedElement()?.position;
  if (position && position.start !== null)
    player.playRange(position.start - marginSeconds, position.end + marginSeconds + 0.1);
}

async function stopPlayback() {
  const position = !player.audio.paused && pages.getPlayingPosition();
  player.audio.pause();
  if (position && !isTyping()) await pages.moveCursorTo(position);
}

async function visitItem(index) {
  await selectItem(index);
  if (!getSelectedItem()?.page) return;
  if (panel.type === "anomalies")
    player.playRange(getSelectedItem().start_time, getSelectedItem().end_time ?? 0);
  else playSelectedWord(1);
}

// A resolved item is removed from the list, so the next item then has the same index.
async function runAndAdvance(action) {
  const [panelType, item] = [panel.type, editing.selectItemAtCursor()];
  const [index, version] = [panel.index, day.version];
  await action();
  if (item && version !== day.version) await visitItem(panel.type === panelType ? index : 0);
}

const acceptOption = (n) =>
  panel.type === "labels"
    ? saveLabel(panel.classes[n - 1])
    : runAndAdvance(() => editing.acceptSuggestion(n));

async function markAnomaly(relevance) {
  const item = panel.type === "anomalies" && getSelectedItem();
  if (!item) return showStatus("Choose an anomaly first: a, then n.", true);
  await fetchJson(
    `/api/anomalies/${item.key}`,
    { mark: item.mark === relevance ? "" : relevance },
    "PUT",
  );
  showStatus("Saved");
  await showPanel();
  await visitItem(0);
}

async function saveLabel(name) {
  const item = panel.type === "labels" && getSelectedItem();
  if (!item || name === undefined)
    return showStatus("Choose a turn to label first: l, then n, then t.", true);
  await fetchJson(`/api/labels/${item.key}`, { label: name }, "PUT");
  showStatus("Saved");
  await showPanel();
  highlightItem(0);
}

async function promptForLabel() {
  const formValues = await showDialog("Label (leave empty to remove it)", [
    { name: "label", label: "Label", suggestions: panel.classes },
  ]);
  if (formValues) await saveLabel(formValues.label);
}

async function promptForSearch() {
  const query = await showDialog(
    "Search",
    [{ name: "text", label: "Words", value: panel.query?.text }],
    "Search",
  );
  if (!query) return;
  await showPanel("search", query);
  await selectItem(0);
}

async function seekTo(seconds) {
  player.audio.currentTime = seconds;
  await pages.moveCursorTo(await fetchDayJson(`/place?seconds=${seconds}`));
}

async function promptForPosition() {
  const formValues = await showDialog(
    "Go to",
    [{ name: "position", label: "Page, or H:MM:SS" }],
    "Go",
  );
  const parts = formValues?.position.split(":").map(Number);
  if (!parts || parts.some(Number.isNaN)) return;
  if (parts.length > 1) return seekTo(parts.reduce((total, part) => 60 * total + part));
  const page = day.page_numbers.findIndex((number) => number >= parts[0]) + 1 || day.pages;
  getElement("pages").children[page - 1].scrollIntoView();
  await pages.moveCursorTo({ turn: -1, word: 0, page });
}

async function exportDay() {
  const formValues = await showDialog(
    "Export this day",
    [{ name: "format", label: "Format", choices: caseInfo.formats, value: "pdf" }],
    "Export",
  );
  if (!formValues) return;
  const href = URL.createObjectURL(
    await (await sendRequest(buildDayUrl(`/export.${formValues.format}`))).blob(),
  );
  createElement("a", { href, download: `${day.name}.${formValues.format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

async function promptForDay() {
  caseInfo = await fetchJson("/api/case");
  const formValues = await showDialog(
    "Open",
    [{ name: "day", label: "Day", choices: caseInfo.days, value: day.name }],
    "Open",
  );
  if (formValues) await openDay(formValues.day);
}

function showHelp() {
  const rows = Object.values(ACTIONS)
    .filter(([, text]) => text)
    .map(([keys, text]) =>
      createElement(
        "div",
        {},
        text,
        createElement(
          "span",
          {},
          ...keys.flatMap((key) => [" ", createElement("kbd", {}, key.replace("Arrow", ""))]),
        ),
      ),
    );
  return showDialog(
    "Keys. A foot pedal can send the function keys.",
    [],
    "Close",
    createElement("div", { className: "keys" }, ...rows),
  );
}

async function openDay(name, turn = 0, word = 0) {
  const isNew = name !== day.name;
  day.name = name;
  Object.assign(day, await fetchJson(buildDayUrl()));
  history.replaceState(null, "", `/#${encodeURIComponent(name)}`);
  getElement("day").textContent = name;
  if (isNew) player.loadTrack();
  await editing.redrawPages(turn, word);
  getElement("pages").focus();
  if (isNew) Object.assign(panel, { type: "errorCandidates", query: null, index: -1 });
  await editing.refreshPanel();
  await loadAnomalies();
}

async function handleError(error) {
  if (error.status === 409)
    await openDay(day.name, pages.cursor.turn, pages.cursor.word).catch(() => {});
  showStatus(error.message, true);
}

// Actions run serially, so that each key press sees the state that the previous one produced.
let actionQueue = Promise.resolve();
const enqueueAction = (action) => (actionQueue = actionQueue.then(action).catch(handleError));
const dispatchAction = (name, event) =>
  IMMEDIATE_ACTIONS.includes(name)
    ? ACTIONS[name][2](event)
    : enqueueAction(() => ACTIONS[name][2](event));
const isTyping = () => getElement("dialog").open || getElement("editor") !== null;

addEventListener("keydown", (event) => {
  const key =
    (event.ctrlKey || event.metaKey ? "Ctrl+" : "") + (event.key === " " ? "Space" : event.key);
  const name = Object.keys(ACTIONS).find((actionName) => ACTIONS[actionName][0].includes(key));
  const activatesButton = event.target.tagName === "BUTTON" && ["Enter", "Space"].includes(key);
  if (!name || event.altKey || activatesButton || (isTyping() && !/^F\d/.test(key))) return;
  event.preventDefault();
  dispatchAction(name, event);
});

addEventListener("click", (event) => {
  if (isTyping()) return event.target.closest("#editor, dialog") || getElement("editor")?.focus();
  const [word, row, control] = [".word", "#list li", "[data-action]"].map((selector) =>
    event.target.closest(selector),
  );
  const index = [...getElement("list").children].indexOf(row);
  if (word)
    enqueueAction(() =>
      pages.moveCursorTo(word.position, event.shiftKey).then(() => playSelectedWord(0.05)),
    );
  if (row) enqueueAction(() => (control ? selectItem(index) : visitItem(index)));
  if (control) dispatchAction(control.dataset.action, event);
  if (event.target.id === "timeline")
    enqueueAction(() => seekTo(timeline.offsetToSeconds(event.offsetX)));
  if (word || row || control) getElement("pages").focus();
});

addEventListener(
  "dblclick",
  (event) => event.target.closest(".word") && !isTyping() && dispatchAction("edit", event),
);
addEventListener("resize", () => timeline.drawTimeline());
// Page loading is queued, because a running action may be about to change the day's version.
getElement("pages").addEventListener("scroll", () =>
  isTyping() ? null : enqueueAction(pages.loadVisiblePages),
);

let lastLookupTime = 0;
player.addTimeListener((seconds) => {
  timeline.drawPlayhead(seconds);
  const followsPlayback = !player.audio.paused && !player.hasStopTime() && !isTyping();
  if (
    !pages.highlightPlayingWord(seconds, followsPlayback) &&
    followsPlayback &&
    Date.now() - lastLookupTime > 1000
  ) {
    lastLookupTime = Date.now();
    enqueueAction(async () => pages.moveCursorTo(await fetchDayJson(`/place?seconds=${seconds}`)));
  }
});

enqueueAction(async () => {
  caseInfo = await fetchJson("/api/case");
  getElement("title").textContent = caseInfo.title;
  const requestedDay = decodeURIComponent(location.hash.slice(1));
  if (!caseInfo.days.length) throw new Error("No day has a transcript yet. Run courtscribe run.");
  await openDay(caseInfo.days.includes(requestedDay) ? requestedDay : caseInfo.days.at(-1));
});
