"""Splitting a day's text at its sittings, and moving a sitting along the timeline."""

from collections.abc import Iterable
from dataclasses import replace

from msgspec import structs

from courtscribe.transcript.model import Element, Transcript, Turn
from courtscribe.transcript.sittings import find_sitting_index, read_sittings
from courtscribe.transcript.structure import is_generated


def split_by_sitting(transcript: Transcript) -> list[list[Element]]:
    """Each sitting's elements, without generated blocks. An untimed one follows the one before."""
    sittings, index = read_sittings(transcript), 0
    parts: list[list[Element]] = [[] for _ in range(max(len(sittings), 1))]
    for element in transcript.elements:
        if isinstance(element, Turn) and element.start is not None:
            index = max(index, find_sitting_index(sittings, element.start))
        if not is_generated(element):
            parts[index].append(element)
    return parts


def shift_elements(elements: Iterable[Element], seconds: float) -> list[Element]:
    def shift_time(time: float | None) -> float | None:
        return None if time is None else round(time + seconds, 3)

    def shift_turn(turn: Turn) -> Turn:
        tokens = tuple(
            structs.replace(token, start=shift_time(token.start), end=shift_time(token.end))
            for token in turn.tokens
        )
        return replace(turn, tokens=tokens, start=shift_time(turn.start), end=shift_time(turn.end))

    return [shift_turn(e) if seconds and isinstance(e, Turn) else e for e in elements]
