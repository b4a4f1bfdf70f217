"""The smallest parts of a transcript: an engine's words, and the tokens that a transcript keeps."""

from collections.abc import Iterable
from dataclasses import dataclass

from msgspec import Struct

SEALED = "[***]"
"""The text that replaces each sealed word."""


@dataclass(frozen=True, slots=True)
class Alternative:
    """Another hypothesis for one or more words, starting at the word that holds it."""

    text: str
    replaces: str
    """Those words, normalised. Once they have changed, the alternative no longer applies."""
    probability: float


@dataclass(frozen=True, slots=True)
class Word:
    """A word as an engine outputs it."""

    text: str
    start: float
    end: float
    confidence: float
    alternatives: tuple[Alternative, ...] = ()
    checked: bool = False
    """Whether a person typed or confirmed it."""
    second_text: str = ""
    """Another engine's spelling of the word, with its punctuation. Postprocessing clears it."""


class Position(Struct, frozen=True, array_like=True, gc=False):
    """Where a token stood in the pages that it was read from."""

    page: int
    """The printed page number."""
    line: int
    """The nearest line number at or above it, or 0 if there is none."""
    page_index: int
    """Into `Transcript.pages`."""
    row_index: int
    """Into that page's `rows`."""


class Hyphenation(Struct, frozen=True, array_like=True, gc=False):
    """A word as it was printed across two lines, such as "deliv-" and "ery"."""

    head: str
    tail: str
    tail_position: Position


# A Struct, because a long day has 100,000 tokens and a frozen dataclass is slow to construct.
class Token(Struct, frozen=True, omit_defaults=True, gc=False):
    text: str
    id: int = 0
    """Unique in its transcript, and kept through edits. 0 until one is assigned."""
    position: Position | None = None
    spaces: int = 1
    """How many spaces preceded it in its source. At the start of a line, the indent."""
    starts_paragraph: bool = False
    is_spoken: bool = True
    """False for a reporter's note inside a turn, such as "(indicating)"."""
    hyphenation: Hyphenation | None = None
    start: float | None = None
    end: float | None = None
    confidence: float = 1.0
    alternatives: tuple[Alternative, ...] = ()
    checked: bool = False
    mask_width: int | None = None
    """For a sealed word: the columns that it took on the page. 0 if it was not printed."""
    starts_line: bool = False
    """Set only beside sealed words, where line breaks cannot be computed from the masks."""
    second_text: str = ""
    """As in `Word`."""


def tokenise(text: str) -> tuple[Token, ...]:
    return tuple(map(Token, text.split()))


def join_tokens(tokens: Iterable[Token]) -> str:
    return " ".join([token.text for token in tokens])


def convert_words(words: Iterable[Word]) -> tuple[Token, ...]:
    return tuple(
        Token(
            word.text,
            start=word.start,
            end=word.end,
            confidence=word.confidence,
            alternatives=word.alternatives,
            checked=word.checked,
            second_text=word.second_text,
        )
        for word in words
    )
