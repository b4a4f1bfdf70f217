from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from courtscribe.text.timecodes import (
    format_frame_timecode,
    format_millisecond_timecode,
    format_timecode,
    parse_timecode,
)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("1:02", 62), ("1:02:03", 3723), ("0:0:3,5", 3.5), ("00:01.25", 1.25), ("0:0:1:15", 1.5)],
)
def test_a_timecode_is_parsed(text, seconds):
    assert parse_timecode(text) == seconds


@pytest.mark.parametrize("text", ["", "12", "1:2:3:4:5", "-1:00", "1:00 pm"])
def test_other_text_is_refused(text):
    with pytest.raises(ValueError, match="not a timecode"):
        parse_timecode(text)


@given(st.floats(0, 86_399))
def test_formatting_agrees_with_timedelta_and_parses_back(seconds):
    assert format_timecode(seconds) == str(timedelta(seconds=int(seconds)))
    assert abs(parse_timecode(format_millisecond_timecode(seconds, ",")) - seconds) < 0.00051
    assert abs(parse_timecode(format_frame_timecode(seconds)) - seconds) < 1 / 59
