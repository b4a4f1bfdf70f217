"""Choosing between a figure and a word for each number under 100."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs

from courtscribe.postprocessing.decisions import FIGURE
from courtscribe.postprocessing.style import CaseStyle
from courtscribe.postprocessing.word_table import build_word_table
from courtscribe.text.numbers import parse_small_number, spell_cardinal
from courtscribe.transcript.model import Turn

# Log odds for the form that the engine, or inverse normalisation, has chosen.
_CURRENT_FORM = 0.7


def choose_figures(turns: Sequence[Turn], style: CaseStyle) -> list[Turn]:
    table = build_word_table(turns)
    if not table.texts:
        return list(turns)
    is_figure = table.find_figures()
    log_odds = style.compute_log_odds(FIGURE, table, rows := FIGURE.select_rows(table))
    needs_figure = log_odds + np.where(is_figure, _CURRENT_FORM, -_CURRENT_FORM) > 0
    replacements = {}
    for index in np.flatnonzero(rows & (needs_figure != is_figure)):
        token, text = table.tokens[index], table.texts[index]
        value = parse_small_number(text.lower()) or 0
        # Inverse normalisation offers a figure as an alternative where it has two readings.
        if is_figure[index] or not any(a.text[:1].isdigit() for a in token.alternatives):
            form = "-".join(spell_cardinal(value)) if is_figure[index] else str(value)
            replacements[id(token)] = structs.replace(token, text=token.text.replace(text, form))
    return [replace(t, tokens=tuple(replacements.get(id(k), k) for k in t.tokens)) for t in turns]
