"""Term lists: names and jargon that are known before the first day."""

import re
from pathlib import Path

from courtscribe.errors import CourtscribeError
from courtscribe.runtime.files import read_text

_BULLET = re.compile(r"^(?:[-*\u2022\u2013]|\d{1,4}[.)]) ")


def read_terms(path: Path, allow_empty: bool = False) -> list[str]:
    """Terms are separated by line breaks, commas, semicolons or tabs; `#` starts a comment line."""
    lines = [line for line in read_text(path).splitlines() if not line.lstrip().startswith("#")]
    cells = (cell for line in lines for cell in re.split(r"[;\t|]|,(?!\d{3})", line))
    terms = (_BULLET.sub("", " ".join(cell.replace('"', " ").split())) for cell in cells)
    unique_terms = [term for term in dict.fromkeys(terms) if re.search(r"[^\W\d]", term)]
    if len(unique_terms) > 2 and all(term.isupper() for term in unique_terms):
        # An all-upper-case list has no case information, except for short acronyms.
        return [term.title() if re.search(r"[^\W\d]{5}| ", term) else term for term in unique_terms]
    if unique_terms or allow_empty:
        return unique_terms
    raise CourtscribeError(f"{path} contains no terms. Write one name or term on each line.")
