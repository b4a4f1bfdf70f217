"""From an engine's words to written turns, in the case's style. No spoken word is added or lost."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from msgspec import structs

from courtscribe.lm.folder import CaseModels
from courtscribe.lm.forms import WrittenForms
from courtscribe.lm.lexicon import Lexicon
from courtscribe.postprocessing.casing import capitalise_words
from courtscribe.postprocessing.codes import format_codes
from courtscribe.postprocessing.corrections import CorrectionMemory
from courtscribe.postprocessing.exhibits import format_exhibits
from courtscribe.postprocessing.figures import choose_figures
from courtscribe.postprocessing.interjections import interleave_turns
from courtscribe.postprocessing.inverse_normalisation import inverse_normalise_numbers
from courtscribe.postprocessing.number_formats import apply_number_formats
from courtscribe.postprocessing.passages import mark_paragraphs, mark_quotations
from courtscribe.postprocessing.punctuation import punctuate_words
from courtscribe.postprocessing.spelling import apply_forms, format_titles, join_prefixes
from courtscribe.postprocessing.style import CaseStyle, read_style
from courtscribe.postprocessing.word_table import MARK_TEXTS, Mark, WordTable, build_word_table
from courtscribe.text.punctuation import DASH
from courtscribe.transcript.model import Turn
from courtscribe.transcript.tokens import Token, Word


def postprocess_turns(turns: list[Turn], models: CaseModels | None, punctuates: bool) -> list[Turn]:
    """From an engine's raw turns to written turns, in the order in which they are printed."""
    engine_table = format_words(turns, models)
    if not engine_table.texts:
        return interleave_turns(turns)
    style, forms, lexicon = _get_case_data(models)
    table = punctuate_words(engine_table, style, punctuates)
    table = mark_paragraphs(mark_quotations(table, style), style)
    table = capitalise_words(table, engine_table, style, lexicon, forms.written.values())
    return interleave_turns(_write_turns(table))


def format_words(turns: Sequence[Turn], models: CaseModels | None) -> WordTable:
    """Numbers, codes, terms and remembered corrections. The marks are still the engine's."""
    style, forms, lexicon = _get_case_data(models)
    conventions = style.conventions
    memory = CorrectionMemory(conventions.corrections, lexicon, conventions.exhibits)

    def format_terms(words: Sequence[Word]) -> list[Word]:
        # Whisper outputs "..." at a segment boundary. In a record, that would mean omitted words.
        words = [replace(word, text=word.text.removesuffix("...") or ",") for word in words]
        words = format_codes(inverse_normalise_numbers(words), forms.codes)
        words = format_titles(format_exhibits(words, conventions.exhibits))
        return join_prefixes(apply_forms(words, forms))

    def format_amounts(words: Sequence[Word]) -> list[Word]:
        return memory.apply_corrections(apply_number_formats(words, conventions.numbers))

    turns = _map_words(sorted(turns, key=lambda turn: turn.start or 0), format_terms)
    return build_word_table(_map_words(choose_figures(turns, style), format_amounts))


def _get_case_data(models: CaseModels | None) -> tuple[CaseStyle, WrittenForms, Lexicon]:
    forms, lexicon = (models.forms, models.lexicon) if models else (WrittenForms(), Lexicon({}))
    return read_style(models), forms, lexicon


def _map_words(
    turns: Sequence[Turn], rewrite: Callable[[Sequence[Word]], list[Word]]
) -> list[Turn]:
    return [t.replace_words(rewrite(t.words)) if t.words and not t.language else t for t in turns]


def _write_turns(table: WordTable) -> list[Turn]:
    tokens = defaultdict[int, list[Token]](list)
    for index, turn_index in enumerate(table.turn_indices.tolist()):
        tokens[turn_index] += _write_word(table, index)
    return [
        replace(turn, tokens=tuple(tokens[index])) if index in tokens else turn
        for index, turn in enumerate(table.turns)
    ]


def _write_word(table: WordTable, index: int) -> Iterator[Token]:
    token, text, mark = table.tokens[index], table.texts[index], table.marks[index]
    if table.follows_dash[index]:
        yield Token(DASH, start=token.start, end=token.start)
    # The full stop of "p.m." also ends its sentence.
    is_written = mark != Mark.DASH and not (mark == Mark.FULL_STOP and text.endswith("."))
    lead, trail = ('"' if q[index] else "" for q in (table.opens_quotation, table.closes_quotation))
    written = f"{lead}{text}{MARK_TEXTS[mark] if is_written else ''}{trail}"
    yield structs.replace(token, text=written, second_text="")
    if mark == Mark.DASH:
        yield Token(DASH, start=token.end, end=token.end)
