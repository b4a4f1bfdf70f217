"""`speakers.csv`: each speaker's role and, for a recording, who is on which track from when."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path

from courtscribe.errors import CourtscribeError
from courtscribe.runtime.tables import read_table
from courtscribe.text.timecodes import parse_timecode
from courtscribe.transcript.model import Role, Turn

_TIME = re.compile(r"\d{1,3}:[0-5]?\d:[0-5]?\d(?:[.,]\d{1,9})?")
"""Hours are required, since "8:15" can mean hours or minutes."""
_NUMBERED_SPEAKER = re.compile(r"SPEAKER \d+")


@dataclass(frozen=True)
class SpeakerAssignment:
    speaker: str
    role: Role
    track: int | None = None
    start_time: float = 0.0
    offset: float | None = None
    """Seconds by which the track starts late."""


@dataclass(frozen=True)
class Speakers:
    path: Path
    assignments: tuple[SpeakerAssignment, ...]
    first_words: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Speaker -> words that they said, which identify their voice on a shared track."""

    def apply_to_turn(self, turn: Turn) -> Turn:
        """If the turn's speaker is listed, the list's spelling and role hold."""
        if assignment := self._by_key.get(get_speaker_key(turn.speaker)):
            return replace(
                turn, person=replace(turn.person, label=assignment.speaker, role=assignment.role)
            )
        return turn

    def list_shared_first_words(self) -> list[str]:
        """The `first_words` of the speakers who are listed on a track from the same time."""
        counts = Counter((each.track, each.start_time) for each in self.assignments)
        return [
            self.first_words.get(each.speaker, "")
            for each in self.assignments
            if each.track and counts[each.track, each.start_time] > 1
        ]

    @cached_property
    def _by_key(self) -> dict[str, SpeakerAssignment]:
        return {get_speaker_key(each.speaker): each for each in reversed(self.assignments)}


@lru_cache(maxsize=4096)
def get_speaker_key(speaker: str) -> str:
    """The same for "Mr. McBride" and "MR MCBRIDE"."""
    return " ".join(speaker.replace(".", " ").replace("\u2019", "'").upper().split())


def format_numbered_speaker(number: int) -> str:
    return f"SPEAKER {number}"


def is_numbered_speaker(speaker: str) -> bool:
    """Whether `speaker` is the label of a voice that nobody has named."""
    return bool(_NUMBERED_SPEAKER.fullmatch(get_speaker_key(speaker)))


def read_speakers(path: Path) -> Speakers:
    assignments, first_words = [], {}
    for number, cells in read_table(path, ("speaker", "role"), "track,speaker,role,from"):
        try:
            assignments.append(_parse_assignment(cells))
        except ValueError as error:
            raise CourtscribeError(f"{path}, line {number}: {error}.") from error
        if words := cells.get("first words"):
            first_words[assignments[-1].speaker] = words
    if not assignments:
        raise CourtscribeError(f"{path} names no speaker. Add a row for each under the header.")
    return Speakers(path, tuple(assignments), first_words)


def _parse_assignment(cells: dict[str, str]) -> SpeakerAssignment:
    speaker, role = cells.get("speaker", ""), cells.get("role", "").lower()
    track, start_time, offset = (cells.get(name, "") for name in ("track", "from", "offset"))
    if not speaker:
        raise ValueError("the speaker has no name. Fill it in or delete the row")
    if role not in tuple(Role):
        raise ValueError(f"{role!r} is not a role. Write one of {', '.join(Role)}")
    if track and not re.fullmatch(r"0*[1-9]\d*([.,]0+)?", track):
        raise ValueError(f"{track!r} is not a track. Write its number, counting from 1")
    time = _TIME.fullmatch("0:00:00" if start_time in ("", "0") else start_time)
    if not time:
        raise ValueError(f"{start_time!r} is not a time. Write H:MM:SS from the recording's start")
    if offset and not re.fullmatch(r"\+?\d*[.,]?\d+", offset):
        raise ValueError(f"{offset!r} is not an offset. Write the seconds, 0 or more")
    return SpeakerAssignment(
        speaker,
        Role(role),
        int(_parse_decimal(track)) if track else None,
        parse_timecode(time[0]),
        _parse_decimal(offset) if offset else None,
    )


def _parse_decimal(text: str) -> float:
    return float(text.replace(",", "."))
