"""Speaker lists that belong to one sitting, such as `afternoon.csv` beside `afternoon.wav`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from courtscribe.audio.file_kinds import is_sitting_list, list_audio_files
from courtscribe.case.storage.day_inputs import DayInputs
from courtscribe.errors import CourtscribeError
from courtscribe.text.timecodes import TIMECODE, format_timecode, parse_timecode
from courtscribe.transcript.sittings import SittingRecord
from courtscribe.transcript.speakers import SpeakerAssignment, Speakers, read_speakers


def find_sitting_speaker_lists(inputs: DayInputs) -> list[Path]:
    """Those that lie in a sitting's directory, or have the name of one of several audio files."""
    audio = [path for path in inputs.audio if not is_sitting_list(path)]
    stems = {(path.name if path.is_dir() else path.stem).casefold() for path in audio}
    return [
        path
        for path in inputs.speaker_lists
        if path.parent in audio or (audio[1:] and path.stem.casefold() in stems)
    ]


def add_sitting_speakers(
    audio: Sequence[Path], day_speakers: Speakers | None, paths: Sequence[Path]
) -> Speakers:
    """One list for the whole day. In `paths`, tracks and times count within each sitting."""
    lists = list(map(read_speakers, paths))
    day_assignments = day_speakers.assignments if day_speakers else ()
    combined = Speakers(paths[0], (*day_assignments, *(a for s in lists for a in s.assignments)))
    files = tuple(list_audio_files(audio))
    record_by_file = _locate_files(files, combined, tuple(f.stat().st_ctime_ns for f in files))
    moved: list[SpeakerAssignment] = []
    first_words = dict(day_speakers.first_words if day_speakers else {})
    for speakers in lists:
        for record in [r for f, r in record_by_file.items() if _is_list_of(speakers.path, f)][:1]:
            moved += (_move_assignment(a, record, speakers.path) for a in speakers.assignments)
            for speaker, quotation in speakers.first_words.items():
                first_words.setdefault(speaker, _move_quotation(quotation, record.start))
    seats = {(each.track, each.start_time) for each in moved}
    remaining = (each for each in day_assignments if (each.track, each.start_time) not in seats)
    return Speakers(paths[0], (*remaining, *moved), first_words)


def _is_list_of(list_path: Path, file: Path) -> bool:
    stem = list_path.stem.casefold()
    return stem in (file.stem.casefold(), file.parent.name.casefold()) or (
        stem == "speakers" and list_path.parent == file.parent
    )


@lru_cache(maxsize=16)
def _locate_files(
    files: tuple[Path, ...], speakers: Speakers, change_times: tuple[int, ...]
) -> dict[Path, SittingRecord]:
    from courtscribe.audio.recording import Recording

    sittings = Recording(files, speakers=speakers).sittings
    return {file: sitting.record for sitting in sittings for file in sitting.files}


def _move_quotation(quotation: str, seconds: float) -> str:
    """A quotation starts with the time at which it was said."""
    return re.sub(
        f"^{TIMECODE}", lambda time: format_timecode(parse_timecode(time[0]) + seconds), quotation
    )


def _move_assignment(
    assignment: SpeakerAssignment, sitting: SittingRecord, path: Path
) -> SpeakerAssignment:
    if assignment.track is None:
        return assignment
    if assignment.track > len(sitting.tracks):
        raise CourtscribeError(
            f"{path} lists {assignment.speaker} on track {assignment.track}, but {sitting.name} "
            f"has {len(sitting.tracks)}. Correct the track number."
        )
    track, start_time = sitting.tracks[assignment.track - 1], sitting.start + assignment.start_time
    return replace(assignment, track=track, start_time=start_time)
