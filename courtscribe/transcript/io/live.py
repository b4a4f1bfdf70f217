"""Turns that arrive one to a line, from standard input or a growing file."""

import io
import json
import math
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from courtscribe.errors import CourtscribeError
from courtscribe.runtime.growing_file import GrowingFile
from courtscribe.transcript.io.segments import convert_segment, parse_segment
from courtscribe.transcript.model import Role, Turn, create_turn
from courtscribe.transcript.roles import infer_role_from_label
from courtscribe.transcript.speakers import Speakers

_MARKER_ROLES = {"Q.": Role.LAWYER, "A.": Role.WITNESS}


def follow_lines(path: Path) -> Iterator[str]:
    """`-` is standard input. A file is followed until Ctrl-C."""
    if str(path) == "-":
        yield from sys.stdin
        return
    with path.open("rb") as file:
        yield from io.TextIOWrapper(
            io.BufferedReader(GrowingFile(file, math.inf)), "utf-8-sig", "replace"
        )


def parse_live_turns(lines: Iterable[str], speakers: Speakers | None) -> Iterator[Turn]:
    """A line is a SegLST object, `SPEAKER: words`, `Q. words`, `A. words` or bare words."""
    for number, line in enumerate(lines, 1):
        try:
            turn = _parse_line(line.strip())
        except (ValueError, RecursionError) as error:
            raise CourtscribeError(
                f"Line {number} is not a turn. Give it speaker and words."
            ) from error
        yield speakers.apply_to_turn(turn) if speakers else turn


def _parse_line(line: str) -> Turn:
    if line.startswith("{"):
        return parse_segment(convert_segment(json.loads(line)))
    if line[:2] in _MARKER_ROLES:
        return create_turn(line[0], _MARKER_ROLES[line[:2]], line[2:])
    label, colon, text = line.partition(": ")
    if colon and (label.isupper() or label.istitle()) and len(label.split()) <= 5:
        return create_turn(label, infer_role_from_label(label) or Role.OTHER, text)
    return create_turn("", Role.OTHER, line)
