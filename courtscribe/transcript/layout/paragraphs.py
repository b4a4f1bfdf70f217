"""Elements as labelled paragraphs, for the formats and layouts that make their own lines."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

from courtscribe.transcript.layout.house_style import PrintedWord, apply_house_style, list_words
from courtscribe.transcript.layout.style import Layout
from courtscribe.transcript.model import Block, BlockKind, Element, Role, Turn, TurnKind
from courtscribe.transcript.structure import ANONYMOUS_WITNESS, format_label
from courtscribe.transcript.tokens import join_tokens


class ParagraphKind(Enum):
    """The values are the style names of RTF/CRE."""

    QUESTION = "Question"
    ANSWER = "Answer"
    COLLOQUY = "Colloquy"
    PARENTHETICAL = "Parenthetical"
    BY_LINE = "By-line"
    HEADING = "Centered"
    CONTINUATION = "Paragraph"
    VERBATIM = "Fixed"


_PARAGRAPH_KINDS: dict[TurnKind | BlockKind, ParagraphKind] = {
    TurnKind.QUESTION: ParagraphKind.QUESTION,
    TurnKind.ANSWER: ParagraphKind.ANSWER,
    TurnKind.COLLOQUY: ParagraphKind.COLLOQUY,
    BlockKind.PARENTHETICAL: ParagraphKind.PARENTHETICAL,
    BlockKind.SWORN: ParagraphKind.PARENTHETICAL,
    BlockKind.BY_LINE: ParagraphKind.BY_LINE,
    BlockKind.HEADING: ParagraphKind.HEADING,
    BlockKind.VERBATIM: ParagraphKind.VERBATIM,
}


@dataclass(frozen=True)
class Paragraph:
    kind: ParagraphKind
    label: str
    words: list[PrintedWord]

    @property
    def text(self) -> str:
        """Without the label. Verbatim text keeps its indent and spacing."""
        if self.kind is ParagraphKind.VERBATIM:
            return "".join(" " * word.spaces + word.text for word in self.words)
        return " ".join(word.text for word in self.words)


def pair_with_next_turns(elements: Sequence[Element]) -> list[tuple[Element, Turn | None]]:
    pairs: list[tuple[Element, Turn | None]] = []
    next_turn = None
    for element in reversed(elements):
        pairs.append((element, next_turn))
        next_turn = element if isinstance(element, Turn) else next_turn
    return pairs[::-1]


def iterate_paragraphs(elements: Sequence[Element], layout: Layout) -> Iterator[Paragraph]:
    for element, next_turn in pair_with_next_turns(elements):
        yield from build_paragraphs(element, next_turn, layout)


def build_paragraphs(element: Element, next_turn: Turn | None, layout: Layout) -> list[Paragraph]:
    kind, tokens = _PARAGRAPH_KINDS[element.kind], element.tokens
    if isinstance(element, Block):
        label, later_kind, words = "", kind, list_words(element)
        if kind is ParagraphKind.VERBATIM:
            words = [w._replace(spaces=t.spaces) for w, t in zip(words, tokens, strict=True)]
    else:
        label, later_kind = format_turn_label(element), ParagraphKind.CONTINUATION
        words = apply_house_style(element, next_turn, layout) + list_remark_words(element)
    paragraphs = [Paragraph(kind, label, [])]
    for word in words:
        if word.token_index and tokens[word.token_index].starts_paragraph and paragraphs[-1].words:
            paragraphs.append(Paragraph(later_kind, "", []))
        paragraphs[-1].words.append(word)
    return paragraphs


def list_remark_words(turn: Turn) -> list[PrintedWord]:
    return [PrintedWord(text, turn.start, turn.end) for text in turn.remark.split()]


def format_turn_label(turn: Turn) -> str:
    """A typed label keeps its wording and its note, in the spelling that pages use."""
    if turn.kind is not TurnKind.COLLOQUY:
        marker = "Q." if turn.kind is TurnKind.QUESTION else "A."
        return f"{marker} {join_tokens(turn.label[1:])}".strip()
    if turn.label:
        return re.sub(r"^[^(\[]*", lambda name: name[0].upper(), join_tokens(turn.label))
    return f"{ANONYMOUS_WITNESS if turn.role is Role.WITNESS else format_label(turn.speaker)}:"
