"""The title page, appearances and certificate, for a transcript that has none of its own."""

import re
import textwrap
from collections.abc import Iterator
from itertools import dropwhile, zip_longest

from courtscribe.transcript.layout.page import PageLine
from courtscribe.transcript.layout.style import Caption, Layout, Style
from courtscribe.transcript.model import DRAFT_NOTICE, Role, Transcript
from courtscribe.transcript.structure import format_label

_CERTIFICATE = (
    "I certify that I have checked these pages against the record of the proceedings, and that "
    "they are a true transcript of it."
)
UNSIGNED_NOTICE = "This page has no effect until it is signed."
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_PARTY_SHARE = 0.58
_DATE_COLUMNS = 22


def build_title(transcript: Transcript, style: Style, last_page: int) -> list[PageLine]:
    caption, layout = style.caption, style.layout
    has_word = re.search(r"\b(No\.|Number\b)", caption.number, re.I)
    number = caption.number if has_word or not caption.number else f"No. {caption.number}"
    volume = f"VOLUME {caption.volume}" if caption.volume else ""
    page_range = f"Pages {caption.first_page} to {last_page}"
    heading = _fill_placeholders(caption.heading, caption)
    volume = "" if "{volume}" in caption.heading else volume
    judge = caption.judge and f"Before {caption.judge}"
    if caption.plaintiff or caption.defendant:
        details = [number, caption.date, page_range]
        middle = [
            _build_party_block(caption, "\n".join(filter(None, details)), layout),
            centre_text("\n".join(filter(None, (heading, volume, judge.upper()))), layout),
        ]
    else:
        title = caption.title or ("" if caption.volume else transcript.session)
        volume = "\n".join(filter(None, (volume, page_range))) if caption.volume else ""
        texts = (title, number, heading, judge, caption.date, volume)
        middle = [centre_text(text, layout) for text in texts]
    notice = f"{DRAFT_NOTICE}\nMade by speech recognition. Nobody has certified it."
    reporter = style.signature.name if style.signature else caption.reporter
    reporter = f"{reporter}\n{caption.reporter_details}" if caption.reporter_details else ""
    parts = [
        centre_text(caption.court.upper(), layout),
        *middle,
        centre_text(caption.location, layout),
        centre_text(reporter, layout),
        centre_text(notice if transcript.is_draft else "", layout),
    ]
    return [line for part in parts if part for line in (PageLine(), *part)]


def build_appearances(transcript: Transcript, caption: Caption, layout: Layout) -> list[PageLine]:
    lawyers = (
        format_label(speaker.full_name or speaker.label)
        for speaker in transcript.speakers
        if speaker.role is Role.LAWYER
    )
    entries = "\n\n".join(
        entry.strip("\n") for entry in caption.appearances or dict.fromkeys(lawyers)
    )
    return centre_text("APPEARANCES", layout) + _align_left(f"\n{entries}", layout.width)


def paginate_appearances(lines: list[PageLine], row_count: int) -> Iterator[list[PageLine]]:
    """Pages of at most `row_count` rows, broken at a blank line if there is one low on the page."""
    heading, lines = lines[:2], lines[2:]
    room = row_count - len(heading)
    while len(lines) > room:
        stop = next((i for i in range(room, room // 2, -1) if not lines[i].text), room)
        yield heading + lines[:stop]
        lines = list(dropwhile(lambda line: not line.text, lines[stop:]))
    yield heading + lines


def build_certificate(style: Style) -> list[PageLine]:
    caption, layout, signature = style.caption, style.layout, style.signature
    name = signature.name if signature else caption.reporter or "Reporter"
    wording = _fill_placeholders(caption.certificate or _CERTIFICATE, caption, reporter=name)
    wording = wording.rstrip() if signature else f"{wording.rstrip()} {UNSIGNED_NOTICE}"
    name_width = layout.width - _DATE_COLUMNS
    rule = "_" * (name_width - 4)
    # Letters after a name, such as "RMR", are no part of a signature.
    signed = f"/s/ {name.partition(',')[0]}" if signature else ""
    return [
        *centre_text("CERTIFICATE", layout),
        *_align_left(f"\n{wording}\n\n\n", layout.width),
        *_join_columns(signed, signature.date if signature else "", name_width, layout),
        *_join_columns(rule, "_" * (_DATE_COLUMNS - 4), name_width, layout),
        *_join_columns(f"{name}\n{caption.reporter_details}", "Date", name_width, layout),
    ]


def centre_text(text: str, layout: Layout) -> list[PageLine]:
    rows = (row for part in text.splitlines() for row in textwrap.wrap(part, layout.width))
    return [PageLine(row.strip().center(layout.width)) for row in rows]


def _fill_placeholders(text: str, caption: Caption, **values: str) -> str:
    """Such as "{date}". Other braces stay, since the text is the reporter's own."""
    fields = vars(caption) | values
    return _PLACEHOLDER.sub(lambda match: str(fields.get(match[1], match[0])), text)


def _build_party_block(caption: Caption, details: str, layout: Layout) -> list[PageLine]:
    width = int(layout.width * _PARTY_SHARE)

    def format_party(name: str, label: str, ending: str) -> str:
        label = f"{label.rstrip(',.')}{ending}"
        indent = " " * max(min(width // 2, width - len(label) - 1), 0)
        return name and f"{name.strip().rstrip(',')},\n{indent}{label}"

    sides = [
        format_party(caption.plaintiff, caption.plaintiff_label, ","),
        format_party(caption.defendant, caption.defendant_label, "."),
    ]
    rule = PageLine("_" * width)
    parties = "\nv.\n".join(filter(None, sides))
    return [rule, *_join_columns(parties, details, width + 2, layout), rule]


def _join_columns(left: str, right: str, left_width: int, layout: Layout) -> list[PageLine]:
    pairs = zip_longest(
        _align_left(left, left_width - 2),
        _align_left(right, layout.width - left_width),
        fillvalue=PageLine(),
    )
    return [PageLine(first.lead.ljust(left_width) + second.lead) for first, second in pairs]


def _align_left(text: str, width: int) -> list[PageLine]:
    rows = (row for part in text.splitlines() for row in textwrap.wrap(part, width) or [""])
    return list(map(PageLine, rows))
