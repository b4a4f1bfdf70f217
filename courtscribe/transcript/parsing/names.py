"""People's names, as transcripts print them."""

import re
from collections.abc import Iterable
from itertools import product

from courtscribe.transcript.speakers import get_speaker_key

PARTICLES = frozenset(
    "al bin da de del della den der di dos du el ibn la le of ten ter the van von y zu".split()
)
_TITLE = re.compile(r"(MR|MRS|MS|MX|MISS|DR|SIR|LORD|LADY|DAME|PROFESSOR|GENERAL|SPEAKER) \S")
_SPELLED_WORD = re.compile(r"(?<!\S)[^\W\d_](?:[ -][^\W\d_](?![^\s,.:-]))++\.?")
_ATTORNEY = re.compile(r"([A-Z][\w.'-]+(?: [A-Z][\w.'-]*){1,3}),? (?i:esq|attorney at law)")
_CAPITALISED_WORDS = re.compile(r"\b[A-Z]\w++(?: [A-Z]\w*+)++")


def has_title(name: str) -> bool:
    return bool(_TITLE.match(get_speaker_key(name)))


def collapse_letters(text: str) -> str:
    """Turn "J O   P A R K" and "J-O P-A-R-K" into "JO PARK", and normalise the spaces."""
    if re.search(r"(?<!\S)\w[ -]\w[ -]\w(?!\w)", text):
        parts = re.split(r"\s{2,}" if "-" not in text else r"\s+", text.strip())
        text = " ".join(_SPELLED_WORD.sub(lambda m: re.sub("[ -]", "", m[0]), p) for p in parts)
    return " ".join(text.split())


def index_full_names(texts: Iterable[str]) -> dict[str, str]:
    """Maps JOPARK to JO PARK, for a letter-spaced name with no wider gap between its words."""
    names: dict[str, str] = {}
    for run in _CAPITALISED_WORDS.findall(" ".join(texts)):
        words = run.upper().split()
        for start, word_count in product(range(len(words) - 1), (2, 3, 4)):
            name = words[start : start + word_count]
            names.setdefault("".join(name), " ".join(name))
    return names


def index_attorneys(cover_lines: Iterable[str]) -> dict[str, str]:
    """Upper-case surname -> full name, for each surname that the appearances list once."""
    names: dict[str, set[str]] = {}
    for line in cover_lines:
        for name in _ATTORNEY.findall(line[:200]):
            full_name = name.split(maxsplit=1)[1] if has_title(name) else name
            names.setdefault(name.split()[-1].upper(), set()).add(full_name)
    return {surname: found.pop() for surname, found in names.items() if len(found) == 1}
