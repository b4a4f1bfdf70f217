"""The page and line on which a token is printed."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from courtscribe.transcript.layout.page import Page, PageLine


class Citation(NamedTuple):
    page: int
    line: int
    page_index: int

    def __str__(self) -> str:
        return f"{self.page}:{self.line}"


class PageLocator:
    def __init__(self, pages: Iterable[Page]) -> None:
        self._lines = defaultdict[int, list[tuple[Citation, PageLine]]](list)
        for page_index, page in enumerate(pages):
            line_number = 1
            for row in page.rows:
                line_number = row.number or line_number
                citation = Citation(page.number, line_number, page_index)
                self._lines[row.line.element_id].append((citation, row.line))

    def locate_token(self, element_id: int, token_index: int = 0) -> Citation | None:
        """A token that is not printed counts as on the line of the last one before it."""
        lines = self._lines.get(element_id, [])
        found = lines[0][0] if lines else None
        for citation, line in lines if token_index else ():
            if any(w.token_index is not None and w.token_index <= token_index for w in line.words):
                found = citation
        return found
