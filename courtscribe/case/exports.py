"""Writing a day's exports, without ever overwriting a person's unmerged change."""

from pathlib import Path

from courtscribe.anomaly.findings import Ranking
from courtscribe.anomaly.report import write_report
from courtscribe.case.certified_files import find_stale_files, write_certified_file
from courtscribe.case.day import Day
from courtscribe.case.day_files import STALE, TextSummary
from courtscribe.case.storage.baselines import Baseline
from courtscribe.case.storage.day_index import REPORT_SUFFIXES, TRANSCRIPT_SUFFIXES
from courtscribe.runtime.files import compute_file_digest
from courtscribe.transcript.formats import (
    TIMED_SUFFIXES,
    list_output_paths,
    write_transcript,
)

_MAX_REPORTED_FINDINGS = 40


def list_export_suffixes(day: Day) -> list[str]:
    """A day with only a supplied transcript is exported once it is edited, masked or certified."""
    build_state, summary = day.case.build_state, day.summarise_text()
    suffixes = [
        suffix
        for suffix in TRANSCRIPT_SUFFIXES
        if day.get_export_path(suffix).exists() or build_state.get_value(day.id, suffix) == STALE
    ] + [".pdf"] * day.is_certified()
    if suffixes or day.audio or summary.has_masks or day.stored.has_edits():
        suffixes = [*(f".{name}" for name in day.case.settings.exports), *suffixes]
    return [
        suffix
        for suffix in dict.fromkeys(suffixes)
        if _can_export(summary, suffix) or day.get_export_path(suffix).exists()
    ]


def find_stale_exports(day: Day) -> list[str]:
    """Suffixes, for `write_export`."""
    stale = []
    if suffixes := list_export_suffixes(day):
        summary, baseline = day.summarise_text(), day.get_export_baseline()
        stale = [
            suffix
            for suffix in suffixes
            if not (_can_export(summary, suffix) and day.is_export_current(suffix, baseline))
        ]
    return [*stale, *find_stale_files(day)]


def refresh_exports(day: Day) -> None:
    with day.case.database.connect():
        for suffix in find_stale_exports(day):
            write_export(day, suffix)


def write_export(day: Day, suffix: str) -> None:
    """A file that another program holds open stays stale, and is reported."""
    if suffix not in TRANSCRIPT_SUFFIXES:
        write_certified_file(day, suffix)
        return
    case, path = day.case, day.get_export_path(suffix)
    with case.create_temporary_directory() as directory:
        staged_path, baseline = directory / path.name, None
        if _can_export(day.summarise_text(), suffix):
            baseline = stage_export(day, staged_path)
        try:
            with case.database.begin_transaction():
                # A seal, or a person's save, may have come while the file was being written.
                if baseline in (None, day.get_export_baseline()) and _clear_path(day, path):
                    _publish_export(day, staged_path, baseline)
        except PermissionError:
            case.report_open_file(path)


def stage_export(day: Day, path: Path) -> Baseline:
    """Write the current text to `path`, and record what that file holds."""
    day.require_seals_apply()
    baseline = day.get_export_baseline()
    write_transcript(day.read_masked_text(baseline), path, baseline.get_writer_style())
    with day.case.database.begin_transaction():
        day.baselines.add_baseline(compute_file_digest(path), baseline, is_generated=True)
    return baseline


def stage_ranking(day: Day, ranking: Ranking) -> None:
    """Schedule the ranking and its reports to be replaced. The caller holds a transaction."""
    operations = day.case.file_operations
    findings = ranking.select_findings(_MAX_REPORTED_FINDINGS, None, None)
    for path in map(day.get_export_path, REPORT_SUFFIXES):
        write_report([findings], operations.schedule_replacement(path))
    ranking.save(operations.schedule_replacement(day.ranking_path))


def _can_export(summary: TextSummary, suffix: str) -> bool:
    return summary.is_timed or suffix not in TIMED_SUFFIXES


def _clear_path(day: Day, path: Path) -> bool:
    """Return False if `path` holds changes that are not merged yet."""
    if not path.exists():
        return True
    if not day.is_export_merged(day.get_export_suffix(path)):
        return False
    if not day.baselines.is_generated(compute_file_digest(path)):
        # Its words are merged, but not such things as its fonts or its comments.
        destination = day.case.file_operations.choose_moved_path(path)
        destination.parent.mkdir(parents=True, exist_ok=True)
        path.replace(destination)
    return True


def _publish_export(day: Day, staged_path: Path, baseline: Baseline | None) -> None:
    path = day.get_export_path(suffix := day.get_export_suffix(staged_path))
    if baseline is None:
        path.unlink(missing_ok=True)
        return
    path.parent.mkdir(exist_ok=True)
    for file in reversed(list_output_paths(staged_path)):
        file.replace(path.with_name(file.name))
    day.record_export(suffix, baseline)
