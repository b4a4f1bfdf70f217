"""Evidence about the mark after each word: the engine's own mark, the pause, and court usage.

`benchmarks/style.py fit` fits the weights of these cues, and writes them to cue_weights.json.
"""

import numpy as np

from courtscribe.postprocessing import word_classes as classes
from courtscribe.postprocessing.classifier import Mask
from courtscribe.postprocessing.features import find_inversions, find_repeats
from courtscribe.postprocessing.word_table import Mark, Spans, WordTable, parse_word
from courtscribe.text.polarity import ANSWERS
from courtscribe.transcript.model import Role

type Cues = dict[str, np.ndarray]

# Seconds. Each interval is one cue, so that the effect of a pause need not be linear.
_PAUSE_KNOTS = (0.0, 0.1, 0.2, 0.35, 0.6)
_MARK_GROUPS = {
    "comma": (Mark.COMMA, Mark.SEMICOLON, Mark.COLON, Mark.DASH),
    "full stop": (Mark.FULL_STOP,),
    "question": (Mark.QUESTION,),
}
_SECONDS_PER_LETTER = 0.06
_NON_FINAL_WORDS = classes.DETERMINERS | classes.CONJUNCTIONS | classes.SUBORDINATORS


def list_engine_cues(engine_table: WordTable) -> Cues:
    """A second engine's mark is known where it agreed with the first on the word."""
    marks, tokens = engine_table.marks, engine_table.tokens
    has_second = np.array([bool(token.second_text) for token in tokens])
    second_marks = np.array([parse_word(token.second_text).mark for token in tokens])
    # At the edge of a segment, an engine's capital and its full stop can disagree.
    is_function_word = engine_table.find_words(classes.FUNCTION_WORDS)
    is_capital = np.array([text[0].isupper() for text in engine_table.texts])
    cues: Cues = {
        "engine capital follows": engine_table.turn_spans.shift(is_function_word & is_capital, 1),
        "second engine": has_second,
    }
    for name, group in _MARK_GROUPS.items():
        cues[f"engine {name}"] = np.isin(marks, group)
        cues[f"engine {name} with a second engine"] = np.isin(marks, group) & has_second
        cues[f"second engine {name}"] = np.isin(second_marks, group)
    return cues


def measure_pauses(table: WordTable) -> np.ndarray:
    """The seconds after each word, up to the next word of any speaker."""
    starts, ends = np.array([(t.start or 0, t.end or 0) for t in table.tokens]).T
    pauses: np.ndarray = np.append(starts[1:], np.inf) - ends
    return pauses


def list_boundary_cues(table: WordTable) -> Cues:
    return _list_gap_cues(table, table.turn_spans)


def list_inner_cues(table: WordTable) -> Cues:
    sentences = table.sentences
    is_conditional = sentences.get_first(table.find_words(classes.SUBORDINATORS))
    precedes_subject = sentences.shift(table.find_words(classes.SUBJECTS), 1)
    return _list_gap_cues(table, sentences) | {
        "main clause": is_conditional & precedes_subject & (sentences.offsets > 2),
        "opening so": sentences.is_first & table.find_words({"so"}),
    }


def list_terminal_cues(table: WordTable) -> Cues:
    sentences, is_final = table.sentences, table.turn_spans.is_last
    is_marker = table.find_words(classes.DISCOURSE_MARKERS | classes.CONJUNCTIONS)
    is_opening = sentences.is_first | (sentences.shift(is_marker, -1) & (sentences.offsets == 1))
    is_witness, inversions = table.has_role(Role.WITNESS), find_inversions(table)

    def find_in_sentence(mask: Mask) -> Mask:
        return mask[sentences.find_latest(mask)]

    return {
        "last sentence": is_final,
        "witness speaks": is_witness,
        "witness answers": is_final & ~is_witness & table.has_role(Role.WITNESS, 1),
        "yes or no follows": is_final & np.roll(table.find_words(ANSWERS), -1),
        "interrupted": is_final & (measure_pauses(table) < 0.1),
        "inversion": find_in_sentence(inversions),
        "opening inversion": find_in_sentence(inversions & is_opening),
        "opening auxiliary": find_in_sentence(table.find_words(classes.AUXILIARIES) & is_opening),
        "opening interrogative": find_in_sentence(
            table.find_words(classes.INTERROGATIVES) & is_opening
        ),
        "question tag": table.find_words(classes.QUESTION_TAGS) & (sentences.offsets > 2),
        "short": sentences.offsets < 2,
        "unfinished": table.find_words(_NON_FINAL_WORDS | (classes.SUBJECTS & {"i", "we", "they"})),
        "reporting verb": table.find_words(classes.REPORTING_VERBS),
    }


def _list_gap_cues(table: WordTable, spans: Spans) -> Cues:
    def find(words: frozenset[str] | set[str], offset: int = 0) -> Mask:
        return spans.shift(table.find_words(words), offset)

    pauses = measure_pauses(table).clip(0, 1)
    durations = np.array([(token.end or 0) - (token.start or 0) for token in table.tokens])
    expected_durations = _SECONDS_PER_LETTER * np.array([len(text) + 1 for text in table.texts])
    is_vocative = find(classes.VOCATIVES - {"judge", "counsel"})
    precedes_your_honor = find({"your"}, 1) & spans.shift(is_vocative, 2)
    subjects = classes.SUBJECTS | classes.CONTRACTED_SUBJECTS
    is_set_off = classes.SENTENCE_ADVERBS | {"please"}
    is_two_word_aside = (find({"for"}) & find({"example", "instance"}, 1)) | (
        (find({"of"}) & find({"course"}, 1))
        | (find({"in"}) & find({"fact"}, 1))
        | (find({"i"}) & find({"mean"}, 1))
    )
    knots = zip(_PAUSE_KNOTS, (*_PAUSE_KNOTS[1:], 1), strict=True)
    return {
        **{f"pause {low}": ((pauses - low) / (high - low)).clip(0, 1) for low, high in knots},
        "lengthening": 3 * (durations - expected_durations).clip(-0.2, 0.4),
        "opening answer": spans.is_first & find(ANSWERS),
        "opening marker": spans.is_first & find(classes.DISCOURSE_MARKERS - {"okay", "so"}),
        "acknowledgement": (spans.offsets < 2) & find({"okay", "right", "correct", "sure"}),
        "vocative": is_vocative & (spans.offsets < 3),
        "before vocative": precedes_your_honor | find({"sir", "ma'am"}, 1),
        "before tag": find(classes.QUESTION_TAGS, 1) & (spans.remaining == 1),
        "aside": find(is_set_off) | spans.shift(is_two_word_aside, -1),
        "before aside": find(is_set_off, 1) | spans.shift(is_two_word_aside, 1),
        "before and": find({"and", "or"}, 1),
        "before and with subject": find({"and"}, 1) & find(subjects, 2),
        "before but": find({"but"}, 1),
        "before so": find({"so"}, 1),
        "before subordinate": find(classes.SUBORDINATORS | {"which"}, 1),
        "before subject": find(subjects, 1),
        "before preposition": find(classes.PREPOSITIONS, 1),
        "before inversion": spans.shift(find(classes.AUXILIARIES), 1) & find(classes.SUBJECTS, 2),
        "unfinished": find(_NON_FINAL_WORDS | classes.PREPOSITIONS | classes.AUXILIARIES),
        "reporting verb": find(classes.REPORTING_VERBS),
    }


def find_false_starts(table: WordTable) -> Mask:
    """The gaps in "I -- I was" and in "it was -- it was"."""
    sentences = table.sentences
    openers = _NON_FINAL_WORDS | classes.SUBJECTS | classes.CONTRACTED_SUBJECTS | {"of", "to"}
    # These are also doubled on purpose: "I told you you could".
    is_stuttered = table.find_words(openers - {"you", "it", "there", "to", "a"})
    is_false_start = find_repeats(table, 1, sentences) & is_stuttered
    for length in (2, 3):
        repeats = find_repeats(table, length, sentences) & ~table.find_numbers()
        is_phrase = np.all([sentences.shift(repeats, offset) for offset in range(length)], 0)
        is_opener = table.find_words(openers - classes.CONJUNCTIONS - {"of", "to"})
        is_false_start |= is_phrase & sentences.shift(is_opener, 1)
    return is_false_start
