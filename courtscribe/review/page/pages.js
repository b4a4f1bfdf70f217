// The transcript pages and the cursor. Only pages near the viewport are loaded.

import { day, fetchDayJson } from "./api.js";
import { getElement, createElement } from "./dom.js";

const viewport = getElement("pages");
const pageLoads = new Map();
let candidateKeys = new Set();
export const cursor = { turn: 0, word: 0, page: 1, anchor: null };

const comparePositions = (a, b) => a.turn - b.turn || a.word - b.word;
const getPageWords = (page) => [...(viewport.children[page - 1]?.querySelectorAll(".word") ?? [])];
const getLoadedWords = () => [...viewport.querySelectorAll(".word")];

export function layOutPages() {
  viewport.style.setProperty("--lines", day.lines);
  viewport.style.setProperty("--width", day.width);
  while (viewport.children.length > day.pages) viewport.lastChild.remove();
  while (viewport.children.length < day.pages)
    viewport.append(createElement("section", { className: "page" }));
  pageLoads.clear();
  return loadVisiblePages();
}

export function loadVisiblePages() {
  const height = viewport.scrollHeight / day.pages;
  const first = Math.max(1, Math.floor(viewport.scrollTop / height));
  const last = Math.min(
    day.pages,
    Math.ceil((viewport.scrollTop + viewport.clientHeight) / height) + 1,
  );
  [...viewport.children].forEach((page, index) => {
    const isFar = (index + 1 < first || index + 1 > last) && index + 1 !== cursor.page;
    if (isFar && page.firstChild && !page.querySelector("#editor")) {
      page.replaceChildren();
      pageLoads.delete(index + 1);
    }
  });
  return Promise.all(
    Array.from({ length: last - first + 1 }, (_, index) => loadPage(first + index)),
  );
}

function loadPage(page) {
  if (page < 1 || page > day.pages) return null;
  if (!pageLoads.has(page)) {
    const loading = fetchDayJson(`/pages/${page}`).then(({ lines }) => {
      if (pageLoads.get(page) !== loading) return;
      const rows = lines.map((line) => renderLine(line, page));
      // A cover or an index can have more rows than other pages, in the same height.
      const scale = Math.min(1, day.lines / lines.length);
      viewport.children[page - 1].style.setProperty("--row-scale", scale);
      viewport.children[page - 1].replaceChildren(
        createElement("div", { className: "page-number" }, day.page_numbers[page - 1]),
        ...rows,
      );
      updateWordClasses();
    });
    pageLoads.set(page, loading);
  }
  return pageLoads.get(page);
}

function renderLine({ turn, number, lead, words }, page) {
  const row = createElement("div", { className: "line" }, lead);
  row.dataset.number = number ?? "";
  for (const [text, start, end, wordIndex] of words) {
    // Generated text has no wordIndex. Of it, only the untranscribed-speech marker is selectable.
    const isMarker = turn !== null && /^\(Speech|^\(Speaking/.test(text);
    const word = wordIndex ?? (isMarker ? Infinity : null);
    const position = { turn, word, page, start, end };
    row.append(
      word === null ? text : createElement("span", { className: "word", position }, text),
      " ",
    );
  }
  return row;
}

export function getSelectionRange() {
  return [cursor, cursor.anchor ?? cursor]
    .sort(comparePositions)
    .map(({ turn, word }) => ({ turn, word }));
}

export function getCursorElement() {
  const words = getPageWords(cursor.page);
  return (
    words.findLast(
      (word) => comparePositions(word.position, cursor) <= 0 && word.position.turn === cursor.turn,
    ) ??
    words.find(
      (word) => comparePositions(word.position, cursor) >= 0 || word.position.turn === cursor.turn,
    ) ??
    words.at(-1)
  );
}

export const getFirstSelectedElement = () =>
  viewport.querySelector(".chosen") ?? getCursorElement();

function updateWordClasses() {
  const [first, last] = getSelectionRange();
  const cursorElement = getCursorElement();
  for (const word of getLoadedWords()) {
    const { position } = word;
    word.classList.toggle(
      "chosen",
      word === cursorElement ||
        (comparePositions(first, position) <= 0 && comparePositions(position, last) <= 0),
    );
    word.classList.toggle(
      "error-candidate",
      candidateKeys.has(`${position.turn}:${position.word}`),
    );
  }
}

export function underlineErrorCandidates(candidates) {
  candidateKeys = new Set(candidates.map(({ turn, word }) => `${turn}:${word}`));
  updateWordClasses();
}

export async function moveCursorTo({ turn, word, page, length = 1 }, extend = false) {
  const anchor = extend
    ? (cursor.anchor ?? { ...cursor })
    : length > 1
      ? { turn, word: word + length - 1 }
      : null;
  Object.assign(cursor, { turn, word: length ? word : Infinity, page, anchor });
  await loadPage(page);
  const element = getCursorElement();
  if (element) {
    // The requested word may not be printed, so move the cursor to the nearest one that is.
    Object.assign(cursor, { turn: element.position.turn, word: element.position.word });
    scrollToElement(element);
  }
  updateWordClasses();
}

function scrollToElement(element) {
  const [elementRect, viewportRect] = [element, viewport].map((node) =>
    node.getBoundingClientRect(),
  );
  if (elementRect.top < viewportRect.top + 40 || elementRect.bottom > viewportRect.bottom - 80)
    element.scrollIntoView({ block: "center" });
}

export async function moveCursorBy(unit, step, extend) {
  const pages = [cursor.page - 1, cursor.page, cursor.page + 1];
  await Promise.all(pages.map(loadPage));
  const [words, cursorElement] = [pages.flatMap(getPageWords), getCursorElement()];
  if (!cursorElement) return;
  const wordsAhead =
    step > 0
      ? words.slice(words.indexOf(cursorElement) + 1)
      : words.slice(0, words.indexOf(cursorElement)).reverse();
  let target = wordsAhead[0];
  if (unit === "page")
    target = wordsAhead.find((word) => word.position.page !== cursor.page) ?? wordsAhead.at(-1);
  if (unit === "line") {
    const line = wordsAhead.find(
      (word) => word.parentNode !== cursorElement.parentNode,
    )?.parentNode;
    const getDistance = (word) => Math.abs(word.offsetLeft - cursorElement.offsetLeft);
    target = wordsAhead
      .filter((word) => word.parentNode === line)
      .sort((a, b) => getDistance(a) - getDistance(b))[0];
  }
  if (target) await moveCursorTo(target.position, extend);
}

// Returns false if no loaded page covers `seconds`.
export function highlightPlayingWord(seconds, shouldScroll) {
  const words = getLoadedWords().filter((word) => word.position.start !== null);
  const startedWords = words.filter((word) => word.position.start <= seconds + 0.01);
  const playing = startedWords.reduce(
    (a, b) => (b.position.start >= a.position.start ? b : a),
    startedWords[0],
  );
  viewport.querySelector(".playing")?.classList.remove("playing");
  if (!playing || (playing === words.at(-1) && seconds > playing.position.end + 1)) return false;
  playing.classList.add("playing");
  if (shouldScroll) scrollToElement(playing);
  return true;
}

export const getPlayingPosition = () => viewport.querySelector(".playing")?.position;
