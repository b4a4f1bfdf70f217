"""Importing a day's source: a supplied transcript or, without one, the machine's draft."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from courtscribe.case.audit import compute_digest, compute_turns_digest
from courtscribe.case.day_files import DayFiles
from courtscribe.case.sitting_edits import import_changed_sittings
from courtscribe.case.storage.day_inputs import get_natural_sort_key
from courtscribe.case.storage.items import measure_similarity
from courtscribe.case.storage.stored_day import SourceKind
from courtscribe.errors import CourtscribeError
from courtscribe.transcript.formats import read_transcript
from courtscribe.transcript.model import Element, Speaker, Status, Transcript, Turn
from courtscribe.transcript.speakers import SpeakerAssignment, get_speaker_key
from courtscribe.transcript.structure import infer_structure

_TRANSCRIPT_NAME = re.compile(r"transcri|certif|final|correct|official|proof|rough|daily", re.I)
_MIN_SIMILARITY, _MIN_LENGTH_RATIO = 0.3, 0.5


def find_changed_source(day: DayFiles) -> SourceKind | None:
    """The kind of source that `import_source` must read or select, if any."""
    kind = SourceKind.SUPPLIED if day.find_supplied_transcript() else SourceKind.DRAFT
    current, digest = day.stored.get_source(), _compute_input_digest(day, kind)
    if digest is None:
        last_draft = day.stored.find_last_source(kind)
        return kind if last_draft and last_draft != current else None
    return None if current and (current.kind, current.input_digest) == (kind, digest) else kind


def import_source(day: DayFiles, kind: SourceKind) -> None:
    """The caller holds a transaction."""
    digest, last = _compute_input_digest(day, kind), day.stored.find_last_source(kind)
    if last and digest in (None, last.input_digest):
        day.stored.select_source(last.id)
    elif digest and (path := get_source_path(day, kind)):
        transcript = (
            _read_draft(day, path) if kind is SourceKind.DRAFT else _read_supplied(day, path)
        )
        if kind is not SourceKind.DRAFT or not import_changed_sittings(day, transcript, digest):
            day.stored.set_source(transcript, kind, digest)
        day.case.notes += transcript.report.summarise_warnings(path)


def get_source_path(day: DayFiles, kind: SourceKind) -> Path | None:
    return day.draft_path if kind is SourceKind.DRAFT else day.find_supplied_transcript()


def _compute_input_digest(day: DayFiles, kind: SourceKind) -> str | None:
    path = get_source_path(day, kind)
    if path is None or (digest := day.case.build_state.get_digest(path)) is None:
        return None
    return compute_digest([digest, day.merge_speaker_lists().assignments])


def _read_supplied(day: DayFiles, path: Path) -> Transcript:
    transcript = read_transcript(path, day.merge_speaker_lists())
    is_named = bool(_TRANSCRIPT_NAME.search(path.stem)) or (
        get_natural_sort_key(path.stem) == get_natural_sort_key(day.name)
    )
    current = day.stored.get_source()
    if is_named or not current or current.kind is SourceKind.SUPPLIED:
        return transcript
    draft = day.stored.read_text()
    length, draft_length = (sum(len(t.tokens) for t in each.turns) for each in (transcript, draft))
    if (
        length < _MIN_LENGTH_RATIO * draft_length
        or measure_similarity(transcript, draft) < _MIN_SIMILARITY
    ):
        raise CourtscribeError(
            f"{path} is not like the draft of {day.name}. If it is that day's transcript, name it "
            f"{day.name}{path.suffix}. If not, move it out of days."
        )
    return transcript


def _read_draft(day: DayFiles, path: Path) -> Transcript:
    draft = read_transcript(path, allow_empty=True)
    recorded_digest = draft.record.get("sha256", {}).get("turns")
    # A person's change to the file protects it from being transcribed again.
    is_untouched = recorded_digest == compute_turns_digest(draft.turns)
    track_speakers, speakers = day.find_track_speakers(), day.merge_speaker_lists()
    elements = _relabel_turns(draft, track_speakers.assignments if track_speakers else ())
    return infer_structure(
        replace(
            draft,
            elements=tuple(
                speakers.apply_to_turn(e) if isinstance(e, Turn) else e for e in elements
            ),
            status=Status.DRAFT if is_untouched else Status.EDITED,
        )
    )


def _relabel_turns(
    draft: Transcript, assignments: Sequence[SpeakerAssignment]
) -> Iterator[Element]:
    """Give each turn the speaker who is now listed for its track and time."""
    listed = defaultdict[tuple[int | None, float], list[Speaker]](list)
    for each in assignments:
        listed[each.track, each.start_time].append(Speaker(each.speaker, each.role))
    recorded_keys = defaultdict[tuple[int | None, float], list[str]](list)
    start_times = defaultdict[tuple[int | None, str], list[float]](list)
    for speaker, _, track, start_time, _ in draft.record.get("seats", ()):
        recorded_keys[track, start_time].append(get_speaker_key(speaker))
        start_times[track, get_speaker_key(speaker)].append(start_time)
    for element in draft.elements:
        if isinstance(element, Turn) and (
            times := start_times[element.track, key := get_speaker_key(element.speaker)]
        ):
            start_time = max((t for t in times if t <= (element.end or 0)), default=min(times))
            seat = element.track, start_time
            keys, people = recorded_keys[seat], listed[seat]
            # On a shared track, a name that is still listed keeps its turns if rows are reordered.
            if len(people) == len(keys) and key not in (get_speaker_key(p.label) for p in people):
                element = replace(element, person=people[keys.index(key)])
        yield element
