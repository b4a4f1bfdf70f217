"""Removing the words that rolling and highlighted captions show more than once."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from courtscribe.transcript.io.subtitle_cues import MAX_CONTIGUOUS_GAP, Cue, CueRow

_MAX_ROLLING_ROWS = 8
# In seconds. YouTube repeats each finished row in a cue of 10 ms.
_MAX_SNAPSHOT_DURATION = 0.05


def _list_texts(rows: Sequence[CueRow]) -> list[tuple[str, str]]:
    return [(row.voice, word.text) for row in rows for word in row.words]


def merge_highlighted_cues(cues: list[Cue]) -> list[Cue]:
    """Merge cues that repeat one text while a highlight advances. A restart is a real repeat."""
    merged: list[Cue] = []
    previous_texts: list[tuple[str, str]] = []
    for cue in cues:
        texts = _list_texts(cue.rows)
        first = merged[-1] if texts == previous_texts else None
        previous_texts = texts
        if first and first.highlight_end:
            # Between two words, the text is shown without a highlight.
            is_pause = not cue.highlight_end and first.highlight_end < len(texts)
            is_same_utterance = is_pause or cue.highlight_end > first.highlight_end
        else:
            is_partial = 0 < cue.highlight_end < len(texts)
            is_same_utterance = bool(first and is_partial and _are_contiguous(first, cue))
        if not (first and is_same_utterance):
            merged.append(cue)
            continue
        first.end = max(first.end, cue.end)
        if cue.highlight_end:
            first.highlight_end, index = cue.highlight_end, cue.highlight_end - 1
            for row in first.rows:
                if 0 <= index < len(row.words):
                    row.words[index] = row.words[index]._replace(start=cue.start)
                index -= len(row.words)
    return merged


def _are_contiguous(previous: Cue, cue: Cue) -> bool:
    return cue.start - previous.end <= MAX_CONTIGUOUS_GAP


def remove_rolled_words(cues: list[Cue]) -> list[Cue]:
    """Remove the words that a cue only keeps on screen, if that is how the whole file works."""
    pairs = list(pairwise(cues))
    counts = [0] * len(pairs)
    for count_words in (_count_scrolled_words, _count_extended_words):
        found = [count_words(*pair) for pair in pairs]
        # In other files, an occasional repeat is one that the speaker made.
        if sum(map(bool, found)) >= max(2, len(pairs) / 3):
            counts = list(map(max, counts, found))
    result = cues[:1]
    for (_, cue), count in zip(pairs, counts, strict=True):
        rows, remaining_count = [], count
        for row in cue.rows:
            if words := row.words[max(remaining_count, 0) :]:
                rows.append(row._replace(words=words))
            remaining_count -= len(row.words)
        if rows:
            result.append(replace(cue, rows=rows, repeats_previous=count > 0))
    return result


def _count_scrolled_words(previous: Cue, cue: Cue) -> int:
    """The words in the first rows of `cue` that were the last rows of `previous`."""
    old, new = ([(row.voice, row.text) for row in each.rows] for each in (previous, cue))
    is_snapshot = cue.end - cue.start <= _MAX_SNAPSHOT_DURATION
    # Any other cue has a new row, even if that row has the same words as the one before.
    may_add_nothing = is_snapshot or (len(new) < len(old) and _are_contiguous(previous, cue))
    for count in range(min(len(new) - (not may_add_nothing), _MAX_ROLLING_ROWS), 0, -1):
        if old[-count:] == new[:count]:
            return sum(len(row.words) for row in cue.rows[:count])
    return 0


def _count_extended_words(previous: Cue, cue: Cue) -> int:
    """The words from `previous` that `cue` starts with, before it adds to their row."""
    if not _are_contiguous(previous, cue):
        return 0
    new = _list_texts(cue.rows)
    row_ends = set(accumulate(len(row.words) for row in cue.rows))
    for index in range(min(len(previous.rows), _MAX_ROLLING_ROWS)):
        old = _list_texts(previous.rows[index:])
        if old == new[: len(old)] and len(old) < len(new):
            return len(old) if len(old) not in row_ends or len(new) == len(old) + 1 else 0
    return 0
