"""Bringing a case up to date, and reporting its status."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from courtscribe.audio.sources import list_audio_files
from courtscribe.case import audit, day_models
from courtscribe.case.day import Day
from courtscribe.case.folder import Case
from courtscribe.case.purge import sweep_exports
from courtscribe.case.steps import Planner
from courtscribe.case.storage.stored_day import SourceKind
from courtscribe.errors import CourtscribeError
from courtscribe.transcript.formats import read_transcript

_STEP_DESCRIPTIONS = {
    "models": "learning from earlier days and terms",
    "draft": "transcribing",
    "anomalies": "ranking anomalies",
}


@dataclass
class RunReport:
    completed_steps: list[str] = field(default_factory=list)
    """The steps that were executed, as `day/step`."""
    failures: list[str] = field(default_factory=list)


def _print_to_stderr(message: str) -> None:
    print(message, file=sys.stderr)


def run(
    case_directory: Path | str,
    keep_drafts: bool = False,
    log: Callable[[str], None] = _print_to_stderr,
) -> RunReport:
    """Execute every stale step. A day that fails is reported, and the other days continue."""
    report = RunReport()
    with Case(case_directory).lock_exclusively() as case:
        case.remove_temporary_files()
        case.get_style()  # Report an invalid layout now, not after hours of transcription.
        with case.database.begin_transaction():
            sweep_exports(case, case.redactions.list_redactions())
        case.finish_file_operations()
        planner = Planner(case, keep_drafts)
        for day_number, day in enumerate(case.days, 1):
            try:
                for step in planner.find_stale_steps(day):
                    description = _STEP_DESCRIPTIONS.get(
                        step.name, f"writing {day.name}{step.name}"
                    )
                    progress = f"{day_number} of {len(case.days)}"
                    log(f"{case.path.name}, {day.name} ({progress}): {description}")
                    step.execute()
                    report.completed_steps.append(f"{day.name}/{step.name}")
                    if step.name == "models":
                        _remove_models(case.days[: day_number - 1], case)
            except CourtscribeError as error:
                if str(error) not in report.failures:
                    report.failures.append(str(error))
            with suppress(CourtscribeError):
                planner.add_training_day(day)
            case.notes += _describe_conflicts(day)
            for note in case.take_notes():
                log(f"Note: {note}")
        _remove_models(case.days, case)
        report.failures += case.open_file_messages
    return report


@dataclass(frozen=True)
class DayStatus:
    day: str
    state: str
    """`new`, `draft`, `edited`, `corrected`, `certified` or `failed`."""
    seals: int = 0
    pending: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def get_status(case_directory: Path | str) -> Iterator[DayStatus]:
    """Notes on the whole case go with its first day."""
    case = Case(case_directory)
    case.notes += case.open_file_messages
    planner = Planner(case)
    for day in case.days:
        try:
            with case.database.connect():
                pending = tuple(
                    dict.fromkeys(s.name.lstrip(".") for s in planner.find_stale_steps(day))
                )
                planner.add_training_day(day)
                notes = (
                    *case.take_notes(),
                    *_describe_conflicts(day),
                    *_describe_unused_edits(day),
                )
                status = DayStatus(
                    day.name, _get_state(day), len(day.stored.list_redactions()), pending, notes
                )
        except CourtscribeError as error:
            status = DayStatus(day.name, "failed", notes=(*case.take_notes(), str(error)))
        yield status


def verify_case(case_directory: Path | str) -> Iterator[tuple[str, audit.Check]]:
    """Check each day's draft against the recorded digests of its inputs."""
    for day in Case(case_directory).days:
        if day.draft_path.exists():
            draft = read_transcript(day.draft_path, allow_empty=True)
            models = day_models.read_removed_digests(day) or day.models_directory
            for check in audit.verify_transcript(draft, list_audio_files(day.audio), models):
                yield day.name, check


def _remove_models(days: list[Day], case: Case) -> None:
    """Only the latest day and the latest recorded day keep theirs, since each set is large."""
    kept = [*case.days[-1:], *[day for day in case.days if day.audio][-1:]]
    for day in days:
        if day not in kept and day_models.has_models(day) and day.has_text():
            with case.database.begin_transaction():
                day_models.schedule_model_removal(day, keeps_word_counts=True)
            case.finish_file_operations()


def _get_state(day: Day) -> str:
    if not day.has_text():
        return "new"
    if day.is_certified():
        return "certified"
    if day.inputs.transcripts:
        return "corrected"
    return "edited" if day.is_draft_edited() else "draft"


def _describe_conflicts(day: Day) -> list[str]:
    if not (count := len(day.baselines.list_conflicts())):
        return []
    return [
        f"{count} of the changes in {day.name}'s exports could not be merged. "
        "`courtscribe conflicts` shows both versions."
    ]


def _describe_unused_edits(day: Day) -> list[str]:
    draft = day.stored.find_last_source(SourceKind.DRAFT)
    if not (day.inputs.transcripts and draft and day.stored.has_edits(draft.id)):
        return []
    return [f"the draft's edits are kept, but {day.inputs.transcripts[0].name} is the day's text"]
