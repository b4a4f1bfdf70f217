"""Collecting an RTF file's visible text into paragraphs and table rows."""

from typing import NamedTuple

from courtscribe.transcript.io.office_text import (
    format_paragraph,
    join_cells,
)


class Paragraph(NamedTuple):
    text: str
    time: float | None = None
    """The paragraph's first time code or, if it has none, the last one before it."""


class GroupState(NamedTuple):
    """The properties that a closing brace restores."""

    destination: str = "body"
    font: int | None = None
    style: int = 0
    fallback_length: int = 1
    is_hidden: bool = False
    is_deleted: bool = False
    is_ansi_duplicate: bool = False
    is_centred: bool = False
    is_in_table: bool = False
    has_page_break: bool = False

    @property
    def is_visible(self) -> bool:
        return not (self.is_hidden or self.is_deleted or self.is_ansi_duplicate)


class ParagraphBuilder:
    """Assembles body text into paragraphs and table rows."""

    def __init__(self) -> None:
        self.paragraphs: list[Paragraph] = []
        self.style_names: dict[int, str] = {}
        self._texts: list[str] = []
        self._first_text_state: GroupState | None = None
        self._cells: list[list[str]] = []
        self._cell_paragraphs: list[str] = []
        self._first_time: float | None = None
        self._last_time: float | None = None

    def add_text(self, text: str, state: GroupState) -> None:
        self._texts.append(text)
        if self._first_text_state is None and text.strip():
            self._first_text_state = state

    def add_time(self, time: float) -> None:
        self._last_time = time
        if self._first_time is None:
            self._first_time = time

    def end_paragraph(self, state: GroupState) -> None:
        is_in_table = state.is_in_table or bool(self._cells)
        text = self._pop_text(state, is_in_table)
        if is_in_table:
            self._cell_paragraphs.append(text)
        else:
            self._append_rows([*self._cell_paragraphs, text])

    def end_cell(self, state: GroupState) -> None:
        self._cells.append([*self._cell_paragraphs, self._pop_text(state, is_in_table=True)])
        self._cell_paragraphs = []

    def flush_rows(self, state: GroupState) -> None:
        """End the table row, and any paragraph that has text but no paragraph mark."""
        if self._first_text_state is not None:
            self.end_paragraph(state)
        if self._cells or self._cell_paragraphs:
            self._append_rows([*join_cells(self._cells), *self._cell_paragraphs])

    def _pop_text(self, state: GroupState, is_in_table: bool) -> str:
        state = self._first_text_state or state
        text = "\f" * state.has_page_break + "".join(self._texts)
        self._texts, self._first_text_state = [], None
        # `\uN` gives UTF-16 code units, so surrogate pairs must be combined.
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        style_name = self.style_names.get(state.style, "")
        return format_paragraph(text, style_name, state.is_centred and not is_in_table)

    def _append_rows(self, rows: list[str]) -> None:
        time = self._last_time if self._first_time is None else self._first_time
        self.paragraphs += (Paragraph(row, time) for row in rows)
        self._cells, self._cell_paragraphs, self._first_time = [], [], None
