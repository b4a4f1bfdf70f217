"""Breaking an element into the lines of a layout."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter

from courtscribe.transcript.layout.house_style import PrintedWord, space_sentences
from courtscribe.transcript.layout.page import (
    PageLine,
    fill_masks,
    find_line_end,
    has_masks,
    join_masks,
)
from courtscribe.transcript.layout.paragraphs import Paragraph, ParagraphKind, build_paragraphs
from courtscribe.transcript.layout.style import Layout
from courtscribe.transcript.model import Element, Turn
from courtscribe.transcript.parsing.hyphens import can_be_split_word
from courtscribe.transcript.parsing.markers import resembles_marker

# A word that is wider than a line, such as a web address, stays whole up to this length.
_MAX_WORD_LENGTH = 250


def wrap_element(element: Element, next_turn: Turn | None, layout: Layout) -> list[PageLine]:
    is_masked, lines = has_masks(element), list[PageLine]()
    for paragraph in build_paragraphs(element, next_turn, layout):
        parts = _split_masked_lines(paragraph, element) if is_masked else [paragraph.words]
        for index, words in enumerate(parts):
            wrapped = _wrap_paragraph(replace(paragraph, words=words), layout, index > 0)
            lines += (PageLine(lead, tuple(part), element.id) for lead, part in wrapped)
    return [join_masks(line, element) for line in lines] if is_masked else lines


def wrap_words(
    words: Sequence[PrintedWord], lead: str, run_over: str, width: int
) -> Iterator[tuple[str, Sequence[PrintedWord]]]:
    """Each line's lead and words. The first line starts with `lead`, and others with `run_over`."""
    start = 0
    while lead != run_over or start < len(words):
        end = find_line_end(words, start, width - len(lead))
        end = max(end, start + 1) if lead.isspace() or not lead else end
        # Words move down until a reader cannot take the break for anything else.
        for candidate in range(end, start, -1) if end < len(words) else ():
            following = words[
                candidate : max(
                    find_line_end(words, candidate, width - len(run_over)), candidate + 1
                )
            ]
            if not (
                resembles_marker(" ".join([word.text for word in following]))
                or can_be_split_word(words[candidate - 1].text, following[0].text)
            ):
                end = candidate
                break
        yield lead, words[start:end]
        lead, start = run_over, end


def _split_masked_lines(paragraph: Paragraph, element: Element) -> list[list[PrintedWord]]:
    """The lines that the true words filled, so that sealing moves no line."""
    lines: list[list[PrintedWord]] = [[]]
    for word in filter(attrgetter("text"), fill_masks(paragraph.words, element)):
        if lines[-1] and word.token_index and element.tokens[word.token_index].starts_line:
            lines.append([])
        lines[-1].append(word)
    return lines


def _wrap_paragraph(
    paragraph: Paragraph, layout: Layout, is_run_over: bool
) -> Iterator[tuple[str, Sequence[PrintedWord]]]:
    kind, words = paragraph.kind, paragraph.words
    # These are never wrapped, since a reader knows them by the whole line.
    if kind is ParagraphKind.VERBATIM:
        return iter([(" " * (words[0].spaces if words else 0), words)])
    if kind in (ParagraphKind.HEADING, ParagraphKind.BY_LINE):
        indent = (
            (layout.width - len(paragraph.text) + 1) // 2 if kind is ParagraphKind.HEADING else 0
        )
        return iter([(" " * indent, words)])
    run_over = " " * (layout.run_over_column - 1)
    if is_run_over:
        lead = run_over
    elif kind is ParagraphKind.COLLOQUY:
        lead = (
            " " * (layout.colloquy_column - 1) + paragraph.label + " " * layout.spaces_after_colon
        )
    elif paragraph.label:
        lead = f"{' ' * (layout.symbol_column - 1)}{paragraph.label} ".ljust(layout.text_column - 1)
    else:
        lead = " " * max(layout.colloquy_column - 1, layout.run_over_column)
    pieces = [
        word._replace(text=word.text[start : start + _MAX_WORD_LENGTH])
        if len(word.text) > _MAX_WORD_LENGTH
        else word
        for word in words
        for start in range(0, len(word.text), _MAX_WORD_LENGTH)
    ]
    pieces = space_sentences(pieces, layout)
    return wrap_words(pieces, lead, run_over, layout.width)
