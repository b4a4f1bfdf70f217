"""Each day's own caption: its date, its volume and its first page number."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import date

from courtscribe.case.audit import compute_digest
from courtscribe.case.context import CaseContext
from courtscribe.case.storage.baselines import BaselineStore
from courtscribe.case.storage.certifications import find_certification
from courtscribe.case.storage.stored_day import StoredDay
from courtscribe.transcript.layout.style import Caption, Style
from courtscribe.transcript.layout.typeset import typeset_pages

_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_. ]?)(\d\d?)\2(\d\d?)(?!\d)")
_NUMBERED_NAME = re.compile(r"\D*0*([1-9]\d{0,2})\D*")


def build_day_style(case: CaseContext, day_id: str) -> Style:
    """Its caption is not masked."""
    if certification := find_certification(case.database, day_id):
        return certification.style
    style, index = case.get_style(), case.day_ids.index(day_id)
    caption = _build_caption(case, index)
    if case.settings.continuous_pages and not _sets_first_page(case, index):
        caption = replace(caption, first_page=_find_first_page(case, index, style))
    return replace(style, caption=caption)


def format_date(value: date) -> str:
    return f"{value:%B} {value.day}, {value.year}"


def list_unsettled_days(case: CaseContext, day_id: str) -> list[str]:
    """The names of the earlier days whose length can still change this day's page numbers."""
    names = []
    for index in reversed(
        range(case.day_ids.index(day_id)) if case.settings.continuous_pages else ()
    ):
        stored = StoredDay(case.database, case.day_ids[index])
        if _sets_first_page(case, index + 1) or (stored.get_source() and stored.read_text().pages):
            break
        names.append(case.day_names[index])
    return names[::-1]


def _build_caption(case: CaseContext, index: int) -> Caption:
    caption, name = case.settings.caption, case.day_names[index]
    if isinstance(caption.volume, int):
        caption = replace(caption, volume=caption.volume + index)
    elif not caption.volume:
        number = _NUMBERED_NAME.fullmatch(name)
        caption = replace(caption, volume=int(number[1]) if number else index + 1)
    overrides = case.settings.get_day_overrides(name)
    return replace(caption, **{**overrides, "date": _find_date(case, index)})


def _find_date(case: CaseContext, index: int) -> str:
    """The `date` under [caption] is the latest day's. An earlier day keeps the one that it had."""
    name, shared = case.day_names[index], case.settings.caption.date
    if own := case.settings.get_day_overrides(name).get("date"):
        return _spell_date(own)
    if match := _DATE.search(name):
        with suppress(ValueError):
            return format_date(date(int(match[1]), int(match[3]), int(match[4])))
    if not shared:
        return ""
    if index == len(case.day_ids) - 1:
        # The date that was left over from the day before is not this day's.
        return (
            ""
            if index and _find_date(case, index - 1) == _spell_date(shared)
            else _spell_date(shared)
        )
    baseline = BaselineStore(case.database, case.day_ids[index]).find_last_baseline()
    last = baseline.style.caption.date if baseline else ""
    return "" if last == name or "*" in last else _spell_date(last)


def _spell_date(text: str) -> str:
    """2018-10-31 becomes "October 31, 2018". Any other text is the reporter's own wording."""
    try:
        return format_date(date.fromisoformat(text))
    except ValueError:
        return text


def _sets_first_page(case: CaseContext, index: int) -> bool:
    return "first_page" in case.settings.get_day_overrides(case.day_names[index])


def _find_first_page(case: CaseContext, index: int, style: Style) -> int:
    """Count back to the nearest day whose page numbers are fixed."""
    page_count = 0
    for earlier in reversed(range(index)):
        caption = _build_caption(case, earlier)
        last_page, is_fixed = _find_last_page(case, earlier, replace(style, caption=caption))
        if is_fixed or _sets_first_page(case, earlier):
            return last_page + page_count + 1
        page_count += last_page - caption.first_page + 1
    return case.settings.caption.first_page + page_count


def _find_last_page(case: CaseContext, index: int, style: Style) -> tuple[int, bool]:
    """The day's last page number under `style`, and whether the day has pages of its own."""
    stored = StoredDay(case.database, case.day_ids[index])
    if not stored.get_source():
        return style.caption.first_page - 1, False

    def compute_last_page() -> tuple[int, bool]:
        pages = typeset_pages(text := stored.read_text(), style)
        # A word index after the last numbered page is not counted.
        numbered = [page for page in pages if page.has_line_numbers] or pages
        return numbered[-1].number, bool(text.pages)

    digest = compute_digest([stored.get_revision().id, repr(style)])
    return case.build_state.get_cached(
        stored.id, "last page", digest, tuple[int, bool], compute_last_page
    )
