"""Capitals: by position, by the case's usage and by the engine's own."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import compress, pairwise

import numpy as np

from courtscribe.lm.lexicon import Lexicon, load_english_lexicon
from courtscribe.postprocessing.classifier import Mask
from courtscribe.postprocessing.decisions import CAPITAL, find_capitals
from courtscribe.postprocessing.style import CaseStyle
from courtscribe.postprocessing.word_classes import FUNCTION_WORDS, TITLES
from courtscribe.postprocessing.word_table import WordTable

# Log odds. Engines write few capitals, so one says more than its absence does.
_ENGINE_CAPITAL = 4.5
_MIN_KNOWN_COUNT = 3
_MIN_COMMON_FREQUENCY = 1e-5


def capitalise_words(
    table: WordTable,
    engine_table: WordTable,
    style: CaseStyle,
    lexicon: Lexicon,
    written_forms: Iterable[str],
) -> WordTable:
    """`table` has the final marks, and `engine_table` those that explain the engine's capitals."""
    keys = [text.lower() for text in table.texts]
    had_capital, was_first = find_capitals(table), engine_table.sentences.is_first
    was_first = was_first | table.find_words(FUNCTION_WORDS)
    is_named = had_capital & ~was_first
    # A capital at the start of the engine's sentence may also be that of a name.
    names = {*compress(keys, is_named), *_list_speaker_names(table)}
    english = load_english_lexicon()
    for index in np.flatnonzero(had_capital & was_first).tolist():
        is_rare = english.get_frequency(keys[index]) < _MIN_COMMON_FREQUENCY
        is_named[index] = is_rare or keys[index] in names
    is_known = np.array([lexicon.counts.get(key, 0) >= _MIN_KNOWN_COUNT for key in keys], bool)
    rows = CAPITAL.select_rows(table)
    log_odds = style.compute_log_odds(CAPITAL, table, rows) + _ENGINE_CAPITAL * is_named
    follows_title = table.turn_spans.shift(table.find_words(TITLES), -1)
    is_kept = had_capital & (follows_title | _find_phrases(table, written_forms))
    is_capital = (log_odds > 0) | is_kept | (is_named & ~is_known)
    is_start = (table.sentences.is_first & ~table.follows_dash) | (
        table.opens_quotation & ~np.roll(table.find_words({"quote"}), 1)
    )
    texts = list(table.texts)
    for index, text in enumerate(texts):
        is_lowered = rows[index] and not is_capital[index]
        if is_start[index] or is_capital[index] or keys[index] == "i":
            texts[index] = text[0].upper() + text[1:]
        elif is_lowered or (text == "A" and was_first[index]):
            texts[index] = keys[index]
        if table.follows_dash[index] and text[1:].islower() and not is_named[index]:
            texts[index] = text if keys[index].startswith("i'") else keys[index]
    return replace(table, texts=texts)


def _list_speaker_names(table: WordTable) -> set[str]:
    labels = {turn.speaker.lower() for turn in table.turns}
    return {label.split()[-1] for label in labels if label.replace(".", " ").split()[:1] != ["the"]}


def _find_phrases(table: WordTable, written_forms: Iterable[str]) -> Mask:
    """The words of the case's terms of several words, such as "Rose Hill"."""
    pairs = {pair for form in written_forms for pair in pairwise(form.split())}
    starts_pair = np.array([*(pair in pairs for pair in pairwise(table.texts)), False])
    return starts_pair | np.roll(starts_pair, 1)
