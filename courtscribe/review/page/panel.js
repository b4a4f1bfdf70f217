// The side panel: error candidates, anomalies, search results, labels or the edit history.

import { day, fetchJson, fetchDayJson } from "./api.js";
import { getElement, createElement } from "./dom.js";
import { moveCursorTo, underlineErrorCandidates } from "./pages.js";
import * as timeline from "./timeline.js";

export const panel = { type: "errorCandidates", items: [], index: -1, query: null, classes: [] };
export const getSelectedItem = () => panel.items[panel.index];

const renderDetails = (...parts) => createElement("small", {}, parts.filter(Boolean).join(" · "));
const formatCitation = (item) => item.page && `${day.page_numbers[item.page - 1]}:${item.line}`;
const renderButton = (action, key, text) => {
  const element = createElement(
    "button",
    { tabIndex: -1 },
    createElement("kbd", {}, key),
    " ",
    text,
  );
  element.dataset.action = action;
  return element;
};
const renderSuggestions = (item) =>
  (item.alternatives ?? []).map(({ text, length }, n) =>
    renderButton(`accept${n + 1}`, n + 1, length > 1 ? `${text} (for ${length} words)` : text),
  );

const PANEL_TYPES = {
  errorCandidates: {
    hint: "n next, 1 to 4 accept, k keep, Enter edit",
    loadItems: loadErrorCandidates,
    renderRow: (item) => [
      createElement("b", {}, item.text),
      renderDetails(formatCitation(item), item.reason),
      ...renderSuggestions(item),
      ...(item.speaker ? [renderButton("accept1", 1, item.speaker.label)] : []),
    ],
  },
  search: {
    hint: "n next, r replace everywhere",
    loadItems: async () => addCountToHeading("Found", await fetchDayJson("/search", panel.query)),
    renderRow: (item) => [item.context, renderDetails(formatCitation(item))],
  },
  similar: {
    hint: "n next, 1 accept, d back to the doubts",
    loadItems: async () =>
      addCountToHeading(
        `Sounds like “${panel.query.said}”`,
        await fetchDayJson("/similar", panel.query),
      ),
    renderRow: (item) => [
      item.context,
      renderDetails(formatCitation(item)),
      ...renderSuggestions(item),
    ],
  },
  suggestions: {
    hint: "n next, 1 accept. None enters the record until you accept it.",
    loadItems: async () => addCountToHeading("Suggestions", await fetchDayJson("/suggestions")),
    renderRow: (item) => [
      createElement("b", {}, item.text),
      renderDetails(formatCitation(item), item.reason),
      renderButton("accept1", "1", "Accept"),
    ],
  },
  anomalies: {
    hint: "n next, y relevant, i not relevant",
    loadItems: loadAnomalies,
    renderRow: (item) => [
      item.text,
      renderDetails(formatCitation(item), item.speaker, item.mark, item.reason),
      renderButton("relevant", "y", "Relevant"),
      renderButton("irrelevant", "i", "Not relevant"),
    ],
  },
  labels: {
    hint: "n next, t type a label, 1 to 4 a label in use",
    loadItems: loadLabels,
    renderRow: (item) => [
      item.text,
      renderDetails(
        item.source,
        item.label ? `labelled ${item.label}` : item.guess && `perhaps ${item.guess[0]}`,
      ),
      ...panel.classes.slice(0, 4).map((name, n) => renderButton(`accept${n + 1}`, n + 1, name)),
      renderButton("label", "t", "Label…"),
    ],
  },
  history: {
    hint: "u undo. `courtscribe history` prints the full history.",
    loadItems: async () => [
      "History",
      (await fetchDayJson("/history")).edits.reverse().slice(0, 200),
    ],
    renderRow: (item) => [
      renderDetails(item.action, new Date(item.time).toLocaleString()),
      ...item.changes.slice(0, 3).map(renderDiff),
    ],
  },
};

const addCountToHeading = (heading, result) => [`${heading}: ${result.count}`, result.places];

async function loadErrorCandidates() {
  const result = await fetchDayJson("/doubts");
  underlineErrorCandidates(result.places.filter((candidate) => candidate.chance > 0.15));
  return addCountToHeading("Doubts, likeliest error first", result);
}

export async function loadAnomalies() {
  const { places: findings } = await fetchDayJson("/anomalies");
  timeline.drawTimeline({
    anomalies: findings.filter((anomaly, rank) => rank < 10 || anomaly.mark),
  });
  return [
    findings.length ? "Unusual passages" : "None are ranked yet. Run courtscribe run.",
    findings,
  ];
}

async function loadLabels() {
  const result = await fetchJson("/api/labels");
  panel.classes = result.classes;
  const heading = result.stop ? `Enough: ${result.stop}` : `Round ${result.round}: turns to label`;
  return [heading, [...result.asked, ...result.labelled]];
}

function renderDiff({ before, after }) {
  const splitWords = (turns) =>
    turns.flatMap((turn) =>
      `${turn.speaker}: ${turn.text}${turn.note ? ` (${turn.note})` : ""}`.split(" "),
    );
  const [oldWords, newWords] = [splitWords(before), splitWords(after)];
  const commonPrefix = [];
  while (oldWords.length && oldWords[0] === newWords[0]) {
    commonPrefix.push(oldWords.shift());
    newWords.shift();
  }
  while (oldWords.length && oldWords.at(-1) === newWords.at(-1)) {
    oldWords.pop();
    newWords.pop();
  }
  return createElement(
    "div",
    {},
    `${commonPrefix.slice(-4).join(" ")} `,
    createElement("del", {}, oldWords.join(" ")),
    " ",
    createElement("ins", {}, newWords.join(" ")),
  );
}

export async function showPanel(panelType = panel.type, query = panel.query) {
  const index = panelType === panel.type && query === panel.query ? panel.index : -1;
  Object.assign(panel, { type: panelType, query, items: [] });
  if (panelType === "labels") getElement("heading").textContent = "Choosing turns to label…";
  const [heading, items] = await PANEL_TYPES[panelType].loadItems();
  Object.assign(panel, { items, index: Math.min(index, items.length - 1) });
  getElement("heading").textContent = heading;
  getElement("hint").textContent = PANEL_TYPES[panelType].hint;
  getElement("list").replaceChildren(
    ...items.map((item) => createElement("li", {}, ...PANEL_TYPES[panelType].renderRow(item))),
  );
  for (const tab of document.querySelectorAll("nav button"))
    tab.ariaPressed = tab.dataset.action === panelType;
  highlightItem(panel.index);
}

export function highlightItem(index) {
  panel.index = index;
  [...getElement("list").children].forEach(
    (row, rowIndex) => (row.ariaCurrent = rowIndex === index),
  );
  getElement("list").children[index]?.scrollIntoView({ block: "nearest" });
}

export async function selectItem(index) {
  highlightItem(Math.min(Math.max(index, 0), panel.items.length - 1));
  if (getSelectedItem()?.page) await moveCursorTo(getSelectedItem());
}
