"""Storing a transcript's pages and lines in its own tokens, so that nothing can move them."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from msgspec import structs

from courtscribe.transcript.layout.front_matter import UNSIGNED_NOTICE, build_certificate
from courtscribe.transcript.layout.page import Page, PageLine
from courtscribe.transcript.layout.source_pages import restore_pages
from courtscribe.transcript.layout.style import Style
from courtscribe.transcript.layout.typeset import append_pages, count_verbatim, typeset_pages
from courtscribe.transcript.model import (
    DRAFT_NOTICE,
    Block,
    BlockKind,
    Element,
    SourcePage,
    SourceRow,
    Status,
    Transcript,
    Turn,
    is_derived,
)
from courtscribe.transcript.parsing.lines import get_indent
from courtscribe.transcript.structure import assign_ids, is_generated
from courtscribe.transcript.tokens import Hyphenation, Position, Token, join_tokens

_WORD = re.compile(r"(\s*)(\S+)")


class _PlacedLine(NamedTuple):
    line: PageLine
    position: Position


def freeze_transcript(transcript: Transcript, style: Style) -> Transcript:
    """Return it as certified by `style.signature`, and as if it had been read from its pages.

    Tokens keep their IDs and times. Those that the house style does not print are dropped.
    """
    keeps_pages = bool(transcript.pages) and not transcript.is_draft
    elements = transcript.elements if keeps_pages else _remove_draft_pages(transcript.elements)
    transcript = assign_ids(
        replace(transcript, elements=tuple(map(_store_block, elements)), status=Status.CERTIFIED)
    )
    pages = typeset_pages(transcript, replace(style, keeps_source_pages=keeps_pages))
    if keeps_pages:
        append_pages(pages, build_certificate(style), style)
    by_id = {element.id: element for element in transcript.elements}
    frozen: list[Element] = []
    for element_id, group in groupby(_list_lines(pages), lambda placed: placed.line.element_id):
        lines = list(group)
        frozen += [_place_element(by_id[element_id], lines)] if element_id else _store_lines(lines)
    return assign_ids(
        replace(transcript, elements=tuple(frozen), pages=tuple(map(_store_page, pages)))
    )


def compute_pages_digest(transcript: Transcript, *values: str) -> str:
    """The SHA-256 of `values`, of each page's rows as printed, and of who speaks each turn."""
    rows = [list(page.format_rows()) for page in restore_pages(transcript)]
    speakers = [turn.speaker for turn in transcript.turns]
    return hashlib.sha256(json.dumps([values, rows, speakers]).encode()).hexdigest()


def _remove_draft_pages(elements: Sequence[Element]) -> list[Element]:
    """An export that was supplied as the day's transcript has a draft's title and certificate."""
    start = count_verbatim(elements)
    stop = len(elements) - count_verbatim(reversed(elements[start:]))

    def keep_unless_marked(blocks: Sequence[Element], notice: str) -> Sequence[Element]:
        return () if notice in join_tokens(t for b in blocks for t in b.tokens) else blocks

    front = keep_unless_marked(elements[:start], DRAFT_NOTICE)
    back = keep_unless_marked(elements[stop:], UNSIGNED_NOTICE)
    return [e for e in (*front, *elements[start:stop], *back) if not is_derived(e)]


def _store_block(element: Element) -> Element:
    if not (isinstance(element, Block) and is_generated(element)):
        return element
    tokens = tuple(structs.replace(token, id=0) for token in element.tokens)
    return replace(element, id=0, tokens=tokens, is_generated=False)


def _list_lines(pages: Sequence[Page]) -> Iterator[_PlacedLine]:
    for page_index, page in enumerate(pages):
        line_number = 0
        for row_index, row in enumerate(page.rows):
            line_number = row.number or line_number
            if row.line.text or row.line.element_id:
                yield _PlacedLine(
                    row.line, Position(page.number, line_number, page_index, row_index)
                )


def _store_page(page: Page) -> SourcePage:
    rows = (SourceRow(row.number, get_indent(row.line.text), row.margin_time) for row in page.rows)
    return SourcePage(page.number, tuple(rows), page.width, page.header, page.footer)


def _tokenise_row(text: str, position: Position) -> Iterator[Token]:
    return (Token(word, 0, position, len(gap)) for gap, word in _WORD.findall(text))


def _store_lines(lines: Iterable[_PlacedLine]) -> Iterator[Block]:
    """Generated lines. Those of one index entry are a block, so that a seal can cover it."""
    for (_, source_ids), group in groupby(lines, lambda p: (p.position.page, p.line.source_ids)):
        tokens = (
            structs.replace(token, starts_paragraph=not index)
            for line, position in group
            for index, token in enumerate(_tokenise_row(line.text, position))
        )
        yield Block(BlockKind.VERBATIM, tuple(tokens), source_ids=source_ids)


def _place_element(element: Element, lines: Sequence[_PlacedLine]) -> Element:
    tokens: list[Token] = []
    previous_index = None
    is_in_remark = False
    for line, position in lines:
        for index, word in enumerate(line.words):
            spaces = word.spaces if index else len(line.lead) - len(line.lead.rstrip())
            is_rest, previous_index = word.token_index == previous_index, word.token_index
            if word.token_index is None:
                is_in_remark |= word.text.startswith("(")
                token = Token(word.text, start=word.start, end=word.end, is_spoken=not is_in_remark)
            elif is_rest:
                # The rest of a word that is printed across lines.
                first = tokens[-1].hyphenation or Hyphenation(tokens[-1].text, "", position)
                halves = structs.replace(first, tail=first.tail + word.text)
                text = element.tokens[word.token_index].text
                tokens[-1] = structs.replace(tokens[-1], text=text, hyphenation=halves)
                continue
            else:
                original = element.tokens[word.token_index]
                token = structs.replace(original, text=word.text, hyphenation=None)
            tokens.append(structs.replace(token, position=position, spaces=spaces))
    if not isinstance(element, Turn):
        return replace(element, tokens=tuple(tokens))
    line, position = lines[0]
    return replace(
        element,
        tokens=tuple(tokens),
        label=tuple(_tokenise_row(line.lead, position)),
        is_kind_fixed=True,
        page=position.page,
        line=position.line,
        flags=(),
    )
