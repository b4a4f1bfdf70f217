"""The lines that the parser reads."""

import re
from typing import NamedTuple

from courtscribe.transcript.model import BlockKind, TurnKind
from courtscribe.transcript.tokens import Position

PAGE_BREAK = "\f"
_MIN_DOTTED_ROWS = 10
_FINAL_PUNCTUATION = (".", "?", "!", ":", "--", "\u2014", '"', "\u201d", ")", "]", "\u2026")


class Line(NamedTuple):
    text: str
    """With its indent, and with the spaces between its words as typed."""
    time: float | None = None
    position: Position | None = None
    row_number: int = 0
    """In a file without pages, from 1."""
    is_verbatim: bool = False
    """Whether it is known not to be testimony, as on an unnumbered cover or word index."""
    has_label: bool = False
    """Whether it is known to start with a speaker label, whatever the form of the name."""
    kind: BlockKind | TurnKind | None = None
    """What its paragraph style says that it is, where its text has no marker or label."""
    continues_turn: bool = False
    """Whether it is known to be speech of the open turn, however it starts."""

    @property
    def page_index(self) -> int | None:
        return self.position.page_index if self.position else None

    @property
    def location(self) -> str:
        if self.position:
            return f"page {self.position.page}, line {self.position.line}"
        return f"line {self.row_number}"


def split_rows(text: str) -> list[str]:
    """Each form feed becomes a row of its own."""
    # Some exporters write every space as a middle dot.
    if text.count("\u00b7") > text.count("\n") / 2 > _MIN_DOTTED_ROWS:
        text = text.replace("\u00b7", " ")
    sheets = re.sub("[\xa0\u2002-\u200a\u202f]", " ", text).split(PAGE_BREAK)
    return [row for sheet in sheets for row in (PAGE_BREAK, *sheet.splitlines())][1:]


def get_indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def ends_sentence(text: str) -> bool:
    return text.endswith(_FINAL_PUNCTUATION)
