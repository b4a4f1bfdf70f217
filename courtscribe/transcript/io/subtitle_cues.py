"""The syntax of SRT and WebVTT: lines into cues, without their markup."""

import html
import re
from bisect import bisect_left
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from courtscribe.errors import CourtscribeError
from courtscribe.text.timecodes import TIMECODE, parse_timecode
from courtscribe.transcript.model import (
    DRAFT_NOTICE,
)
from courtscribe.transcript.parsing.notes import (
    count_open_brackets,
)

ESCAPE = "\u2060"
"""The invisible word joiner. It keeps speech from being read as markup, a label or a note."""
CONTINUED = "continued"
"""Ends the identifier of a WebVTT cue that continues its speaker's last turn."""

_TIME = rf"\d\d?:\d\d:\d\d:\d{{3}}|{TIMECODE}|\d{{1,6}}[.,]\d{{1,9}}"
# Word processors turn the arrow's two hyphens into a dash.
_TIMING = re.compile(
    rf"({_TIME})\s*+(?:-->|(?<=[.,]\d{{3}} )[-\u2013\u2014]{{1,2}} ?>)\s*+({_TIME})(?:\s.*)?"
)
_METADATA = re.compile(r"WEBVTT|NOTE(?:\s|$)|(?:STYLE|REGION)$")
NOTICE = re.compile(rf"(?:NOTE\s++)?[(\[]?{DRAFT_NOTICE}\.?[)\]]?", re.I)
_VOICE = re.compile(r"<v(?:\.[^\s<>]{0,200})?(?:\s([^<>]{0,400}))?>")
_TAG = re.compile(
    rf"(</?(?:[biucv]|br|font|lang|ruby|rt|span)\b[^<>]{{0,200}}>|<{TIMECODE}>"
    r"|\{\\[^{}]{0,99}\})",
    re.I,
)
_ENTITY = re.compile(r"&#?\w{1,30};")
MAX_CONTIGUOUS_GAP = 0.5


class CueWord(NamedTuple):
    text: str
    start: float | None = None


class CueRow(NamedTuple):
    """A line of a cue, or the part of a line that one speaker says."""

    line_number: int
    voice: str
    words: list[CueWord]
    starts_voice: bool = False

    @property
    def text(self) -> str:
        return " ".join([word.text for word in self.words])

    def remove_prefix(self, length: int) -> "CueRow":
        texts = self.text[length:].split()
        words = self.words[len(self.words) - len(texts) :]
        return self._replace(words=[CueWord(t, w.start) for t, w in zip(texts, words, strict=True)])


@dataclass
class Cue:
    start: float
    end: float
    rows: list[CueRow] = field(default_factory=list)
    highlight_end: int = 0
    """The index after the last word that is underlined, bold or coloured."""
    resumes_turn: bool = False
    repeats_previous: bool = False


def is_bracketed(text: str) -> bool:
    """Whether one pair of brackets encloses `text`, unlike in "(laughs) No. (sighs)"."""
    words = text.split()
    depths = accumulate(map(count_open_brackets, words))
    reopens = any(d <= 0 and word[0] in "([" for d, word in zip(depths, words[1:], strict=False))
    return text.startswith(("(", "[")) and text.rstrip(".").endswith((")", "]")) and not reopens


def parse_cues(lines: list[str], path: Path) -> tuple[list[Cue], list[int], bool]:
    """The cues, the indices of the text lines before them, and whether a NOTE says draft."""
    is_vtt = path.suffix.lower() == ".vtt" or next(filter(None, lines), "").startswith("WEBVTT")
    cues: list[Cue] = []
    # The indices of the text lines before the first cue, and then of each cue.
    payloads: list[list[int]] = [[]]
    is_metadata = is_draft = is_numbered = False
    for index, line in enumerate(lines):
        follows_blank = not index or not lines[index - 1]
        if timing := _TIMING.fullmatch(line):
            payload, identifier = payloads[-1], ""
            last_line = lines[payload[-1]] if payload else ""
            is_numbered = is_numbered if cues else last_line.isdecimal()
            is_adjacent = payload[-1:] == [index - 1] and (index < 2 or not lines[index - 2])
            if (last_line.isdecimal() and (is_numbered or is_adjacent)) or (is_vtt and is_adjacent):
                identifier = lines[payload.pop()]
            start, end = map(_parse_time, timing.groups())
            cues.append(Cue(start, max(start, end), resumes_turn=identifier.endswith(CONTINUED)))
            payloads.append([])
            is_metadata = False
        elif line:
            if follows_blank:
                is_metadata = is_vtt and bool(_METADATA.match(line))
            if "-->" in line and _resembles_timing(lines, index):
                raise CourtscribeError(
                    f"{path}, line {index + 1}: these are not a cue's times. "
                    "Write them as `00:01:02.500 --> 00:01:04.000`."
                )
            if is_metadata:
                is_draft |= bool(NOTICE.fullmatch(line))
            else:
                payloads[-1].append(index)
    for cue, payload in zip(cues, payloads[1:], strict=True):
        _parse_payload(cue, [(index + 1, lines[index]) for index in payload])
    return [cue for cue in cues if cue.rows], payloads[0], is_draft


def _resembles_timing(lines: list[str], index: int) -> bool:
    """Whether a line with an arrow is meant as a cue's times, since speech can have an arrow."""
    start = lines[index].partition("-->")[0].strip()
    starts_block = index < 2 or not lines[index - 1] or not lines[index - 2]
    return len(start.split()) <= 1 and (starts_block or start.count(":") > 1)


def _parse_time(text: str) -> float:
    text = re.sub(r":(?=\d{3}$)", ".", text)
    return parse_timecode(text) if ":" in text else float(text.replace(",", "."))


def _parse_payload(cue: Cue, lines: list[tuple[int, str]]) -> None:
    voice, starts_voice, word_count = "", False, 0
    for line_number, line in lines:
        for index, part in enumerate(_VOICE.split(line)):
            if index % 2:
                voice, starts_voice = " ".join(_decode_entities(part or "").split()), True
                continue
            words, highlight_end = _parse_markup(part)
            if highlight_end:
                cue.highlight_end = word_count + highlight_end
            word_count += len(words)
            # Broadcast captions can change speaker in the middle of a line.
            starts = [i for i, word in enumerate(words) if not i or word.text in (">>", ">>>")]
            for start, stop in pairwise([*starts, len(words)]):
                cue.rows.append(CueRow(line_number, voice, words[start:stop], starts_voice))
                starts_voice = False


def _parse_markup(text: str) -> tuple[list[CueWord], int]:
    """The words, with the times that tags give them, and the index after the last highlight."""
    parts: list[str] = []
    times: list[tuple[int, float]] = []
    offset = highlight_offset = 0
    for index, part in enumerate(_TAG.split(text)):
        if not index % 2 or part.lower().startswith("<br"):
            parts.append(" " if index % 2 else _decode_entities(part))
            offset += len(parts[-1])
        elif part[1].isdecimal():
            times.append((offset, parse_timecode(part[1:-1])))
        elif part.lower() in ("</u>", "</b>", "</c>", "</font>", "</span>"):
            highlight_offset = offset
    matches = list(re.finditer(r"\S+", "".join(parts)))
    offsets = [match.start() for match in matches]
    starts = {bisect_left(offsets, offset): time for offset, time in times}
    words = [CueWord(match[0], starts.get(index)) for index, match in enumerate(matches)]
    # YouTube wraps each timed word in <c>, which highlights nothing.
    return words, 0 if times else bisect_left(offsets, highlight_offset)


def _decode_entities(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
