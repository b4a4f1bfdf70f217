"""The words of many turns as columns, with their punctuation held apart from them.

Official text and an engine's output take the same form, so that a model sees both alike.
"""

import re
import zlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from courtscribe.lm.lexicon import load_english_lexicon
from courtscribe.postprocessing.classifier import Column, Mask
from courtscribe.postprocessing.word_classes import CLOSED_CLASSES
from courtscribe.text.numbers import parse_small_number
from courtscribe.text.punctuation import DASH, split_punctuation, split_written_tokens
from courtscribe.transcript.model import Role, Turn
from courtscribe.transcript.tokens import Token

_COMMON_FREQUENCY = 2e-4
_SUFFIX = re.compile(r"(ing|ed|ly|'s|ss|s|ion|ment|al|er|y)$")
_MAX_DISTINCT_NUMBER = 12
_ROLE_CODES = {role: code for code, role in enumerate(Role, 1)}


class Mark(IntEnum):
    NONE = 0
    COMMA = 1
    DASH = 2
    SEMICOLON = 3
    COLON = 4
    FULL_STOP = 5
    QUESTION = 6

    @property
    def is_terminal(self) -> bool:
        return self >= Mark.FULL_STOP


MARK_TEXTS = ("", ",", DASH, ";", ":", ".", "?")


class ParsedWord(NamedTuple):
    text: str
    """Without its mark and its quotation marks."""
    mark: Mark
    opens_quotation: bool
    closes_quotation: bool


@lru_cache(maxsize=2**16)
def parse_word(written: str) -> ParsedWord:
    lead, text, trail = split_punctuation("".join(split_written_tokens(written)))
    if not text:
        lead, trail = "", lead
    marks = trail.replace("!", ".") if text or trail != "-" else DASH
    mark = max((Mark(i) for i, symbol in enumerate(MARK_TEXTS) if symbol in marks), default=0)
    # Brackets, currency signs and apostrophes stay with the word.
    bare = lead.replace('"', "") + text + re.sub(r'--+|[",.;:?!]', "", trail)
    is_word = bool(text) or bare not in ("", "-")
    return ParsedWord(bare * is_word, Mark(mark), '"' in lead, '"' in trail)


class Spans:
    """A division of the words into turns or into sentences."""

    def __init__(self, is_last: Mask) -> None:
        self.is_last, self.is_first = is_last, np.roll(is_last, 1)
        self.ids = np.cumsum(self.is_first) - 1
        self.first_indices = np.flatnonzero(self.is_first)[self.ids]
        self.last_indices = np.flatnonzero(is_last)[self.ids]
        self.offsets = np.arange(len(is_last)) - self.first_indices
        self.remaining = self.last_indices - np.arange(len(is_last))

    def shift[Values: (Column, Mask)](self, column: Values, offset: int) -> Values:
        """Each word's neighbour at `offset`, or zero if that lies outside the word's span."""
        is_inside = self.remaining >= offset if offset > 0 else self.offsets >= -offset
        shifted: Values = np.roll(column, -offset) * is_inside
        return shifted

    def get_first[Values: (Column, Mask)](self, column: Values, offset: int = 0) -> Values:
        """For each word, the value at `offset` from the start of its span."""
        return self.shift(column, offset)[self.first_indices]

    def find_latest(self, mask: Mask) -> Column:
        """The index of the last word so far in `mask`, or else of the span's first word."""
        return np.maximum.accumulate(np.arange(len(mask)) * (mask | self.is_first))


@dataclass(frozen=True)
class WordTable:
    turns: list[Turn]
    tokens: list[Token]
    texts: list[str]
    turn_indices: Column
    marks: Column
    opens_quotation: Mask
    closes_quotation: Mask
    follows_dash: Mask
    """Whether the word starts a turn that opens with a dash."""
    assumed_distance: int | None = None
    """A bucket of the distance from the start of the passage, while that start is undecided."""

    @cached_property
    def turn_spans(self) -> Spans:
        return Spans(np.diff(self.turn_indices, append=-1) != 0)

    @cached_property
    def sentences(self) -> Spans:
        return Spans((self.marks >= Mark.FULL_STOP) | self.turn_spans.is_last)

    @cached_property
    def _hashes(self) -> Column:
        return np.array(list(map(_hash_word, self.texts)), np.int64).T.copy()

    @property
    def words(self) -> Column:
        return self._hashes[0]  # type: ignore[no-any-return]

    @property
    def common_words(self) -> Column:
        """As `words`, but a rare word has the value of its class."""
        return self._hashes[1]  # type: ignore[no-any-return]

    @property
    def classes(self) -> Column:
        return self._hashes[2]  # type: ignore[no-any-return]

    def find_words(self, words: Collection[str]) -> Mask:
        return np.isin(self.words, [_hash_word(word)[0] for word in words])

    def find_numbers(self) -> Mask:
        """Figures, and the words for numbers under 100."""
        return np.equal(self.classes, _hash_word("0")[2])

    def find_figures(self) -> Mask:
        return np.array([text[0].isdigit() for text in self.texts], bool)

    def get_roles(self, offset: int = 0) -> Column:
        """The role of the turn at `offset` from each word's own, or zero if there is none."""
        codes = [0, *(_ROLE_CODES[turn.role] for turn in self.turns), 0]
        return np.array(codes)[self.turn_indices + 1 + offset]

    def has_role(self, role: Role, offset: int = 0) -> Mask:
        return np.equal(self.get_roles(offset), _ROLE_CODES[role])


def build_word_table(turns: Iterable[Turn]) -> WordTable:
    """Turns that are not English have no rows. A lone mark joins the word before it."""
    turns = list(turns)
    tokens: list[Token] = []
    texts: list[str] = []
    rows: list[list[int]] = []
    for turn_index, turn in enumerate(turns):
        first_row, follows_dash = len(rows), False
        for token in () if turn.language else turn.spoken_tokens:
            text, mark, opens_quotation, closes_quotation = parse_word(token.text)
            if text:
                tokens.append(token)
                texts.append(text)
                rows.append([turn_index, mark, opens_quotation, closes_quotation, follows_dash])
                follows_dash = False
            elif len(rows) == first_row:
                follows_dash = mark is Mark.DASH
            else:
                rows[-1][1] = max(mark, rows[-1][1])
                rows[-1][3] |= closes_quotation
    turn_indices, marks, opens, closes, dashes = np.array(rows, np.int64).reshape(-1, 5).T.copy()
    for index in np.flatnonzero(marks[1:-1] == Mark.FULL_STOP) + 1:
        is_inside = (
            marks[index - 1] < Mark.FULL_STOP and turn_indices[index - 1] == turn_indices[index + 1]
        )
        if is_inside and _is_abbreviation(*texts[index - 1 : index + 2]):
            texts[index], marks[index] = texts[index] + ".", Mark.NONE
    return WordTable(turns, tokens, texts, turn_indices, marks, opens > 0, closes > 0, dashes > 0)


def _is_abbreviation(previous: str, text: str, following: str) -> bool:
    """Whether the full stop after `text` is that of "No. 5" or of "John F. Kowalski"."""
    if text == "No":
        return following[0].isdigit()
    is_initial = len(text) == 1 and all(each.istitle() for each in (previous, text, following))
    return (
        is_initial and load_english_lexicon().get_frequency(following.lower()) < _COMMON_FREQUENCY
    )


def bucket_counts(counts: Column) -> Column:
    """0, 1, 2, then buckets that grow by half."""
    return np.ceil(np.log1p(counts) / np.log(1.5)).astype(np.int64)


@lru_cache(maxsize=2**16)
def _hash_word(text: str) -> tuple[int, int, int]:
    """Hashes that depend neither on capitals nor on whether a number is in figures."""
    key = text.lower().replace(".", "")
    value = parse_small_number(key)
    if value is not None or any(map(str.isdigit, key)):
        is_distinct = value is not None and value <= _MAX_DISTINCT_NUMBER
        shape = "99" if value is not None else re.sub(r"\d", "9", key)
        keys = (f"#{value}" if is_distinct else shape, "#1" if value == 1 else "#", "#")
    else:
        closed = (str(index) for index, words in enumerate(CLOSED_CLASSES) if key in words)
        word_class = next(closed, "") or "-" + "".join(_SUFFIX.findall(key))
        is_common = load_english_lexicon().get_frequency(key) > _COMMON_FREQUENCY
        keys = (key, key if is_common else word_class, word_class)
    word, common_word, class_hash = (zlib.crc32(each.encode()) + 1 for each in keys)
    return word, common_word, class_hash
