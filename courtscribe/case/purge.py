"""Removing sealed words from the files outside the sealed store.

Everything here schedules file operations, so the caller holds a transaction.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from courtscribe.anomaly.findings import Ranking
from courtscribe.case import day_models
from courtscribe.case.audit import compute_digest
from courtscribe.case.day import Day
from courtscribe.case.export_merge import withdraw_export
from courtscribe.case.exports import stage_ranking
from courtscribe.case.folder import Case
from courtscribe.case.storage.day_index import (
    ERRATA_SUFFIX,
    EXPORT_SUFFIXES,
    REPORT_SUFFIXES,
    TRANSCRIPT_SUFFIXES,
)
from courtscribe.case.storage.phrases import find_occurrences, find_phrase, is_distinctive
from courtscribe.case.storage.redactions import Phrase, Redaction
from courtscribe.errors import CourtscribeError
from courtscribe.runtime.files import read_text
from courtscribe.transcript.formats import read_transcript

_PLAIN_SUFFIXES = (".txt", ".json", ".csv", ".html", ".md")
_BOOKKEEPING_FILE = re.compile(
    r"\.ds_store|thumbs\.db|desktop\.ini|~\$.*|\.~lock.*|.*\.sha256", re.I
)


def purge_case(case: Case, redaction: Redaction) -> None:
    """`redaction` is the seal that has just been added."""
    for day in case.days:
        if redaction.covers_day(day.id):
            _purge_draft(case, day.public_draft_directory)
            _purge_exports(day)
            _purge_ranking(day)
    for day, digest in day_models.iterate_training_digests(case.days, case.get_terms()):
        if (
            day.models_directory.exists()
            and case.build_state.get_value(day.id, day_models.MODELS_KEY) != digest
        ):
            day_models.schedule_model_removal(day)
    _purge_removed_days(case)
    sweep_exports(case, [redaction], is_new=True)


def sweep_exports(case: Case, redactions: Sequence[Redaction], is_new: bool = False) -> None:
    """Move the old and copied exports that hold sealed words into the sealed store."""
    if not (redactions and (paths := _list_other_exports(case))):
        return
    # Later on, a sealed "No." says nothing about a file that has that word.
    phrases = {p for r in redactions for p in r.list_phrases() if is_new or is_distinctive(p)}
    for path in paths if phrases else ():
        try:
            digest = compute_digest(
                [case.build_state.get_digest(path), [r.number for r in redactions]]
            )
            if case.build_state.get_value("swept", digest):
                continue
            reason = "holds sealed words" if _holds_phrase(path, phrases) else ""
        except (CourtscribeError, PermissionError):
            reason = "cannot be checked for sealed words"
        if reason:
            destination = case.file_operations.schedule_safekeeping(path)
            case.notes.append(f"{path} {reason}, so it is moved to {destination}.")
        else:
            case.build_state.set_value("swept", digest, "1")


def _list_other_exports(case: Case) -> list[Path]:
    """The files in `exports/` that are not written again when a day changes."""
    own_paths = {d.get_export_path(s) for d in case.days if d.has_text() for s in EXPORT_SUFFIXES}
    return [
        path
        for path in sorted(case.path.glob("exports/**/*"))
        if path not in own_paths
        and path.is_file()
        and not _BOOKKEEPING_FILE.fullmatch(path.name)
        and not case.file_operations.is_scheduled(path)
    ]


def _holds_phrase(path: Path, phrases: set[Phrase]) -> bool:
    """Raises CourtscribeError for a file whose text cannot be extracted."""
    is_plain = path.suffix.lower() in _PLAIN_SUFFIXES
    if is_plain:
        words = read_text(path).translate(str.maketrans('<>",', "    ")).split()
        if any(any(find_phrase(words, phrase)) for phrase in phrases):
            return True
    try:
        transcript = read_transcript(path, allow_empty=True)
    except CourtscribeError:
        if is_plain:
            return False
        raise
    margins = " ".join(
        row for page in transcript.pages for row in (*page.header, *page.footer)
    ).split()
    return any(
        find_occurrences(transcript.elements, p) or any(find_phrase(margins, p)) for p in phrases
    )


def _purge_draft(case: Case, directory: Path) -> None:
    for path in sorted(directory.glob("*")):
        destination = case.path / "sealed" / directory.name / path.name
        if destination.exists():
            case.file_operations.schedule_safekeeping(destination)
        case.file_operations.schedule_move(path, destination)


def _purge_exports(day: Day) -> None:
    """All are written again, since even one that the current text would not change may be old."""
    if not day.has_text():
        return
    case = day.case
    for suffix in (".meta.json", ERRATA_SUFFIX):
        case.file_operations.schedule_deletion(day.get_export_path(suffix))
    for path in filter(Path.exists, map(day.get_export_path, TRANSCRIPT_SUFFIXES)):
        withdraw_export(day, path)
        with suppress(PermissionError):
            if not day.baselines.is_generated(case.build_state.get_digest(path) or ""):
                case.notes.append(
                    f"Your own version of {path} is merged, and moved to sealed/moved."
                )


def _purge_ranking(day: Day) -> None:
    """Keep the passages that are still public, so that the anomalies stay available."""
    for path in (day.ranking_path, *map(day.get_export_path, REPORT_SUFFIXES)):
        day.case.file_operations.schedule_deletion(path)
    try:
        ranking, text, masker = Ranking.load(day.ranking_path), day.transcript(), day.get_masker()
    except (CourtscribeError, OSError):
        return
    public_text = "".join(f" {turn.text} \n" for turn in text.turns)
    ranking = ranking.select_indices(
        i for i, f in enumerate(ranking.findings) if f" {f.text} " in public_text
    )
    findings = [replace(f, speaker=masker.mask_text(f.speaker)) for f in ranking.findings]
    stage_ranking(day, replace(ranking, findings=findings))


def _purge_removed_days(case: Case) -> None:
    """The products of a day that is no longer in the case cannot be masked."""
    names = {day.name for day in case.days}
    for directory in case.path.glob("drafts/*"):
        if directory.name not in names:
            _purge_draft(case, directory)
    for path in (*case.path.glob("models/*"), *case.path.glob("anomalies/*")):
        if path.name.removesuffix(".safetensors") not in names:
            case.file_operations.schedule_safekeeping(path)
