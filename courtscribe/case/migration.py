"""Moving a version 1 case, which kept its edits and seals in files, into the database."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct, structs

from courtscribe.case.context import CaseContext
from courtscribe.case.day_files import DayFiles
from courtscribe.case.day_sources import get_source_path, import_source
from courtscribe.case.export_merge import find_changed_exports, merge_export, move_unmerged
from courtscribe.case.storage.build_state import ADOPTED
from courtscribe.case.storage.history import UNDO, create_edit, create_undo_edit
from courtscribe.case.storage.redactions import Redaction, Span, create_lost_seals_error
from courtscribe.case.storage.stored_day import SourceKind
from courtscribe.case.storage.version1_edits import apply_changes, read_version1_edits
from courtscribe.case.storage.version1_seals import Version1Seal, WordSequence, read_version1_seals
from courtscribe.errors import CourtscribeError
from courtscribe.runtime.files import read_versioned_json
from courtscribe.transcript.formats import WRITABLE_SUFFIXES

_ARCHIVE_DIRECTORY = "sealed/migrated"
# Version 1 did not record which text an export held.
_ASSUMED_DIGEST = ""
_STORE_DIRECTORIES = ("migrated", "moved")


class _State(Struct, frozen=True):
    digests: dict[str, tuple[list[int], str]] = {}
    outputs: dict[str, list[str]] = msgspec.field(default_factory=dict, name="ours")


def migrate_case(case: CaseContext, days: Sequence[DayFiles], lifts_lost_seals: bool) -> None:
    """The caller holds a transaction. The old files move only once it is committed."""
    _require_known_days(case, days)
    state = _State()
    # The file only spares work, so a case migrates without it.
    with suppress(CourtscribeError, OSError):
        state = read_versioned_json(case.path / "state.json", 1, "state", _State)
    are_inputs_unchanged = all(
        case.build_state.get_digest(case.path / name) in (None, digest)
        for name, (_, digest) in state.digests.items()
        if name.startswith("days/")
    )
    for day in days:
        if any(map(Path.exists, (day.public_draft_directory, day.sealed_directory))):
            _migrate_day(day, state, _read_seals(day, lifts_lost_seals))
        for key in (
            ("draft", "anomalies") if are_inputs_unchanged and day.draft_path.exists() else ()
        ):
            case.build_state.set_value(day.id, key, ADOPTED)
    for pattern in ("state.json", "sealed/*/seals.json", "sealed/*/edits-*", "drafts/*/edits-*"):
        for path in case.path.glob(pattern):
            archived_path = case.path / _ARCHIVE_DIRECTORY / path.relative_to(case.path)
            case.file_operations.schedule_move(path, archived_path)


def _require_known_days(case: CaseContext, days: Sequence[DayFiles]) -> None:
    names = {*(day.name for day in days), *_STORE_DIRECTORIES}
    paths = (*case.path.glob("sealed/*/seals.json"), *case.path.glob("*/*/edits-*.jsonl"))
    for directory in (path.parent for path in paths if path.parent.name not in names):
        raise CourtscribeError(
            f"{directory} holds the edits or seals of a day that is no longer in days. "
            "Give it the day's new name, or move it out of the case."
        )


def _read_seals(day: DayFiles, lifts_lost_seals: bool) -> list[Version1Seal]:
    """Version 1 made `sealed_directory` only to seal something."""
    path = day.sealed_directory / "seals.json"
    if not day.sealed_directory.exists():
        return []
    try:
        return read_version1_seals(path)
    except (CourtscribeError, FileNotFoundError) as error:
        if lifts_lost_seals:
            return []
        raise create_lost_seals_error(path) from error


def _migrate_day(day: DayFiles, state: _State, seals: Sequence[Version1Seal]) -> None:
    directories = (day.public_draft_directory, day.sealed_directory)
    histories = {
        path.stem.removeprefix("edits-"): path
        for d in directories
        for path in d.glob("edits-*.jsonl")
    }

    def take_history(source_path: Path) -> Path | None:
        return histories.pop((day.case.build_state.get_digest(source_path) or "")[:12], None)

    for kind in SourceKind:
        if (path := get_source_path(day, kind)) and path.exists():
            import_source(day, kind)
            _replay_history(day, take_history(path))
    if day.stored.get_source() is None:
        if not (histories or seals):
            return
        raise CourtscribeError(
            f"{day.name} has edits or seals, but no draft and no transcript. "
            f"Restore {day.draft_path}."
        )
    export_histories = {
        path: take_history(path) for path in map(day.get_export_path, WRITABLE_SUFFIXES)
    }
    _adopt_stranded_history(day, list(histories.values()))
    _add_baselines(day)
    for seal in seals:
        day.case.redactions.add_redaction(
            Redaction(day_id=day.id, spans=(_locate_seal(day, seal),))
        )
    _add_baselines(day)
    last_baseline = day.get_baseline()
    for suffix in WRITABLE_SUFFIXES:
        digest = day.case.build_state.get_digest(day.get_export_path(suffix))
        if digest and digest in state.outputs.get(f"{day.name}/{suffix}", ()):
            day.baselines.add_baseline(digest, None, is_generated=True)
            day.record_export(suffix, None)
    for path in find_changed_exports(day):
        if day.inputs.transcripts and day.stored.read_text().pages:
            # Version 1 ignored such a file, and set it in pages that cannot be made again.
            move_unmerged(day, path, f"did not count beside {day.inputs.transcripts[0].name}")
            continue
        merge_export(day, path, checks_title=False)
        _replay_history(day, export_histories[path])
    day.baselines.remove_baselines(_ASSUMED_DIGEST)
    day.baselines.add_baseline(_ASSUMED_DIGEST, last_baseline, is_generated=True)


def _replay_history(day: DayFiles, path: Path | None) -> None:
    edits = day.stored.read_edits()
    terms = day.case.terms_file.read_terms()
    for number, old_edit in enumerate(read_version1_edits(path) if path else (), 1):
        text = day.stored.read_text()
        try:
            undo = create_undo_edit(edits) if old_edit.action == UNDO else None
            edit = undo or create_edit(old_edit.action, text, apply_changes(text, old_edit.changes))
        except ValueError as error:
            raise CourtscribeError(
                f"{path}, edit {number}, cannot be applied: {error}. Restore the day's text and "
                "that file from a backup."
            ) from error
        edits.append(structs.replace(edit, time=old_edit.time))
        day.stored.save_edit(edits[-1])
        new_text = " ".join(s.words for change in old_edit.changes for s in change.after)
        old_text = " ".join(s.words for change in old_edit.changes for s in change.before)
        for term in terms if old_edit.action == "replace" else ():
            if new_text.count(term) > old_text.count(term):
                day.case.terms_file.record_added_term(term)


def _adopt_stranded_history(day: DayFiles, paths: list[Path]) -> None:
    """Saving a source again, even with the same words, made version 1 ignore its history."""
    for path in sorted(paths, key=lambda path: -path.stat().st_mtime_ns):
        texts = {turn.text for turn in day.stored.read_text().turns}
        changes = [change for edit in read_version1_edits(path) for change in edit.changes]
        is_applicable = not day.stored.has_edits()
        for change in changes:
            is_applicable &= all(segment.words in texts for segment in change.before)
            texts.update(segment.words for segment in change.after)
        if is_applicable:
            _replay_history(day, path)
        else:
            day.case.notes.append(
                f"The edits in {path.name} belong to another version of {day.name}, and did not "
                f"count. They are kept in {_ARCHIVE_DIRECTORY}."
            )


def _add_baselines(day: DayFiles) -> None:
    """An export may have been written after any edit."""
    baseline = day.get_baseline()
    for revision, _ in day.stored.iterate_texts(baseline.revision.source_id):
        day.baselines.add_baseline(
            _ASSUMED_DIGEST, structs.replace(baseline, revision=revision), True
        )


def _locate_seal(day: DayFiles, seal: Version1Seal) -> Span:
    turns = day.stored.read_text().turns
    indices = WordSequence(turns).find_seal(seal)
    ids = frozenset(turns[turn].spoken_tokens[index].id for turn, index in indices or ())
    source_id = None if indices is None else day.stored.get_revision().source_id
    return Span(day.id, source_id, ids, tuple(seal.words))
