"""Converting a search's best tokens to timed words."""

from collections.abc import Iterable
from typing import NamedTuple

from courtscribe.transcript.alternatives import attach_alternatives
from courtscribe.transcript.tokens import Word


class Token(NamedTuple):
    piece: str
    start: float
    end: float
    probability: float


TokenChain = tuple["TokenChain", Token] | None
"""Tokens as a linked list, newest first, so that hypotheses share their common prefix."""

ChainPair = tuple[TokenChain, TokenChain, float]
"""A search's best hypothesis so far, one that it replaced, and the gap between them in nats."""

_MAX_ALTERNATIVE_GAP = 6.0


def list_tokens(chain: TokenChain) -> list[Token]:
    tokens = []
    while chain is not None:
        chain, token = chain
        tokens.append(token)
    return tokens[::-1]


def join_tokens(tokens: Iterable[Token]) -> list[Word]:
    """A word's confidence is the minimum engine probability of its alphanumeric pieces."""
    groups: list[list[Token]] = []
    for token in tokens:
        if not groups or token.piece.startswith(" "):
            groups.append([])
        groups[-1].append(token)
    words = []
    for group in groups:
        if word_tokens := [token for token in group if any(map(str.isalnum, token.piece))]:
            # Whisper's pieces can hold part of a character, as escaped bytes.
            text = "".join(token.piece for token in group).encode(errors="surrogateescape")
            confidence = min(token.probability for token in word_tokens)
            start, end = word_tokens[0].start, word_tokens[-1].end
            words.append(
                Word("".join(text.decode(errors="ignore").split()), start, end, confidence)
            )
    return words


def join_with_alternatives(tokens: Iterable[Token], pairs: Iterable[ChainPair]) -> list[Word]:
    comparisons = (
        (join_tokens(list_tokens(winner)), join_tokens(list_tokens(loser)), gap)
        for winner, loser, gap in pairs
        if gap < _MAX_ALTERNATIVE_GAP
    )
    return attach_alternatives(join_tokens(tokens), comparisons)
