"""Transcripts from meeting software, which has a time in or next to each label."""

import re

from courtscribe.text.timecodes import TIMECODE, parse_timecode
from courtscribe.transcript.parsing.labels import match_label
from courtscribe.transcript.parsing.lines import Line

_TIME = rf"[(\[]?(?P<time>(?>{TIMECODE}))(?: ?-{{1,2}}>? ?(?>{TIMECODE}))?[)\]]?"
_NAME = r"(?P<name>[^:\s][^:]{0,79}?)"
# In order of precedence: speech such as "About 5:30" has the last form too.
_FORMS = [
    re.compile(pattern)
    for pattern in (
        rf"{_TIME}[\s-]++(?P<rest>.*)",
        rf"{_NAME}\s++{_TIME}:\s*+(?P<rest>.*)",
        rf"{_NAME}:\s++(?=[(\[]){_TIME}\s*+(?P<rest>.*)",
        rf"\[{_NAME}\]\s++{_TIME}(?P<rest>)",
        rf"{_NAME}\s\s++{_TIME}(?P<rest>)",
        rf"{_NAME}\s++{_TIME}(?P<rest>)",
    )
]
_TIME_LINE = re.compile(_TIME)
_SOFTWARE_NOTICE = re.compile(r".{1,80} (?:started|stopped) transcription|Transcribed by http\S+")
_UNKNOWN_SPEAKER = "Unknown Speaker"
_MAX_NAME_WORDS = 6


def extract_times(lines: list[Line]) -> list[Line]:
    """Move each label's time into `Line.time`. Lines that hold only a time are removed."""
    lines = _join_cue_lines(lines)
    labelled_count = sum(bool(match_label(line.text.strip())) for line in lines)
    candidates = [[_rewrite_line(line, form) for line in lines] for form in _FORMS]
    counts = [len(rewritten) - rewritten.count(None) for rewritten in candidates]
    threshold = max(labelled_count / 2, len(lines) / 20, max(counts) / 2)
    for rewritten, timed_count in zip(candidates, counts, strict=True):
        if timed_count > threshold:
            return [new or _mark_other_line(old) for new, old in zip(rewritten, lines, strict=True)]
    # Some programs print H:MM:SS every few minutes, between the turns.
    return [line for line in lines if not (line.text.count(":") == 2 and _match_time(line))]


def _match_time(line: Line) -> re.Match[str] | None:
    return _TIME_LINE.fullmatch(line.text.strip())


def _join_cue_lines(lines: list[Line]) -> list[Line]:
    """Join each line of the form "START --> END" with the name on the next line."""
    cue_indices = {i for i, line in enumerate(lines) if "-->" in line.text and _match_time(line)}
    if len(cue_indices) < len(lines) / 5:
        return lines
    return [
        line._replace(text=f"{line.text}  {lines[index - 1].text}")
        if index - 1 in cue_indices
        else line
        for index, line in enumerate(lines)
        if index not in cue_indices
    ]


def _rewrite_line(line: Line, form: re.Pattern[str]) -> Line | None:
    if ":" not in line.text[:120] or not (match := form.fullmatch(line.text.strip())):
        return None
    name = match.groupdict().get("name")
    if name and len(name.split()) > _MAX_NAME_WORDS:
        return None
    text = f"{name.rstrip(' -')}: {match['rest']}".strip() if name else match["rest"]
    time = parse_timecode(match["time"])
    return line._replace(text=text, time=time, has_label=bool(name)) if text else None


def _mark_other_line(line: Line) -> Line:
    """A time without a name starts a turn that the software could not attribute."""
    if match := _match_time(line):
        time = parse_timecode(match["time"])
        return line._replace(text=f"{_UNKNOWN_SPEAKER}:", time=time, has_label=True)
    return line._replace(is_verbatim=bool(_SOFTWARE_NOTICE.fullmatch(line.text.strip())))
