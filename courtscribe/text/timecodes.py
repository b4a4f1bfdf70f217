"""Parsing and formatting timecodes, as seconds from the start of a recording or from midnight."""

import re

TIMECODE = r"\d{1,3}:\d\d?(?::\d\d?){0,2}(?:[.,]\d{1,9})?"
"""Matches what `parse_timecode` accepts. It has no groups, so other patterns can embed it."""
CLOCK_TIME = r"\d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?"
"""Matches a time as it is printed in the margin of a page."""
DEFAULT_FRAME_RATE = 30


def parse_timecode(text: str, frame_rate: float = DEFAULT_FRAME_RATE) -> float:
    """Parse `M:SS`, `H:MM:SS` or `H:MM:SS:FRAMES`. Seconds may have a decimal fraction."""
    if not re.fullmatch(TIMECODE, text):
        raise ValueError(f"{text!r} is not a timecode")
    fields = [float(field) for field in text.replace(",", ".").split(":")]
    frames = fields.pop() if len(fields) == 4 else 0
    hours, minutes, seconds = [0.0, *fields][-3:]
    return hours * 3600 + minutes * 60 + seconds + frames / frame_rate


def format_timecode(seconds: float, hour_digits: int = 1) -> str:
    """`H:MM:SS`, rounded down."""
    minutes, second = divmod(int(max(seconds, 0)), 60)
    return f"{minutes // 60:0{hour_digits}}:{minutes % 60:02}:{second:02}"


def format_millisecond_timecode(seconds: float, separator: str = ".") -> str:
    whole_seconds, milliseconds = divmod(round(max(seconds, 0) * 1000), 1000)
    return f"{format_timecode(whole_seconds, 2)}{separator}{milliseconds:03}"


def format_frame_timecode(seconds: float, frame_rate: int = DEFAULT_FRAME_RATE) -> str:
    whole_seconds, frames = divmod(round(max(seconds, 0) * frame_rate), frame_rate)
    return f"{format_timecode(whole_seconds, 2)}:{frames:02}"
