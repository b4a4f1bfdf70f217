"""Writing SRT and WebVTT."""

import html
import re
from collections.abc import Iterator
from pathlib import Path
from textwrap import wrap
from typing import NamedTuple

from courtscribe.runtime.files import write_text
from courtscribe.text.timecodes import format_millisecond_timecode
from courtscribe.transcript.io.subtitle_cues import CONTINUED, ESCAPE, is_bracketed
from courtscribe.transcript.layout.house_style import PrintedWord, apply_house_style
from courtscribe.transcript.layout.paragraphs import pair_with_next_turns
from courtscribe.transcript.layout.style import Layout, Style
from courtscribe.transcript.model import DRAFT_NOTICE, Block, BlockKind, Transcript, Turn
from courtscribe.transcript.parsing.labels import is_capitals, match_label, resembles_name
from courtscribe.transcript.structure import format_label
from courtscribe.transcript.tokens import join_tokens

_LINE_LENGTH = 42
# In seconds.
_MIN_CUE_DURATION = 0.2
_MAX_CUE_DURATION = 7.0
_BLOCK_DURATION = 2.0
_SRT_MARKUP = re.compile(r"[<{]|--(?=>)|&(?=#?\w+;)")
_RESEMBLES_MARKER = re.compile(r"[-\u2013\u2014>\[]|[QA][.:]|.*[:\uff1a]")


class _Cue(NamedTuple):
    start: float
    end: float
    text: str
    turn: Turn | None = None
    continues_turn: bool = False


def write_srt(transcript: Transcript, path: Path, style: Style) -> None:
    notice = _Cue(0, _BLOCK_DURATION, f"({DRAFT_NOTICE.capitalize()})")
    blocks: list[str] = []
    previous_turn = None
    previous_rows: list[str] = []
    for cue in [notice] * transcript.is_draft + _build_cues(transcript, style.layout):
        label = _format_srt_label(cue) if cue.turn and cue.turn is not previous_turn else ""
        rows = _escape_repeat(_wrap_cue(cue, label), previous_rows)
        text = _SRT_MARKUP.sub(rf"\g<0>{ESCAPE}", "\n".join(rows))
        blocks.append(f"{len(blocks) + 1}\n{_format_timing(cue, ',')}\n{text}\n")
        previous_turn, previous_rows = cue.turn, rows
    write_text(path, "\n".join(blocks))


def write_vtt(transcript: Transcript, path: Path, style: Style) -> None:
    blocks = ["WEBVTT\n", *[f"NOTE {DRAFT_NOTICE}\n"] * transcript.is_draft]
    previous_rows: list[str] = []
    for number, cue in enumerate(_build_cues(transcript, style.layout), 1):
        name = " ".join(cue.turn.speaker.split()) if cue.turn else ""
        voice = f"<v {html.escape(name, False)}>" if name else ""
        note = _get_label_note(cue)
        rows = _escape_repeat(_wrap_cue(cue, f"{name} {note}:" if note else ""), previous_rows)
        identifier = f"{number} {CONTINUED}" if cue.continues_turn else number
        text = html.escape("\n".join(rows), False).replace("{\\", "&#123;\\")
        blocks.append(f"{identifier}\n{_format_timing(cue, '.')}\n{voice}{text}\n")
        previous_rows = rows
    write_text(path, "\n".join(blocks))


def _build_cues(transcript: Transcript, layout: Layout) -> list[_Cue]:
    cues: list[_Cue] = []
    for element, next_turn in pair_with_next_turns(transcript.elements):
        if isinstance(element, Turn):
            cues += _split_turn(element, next_turn, layout)
        elif text := _format_block(element):
            # A block has no time. It starts after the turn before it, but not after the next.
            next_start = (next_turn.start or 0) if next_turn else float("inf")
            if cues:
                start = min(cues[-1].end if cues[-1].turn else cues[-1].start, next_start)
            else:
                start = max(next_start - _BLOCK_DURATION, 0) if next_turn else 0
            cues.append(_Cue(start, start + _BLOCK_DURATION, text))
    return sorted(cues, key=lambda cue: cue.start)


def _format_block(block: Block) -> str:
    """Its text in brackets, which tell it from speech. Empty if it is not a cue."""
    if block.is_generated or not block.tokens:
        return ""
    if block.kind is BlockKind.SWORN:
        return block.text if is_bracketed(block.text) else f"[{block.text}]"
    if block.kind is BlockKind.PARENTHETICAL:
        return block.text if is_bracketed(block.text) else f"({block.text})"
    return ""


def _split_turn(turn: Turn, next_turn: Turn | None, layout: Layout) -> Iterator[_Cue]:
    groups: list[list[PrintedWord]] = []
    for word in apply_house_style(turn, next_turn, layout):
        if not groups or _is_full(groups[-1], word):
            groups.append([])
        groups[-1].append(word)
    start = end = turn.start or 0.0
    for index, group in enumerate(groups):
        # Sorting the cues must not reorder words whose times are out of order.
        start = max(start, group[0].start or 0)
        end = max(group[-1].end or 0, start + _MIN_CUE_DURATION)
        yield _Cue(start, end, " ".join(word.text for word in group), turn, index > 0)
    if turn.remark and groups:
        yield _Cue(end, end + _BLOCK_DURATION, turn.remark)
    elif turn.remark:
        yield _Cue(start, max(turn.end or 0, start + _MIN_CUE_DURATION), turn.remark, turn)


def _is_full(words: list[PrintedWord], next_word: PrintedWord) -> bool:
    length = sum(len(word.text) + 1 for word in words)
    ends_sentence = length > _LINE_LENGTH and words[-1].text.endswith((".", "?"))
    is_too_long = (next_word.end or 0) - (words[0].start or 0) > _MAX_CUE_DURATION
    return ends_sentence or is_too_long or length + len(next_word.text) > 2 * _LINE_LENGTH - 8


def _get_label_note(cue: _Cue) -> str:
    label = match_label(join_tokens(cue.turn.label)) if cue.turn else None
    return label.note if label and not cue.continues_turn else ""


def _format_srt_label(cue: _Cue) -> str:
    """A label that ends in ESCAPE resumes a turn after an overlapping cue."""
    name = format_label(cue.turn.speaker) if cue.turn else ""
    label = match_label(f"{name}:")
    if label and label.name == name and is_capitals(name) and resembles_name(name):
        text = f"{name} {_get_label_note(cue)}".rstrip()
    else:
        text = f"[{name.replace('[', '(').replace(']', ')') or 'SPEAKER'}]"
    return f"{text}:{ESCAPE * cue.continues_turn}"


def _wrap_cue(cue: _Cue, label: str) -> list[str]:
    """The rows of `cue`, with ESCAPE wherever a reader could take its text for a marker."""
    indent = " " * (len(label) + 1) if label else ""
    text = cue.text.replace(">>", f">{ESCAPE}>")
    rows = wrap(
        text, _LINE_LENGTH, initial_indent=indent, break_long_words=False, break_on_hyphens=False
    )
    rows = [row.lstrip() for row in rows]
    for index, row in enumerate(rows):
        if index or cue.turn:
            resembles_block = not index and cue.continues_turn and is_bracketed(text)
            rows[index] = ESCAPE * bool(resembles_block or _RESEMBLES_MARKER.match(row)) + row
    return [f"{label} {rows[0]}".lstrip(), *rows[1:]]


def _escape_repeat(rows: list[str], previous_rows: list[str]) -> list[str]:
    """Mark a cue that starts like a row of the previous cue, as a rolling caption would."""
    first_row = rows[0]
    is_repeat = any(f"{first_row} ".startswith(f"{row} ") for row in previous_rows)
    return [*rows[:-1], rows[-1] + ESCAPE * is_repeat]


def _format_timing(cue: _Cue, separator: str) -> str:
    return " --> ".join(format_millisecond_timecode(t, separator) for t in (cue.start, cue.end))
