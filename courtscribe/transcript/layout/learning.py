"""Measuring the layout of a transcript that was read from pages."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from courtscribe.transcript.layout.house_style import is_sentence_boundary
from courtscribe.transcript.layout.source_pages import restore_pages
from courtscribe.transcript.layout.style import Layout
from courtscribe.transcript.model import Transcript, Turn, TurnKind

# The few rows that are wider than the layout were set tighter, or misread.
_WIDTH_QUANTILE = 0.997


def learn_layout(transcript: Transcript) -> dict[str, int]:
    """The commonest value of each setting of which the pages have an example.

    Raises ValueError if they do not make a valid `Layout`.
    """
    counts = defaultdict[str, Counter[int]](Counter)
    for turn in transcript.turns:
        for name, value in _measure_turn(turn):
            counts[name][value] += 1
    pages = restore_pages(transcript)
    counts["lines"].update(
        max(row.number or 0 for row in p.rows) for p in pages if p.has_line_numbers
    )
    settings = {name: values.most_common(1)[0][0] for name, values in counts.items() if values}
    turn_ids = {turn.id for turn in transcript.turns}
    widths = sorted(
        len(r.line.text) for p in pages for r in p.rows if r.line.element_id in turn_ids
    )
    settings["width"] = widths[int(_WIDTH_QUANTILE * len(widths))]
    replace(Layout(), **settings)  # type: ignore[arg-type]
    return settings


def _measure_turn(turn: Turn) -> Iterator[tuple[str, int]]:
    """A token's `spaces` are its indent where it starts a row."""
    if turn.label and turn.tokens and turn.label[-1].position == turn.tokens[0].position:
        indent, gap = turn.label[0].spaces, turn.tokens[0].spaces
        if turn.kind is TurnKind.COLLOQUY:
            yield from (("colloquy_column", indent + 1), ("spaces_after_colon", gap))
        elif len(turn.label) == 1:
            yield "symbol_column", indent + 1
            yield "text_column", indent + len(turn.label[0].text) + gap + 1
    for previous, token in pairwise(turn.tokens):
        if token.position != previous.position:
            if not token.starts_paragraph and not previous.hyphenation:
                yield "run_over_column", token.spaces + 1
        elif is_sentence_boundary(previous.text, token.text):
            yield "spaces_after_sentence", min(token.spaces, 2)
