"""Opening a day's recording, and keeping the words of its unchanged sittings in a new draft."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from itertools import count

from courtscribe.audio.file_kinds import list_audio_files
from courtscribe.audio.recording import Arrangement, Recording
from courtscribe.case import audit
from courtscribe.case.day_files import DayFiles
from courtscribe.case.sitting_matching import list_audio_digests, match_sittings, move_sittings
from courtscribe.case.storage.stored_day import SourceKind
from courtscribe.transcript.model import (
    Element,
    RedactedTranscript,
    Speaker,
    Status,
    Transcript,
    Turn,
)
from courtscribe.transcript.sitting_parts import split_by_sitting
from courtscribe.transcript.sittings import read_sittings
from courtscribe.transcript.structure import complete_transcript


def open_transcribed_recording(day: DayFiles) -> Recording:
    """The recording on the timeline of the day's text, even if files have been added since."""
    text = day.stored.read_text()
    file_by_digest = {day.case.build_state.get_digest(f): f for f in list_audio_files(day.audio)}
    digests = list_audio_digests(text.record)
    if not digests or not set(digests) <= set(file_by_digest):
        return Recording(day.audio, speakers=day.find_track_speakers())
    # A draft that lists no sittings was made when all files were read as simultaneous.
    arrangement = read_sittings(text) or Arrangement.SIMULTANEOUS
    return Recording([file_by_digest[digest] for digest in digests], arrangement=arrangement)


@dataclass(frozen=True)
class DraftUpdate:
    """Transcribe `recording`, and pass the result to `merge_draft`."""

    recording: Recording
    previous: Transcript | None = None
    """The last draft, if any of its sittings is kept."""

    @classmethod
    def prepare(cls, day: DayFiles) -> "DraftUpdate":
        speakers = day.find_track_speakers()
        recording = Recording(day.audio, speakers=speakers)
        if not (source := day.stored.find_last_source(SourceKind.DRAFT)):
            return cls(recording)
        previous = day.stored.read_source(source.id)
        assignments = speakers.assignments if speakers else ()
        audio = [(file.name, day.case.build_state.get_digest(file)) for file in recording.files]
        record = {
            "sittings": recording.describe_sittings(),
            "seats": list(map(astuple, assignments)),
            "sha256": {"audio": audio},
        }
        planned = Transcript(day.name, (), record)
        matches = match_sittings(previous, planned)
        if not matches or not (day.has_own_changes() or _is_only_audio_new(day, previous, planned)):
            return cls(recording)
        # Where speakers are told apart by voice, the kept sittings are needed to recognise them.
        seats = [(each.track, each.start_time) for each in assignments if each.track]
        listed = {each.speaker for each in assignments if each.track}
        if len(set(seats)) == len(seats) and {t.speaker for t in previous.turns} <= listed:
            old_starts = [sitting.start for sitting in read_sittings(previous)] or [0]
            recording.skipped_sittings = {
                index
                for index, old_index in matches.items()
                if recording.sittings[index].record.start == old_starts[old_index]
            }
        return cls(recording, previous)

    def merge_draft(self, draft: RedactedTranscript) -> RedactedTranscript:
        """A second recognition would change words that a person has already read and accepted."""
        if self.previous is None:
            return draft
        kept = move_sittings(self.previous, draft, match_sittings(self.previous, draft))
        parts = split_by_sitting(draft)
        new_turns = _list_turns([parts[index] for index in kept])
        speakers = _match_speakers(_list_turns(list(kept.values())), new_turns, draft.speakers)
        elements = tuple(
            replace(element, person=speakers.get(element.speaker, element.person))
            if isinstance(element, Turn) and index not in kept
            else element
            for index, part in enumerate(parts)
            for element in kept.get(index, part)
        )
        digests = dict(draft.record["sha256"])
        # If a person changed the draft's own file, the digest must go on showing that.
        if self.previous.status is Status.DRAFT:
            digests["turns"] = audit.compute_turns_digest(_list_turns([elements]))
        notes = [*draft.record.get("notes", ()), *self._list_kept_notes(sorted(kept))]
        record = {**draft.record, "sha256": digests, "notes": list(dict.fromkeys(notes))}
        merged = replace(draft, elements=elements, record=record)
        return RedactedTranscript(complete_transcript(merged))

    def _list_kept_notes(self, kept_indices: Sequence[int]) -> list[str]:
        """A skipped sitting is not decoded, so the damage in its files is not found again."""
        skipped = (self.recording.sittings[index] for index in self.recording.skipped_sittings)
        prefixes = tuple(f"{f.name}{mark}" for s in skipped for f in s.files for mark in ":,")
        old_notes = self.previous.record.get("notes", ()) if self.previous else ()
        return [
            *(note for note in old_notes if note.startswith(prefixes)),
            *(
                f"sitting {index + 1} keeps the words of the earlier draft"
                for index in kept_indices
            ),
        ]


def _is_only_audio_new(day: DayFiles, previous: Transcript, planned: Transcript) -> bool:
    """An untouched draft is made again in full when the preset or the models have changed."""
    return (
        list_audio_digests(previous.record) != list_audio_digests(planned.record)
        and previous.record.get("preset") == day.case.settings.preset
        and previous.record["sha256"].get("models")
        == audit.compute_model_digests(day.models_directory)
    )


def _list_turns(parts: Sequence[Sequence[Element]]) -> list[Turn]:
    return [element for part in parts for element in part if isinstance(element, Turn)]


def _match_speakers(
    old_turns: Sequence[Turn], new_turns: Sequence[Turn], new_speakers: Sequence[Speaker]
) -> dict[str, Speaker]:
    """New label -> the kept sittings' speaker who said the same words. Voices may be renumbered."""
    votes: Counter[tuple[str, Speaker]] = Counter()
    for track in {turn.track for turn in new_turns}:
        candidates = [turn for turn in old_turns if turn.track == track]
        starts = [turn.start or 0 for turn in candidates]
        for turn in (turn for turn in new_turns if candidates and turn.track == track):
            votes.update(
                (turn.speaker, candidates[max(bisect_right(starts, word.end) - 1, 0)].person)
                for word in turn.words
            )
    matches: dict[str, Speaker] = {}
    for (label, speaker), _ in votes.most_common():
        if label not in matches and speaker not in matches.values():
            matches[label] = speaker
    # A new voice must not take a label that now belongs to another.
    taken = {speaker.label for speaker in matches.values()}
    used = {turn.speaker for turn in old_turns} | {speaker.label for speaker in new_speakers}
    free_labels = (label for n in count(1) if (label := f"SPEAKER {n}") not in used)
    for speaker in new_speakers:
        if speaker.label in taken and speaker.label not in matches:
            matches[speaker.label] = replace(speaker, label=next(free_labels))
    return matches
