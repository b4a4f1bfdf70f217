"""Aligning two sequences of written words by their normalised forms."""

from collections.abc import Iterable
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from courtscribe.text.normalise import normalise_word


class Region(NamedTuple):
    is_equal: bool
    first: slice
    second: slice


def align_words(first: Iterable[str], second: Iterable[str]) -> list[Region]:
    """Split both sequences into regions that are alternately equal and different."""
    first_keys, second_keys = (list(map(normalise_word, words)) for words in (first, second))
    regions: list[Region] = []
    for opcode in Levenshtein.opcodes(first_keys, second_keys):
        is_equal = opcode.tag == "equal"
        first_start, second_start = opcode.src_start, opcode.dest_start
        if not is_equal and regions and not regions[-1].is_equal:
            previous = regions.pop()
            first_start, second_start = previous.first.start, previous.second.start
        spans = slice(first_start, opcode.src_end), slice(second_start, opcode.dest_end)
        regions.append(Region(is_equal, *spans))
    return regions
