"""One turn as a SegLST segment. The keys beyond SegLST's own hold the rest of the model."""

import math
import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

import msgspec
from msgspec import Struct, structs

from courtscribe.text.timecodes import parse_timecode
from courtscribe.transcript.model import (
    Block,
    MonitorReading,
    Role,
    Speaker,
    SpeakerAlternative,
    Status,
    Turn,
    TurnKind,
)
from courtscribe.transcript.rewriting import rewrite_tokens
from courtscribe.transcript.tokens import Alternative, Token, tokenise

MAX_COLUMN = 1000
"""No page is wider, so a greater indent in a file is damage."""
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_VERSION_1_REASON = re.compile(r"local perplexity (\d+\.\d) is (not )?above (\d+\.\d)")
_SHARED_FIELDS = "page line track model reason language unverified speaker_alternative".split()


class TypedForm(Struct, frozen=True, omit_defaults=True):
    """A turn as it was typed: its label, notes, paragraphs and lines."""

    speaker: str
    """If the segment's speaker is no longer this, `label` is out of date."""
    tokens: tuple[Token, ...]
    label: tuple[Token, ...] = ()
    is_kind_fixed: bool = False


class Segment(Struct, frozen=True, omit_defaults=True, kw_only=True):
    session_id: str | int | None = None
    speaker: str | int
    role: str | None = None
    start_time: float | str | None = None
    end_time: float | str | None = None
    words: str
    page: int | None = None
    line: int | None = None
    track: int | None = None
    model: str | None = None
    reason: str | None = None
    monitor: MonitorReading | None = None
    language: str | None = None
    unverified: str | None = None
    speaker_alternative: SpeakerAlternative | None = None
    note: str | None = None
    flags: tuple[str, ...] = ()
    word_details: tuple[tuple[str, float, float, float], ...] = ()
    alternatives: tuple[tuple[int, str, str, float], ...] = ()
    checked: tuple[int, ...] = ()
    status: Status | None = None
    kind: TurnKind = TurnKind.COLLOQUY
    full_name: str | None = None
    id: int = 0
    word_ids: tuple[int, ...] = ()
    typed: TypedForm | None = None
    before: tuple[Block, ...] = ()
    after: tuple[Block, ...] = ()


def remove_unprintable(text: str) -> str:
    return " ".join(_UNPRINTABLE.sub(" ", text).split())


def parse_segment(segment: Segment) -> Turn:
    """Raises ValueError for a role or a time that is not valid."""
    label = remove_unprintable(str(segment.speaker))
    role_name = (segment.role or Role.OTHER).strip().lower()
    if role_name not in tuple(Role):
        raise ValueError(f"the role {role_name!r} is not one of {', '.join(Role)}")
    typed = segment.typed
    is_label_current = typed is not None and typed.speaker == label
    turn = Turn(
        Speaker(label, Role(role_name), segment.full_name),
        _parse_tokens(segment),
        _parse_time(segment.start_time),
        _parse_time(segment.end_time),
        segment.id,
        segment.kind,
        bool(typed and is_label_current and typed.is_kind_fixed),
        clean_tokens(typed.label) if typed and is_label_current else (),
        monitor=segment.monitor or _migrate_reason(segment.reason),
        flags=segment.flags,
        **{name: getattr(segment, name) for name in _SHARED_FIELDS},
    )
    text = remove_unprintable(segment.words)
    if turn.text == text:
        return turn
    # A person has edited `words`. The other words keep their IDs, times and lines.
    return replace(
        turn, tokens=rewrite_tokens(turn.tokens, text.split(), bounds=(turn.start, turn.end))
    )


def build_segment(turn: Turn, **extra_fields: Any) -> Segment:
    spoken, words = turn.spoken_tokens, turn.words
    is_plain = not (turn.label or turn.is_kind_fixed) and not any(
        token.position or token.starts_paragraph or not token.is_spoken for token in turn.tokens
    )
    # Where only some words have times, `word_details` cannot hold them.
    is_plain = is_plain and (bool(words) or all(token.start is None for token in spoken))
    typed = TypedForm(turn.speaker, turn.tokens, turn.label, turn.is_kind_fixed)
    return Segment(
        speaker=turn.speaker,
        role=turn.role.value,
        start_time=None if turn.start is None else round(turn.start, 3),
        end_time=None if turn.end is None else round(turn.end, 3),
        words=turn.text,
        monitor=turn.monitor,
        flags=turn.flags,
        word_details=tuple(
            (word.text, round(word.start, 2), round(word.end, 2), round(word.confidence, 3))
            for word in words
        ),
        alternatives=tuple(
            (index, other.text, other.replaces, round(other.probability, 3))
            for index, word in enumerate(words)
            for other in word.alternatives
        ),
        checked=tuple(index for index, word in enumerate(words) if word.checked),
        kind=turn.kind,
        full_name=turn.person.full_name,
        id=turn.id,
        word_ids=tuple(token.id for token in spoken) if is_plain else (),
        typed=None if is_plain else typed,
        **{name: getattr(turn, name) for name in _SHARED_FIELDS},
        **extra_fields,
    )


def convert_segment(value: object) -> Segment:
    """Raises ValueError if `value` is not a segment. Numbers may be given as text."""
    return msgspec.convert(value, Segment, strict=False)


def clean_tokens(tokens: tuple[Token, ...]) -> tuple[Token, ...]:
    """A file that a person edited may have empty tokens, or several words in one."""
    cleaned: list[Token] = []
    for token in tokens:
        if not 0 <= token.spaces <= MAX_COLUMN:
            token = structs.replace(token, spaces=1)
        if token.text.isprintable() and token.text and " " not in token.text:
            cleaned.append(token)
        else:
            texts = remove_unprintable(token.text).split()
            cleaned += (structs.replace(token, text=text) for text in texts)
    return tuple(cleaned)


def _parse_tokens(segment: Segment) -> tuple[Token, ...]:
    """The tokens as they were written, before any change that a person made to `words`."""
    if segment.typed:
        return clean_tokens(segment.typed.tokens)
    alternatives: defaultdict[int, tuple[Alternative, ...]] = defaultdict(tuple)
    for index, text, replaces, probability in segment.alternatives:
        alternatives[index] += (Alternative(remove_unprintable(text), replaces, probability),)
    checked = set(segment.checked)
    tokens = [
        Token(
            text,
            start=start,
            end=end,
            confidence=confidence,
            alternatives=alternatives[index],
            checked=index in checked,
        )
        for index, (text, start, end, confidence) in enumerate(segment.word_details)
    ] or list(tokenise(remove_unprintable(segment.words)))
    if len(segment.word_ids) == len(tokens):
        tokens = [structs.replace(t, id=i) for t, i in zip(tokens, segment.word_ids, strict=True)]
    return clean_tokens(tuple(tokens))


def _parse_time(value: float | str | None) -> float | None:
    if value is None:
        return None
    seconds = parse_timecode(value) if isinstance(value, str) and ":" in value else float(value)
    if not math.isfinite(seconds):
        raise ValueError(f"{value!r} is not a time")
    return seconds


def _migrate_reason(reason: str | None) -> MonitorReading | None:
    """Format version 1 has the monitor's numbers only in the sentence of `reason`."""
    match = _VERSION_1_REASON.fullmatch(reason or "")
    return MonitorReading(float(match[1]), float(match[3]), not match[2]) if match else None
