"""Certifying a day, withdrawing that, and verifying it."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from courtscribe.case.audit import Check
from courtscribe.case.certified_files import FULL_COPY, get_certified_path, is_file_current
from courtscribe.case.day import Day, StaleEditError
from courtscribe.case.day_styles import build_day_style, format_date
from courtscribe.case.export_merge import withdraw_export
from courtscribe.case.exports import list_export_suffixes, refresh_exports
from courtscribe.case.folder import Case
from courtscribe.case.labels import carry_labels
from courtscribe.case.storage.certifications import (
    Certification,
    add_certification,
    find_certification,
)
from courtscribe.case.storage.stored_day import SourceKind
from courtscribe.errors import CourtscribeError
from courtscribe.transcript.io.segments import remove_unprintable
from courtscribe.transcript.layout.freezing import compute_pages_digest, freeze_transcript
from courtscribe.transcript.layout.style import Signature


def prepare_certification(case: Case, day_name: str) -> Day:
    """Return the day, with every saved change merged. The caller holds the case's lock."""
    day = case.day(day_name)
    if certification := find_certification(case.database, day.id):
        raise CourtscribeError(
            f"{certification.reporter} certified {day.name} on {certification.time[:10]}. A "
            "correction is now an erratum. To certify it afresh, first use --withdraw."
        )
    case.synchronise_earlier_days(day)
    if not day.transcript().turns:
        raise CourtscribeError(f"{day.name} has no speech, so there is nothing to certify.")
    return day


def certify_day(day: Day, reporter: str, text_digest: str) -> Certification:
    """`text_digest` is that of the text which `reporter` has agreed to certify."""
    if not any(map(str.isalpha, reporter := remove_unprintable(reporter))):
        raise CourtscribeError("--reporter needs the name of the person who certifies.")
    case, now = day.case, datetime.now().astimezone()
    day.synchronise()
    with case.database.begin_transaction(), carry_labels(day):
        if text_digest != day.compute_text_digest():
            raise StaleEditError
        day.require_seals_apply()
        style, time = build_day_style(case, day.id), now.isoformat(timespec="seconds")
        signature = Signature(reporter, format_date(now))
        frozen = freeze_transcript(day.stored.read_text(), replace(style, signature=signature))
        certification = Certification(
            reporter,
            time,
            compute_pages_digest(frozen, reporter, time),
            replace(style, caption=replace(style.caption, reporter=reporter)),
            day.stored.get_revision().source_id,
            frozenset(day.compute_input_digests().values()),
        )
        source_id = day.stored.freeze_source(frozen, certification.digest)
        add_certification(case.database, source_id, certification)
    refresh_exports(day)
    return certification


def require_certification(day: Day) -> Certification:
    if not (certification := find_certification(day.case.database, day.id)):
        raise CourtscribeError(
            f"{day.name} is not certified. `courtscribe status` shows which are."
        )
    return certification


def withdraw_certification(day: Day) -> None:
    """The day is again what it was before it was certified, with its errata as corrections."""
    case, certification = day.case, require_certification(day)
    day.synchronise()
    with case.database.begin_transaction(), carry_labels(day):
        day.stored.thaw_source(certification.previous_source_id)
        for path in map(day.get_export_path, list_export_suffixes(day)):
            withdraw_export(day, path)
    case.finish_file_operations()
    day.synchronise()
    refresh_exports(day)


def verify_certifications(case: Case) -> Iterator[tuple[str, Check]]:
    """Nothing is merged first, so a changed export is reported as changed."""
    for day in case.days:
        source = day.stored.get_source()
        if source and source.kind is SourceKind.CERTIFIED:
            yield from ((day.name, check) for check in _verify_day(day))


def _verify_day(day: Day) -> Iterator[Check]:
    if not (certification := find_certification(day.case.database, day.id)):
        yield Check("the record of its certification", "missing")
        return
    baseline = day.get_export_baseline()
    reporter, time = certification.reporter, certification.time
    digest = compute_pages_digest(day.stored.read_source(baseline.revision.id), reporter, time)
    subject = f"certified by {reporter} on {time[:10]}, digest {certification.digest}"
    yield Check(subject, "ok" if digest == certification.digest else "changed")
    for path in map(day.get_export_path, list_export_suffixes(day)):
        file_digest = day.case.build_state.get_digest(path)
        written = file_digest and day.baselines.find_baseline(file_digest)
        is_intact = (
            written
            and day.baselines.is_generated(file_digest or "")
            and (written.revision, written.sealed_ids) == (baseline.revision, baseline.sealed_ids)
        )
        yield _check_file(f"exports/{path.name}", path.exists(), bool(is_intact))
    if baseline.sealed_ids:
        path = get_certified_path(day, FULL_COPY)
        name = path.relative_to(day.case.path).as_posix()
        yield _check_file(name, path.exists(), is_file_current(day, FULL_COPY))


def _check_file(name: str, exists: bool, is_intact: bool) -> Check:
    return Check(name, "missing" if not exists else "ok" if is_intact else "changed")
