"""The word index: page and line for all spoken words but common ones."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator

from courtscribe.transcript.layout.page import Page

_COMMON_WORDS = frozenset(
    """a about all also am an and any are as at be been but by can could did do does for from had
    has have he her him his how i if in into is it it's its just me my of on or our out she so than
    that that's the their them then there these they this those to up us was we were what when
    which who will with would you your""".split()
)
_OUTER_PUNCTUATION = re.compile(r"^[\"'(\[\u201c\u2018]+|[\"'.,;:?!)\]\u201d\u2019-]+$")


def format_index_rows(pages: list[Page], width: int) -> Iterator[str]:
    citations: defaultdict[str, dict[str, None]] = defaultdict(dict)
    spellings: dict[str, str] = {}
    for page in pages:
        line_number = 1
        for row in page.rows:
            line_number = row.number or line_number
            for printed in row.line.words:
                word = _OUTER_PUNCTUATION.sub("", printed.text).strip("*")
                key = word.lower()
                if printed.position is not None and word and key not in _COMMON_WORDS:
                    citations[key][f"{page.number}:{line_number}"] = None
                    spellings[key] = key if word == key else spellings.get(key, word)
    for key in sorted(citations):
        entry = " ".join([spellings[key], *citations[key]])
        yield from textwrap.wrap(entry, width, subsequent_indent="  ", break_on_hyphens=False)
