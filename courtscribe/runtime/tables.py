"""Reading CSV files with any common delimiter, and optional title lines or empty rows."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

from courtscribe.errors import CourtscribeError
from courtscribe.runtime.files import read_text

# A cell may hold a whole document.
csv.field_size_limit(2**26)


def read_table(
    path: Path, columns: Sequence[str], example_header: str
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield (line number, cells by lower-case column name). The header must include `columns`."""
    lines = read_text(path).splitlines(keepends=True)
    header_index, delimiter, header = _find_header(path, lines, columns, example_header)
    rows = csv.reader(lines[header_index + 1 :], delimiter=delimiter, skipinitialspace=True)
    for row in rows:
        line_number, cells = (
            header_index + 1 + rows.line_num,
            [" ".join(cell.split()) for cell in row],
        )
        if not any(cells) or [cell.lower() for cell in cells] == header:
            continue
        if any(cells[len(header) :]):
            raise CourtscribeError(
                f"{path}, line {line_number}: it has more cells than the header. "
                "Quote cells that hold commas."
            )
        yield line_number, dict(zip(header, cells + [""] * len(header), strict=False))


def _find_header(
    path: Path, lines: list[str], columns: Sequence[str], example_header: str
) -> tuple[int, str, list[str]]:
    for index, line in enumerate(lines[:50]):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line[:1000]], delimiter=delimiter, skipinitialspace=True), [])
            header = [cell.strip().lower() for cell in cells]
            if set(columns) <= set(header):
                return index, delimiter, header
    raise CourtscribeError(
        f"{path} has no header with the columns {' and '.join(columns)}. "
        f"Start it with a line such as: {example_header}"
    )
