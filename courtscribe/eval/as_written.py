"""The corrections that turn a draft into the official transcript, counted by kind."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby, zip_longest
from typing import Any, NamedTuple

from rapidfuzz.distance import Levenshtein

from courtscribe.eval.conventions import apply_scoring_conventions
from courtscribe.text.alignment import align_words
from courtscribe.text.normalise import normalise, normalise_word
from courtscribe.text.punctuation import DASH, split_written_tokens
from courtscribe.transcript.model import Transcript, Turn
from courtscribe.transcript.speakers import get_speaker_key

_PARAGRAPH = "paragraph"
_CONTEXT_TOKENS = 4


class EditKind(StrEnum):
    WORDS = "words"
    PUNCTUATION = "punctuation"
    CAPITALS = "capitals"
    NUMBERS = "numbers"
    DASHES = "dashes"
    STRUCTURE = "structure"
    """A turn's Q., A. or colloquy."""
    PARAGRAPHS = "paragraphs"


class WrittenEdit(NamedTuple):
    kind: EditKind
    reference: str
    hypothesis: str
    context: str
    """The reference's location, speaker and preceding tokens."""

    def describe(self) -> str:
        return f"{self.kind}: {self.context} [{self.reference} -> {self.hypothesis}]"


@dataclass(frozen=True)
class WrittenReport:
    token_count: int
    edits: list[WrittenEdit]
    unmarked_kinds: frozenset[EditKind]
    """The kinds that the reference does not mark, and that are therefore not counted."""

    @property
    def counts(self) -> dict[EditKind, int | None]:
        counts = Counter(edit.kind for edit in self.edits)
        return {kind: None if kind in self.unmarked_kinds else counts[kind] for kind in EditKind}

    def get_rate(self, edit_count: int) -> float:
        return edit_count / max(self.token_count, 1)

    def to_dict(self) -> dict[str, Any]:
        return {
            "tokens": self.token_count,
            "corrections": len(self.edits),
            "rate": self.get_rate(len(self.edits)),
            "kinds": self.counts,
        }


class _WrittenToken(NamedTuple):
    text: str
    turn: Turn
    opening: str
    """The kind of the turn that it starts, `_PARAGRAPH`, or empty."""


def count_written_edits(reference: Transcript, hypothesis: Transcript) -> WrittenReport:
    """The edits of the first five kinds add up to the Levenshtein distance of the tokens."""
    expected, actual = map(_list_tokens, apply_scoring_conventions(reference, hypothesis))
    is_marked = {
        EditKind.STRUCTURE: any(turn.is_kind_fixed for turn in reference.turns),
        EditKind.PARAGRAPHS: any(
            token.starts_paragraph for turn in reference.turns for token in turn.tokens[1:]
        ),
    }
    unmarked_kinds = frozenset(kind for kind, marked in is_marked.items() if not marked)
    edits = (*_find_token_edits(expected, actual), *_find_opening_edits(expected, actual))
    return WrittenReport(
        len(expected), [edit for edit in edits if edit.kind not in unmarked_kinds], unmarked_kinds
    )


def _list_tokens(transcript: Transcript) -> list[_WrittenToken]:
    """A turn that only continues the last, with its speaker and kind, starts a paragraph."""
    tokens: list[_WrittenToken] = []
    previous = None
    for turn in (turn for turn in transcript.turns if turn.text):
        identity = (get_speaker_key(turn.speaker), turn.kind)
        opening, previous = _PARAGRAPH if identity == previous else str(turn.kind), identity
        for token, text in zip(turn.spoken_tokens, turn.text.split(), strict=False):
            opening = opening or _PARAGRAPH * token.starts_paragraph
            for part in split_written_tokens(text):
                tokens.append(_WrittenToken(part, turn, opening))
                opening = ""
    return tokens


def _find_token_edits(
    expected: Sequence[_WrittenToken], actual: Sequence[_WrittenToken]
) -> Iterator[WrittenEdit]:
    reference, hypothesis = ([token.text for token in side] for side in (expected, actual))
    opcodes = Levenshtein.opcodes(reference, hypothesis)
    for is_equal, group in groupby(opcodes, lambda opcode: opcode.tag == "equal"):
        if is_equal:
            continue
        run = list(group)
        pairs = [
            pair
            for opcode in run
            for pair in zip_longest(
                reference[opcode.src_start : opcode.src_end],
                hypothesis[opcode.dest_start : opcode.dest_end],
                fillvalue="",
            )
        ]
        first_words, second_words = (normalise(" ".join(side)) for side in zip(*pairs, strict=True))
        has_figure = any(character.isdigit() for pair in pairs for character in "".join(pair))
        # Such as "per cent" for "percent", or "3%" for "three percent".
        respelling_kind = EditKind.NUMBERS if has_figure else EditKind.PUNCTUATION
        run_kind = respelling_kind if "".join(first_words) == "".join(second_words) else None
        context = _format_context(expected, run[0].src_start)
        for pair in pairs:
            yield WrittenEdit(_classify_edit(*pair, run_kind), *pair, context)


def _classify_edit(reference: str, hypothesis: str, run_kind: EditKind | None) -> EditKind:
    """`run_kind` is None unless the whole run of edits has the same spoken words on both sides."""
    has_same_words = normalise_word(reference) == normalise_word(hypothesis)
    if not (has_same_words or run_kind):
        return EditKind.WORDS
    if DASH in (reference, hypothesis):
        return EditKind.DASHES
    if reference.lower() == hypothesis.lower():
        return EditKind.CAPITALS
    if not has_same_words and run_kind:
        return run_kind
    first_digits, second_digits = (
        text.strip("\"'().,?!;:") if any(map(str.isdigit, text)) else ""
        for text in (reference, hypothesis)
    )
    return EditKind.NUMBERS if first_digits != second_digits else EditKind.PUNCTUATION


def _find_opening_edits(
    expected: Sequence[_WrittenToken], actual: Sequence[_WrittenToken]
) -> Iterator[WrittenEdit]:
    """Two openings correspond if the same number of aligned words precedes both."""
    regions = align_words((t.text for t in expected), (t.text for t in actual))
    openings = defaultdict[int, tuple[list[str], list[str]]](lambda: ([], []))
    reference_indices: dict[int, int] = {}
    for side, tokens in enumerate((expected, actual)):
        anchor = 0
        for is_equal, *spans in regions:
            for index, token in enumerate(tokens[spans[side]], spans[side].start):
                if token.opening:
                    openings[anchor][side].append(token.opening)
                if not side:
                    reference_indices[anchor] = index
                anchor += is_equal
    for anchor, (first, second) in sorted(openings.items()):
        missing, extra = Counter(first) - Counter(second), Counter(second) - Counter(first)
        context = _format_context(expected, reference_indices.get(anchor, len(expected)))
        for pair in zip_longest(missing.elements(), extra.elements(), fillvalue=""):
            kind = EditKind.PARAGRAPHS if set(pair) == {_PARAGRAPH, ""} else EditKind.STRUCTURE
            yield WrittenEdit(kind, *pair, context)


def _format_context(tokens: Sequence[_WrittenToken], index: int) -> str:
    if not tokens:
        return ""
    turn = tokens[min(index, len(tokens) - 1)].turn
    preceding = (token.text for token in tokens[max(index - _CONTEXT_TOKENS, 0) : index])
    return " ".join([turn.location, f"{turn.speaker}:", *preceding]).strip()
