"""Reading an editable DOCX, in which a paragraph's style says what it is."""

from collections.abc import Iterable, Iterator

from courtscribe.transcript.io.office_text import format_paragraph
from courtscribe.transcript.layout.paragraphs import ParagraphKind
from courtscribe.transcript.model import BlockKind, TurnKind
from courtscribe.transcript.parsing.labels import is_capitals, is_courtroom_label, match_label
from courtscribe.transcript.parsing.lines import Line
from courtscribe.transcript.parsing.markers import QUESTION_OR_ANSWER, starts_turn

SWORN_STYLE = "Sworn"
LITERAL_SPACE = "\xa0"
"""After a paragraph's first word: the paragraph is speech, though it starts like a new turn."""
_KINDS: dict[str, BlockKind | TurnKind] = {
    ParagraphKind.QUESTION.value: TurnKind.QUESTION,
    ParagraphKind.ANSWER.value: TurnKind.ANSWER,
    ParagraphKind.COLLOQUY.value: TurnKind.COLLOQUY,
    ParagraphKind.PARENTHETICAL.value: BlockKind.PARENTHETICAL,
    ParagraphKind.BY_LINE.value: BlockKind.BY_LINE,
    ParagraphKind.HEADING.value: BlockKind.HEADING,
    ParagraphKind.VERBATIM.value: BlockKind.VERBATIM,
    SWORN_STYLE: BlockKind.SWORN,
}
EDITABLE_STYLES = frozenset(_KINDS)
"""A DOCX that defines all of these is an editable one."""
_MARKERS: dict[object, str] = {TurnKind.QUESTION: "Q.  ", TurnKind.ANSWER: "A.  "}


def list_lines(paragraphs: Iterable[tuple[str, str]]) -> Iterator[Line]:
    """`paragraphs` are (text, style name). A typed marker or label prevails over the style."""
    for typed, style_name in paragraphs:
        # A blank line tells the parser that the next line starts a paragraph.
        yield Line("")
        is_word_heading = style_name.lower().startswith("heading ")
        kind = BlockKind.HEADING if is_word_heading else _KINDS.get(style_name)
        text = format_paragraph(typed, "", False).replace("\f", " ").replace("\n", " ")
        if kind is BlockKind.VERBATIM:
            yield Line(text, is_verbatim=True)
        elif text := text.strip():
            is_literal = LITERAL_SPACE in typed.lstrip().partition(" ")[0]
            yield _create_line(text, kind, is_literal)


def _create_line(text: str, kind: BlockKind | TurnKind | None, is_literal: bool) -> Line:
    if starts_turn(text) and (not is_literal or kind is TurnKind.COLLOQUY):
        return Line(text, has_label=not QUESTION_OR_ANSWER.match(text))
    if kind in _MARKERS:
        return Line(_MARKERS[kind] + text)
    label = match_label(text)
    if (
        label
        and kind is TurnKind.COLLOQUY
        and (is_capitals(label.name) or is_courtroom_label(label.name))
    ):
        return Line(text, has_label=True)
    if kind is BlockKind.PARENTHETICAL and text[0] not in "([":
        text = f"({text})"
    return Line(text, kind=kind, continues_turn=is_literal and kind is None)
