"""NIST's scoring formats: STM, a turn on each line, and CTM, a word on each.

sclite compares words literally, so records hold the normalised words that `courtscribe wer`
compares. A comment before each turn's records holds its speaker and its text as written.
"""

from collections.abc import Iterable

from msgspec import Struct
from rapidfuzz.distance import Levenshtein

from courtscribe.text.normalise import normalise, normalise_word
from courtscribe.transcript.model import (
    Role,
)
from courtscribe.transcript.tokens import Token

IGNORED_IN_SCORING = "ignored-in-scoring"
"""The flag of a turn during which a hypothesis's words are not scored."""
HAS_ALTERNATIONS = "has-alternations"
"""The flag of a turn whose tokens' `alternatives` are as correct as the tokens themselves."""

TURN_COMMENT = ";; TURN "
MAX_SECONDS = 1000 * 3600
# In words, on each side of the alignment that ignores alternatives.
BAND_WIDTH = 12


class TurnComment(Struct, frozen=True):
    index: int
    channel: str
    speaker: str
    role: Role
    start: float
    end: float
    text: str


def format_name(comment: TurnComment) -> str:
    return "_".join(comment.speaker.replace(";", " ").split()) or "_"


def normalise_tokens(tokens: Iterable[Token]) -> list[str]:
    return [word for token in tokens if token.is_spoken for word in normalise_word(token.text)]


def normalise_with_indices(text: str) -> list[tuple[str, int]]:
    """`normalise(text)`, each word with the index of the written word that it comes from."""
    words = normalise(text)
    sources = [(w, index) for index, each in enumerate(text.split()) for w in normalise_word(each)]
    # `normalise` respells numbers across written words, so the two lists can differ.
    offsets = align_offsets(words, [word for word, _ in sources])
    indices = [index for _, index in sources] or [0]
    return [(w, indices[min(i, len(indices) - 1)]) for w, i in zip(words, offsets, strict=False)]


def align_offsets(source: list[str], target: list[str]) -> list[int]:
    """For each word of `source`, and for its end, the corresponding index in `target`."""
    offsets = [
        block.dest_start + (offset if block.tag != "delete" else 0)
        for block in Levenshtein.opcodes(source, target, score_hint=BAND_WIDTH)
        for offset in range(block.src_end - block.src_start)
    ]
    return [*offsets, len(target)]
