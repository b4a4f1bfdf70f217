// Edit actions. The status shows "Saved" only after the server has written the edit to disk.

import { fetchJson, day, buildDayUrl, fetchDayJson } from "./api.js";
import { showDialog, getElement, createElement, showStatus } from "./dom.js";
import {
  cursor,
  getFirstSelectedElement,
  moveCursorTo,
  layOutPages,
  getSelectionRange,
} from "./pages.js";
import { getSelectedItem, highlightItem, panel, showPanel } from "./panel.js";
import * as timeline from "./timeline.js";

const SEALED = "[***]";

export async function redrawPages(turn = cursor.turn, word = cursor.word) {
  await layOutPages();
  if (day.turns)
    await moveCursorTo(await fetchDayJson(`/place?turn=${turn}&word=${Math.min(word, 1e6)}`));
}

export async function refreshPanel() {
  await showPanel();
  timeline.drawTimeline({ data: await fetchDayJson("/timeline") });
}

async function saveEdit(change, path = "/edits") {
  showStatus("Saving…");
  const { turn, notes = [], ...summary } = await fetchJson(buildDayUrl(path), {
    version: day.version,
    ...change,
  });
  Object.assign(day, summary);
  showStatus(["Saved", ...notes].join(". "));
  const keepsCursor =
    turn === undefined || turn === cursor.turn || ["replace", "split"].includes(change.action);
  await (change.action === "split"
    ? redrawPages(turn + 1, 0)
    : keepsCursor
      ? redrawPages()
      : redrawPages(turn, 0));
  await refreshPanel();
}

async function fetchSelectedWords(wholeTurn = false) {
  const [first, last] = getSelectionRange();
  const turn = await fetchDayJson(`/turns/${first.turn}`);
  const words = turn.text.split(" ").filter(Boolean);
  const start = wholeTurn ? 0 : Math.min(first.word, words.length);
  const stop =
    wholeTurn || last.turn > first.turn ? words.length : Math.min(last.word + 1, words.length);
  const span = { turn: first.turn, word: start, length: stop - start };
  return { span, text: words.slice(start, stop).join(" "), turnData: turn };
}

function showInlineEditor(element, text) {
  const editor = createElement("textarea", {
    id: "editor",
    value: text,
    rows: 1,
    spellcheck: false,
    ariaLabel: "Words",
  });
  const isLong = text.length > 24;
  editor.style.left = isLong ? "5ch" : `${element.offsetLeft - 4}px`;
  editor.style.maxWidth = `${day.width + 1}ch`;
  element.parentNode.append(editor);
  editor.focus();
  if (!isLong) editor.select();
  return new Promise((resolve) => {
    editor.onkeydown = (event) => {
      if (!["Enter", "Escape"].includes(event.key)) return;
      event.preventDefault();
      event.stopPropagation();
      editor.remove();
      getElement("pages").focus();
      resolve(event.key === "Enter" ? editor.value : null);
    };
  });
}

async function rewriteWords(span, original, correction) {
  try {
    await saveEdit({ action: "rewrite", ...span, text: correction });
  } catch (error) {
    if (correction.trim()) error.message += ` You typed: ${correction}`;
    throw error;
  }
  if (!original || !correction.trim() || span.length > 3 || panel.type === "similar") return;
  const query = {
    turn: Math.min(span.turn, day.turns - 1),
    word: span.word + correction.trim().split(/\s+/).length - 1,
    heard: original,
    said: correction,
  };
  if ((await fetchDayJson("/similar", query)).count) await showPanel("similar", query);
}

export async function editWords(wholeTurn) {
  const { span, text } = await fetchSelectedWords(wholeTurn);
  if (text.includes(SEALED)) return showStatus("Sealed words cannot be edited.", true);
  const correction = await showInlineEditor(getFirstSelectedElement(), text);
  if (correction !== null && correction !== text) await rewriteWords(span, text, correction);
}

export const deleteWords = async () => rewriteWords((await fetchSelectedWords()).span, "", "");

// Selects the panel item at the cursor, so that no action applies to an item the cursor has left.
export function selectItemAtCursor() {
  const [first] = getSelectionRange();
  const isAtCursor = (item) =>
    item.turn === first.turn && (item.word === first.word || item.length === 0);
  highlightItem(
    getSelectedItem() && isAtCursor(getSelectedItem())
      ? panel.index
      : panel.items.findIndex(isAtCursor),
  );
  return getSelectedItem();
}

const isSpeakerDoubt = (item) => panel.type === "errorCandidates" && item?.speaker;
const assignSpeaker = (turn, speaker, role) => saveEdit({ action: "speaker", turn, speaker, role });

export async function acceptSuggestion(number) {
  const item = selectItemAtCursor();
  if (panel.type === "suggestions" && item && number === 1)
    return saveEdit({ id: item.id }, "/suggestions");
  if (isSpeakerDoubt(item) && number === 1)
    return assignSpeaker(item.turn, item.speaker.label, item.speaker.role);
  const suggestion = item?.alternatives?.[number - 1];
  if (!suggestion) return showStatus(`This word has no alternative ${number}.`, true);
  const words = (await fetchDayJson(`/turns/${item.turn}`)).text.split(" ");
  const original = words.slice(item.word, item.word + suggestion.length).join(" ");
  await rewriteWords(
    { turn: item.turn, word: item.word, length: suggestion.length },
    original,
    suggestion.text,
  );
}

export async function confirmWords() {
  const { span, turnData } = await fetchSelectedWords();
  await (isSpeakerDoubt(selectItemAtCursor())
    ? assignSpeaker(span.turn, turnData.speaker, turnData.role)
    : saveEdit({ action: "confirm", ...span }));
}

export const splitTurn = async () =>
  saveEdit({ action: "split", ...(await fetchSelectedWords()).span });
export const joinTurns = () => saveEdit({ action: "join", turn: cursor.turn });
export const undoEdit = () => saveEdit({ action: "undo" });

export async function changeSpeaker(onward) {
  const { turnData } = await fetchSelectedWords();
  const roleChoices = ["as listed", "lawyer", "witness", "judge", "other"];
  const formValues = await showDialog(
    onward ? `${turnData.speaker}, from here on, is` : "This turn's speaker is",
    [
      {
        name: "speaker",
        label: "Name",
        value: turnData.speaker,
        suggestions: Object.keys(day.speakers),
      },
      { name: "role", label: "Role", choices: roleChoices },
    ],
  );
  if (!formValues) return;
  const speaker =
    Object.keys(day.speakers).find(
      (name) => name.toLowerCase() === formValues.speaker.trim().toLowerCase(),
    ) ?? formValues.speaker;
  const role =
    formValues.role === roleChoices[0] ? (day.speakers[speaker] ?? turnData.role) : formValues.role;
  await saveEdit({ action: "speaker", turn: cursor.turn, speaker, role, onward });
}

export async function editParenthetical() {
  const { turnData } = await fetchSelectedWords();
  const formValues = await showDialog("After this turn", [
    { name: "text", label: "Parenthetical", value: turnData.note ?? "" },
  ]);
  if (formValues) await saveEdit({ action: "parenthetical", turn: cursor.turn, ...formValues });
}

export async function replaceEverywhere() {
  const old = (await fetchSelectedWords()).text.replace(/[.,?!;:]+$/, "");
  const formValues = await showDialog(
    "Replace in the whole day, and add to the case's terms",
    [
      { name: "new", label: "Write", value: old },
      { name: "old", label: "In place of", value: old },
    ],
    "Replace",
  );
  if (formValues) await saveEdit({ action: "replace", ...formValues });
}

function renderSealMatch({ key, day: dayName, location, text, exact }) {
  return createElement(
    "label",
    { className: "match" },
    createElement("input", { type: "checkbox", name: key, checked: true }),
    `${[dayName, location, exact ? "" : "(similar)"].filter(Boolean).join(" ")}: ${text}`,
  );
}

export async function redactSelection() {
  const [first, last] = getSelectionRange();
  const clampWordIndex = (position) => Math.min(position.word, 1e6);
  const range = {
    turn: first.turn,
    word: clampWordIndex(first),
    last_turn: last.turn,
    last_word: clampWordIndex(last),
  };
  const { matches } = await fetchJson(buildDayUrl("/seals/matches"), {
    version: day.version,
    ...range,
  });
  const warning =
    "Seal the selected words? They are removed from exports, and later days' models are rebuilt.";
  const matchList = createElement(
    "div",
    { id: "matches" },
    matches.length ? "These are sealed too, unless you untick them:" : null,
    ...matches.map(renderSealMatch),
  );
  const accepted = await showDialog(warning, [], "Seal", matchList, true);
  if (!accepted) return;
  const declined = matches.map((match) => match.key).filter((key) => !(key in accepted));
  await saveEdit({ ...range, declined }, "/seals");
}
