"""Compare the indexes built from official transcripts with the ones that they print.

python benchmarks/indexes.py DATA/harvard-trial/day13.pdf
"""

import re
import sys
from collections.abc import Iterable

from courtscribe.transcript.formats import read_transcript
from courtscribe.transcript.layout.indexes import build_exhibit_index, build_witness_index
from courtscribe.transcript.layout.locations import PageLocator
from courtscribe.transcript.layout.page import PageLine
from courtscribe.transcript.layout.style import Layout, Style
from courtscribe.transcript.layout.typeset import typeset_pages

_ENTRY = re.compile(r".*?(\w+)\W*?\.{3,}[ .]*(\d+)")


def parse_entries(lines: Iterable[PageLine]) -> set[tuple[str, int]]:
    """Each entry's last word, which is the examiner or the exhibit, and its page."""
    matches = filter(None, (_ENTRY.fullmatch(line.text) for line in lines))
    return {(re.sub(r"^\D+(?=\d)", "", match[1].upper()), int(match[2])) for match in matches}


def compare_indexes(path: str) -> tuple[set[tuple[str, int]], set[tuple[str, int]]]:
    day = read_transcript(path)
    pages = typeset_pages(day, Style())
    arguments = (day.elements, PageLocator(pages), Layout())
    built = build_witness_index(*arguments) + build_exhibit_index(*arguments)
    return parse_entries(row.line for page in pages for row in page.rows), parse_entries(built)


if __name__ == "__main__":
    for path in sys.argv[1:]:
        official, built = compare_indexes(path)
        print(f"{path}: {len(official & built)} of {len(official)} official entries are built")
        print(
            f"  only official: {sorted(official - built)}\n  only built: {sorted(built - official)}"
        )
