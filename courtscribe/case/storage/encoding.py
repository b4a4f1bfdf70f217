"""Transcripts and edits as the database holds them: compressed JSON."""

import zlib
from typing import Any

import msgspec
from msgspec import Struct

from courtscribe.transcript.model import Block, SourcePage, Status, Transcript, Turn
from courtscribe.transcript.structure import is_generated


class _StoredTranscript(Struct, frozen=True):
    elements: list[tuple[Turn | None, Block | None]]
    record: dict[str, Any]
    status: Status
    pages: tuple[SourcePage, ...]


def encode_transcript(transcript: Transcript) -> bytes:
    elements: list[tuple[Turn | None, Block | None]] = [
        (element, None) if isinstance(element, Turn) else (None, element)
        for element in transcript.elements
        if not is_generated(element)
    ]
    return encode_value(
        _StoredTranscript(elements, dict(transcript.record), transcript.status, transcript.pages)
    )


def decode_transcript(blob: bytes) -> Transcript:
    stored = decode_value(blob, _StoredTranscript)
    elements = tuple(element for pair in stored.elements for element in pair if element)
    return Transcript("", elements, stored.record, stored.status, stored.pages)


def encode_value(value: Struct) -> bytes:
    return zlib.compress(msgspec.json.encode(value), 1)


def decode_value[Value](blob: bytes, value_type: type[Value]) -> Value:
    return msgspec.json.decode(zlib.decompress(blob), type=value_type)
