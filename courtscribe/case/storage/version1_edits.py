"""Reading a version 1 edit history, in which an edit replaces whole turns by index."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import Struct, field, structs
from rapidfuzz import fuzz

from courtscribe.runtime.files import parse_versioned_json
from courtscribe.runtime.validation import validate_value
from courtscribe.transcript.io.segments import Segment, parse_segment
from courtscribe.transcript.model import Block, Element, Transcript, Turn
from courtscribe.transcript.parsing.notes import format_note, parse_note
from courtscribe.transcript.rewriting import rewrite_tokens
from courtscribe.transcript.structure import is_generated
from courtscribe.transcript.tokens import Token

_MIN_SIMILARITY = 70
_FIX = "Restore it from a backup."


class Version1Change(Struct, frozen=True):
    index: int = field(name="at")
    before: tuple[Segment, ...] = ()
    after: tuple[Segment, ...] = ()


class Version1Edit(Struct, frozen=True):
    time: str
    action: str
    changes: tuple[Version1Change, ...]


def read_version1_edits(path: Path) -> list[Version1Edit]:
    lines = [line for line in path.read_bytes().splitlines() if line.strip()]
    # A last line that a crash cut short was never reported as saved. A whole one counts.
    if lines and not _is_json(lines[-1]):
        lines.pop()
    entries = (parse_versioned_json(line, 1, path, _FIX) for line in lines)
    return [validate_value(entry, Version1Edit, path, _FIX) for entry in entries]


def _is_json(line: bytes) -> bool:
    try:
        json.loads(line)
    except ValueError:
        return False
    return True


def apply_changes(transcript: Transcript, changes: Sequence[Version1Change]) -> Transcript:
    """Words that a change leaves as they were keep their IDs and lines. May raise ValueError."""
    elements = [element for element in transcript.elements if not is_generated(element)]
    for change in changes:
        indices = [index for index, element in enumerate(elements) if isinstance(element, Turn)]
        turns = [element for element in elements if isinstance(element, Turn)]
        start = _find_turns(turns, change)
        stop = start + len(change.before)
        first, end = ([*indices, len(elements)][index] for index in (start, stop))
        # A block that is not one of the change's own notes stays, after the new turns.
        notes = {segment.note for segment in change.before}
        blocks = [
            e for e in elements[first:end] if isinstance(e, Block) and format_note(e) not in notes
        ]
        elements[first:end] = [*_rebuild_turns(turns[start:stop], change), *blocks]
    return replace(transcript, elements=tuple(elements))


def _find_turns(turns: Sequence[Turn], change: Version1Change) -> int:
    """The index of `change.before`. A parser that finds other turns than it did may shift it."""
    count, expected = len(change.before), " ".join(segment.words for segment in change.before)
    if not count:
        return min(max(change.index, 0), len(turns))

    def join_texts(start: int) -> str:
        return " ".join(turn.text for turn in turns[start : start + count])

    starts = sorted(range(len(turns) - count + 1), key=lambda start: abs(start - change.index))
    for start in starts:
        if fuzz.ratio(join_texts(start), expected) >= (
            _MIN_SIMILARITY if start == change.index else 100
        ):
            return start
    best = max(starts, key=lambda start: fuzz.ratio(join_texts(start), expected), default=None)
    if best is None or fuzz.ratio(join_texts(best), expected) < _MIN_SIMILARITY:
        raise ValueError("no turns resemble those that it replaces")
    return best


def _rebuild_turns(old_turns: Sequence[Turn], change: Version1Change) -> Iterator[Element]:
    new_turns = list(map(parse_segment, change.after))
    old_tokens = [token for turn in old_turns for token in turn.tokens]
    tokens = list(rewrite_tokens(old_tokens, [t.text for turn in new_turns for t in turn.tokens]))
    for index, (turn, segment) in enumerate(zip(new_turns, change.after, strict=True)):
        turn = replace(turn, id=0, tokens=_take_tokens(tokens, turn.tokens))
        if index < len(old_turns):
            old, previous = old_turns[index], change.before[index]
            turn = replace(turn, id=old.id)
            if (segment.speaker, segment.role) == (previous.speaker, previous.role):
                turn = replace(
                    turn,
                    person=old.person,
                    kind=old.kind,
                    is_kind_fixed=old.is_kind_fixed,
                    label=old.label,
                )
        yield turn
        if segment.note:
            yield parse_note(segment.note)


def _take_tokens(pool: list[Token], stored: Sequence[Token]) -> tuple[Token, ...]:
    """Remove from `pool` one spoken token for each of `stored`, which gives it its times."""
    taken, remaining = [], list(reversed(stored))
    while pool and (remaining or not pool[0].is_spoken):
        token = pool.pop(0)
        if token.is_spoken:
            names = ("start", "end", "confidence", "alternatives", "checked")
            source = remaining.pop()
            token = structs.replace(token, **{name: getattr(source, name) for name in names})
        taken.append(token)
    return tuple(taken)
