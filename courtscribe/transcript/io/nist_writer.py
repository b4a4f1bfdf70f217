"""Writing STM and CTM that sclite scores as `courtscribe wer` does."""

import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import msgspec

from courtscribe.errors import CourtscribeError
from courtscribe.runtime.files import write_text
from courtscribe.transcript.io.nist import (
    MAX_SECONDS,
    TURN_COMMENT,
    TurnComment,
    format_name,
    normalise_with_indices,
)
from courtscribe.transcript.layout.house_style import list_words
from courtscribe.transcript.layout.style import Style
from courtscribe.transcript.model import (
    DRAFT_NOTICE,
    Speaker,
    Transcript,
    Turn,
)
from courtscribe.transcript.speakers import get_speaker_key

_CHANNEL_COUNT = 10**9
# sclite rounds times to 32-bit floats, which can move a shorter word out of its segment.
_MIN_WORD_MS = 20


class _TimedWord(NamedTuple):
    text: str
    start_ms: int
    end_ms: int
    confidence: float


class _Segment(NamedTuple):
    comment: TurnComment
    start_ms: int
    end_ms: int
    words: list[_TimedWord]


def write_stm(transcript: Transcript, path: Path, style: Style) -> None:
    """Every spoken word is written, whatever the house style."""

    def format_records(segment: _Segment) -> Iterator[str]:
        times = f"{segment.start_ms / 1000:.3f} {segment.end_ms / 1000:.3f}"
        yield " ".join([format_name(segment.comment), times, *(w.text for w in segment.words)])

    _write_file(transcript, path, format_records)


def write_ctm(transcript: Transcript, path: Path, style: Style) -> None:
    # sclite needs a confidence on every line or on none.
    has_confidences = any(turn.words for turn in transcript.turns)

    def format_records(segment: _Segment) -> Iterator[str]:
        for text, start_ms, end_ms, confidence in segment.words:
            record = f"{start_ms / 1000:.3f} {(end_ms - start_ms) / 1000:.3f} {text}"
            yield f"{record} {confidence:.3f}" if has_confidences else record

    _write_file(transcript, path, format_records)


def _write_file(
    transcript: Transcript, path: Path, format_records: Callable[[_Segment], Iterator[str]]
) -> None:
    session = re.sub(r"[^A-Za-z0-9_-]", "_", transcript.session) or "_"
    lines = [f";; {DRAFT_NOTICE}"] * transcript.is_draft
    for segment in _build_segments(transcript):
        lines.append(TURN_COMMENT + msgspec.json.encode(segment.comment).decode())
        lines += [f"{session} {segment.comment.channel} {each}" for each in format_records(segment)]
    write_text(path, "".join(f"{line}\n" for line in lines))


def _assign_channels(speakers: Iterable[Speaker]) -> dict[str, str]:
    """Speaker key -> channel. sclite cannot score overlapping speech on one channel.

    The number is a hash of the key, so that two files agree on it whoever else speaks in them.
    """
    keys_by_number: dict[int, str] = {}
    for key in sorted({get_speaker_key(speaker.label) for speaker in speakers}):
        number = zlib.crc32(key.encode()) % _CHANNEL_COUNT
        while number in keys_by_number:
            number += 1
        keys_by_number[number] = key
    return {key: str(number) for number, key in keys_by_number.items()}


def _build_segments(transcript: Transcript) -> Iterator[_Segment]:
    """In NIST's order: by channel as text, and then by time."""
    channels = _assign_channels(transcript.speakers)
    comments = []
    for index, turn in enumerate(transcript.turns):
        times = [turn.start, turn.end, *(t for word in turn.words for t in (word.start, word.end))]
        if not all(abs(time or 0) <= MAX_SECONDS for time in times):
            raise CourtscribeError(
                f"{transcript.session}, turn {index + 1}: a time is not from 0 to "
                f"{MAX_SECONDS:,} seconds. Correct it."
            )
        channel, start = channels[get_speaker_key(turn.speaker)], max(turn.start or 0.0, 0.0)
        end = max(turn.end or 0.0, start)
        comments.append(TurnComment(index, channel, turn.speaker, turn.role, start, end, turn.text))
    comments.sort(key=lambda comment: (comment.channel, comment.start))
    for _, group in groupby(comments, key=lambda comment: comment.channel):
        end_ms = 0
        for comment in group:
            # sclite gives each word to the first segment that ends after the word's midpoint.
            # So a channel's segments must not overlap, and each must contain its words.
            start_ms = max(round(comment.start * 1000), end_ms)
            words = _list_timed_words(transcript.turns[comment.index], start_ms)
            end_ms = max(start_ms, round(comment.end * 1000), *(word.end_ms for word in words))
            yield _Segment(comment, start_ms, end_ms, words)


def _list_timed_words(turn: Turn, min_start_ms: int) -> list[_TimedWord]:
    """The normalised words, in order of time. Those from one written word share its time."""
    written = [word for word in list_words(turn) if word.position is not None]
    words: list[_TimedWord] = []
    for index, group in groupby(normalise_with_indices(turn.text), key=lambda pair: pair[1]):
        texts, source = [text for text, _ in group], written[index]
        start_ms = max(round((source.start or 0) * 1000), min_start_ms)
        duration_ms = max((round((source.end or 0) * 1000) - start_ms) // len(texts), _MIN_WORD_MS)
        confidence = min(max(turn.spoken_tokens[index].confidence, 0), 1)
        for text in texts:
            words.append(_TimedWord(text, start_ms, start_ms + duration_ms, confidence))
            min_start_ms, start_ms = start_ms + 1, start_ms + duration_ms
    return words
