"""The files that only a certified day has: its errata sheet, and its full copy under seal."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from courtscribe.case.audit import compute_digest
from courtscribe.case.day_files import DayFiles
from courtscribe.case.day_styles import build_day_style
from courtscribe.case.errata import list_errata, typeset_errata
from courtscribe.case.storage.day_index import ERRATA_SUFFIX
from courtscribe.transcript.layout.style import Style
from courtscribe.transcript.layout.typeset import add_notice, typeset_pages
from courtscribe.transcript.model import Transcript

FULL_COPY, FULL_ERRATA = "-full-copy.pdf", "-full-errata.pdf"
_SEALED_NOTICE = "SEALED - FULL COPY"


class _Product(NamedTuple):
    path: Path
    write: Callable[[DayFiles, Path], None]
    """It writes nothing if the day has no such file."""


def get_certified_path(day: DayFiles, name: str) -> Path:
    return _get_products(day)[name].path


def find_stale_files(day: DayFiles) -> Iterator[str]:
    """Their names, which `write_certified_file` takes."""
    is_certified = day.is_certified()
    for name, product in _get_products(day).items():
        may_exist = is_certified and (name == FULL_COPY or day.stored.has_edits())
        may_exist = may_exist and (name == ERRATA_SUFFIX or bool(day.stored.list_redactions()))
        if (may_exist or product.path.exists()) and not is_file_current(day, name):
            yield name


def is_file_current(day: DayFiles, name: str) -> bool:
    try:
        return day.case.build_state.get_value(day.id, name) == _compute_state(day, name)
    except PermissionError:
        return False


def write_certified_file(day: DayFiles, name: str) -> None:
    case, (path, write) = day.case, _get_products(day)[name]
    with case.create_temporary_directory() as directory:
        text_digest, staged_path = day.compute_text_digest(), directory / path.name
        if day.is_certified():
            write(day, staged_path)
        try:
            with case.database.begin_transaction():
                # A seal may have come while the file was being written.
                if text_digest != day.compute_text_digest():
                    return
                if staged_path.exists():
                    path.parent.mkdir(parents=True, exist_ok=True)
                    staged_path.replace(path)
                else:
                    path.unlink(missing_ok=True)
                case.build_state.set_value(day.id, name, _compute_state(day, name))
        except PermissionError:
            case.report_open_file(path)


def _get_products(day: DayFiles) -> dict[str, _Product]:
    return {
        ERRATA_SUFFIX: _Product(day.get_export_path(ERRATA_SUFFIX), _write_public_errata),
        FULL_COPY: _Product(day.sealed_directory / FULL_COPY[1:], _write_full_copy),
        FULL_ERRATA: _Product(day.sealed_directory / FULL_ERRATA[1:], _write_full_errata),
    }


def _compute_state(day: DayFiles, name: str) -> str:
    baseline = day.get_export_baseline()
    full_copy_inputs = [baseline.revision.id, bool(baseline.sealed_ids)]
    inputs = full_copy_inputs if name == FULL_COPY else [day.compute_text_digest()]
    return compute_digest([inputs, day.case.build_state.get_digest(get_certified_path(day, name))])


def _write_full_copy(day: DayFiles, path: Path) -> None:
    from courtscribe.transcript.io.pdf_writer import write_pages

    if (baseline := day.get_export_baseline()).sealed_ids:
        text = replace(day.stored.read_text(baseline.revision), session=day.name)
        style = replace(build_day_style(day.case, day.id), notice=_SEALED_NOTICE)
        write_pages(typeset_pages(text, style), text, path, style)


def _write_public_errata(day: DayFiles, path: Path) -> None:
    _write_errata(day, path, day.get_style(), shows_sealed=False)


def _write_full_errata(day: DayFiles, path: Path) -> None:
    if list_errata(day, shows_sealed=True) != list_errata(day):
        _write_errata(day, path, build_day_style(day.case, day.id), shows_sealed=True)


def _write_errata(day: DayFiles, path: Path, style: Style, shows_sealed: bool) -> None:
    from courtscribe.transcript.io.pdf_writer import write_pages

    if errata := list_errata(day, shows_sealed=shows_sealed):
        style = replace(style, layout=replace(style.layout, condensed=False, margin_times=False))
        pages = typeset_errata(errata, style)
        pages = [add_notice(page, _SEALED_NOTICE) for page in pages] if shows_sealed else pages
        write_pages(pages, Transcript(day.name, ()), path, style)
