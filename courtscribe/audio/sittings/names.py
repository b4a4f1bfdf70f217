"""What a file's name says about its sitting and its microphone."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import reduce
from operator import and_
from os.path import commonpath
from pathlib import Path
from typing import NamedTuple

from courtscribe.audio.file_kinds import get_natural_sort_key

_PERIODS = ("morning|forenoon|(?:before|pre) lunch", "afternoon|(?:after|post) lunch", "evening")
_MERIDIEM = re.compile(r"\b(?:(\d{1,2}) (?:(\d\d) )?|(\d{1,2})(\d\d) )?([ap]) ?m\b")
_PART_WORD = "part|pt|session|sitting|vol|volume|tape|disc|media|half"
_CARDINALS = ["one", "two", "three", "four", "five", "six"]
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth"]
_PART = re.compile(
    rf"\b(?:{_PART_WORD}) (\d+|{'|'.join(_CARDINALS)})\b|\b({'|'.join(_ORDINALS)}) (?:{_PART_WORD})"
)
_MICROPHONE = re.compile(r"\b(?:track|trk|tr|mic|microphone|ch|chan|channel|input) (\d+)\b")
_SITTING_SUFFIX = re.compile(
    rf"(?:[\W_]+|(?<=\d))(?:{'|'.join(_PERIODS)}|[ap]\.?m\.?|(?:part|session|sitting)[\W_]*\d+)\W*$",
    re.I,
)


class FileName(NamedTuple):
    words: str
    """In lower case, with one space between words and numbers."""
    period: int | None
    """0 for the morning, 1 for the afternoon and 2 for the evening."""
    is_abbreviated: bool
    """Whether `period` is from "am" or "pm", which could be a speaker's initials."""
    minute: int
    """Of a time such as "9.30 am", counted from 12 o'clock."""
    part: int | None
    microphone: int | None

    @property
    def position(self) -> tuple[int, int, int]:
        return self.period or 0, self.minute, 1 if self.part is None else self.part

    @property
    def without_microphone(self) -> str:
        return _MICROPHONE.sub("", self.words)

    @property
    def without_numbers(self) -> list[str]:
        return [word for word in self.words.split() if not word.isdecimal()]


def get_relative_names(paths: Sequence[Path]) -> dict[Path, str]:
    """Each path from the directory that holds them all, such as "morning/track1.wav"."""
    try:
        root = commonpath([path.absolute().parent for path in paths])
    except ValueError:  # They are on different drives.
        return {path: path.as_posix() for path in paths}
    return {path: path.absolute().relative_to(root).as_posix() for path in paths}


def parse_file_name(name: str) -> FileName:
    stem = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.removesuffix(Path(name).suffix))
    words = " ".join(re.findall(r"\d+|[^\W\d_]+", stem.casefold()))
    period = next(
        (i for i, each in enumerate(_PERIODS) if re.search(rf"\b(?:{each})", words)), None
    )
    is_abbreviated, minute, part = False, 0, None
    if period is None and (match := _MERIDIEM.search(words)):
        period, is_abbreviated = "ap".index(match[5]), True
        minute = int(match[1] or match[3] or 0) % 12 * 60 + int(match[2] or match[4] or 0)
    if match := _PART.search(words):
        number = match[1] or _CARDINALS[_ORDINALS.index(match[2])]
        part = int(number) if number.isdecimal() else _CARDINALS.index(number) + 1
    microphone = int(match[1]) if (match := _MICROPHONE.search(words)) else None
    return FileName(words, period, is_abbreviated, minute, part, microphone)


def remove_sitting_suffix(stem: str) -> str:
    """For "day3 morning" or "day3-part2", "day3". In "trial session 2", the number is the day's."""
    remainder = _SITTING_SUFFIX.sub("", stem)
    return remainder if any(map(str.isdecimal, remainder)) else stem


def list_microphone_labels(paths: Sequence[Path]) -> list[tuple[tuple[int, str], ...]]:
    """The part of each name that tells it from the other files of its sitting."""
    # A meeting's long ID follows each participant's name, and changes with the meeting.
    keys = [Counter(get_natural_sort_key(re.sub(r"\d{5,}", "", path.stem))) for path in paths]
    common = reduce(and_, keys)
    return [tuple((key - common).elements()) for key in keys]
