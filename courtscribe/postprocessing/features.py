"""The text features of each decision. Stored models depend on them: see `STYLE_VERSION`."""

import numpy as np

from courtscribe.postprocessing import word_classes
from courtscribe.postprocessing.classifier import Column, Mask, Template
from courtscribe.postprocessing.word_table import Spans, WordTable, bucket_counts

_WINDOW = range(-3, 5)


def list_boundary_features(table: WordTable) -> list[Template]:
    """Of the gap after each word, before the sentences are known."""
    return _list_gap_features(table, table.turn_spans)


def list_inner_features(table: WordTable) -> list[Template]:
    """Of the gap after each word, within its sentence."""
    sentences = table.sentences
    common, classes = (_shift_all(c, sentences) for c in (table.common_words, table.classes))
    opening = _get_openings(table, table.common_words)
    # The word that opened the clause, such as the "if" that a comma will close.
    is_opener = table.find_words(word_classes.SUBORDINATORS | word_classes.INTERROGATIVES)
    opener_indices = sentences.find_latest(is_opener)
    opener = table.common_words[opener_indices]
    distance = bucket_counts(np.arange(len(opener)) - opener_indices)
    has_subject = np.cumsum(table.find_words(word_classes.SUBJECTS))
    has_subject = (has_subject - has_subject[opener_indices]).clip(max=2)
    return [
        *_list_gap_features(table, sentences),
        (opening[0], common[1]),
        (opening[0], classes[1], classes[2], bucket_counts(sentences.offsets) // 2),
        (opener, classes[1], classes[2], has_subject),
        (opener, common[1], distance // 2),
    ]


def list_terminal_features(table: WordTable) -> list[Template]:
    """Of the sentence that each word ends."""
    sentences, is_final = table.sentences, table.turn_spans.is_last
    words, classes = (_shift_all(column, sentences) for column in (table.words, table.classes))
    opening, opening_classes = (_get_openings(table, c) for c in (table.words, table.classes))
    role, next_role = table.get_roles(), table.get_roles(1) * is_final
    following = [np.roll(table.words, -offset) for offset in (1, 2)]
    inversions = np.cumsum(find_inversions(table))
    has_inversion = inversions > inversions[sentences.first_indices]
    return [
        (role, next_role),
        (role, next_role, has_inversion),
        (role, next_role, bucket_counts(sentences.offsets)),
        (role, next_role, following[0]),
        (is_final, *following),
        (is_final, words[0]),
        (role, next_role, words[0]),
        (is_final, table.common_words),
        (is_final, classes[0]),
        (is_final, classes[-1], classes[0]),
        (is_final, classes[-2], classes[-1], classes[0]),
        (is_final, words[-1], classes[0]),
        (words[-1], words[0]),
        (words[-2], words[-1], words[0]),
        (opening[0],),
        (role, next_role, opening[0]),
        opening[:2],
        (role, next_role, *opening[:2]),
        opening,
        opening_classes[:2],
        opening_classes,
    ]


def list_word_features(table: WordTable) -> list[Template]:
    """Of each word itself, for its capital or its figure."""
    words, common, classes = (
        _shift_all(column, table.sentences)
        for column in (table.words, table.common_words, table.classes)
    )
    return [
        (words[0],),
        (words[0], table.sentences.is_first),
        (words[-1], words[0]),
        (words[0], words[1]),
        (words[-1], words[0], words[1]),
        (classes[-1], words[0]),
        (words[0], classes[1]),
        (words[-1], common[0]),
        (common[0], words[1]),
        (words[-2], words[-1], common[0]),
        (common[0], words[1], words[2]),
        (words[-2], classes[-1], common[0]),
        (common[0], classes[1], words[2]),
        (words[-3], classes[-2], common[0]),
    ]


def list_passage_features(table: WordTable, distance: Column) -> list[Template]:
    """Of the break before each word. `distance` is a bucket of the passage's length so far."""
    turns = table.turn_spans
    words, classes = (_shift_all(column, turns) for column in (table.words, table.classes))
    marks, role = turns.shift(table.marks, -1), table.get_roles()
    remaining = bucket_counts(turns.remaining)
    return [
        (role, marks),
        (role, distance),
        (role, remaining),
        (distance // 2, remaining // 2),
        (marks, bucket_counts(table.sentences.remaining)),
        (marks, words[-1]),
        (marks, words[-2], words[-1]),
        (marks, words[-3], words[-2], words[-1]),
        (marks, classes[0]),
        (words[0],),
        (role, words[0]),
        (words[0], words[1]),
        (words[0], words[1], words[2]),
        (classes[0], classes[1], classes[2]),
    ]


def find_inversions(table: WordTable) -> Mask:
    """The auxiliaries that precede their subject, as in "did you"."""
    is_subject = table.find_words(word_classes.SUBJECTS)
    return table.find_words(word_classes.AUXILIARIES) & table.sentences.shift(is_subject, 1)


def find_repeats(table: WordTable, length: int, spans: Spans) -> Mask:
    """The gaps after which the word that lies `length` words back is said again."""
    return np.equal(spans.shift(table.words, 1 - length), spans.shift(table.words, 1)) & (
        ~spans.is_last
    )


def _list_gap_features(table: WordTable, spans: Spans) -> list[Template]:
    words, common, classes = (
        _shift_all(column, spans) for column in (table.words, table.common_words, table.classes)
    )
    repeats = [find_repeats(table, length, spans) for length in range(1, 6)]
    continues_repeat = [spans.shift(repeat, 1) & repeat for repeat in repeats]
    role = table.get_roles()
    return [
        *((words[offset],) for offset in range(-1, 3)),
        *((words[offset], words[offset + 1]) for offset in range(-1, 2)),
        *((common[offset], common[offset + 1], common[offset + 2]) for offset in range(-2, 2)),
        *([classes[offset + index] for index in range(3)] for offset in (-2, -1, 0, 1, 2)),
        (classes[-1], classes[0], classes[1], classes[2]),
        (words[0], classes[1]),
        (classes[0], words[1]),
        (classes[-1], words[0], classes[1]),
        (classes[0], words[1], classes[2]),
        (role, common[1]),
        (role, bucket_counts(spans.offsets), classes[1]),
        (bucket_counts(spans.remaining), classes[1]),
        (*repeats, *continues_repeat),
        (*repeats, classes[1]),
    ]


def _get_openings(table: WordTable, column: Column) -> list[Column]:
    """The first three values of each word's sentence, after any "and", "so" or "well"."""
    sentences = table.sentences
    is_marker = table.find_words(word_classes.DISCOURSE_MARKERS | word_classes.CONJUNCTIONS)
    has_marker = sentences.get_first(is_marker)
    values = [sentences.get_first(column, offset) for offset in range(4)]
    return [np.where(has_marker, values[index + 1], values[index]) for index in range(3)]


def _shift_all(column: Column, spans: Spans) -> dict[int, Column]:
    return {offset: spans.shift(column, offset) for offset in _WINDOW}
