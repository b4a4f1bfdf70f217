"""Rejoining words that a hyphen split at the end of a line."""

import re
from collections.abc import Sequence
from functools import cached_property

from msgspec import structs

from courtscribe.transcript.tokens import Hyphenation, Token

_HEAD = re.compile(r"\W*((?:[^\W\d_]+-)*?([^\W\d_]+))-")
_TAIL = re.compile(r"[^\W\d_]+")
# After these, the hyphen is suspended, as in "pre- and post-trial".
_CONJUNCTIONS = frozenset({"and", "or", "to"})


def can_be_split_word(head: str, tail: str) -> bool:
    """False for a false start, such as "wh- what" or "go- I"."""
    if not head.endswith("-") or len(head) > 60:
        return False
    first, second = _HEAD.fullmatch(head), _TAIL.match(tail)
    if not first or not second or second[0].lower() in _CONJUNCTIONS:
        return False
    is_false_start = second[0].lower().startswith(first[2].lower()) and len(first[2]) > 1
    return not is_false_start and (tail[0].islower() or first[1][0].isupper()) and second[0] != "I"


class Dehyphenator:
    """Keeps the hyphen in "cross-" "check", and drops it in "deliv-" "ery"."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts

    def join_split_words(self, tokens: list[Token]) -> list[Token]:
        for index in [i for i, token in enumerate(tokens[:-1]) if token.text[-1] == "-"][::-1]:
            head, tail = tokens[index : index + 2]
            if not tail.position or tail.position == head.position or tail.starts_paragraph:
                continue
            if tail.hyphenation or not can_be_split_word(head.text, tail.text):
                continue
            if (text := self._join_halves(head.text, tail.text)) is not None:
                hyphenation = Hyphenation(head.text, tail.text, tail.position)
                tokens[index : index + 2] = [
                    structs.replace(head, text=text, hyphenation=hyphenation)
                ]
        return tokens

    @cached_property
    def _vocabulary(self) -> frozenset[str]:
        """Words of the same file, which show best how it spells them."""
        return frozenset(word.strip('.,;:?!"()') for word in " ".join(self._texts).lower().split())

    def _join_halves(self, head: str, tail: str) -> str | None:
        first, second = _TAIL.findall(head.lower())[-1], _TAIL.findall(tail.lower())[0]
        if f"{first}-{second}" in self._vocabulary or tail[0].isupper() > head[-2].isupper():
            return head + tail
        if first + second in self._vocabulary:
            return head[:-1] + tail
        from wordfreq import word_frequency

        joined, *halves = (
            word_frequency(w, "en", "small") for w in (first + second, first, second)
        )
        if joined > min(halves) / 10 or not any(halves):
            return head[:-1] + tail
        return head + tail if halves[0] else None
