"""SegLST JSON, which meeteval reads: a list of turns, with a `.meta.json` next to it."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, structs

from courtscribe.errors import CourtscribeError
from courtscribe.runtime.files import read_text, require_version, write_text
from courtscribe.runtime.validation import parse_json, validate_value
from courtscribe.transcript.io.segments import (
    MAX_COLUMN,
    Segment,
    build_segment,
    clean_tokens,
    convert_segment,
    parse_segment,
    remove_unprintable,
)
from courtscribe.transcript.layout.page import has_masks
from courtscribe.transcript.layout.style import Style
from courtscribe.transcript.model import (
    Block,
    BlockKind,
    Element,
    SourcePage,
    Status,
    Transcript,
    Turn,
)
from courtscribe.transcript.parsing.notes import format_note, parse_note
from courtscribe.transcript.roles import infer_roles
from courtscribe.transcript.structure import get_label

VERSION = 2
_ESCAPE = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.I)
_METADATA_FIX = "Move it away to read the transcript alone."


class _Metadata(Struct, frozen=True, omit_defaults=True):
    """The keys of a `.meta.json` that are not part of `Transcript.record`."""

    format_version: int | str
    status: Status | None = None
    last_id: int = 0
    pages: tuple[SourcePage, ...] = ()


def read(path: Path) -> Transcript:
    metadata, record = _read_metadata(path.with_suffix(".meta.json"))
    segments, turns = _read_segments(path)
    sessions = list(dict.fromkeys(str(s.session_id) for s in segments if s.session_id is not None))
    if len(sessions) > 1:
        raise CourtscribeError(
            f"{path} holds several sessions ({sessions[0]}, {sessions[1]}). Give each its own file."
        )
    entries = [
        (segment, turn if segment.role else inferred)
        for segment, turn, inferred in zip(segments, turns, infer_roles(turns), strict=True)
    ]
    if all(turn.start is not None for turn in turns):
        entries.sort(key=lambda entry: entry[1].start or 0)
    elements = tuple(element for entry in entries for element in _list_elements(*entry))
    # Format version 1 stores no status, and only an engine writes these fields.
    is_draft = "engines" in record or any(turn.words or turn.model for turn in turns)
    status = metadata.status or next((s.status for s in segments if s.status), None)
    return Transcript(
        sessions[0] if sessions else path.stem,
        elements,
        record,
        status or (Status.DRAFT if is_draft else Status.SUPPLIED),
        metadata.pages if _fit_pages(elements, metadata.pages) else (),
        metadata.last_id,
    )


def write(transcript: Transcript, path: Path, style: Style) -> None:
    metadata = _Metadata(VERSION, transcript.status, transcript.last_id, transcript.pages)
    fields = {**transcript.record, **msgspec.to_builtins(metadata)}
    indent = None if transcript.pages else 1
    write_text(path.with_suffix(".meta.json"), json.dumps(fields, indent=indent) + "\n")
    lines = (
        json.dumps(msgspec.to_builtins(segment), ensure_ascii=False)
        for segment in _build_segments(transcript)
    )
    write_text(path, "[\n" + ",\n".join(lines) + "\n]\n")


def _build_segments(transcript: Transcript) -> Iterator[Segment]:
    """Generated blocks are left out, since they follow from the turns."""
    blocks: list[list[Block]] = [[]]
    transcript = replace(transcript, elements=tuple(map(_remove_mask_widths, transcript.elements)))
    for element in transcript.elements:
        if isinstance(element, Turn):
            blocks.append([])
        elif not element.is_generated:
            blocks[-1].append(element)
    for index, (turn, after) in enumerate(zip(transcript.turns, blocks[1:], strict=True)):
        yield build_segment(
            turn,
            session_id=transcript.session,
            status=transcript.status,
            note=format_note(after[0]) if _starts_with_note(after) else None,
            before=() if index else tuple(blocks[0]),
            after=tuple(after),
        )


def _remove_mask_widths(element: Element) -> Element:
    """The length of each sealed word would help to guess it."""
    if not has_masks(element):
        return element
    tokens = (
        structs.replace(token, mask_width=None, starts_line=False, hyphenation=None)
        for token in element.tokens
    )
    return replace(element, tokens=tuple(tokens))


def _starts_with_note(blocks: Sequence[Block]) -> bool:
    return bool(blocks) and blocks[0].kind is BlockKind.PARENTHETICAL


def _list_elements(segment: Segment, turn: Turn) -> list[Element]:
    """`note` repeats the first block after the turn, and prevails if a person has changed it."""
    before, after = (
        [replace(b, tokens=tokens) for b in blocks if (tokens := clean_tokens(b.tokens))]
        for blocks in (segment.before, segment.after)
    )
    note, has_note = remove_unprintable(segment.note or ""), _starts_with_note(after)
    if note != (format_note(after[0]) if has_note else ""):
        after[:has_note] = [parse_note(note)] if note else []
    return [*before, turn, *after]


def _read_segments(path: Path) -> tuple[list[Segment], list[Turn]]:
    try:
        values = json.loads(_remove_lone_surrogates(read_text(path)))
    except (ValueError, RecursionError) as error:
        raise CourtscribeError(f"{path} is not valid JSON ({error}). Export it again.") from error
    if not isinstance(values, list):
        raise CourtscribeError(f"{path} is not SegLST. It must hold a list of turns.")
    segments, turns = [], []
    for number, value in enumerate(values, 1):
        try:
            segments.append(convert_segment(value))
            turns.append(parse_segment(segments[-1]))
        except ValueError as error:
            raise CourtscribeError(
                f"{path}, turn {number}: {error}. Each turn needs text in speaker and words, "
                "and times are seconds or H:MM:SS."
            ) from error
    return segments, turns


def _remove_lone_surrogates(source: str) -> str:
    """JSON can escape half of a surrogate pair, which no UTF-8 output could hold."""
    return _ESCAPE.sub(lambda match: " " if match[1] else match[0], source)


def _read_metadata(path: Path) -> tuple[_Metadata, dict[str, Any]]:
    if not path.exists():
        return _Metadata(VERSION), {}
    fields = parse_json(
        _remove_lone_surrogates(path.read_text("utf-8-sig", "replace")),
        dict[str, Any],
        path,
        _METADATA_FIX,
    )
    if str(fields.get("format_version")) != "1":
        require_version(path, fields.get("format_version"), VERSION)
    metadata = validate_value(fields, _Metadata, path, _METADATA_FIX)
    for name in ("audio", "notes"):
        validate_value(fields.get(name, []), list[str], path, _METADATA_FIX, name)
    return metadata, {k: v for k, v in fields.items() if k not in _Metadata.__struct_fields__}


def _fit_pages(elements: Sequence[Element], pages: Sequence[SourcePage]) -> bool:
    """False if the `.meta.json` is damaged, or belongs to another version of the file."""
    tokens = [token for element in elements for token in (*get_label(element), *element.tokens)]
    positions = {token.position for token in tokens if token.position}
    positions |= {token.hyphenation.tail_position for token in tokens if token.hyphenation}
    return (
        bool(positions)
        and bool(pages and pages[0].rows)
        and all(0 <= row.indent <= MAX_COLUMN for page in pages for row in page.rows)
        and all(page.width >= 0 for page in pages)
        and all(
            0 <= position.page_index < len(pages)
            and 0 <= position.row_index < len(pages[position.page_index].rows)
            for position in positions
        )
    )
