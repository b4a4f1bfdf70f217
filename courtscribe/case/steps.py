"""The build steps of one day, and detection of the stale ones."""

import json
from collections.abc import Callable, Iterator
from dataclasses import astuple, dataclass, replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from courtscribe.audio.sources import list_audio_files
from courtscribe.case import day_models
from courtscribe.case.audit import compute_digest
from courtscribe.case.day import Day
from courtscribe.case.exports import find_stale_exports, stage_ranking, write_export
from courtscribe.case.folder import Case
from courtscribe.case.sitting_matching import list_audio_digests, list_track_schedule
from courtscribe.lm.folder import CaseModels
from courtscribe.transcript.formats import list_output_paths, write_transcript
from courtscribe.transcript.model import RedactedTranscript, Status, list_notices

if TYPE_CHECKING:
    from courtscribe.diarization.profiles import VoiceProfile


@dataclass(frozen=True)
class Step:
    name: str
    execute: Callable[[], object]


class Planner:
    """Goes through a case's days in order. Each day's models learn from those added before it."""

    def __init__(self, case: Case, keep_drafts: bool = False) -> None:
        self._case, self._keep_drafts = case, keep_drafts
        self._terms = case.get_terms()
        self._training_digest = day_models.start_training_digest(self._terms)
        self._training_days: list[Day] = []
        self._texts: dict[str, RedactedTranscript] = {}
        self._profiles: dict[str, list[VoiceProfile]] = {}

    def add_training_day(self, day: Day) -> None:
        if day.has_text():
            day.synchronise()
            self._training_digest = day_models.extend_training_digest(self._training_digest, day)
            self._training_days.append(day)

    def find_stale_steps(self, day: Day) -> Iterator[Step]:
        """Yield lazily: a step's staleness is evaluated after the caller executes the last one."""
        if day.has_text():
            day.synchronise()
        if draft_digest := self._find_draft_digest(day):
            yield from self._find_training_step(day)
            yield Step("draft", partial(self._transcribe_day, day, draft_digest))
        if not day.has_text():
            return
        for suffix in find_stale_exports(day):
            yield Step(suffix, partial(write_export, day, suffix))
        if self._case.settings.anomalies and (day.audio or day is self._case.days[-1]):
            # An earlier day's correction alone is not worth training this day's models again.
            basis = day.stored.get_revision().source_id if day.audio else self._training_digest
            digest = compute_digest([day.summarise_text().content_digest, basis, day.name])
            if not (day.ranking_path.exists() and self._is_current(day, "anomalies", digest)):
                if self._training_days and not (
                    day_models.has_models(day) and day.draft_path.exists()
                ):
                    yield from self._find_training_step(day)
                yield Step("anomalies", partial(_rank_anomalies, day, digest))

    def _find_draft_digest(self, day: Day) -> str | None:
        """The digest of the inputs from which the day must be transcribed, if it must be."""
        if not day.audio or day.inputs.transcripts or (self._keep_drafts and day.has_text()):
            return None
        if day.is_certified():
            return None
        speakers = day.find_track_speakers()
        assignments = list(map(astuple, speakers.assignments if speakers else ()))
        audio = list(map(self._case.build_state.get_digest, list_audio_files(day.audio)))
        inputs: list[object] = [
            audio,
            assignments,
            self._case.settings.preset,
            self._training_digest,
        ]
        # Omitted where there are none, so that the digests of stored drafts stay valid.
        if quotations := speakers and speakers.list_shared_first_words():
            inputs.append(quotations)
        digest = compute_digest(inputs)
        if not day.has_text():
            return digest
        if day.has_own_changes():
            recording = [audio, list_track_schedule(assignments)]
            return None if _get_draft_recording(day) in (None, json.dumps(recording)) else digest
        return (
            None if day.draft_path.exists() and self._is_current(day, "draft", digest) else digest
        )

    def _find_training_step(self, day: Day) -> Iterator[Step]:
        stored_digest = self._case.build_state.get_value(day.id, day_models.MODELS_KEY)
        is_current = day_models.has_models(day) and stored_digest == self._training_digest
        if (self._training_days or self._terms) and not is_current:
            yield Step("models", partial(self._train_models, day))

    def _is_current(self, day: Day, key: str, digest: str) -> bool:
        return self._case.build_state.is_current(day.id, key, digest)

    def _train_models(self, day: Day) -> None:
        from courtscribe.case.suggestions import read_corrections
        from courtscribe.case.train import train

        for earlier in self._training_days:
            if (key := earlier.compute_text_digest()) not in self._texts:
                self._texts[key] = earlier.read_masked_text()
        texts = [self._texts[earlier.compute_text_digest()] for earlier in self._training_days]
        corrections = list(chain.from_iterable(map(read_corrections, self._training_days, texts)))
        day_models.remember_model_digests(day)
        self._case.build_state.set_value(day.id, day_models.MODELS_KEY, None)
        train(texts, day.models_directory, self._terms, corrections=corrections)
        self._case.build_state.set_value(day.id, day_models.MODELS_KEY, self._training_digest)

    def _transcribe_day(self, day: Day, digest: str) -> None:
        from courtscribe.case import day_voices
        from courtscribe.case.day_sittings import DraftUpdate
        from courtscribe.case.transcribe import TranscribeOptions, transcribe

        case, journal_path = self._case, day.draft_path.with_name("journal.jsonl")
        models = CaseModels(day.models_directory) if self._training_days or self._terms else None
        options = TranscribeOptions(
            case.settings.preset,
            journal=journal_path,
            voices=day_voices.list_profiles(self._training_days, self._profiles),
            voices_output=day_voices.get_day_voices_path(day),
        )
        update = DraftUpdate.prepare(day)
        with day_voices.replace_voices(day, update.recording):
            draft = transcribe(update.recording, day.find_track_speakers(), models, options)
        draft = replace(update.merge_draft(draft), session=day.name)
        with case.database.begin_transaction():
            # A person's change to the draft's own file cannot be carried over, so it is kept.
            if day.draft_path.exists() and day.summarise_text().status is not Status.DRAFT:
                for path in list_output_paths(day.draft_path):
                    case.file_operations.schedule_safekeeping(path)
            staged_path = case.file_operations.create_pending_path(day.draft_path.name)
            write_transcript(draft, staged_path)
            for pair in zip(*map(list_output_paths, (staged_path, day.draft_path)), strict=True):
                case.file_operations.schedule_move(*pair)
            case.file_operations.schedule_deletion(journal_path)
            case.build_state.set_value(day.id, "draft", digest)
            day_models.forget_model_digests(day)
        case.finish_file_operations()
        day.synchronise()
        case.notes += (f"{day.name}: {notice}" for notice in list_notices(day.read_masked_text()))


def _get_draft_recording(day: Day) -> str | None:
    """The audio digests and the track schedule in the draft's record. None if it has none."""
    build_state, key = day.case.build_state, f"recording {day.stored.get_revision().source_id}"
    if (recording := build_state.get_value(day.id, key)) is None:
        record = day.stored.read_text().record
        audio = list_audio_digests(record)
        recording = (
            json.dumps([audio, list_track_schedule(record.get("seats", ()))]) if audio else ""
        )
        build_state.set_value(day.id, key, recording)
    return recording or None


def _rank_anomalies(day: Day, digest: str) -> None:
    from courtscribe.anomaly.ranking import rank_anomalies

    models = CaseModels(day.models_directory) if day_models.has_models(day) else None
    ranking = rank_anomalies(day.read_masked_text(), models)
    with day.case.database.begin_transaction():
        stage_ranking(day, ranking)
        day.case.build_state.set_value(day.id, "anomalies", digest)
    day.case.finish_file_operations()
