"""Deciding what each line is, from its own text and from the habits of its file."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from statistics import mode
from typing import NamedTuple

from courtscribe.transcript.model import BlockKind
from courtscribe.transcript.parsing import markers
from courtscribe.transcript.parsing.labels import (
    Label,
    find_speaker_names,
    is_capitals,
    is_courtroom_label,
    match_label,
)
from courtscribe.transcript.parsing.lines import Line, ends_sentence, get_indent
from courtscribe.transcript.parsing.names import collapse_letters, index_full_names
from courtscribe.transcript.parsing.notes import count_open_brackets, is_note

MIN_INDENT = 4
"""Columns by which a label, a heading or a paragraph stands out from run-over lines."""
MAX_QUESTION_LINES = 25
_MIN_CENTRED_INDENT = 14
_MAX_PARENTHETICAL_LINES = 25
_MAX_HEADING_LINES = 4
_MAX_OATH_LINES = 6
_MAX_HEADING_LENGTH = 200
_EXAMINATION = re.compile(r"\b(RE-?CROSS|RE-?DIRECT|CROSS|DIRECT|VOIR DIRE)\b", re.I)
_READ_BACK = re.compile(r".{0,60}\bread\b", re.I)
_INTERPRETS = re.compile(
    r"\b(?:sworn|affirmed) (?:to (?:\w+ )?(?:interpret|translate)\b|as \w+ interp)", re.I
)


class BlockMatch(NamedTuple):
    kind: BlockKind
    line_count: int = 1
    speaker: str | None = None
    ends_turn: bool = False
    """Whether unlabelled text after it cannot be the previous speaker's."""


class LineClassifier:
    def __init__(self, lines: Sequence[Line]) -> None:
        self._lines = lines
        self.texts = [line.text.strip() for line in lines]
        self.is_paged = bool(lines) and lines[0].position is not None
        texts = [text for text, line in zip(self.texts, lines, strict=True) if not line.is_verbatim]
        self.speaker_names = find_speaker_names(texts, self.is_paged)
        self._has_known_labels = any(line.has_label for line in lines)
        self._is_all_capitals = sum(map(str.isupper, texts)) > max(len(texts) * 0.9, 20)
        questions = [text for text in texts if text[0] in "Qq"]
        usual_count = sum(bool(markers.QUESTION_OR_ANSWER.match(text)) for text in questions)
        bare_count = sum(bool(markers.BARE_QUESTION_OR_ANSWER.match(text)) for text in questions)
        other_count = sum(bool(markers.OTHER_QUESTION_OR_ANSWER.match(text)) for text in questions)
        self._uses_other_markers = other_count > usual_count + bare_count
        self._uses_bare_markers = bare_count > max(usual_count, self.is_paged)
        self._has_examination = not self.is_paged or bool(
            usual_count or self._uses_bare_markers or self._uses_other_markers
        )
        indents = [
            get_indent(line.text)
            for line, text in zip(lines, self.texts, strict=True)
            if (label := match_label(text)) and label.name in self.speaker_names
            if is_courtroom_label(label.name)
        ]
        self._indents_labels = self.is_paged and sum(i >= MIN_INDENT for i in indents) > 0.9 * len(
            indents
        )

    def match_marker(self, index: int, expects_answer: bool = False) -> re.Match[str] | None:
        """`Q.` or `A.` in any form. The first letter of the match tells which.

        `expects_answer` is whether the open turn is a question or colloquy.
        """
        text = self.texts[index]
        if text[0] not in "QAqa" or not self._has_examination:
            return None
        if match := markers.QUESTION_OR_ANSWER.match(text):
            # As in "Exhibit" and then "A. Do you see it?".
            is_run_over = (
                text == self._lines[index].text
                and self._indents_markers
                and self.texts[index - 1][-1].isalpha()
            )
            return None if is_run_over and text[0] == "A" else match
        if self._uses_other_markers:
            return markers.OTHER_QUESTION_OR_ANSWER.match(text)
        if not (match := markers.BARE_QUESTION_OR_ANSWER.match(text)):
            return None
        if text[0] == "Q":
            return match if self._uses_bare_markers or not text[2:3].islower() else None
        return match if self._is_bare_answer(index, expects_answer) else None

    def match_speaker(self, index: int) -> Label | None:
        label = match_label(self.texts[index])
        if self._has_known_labels:
            return label if self._lines[index].has_label else None
        if not label or label.name not in self.speaker_names:
            return None
        is_run_over = self._indents_labels and not self.is_indented(index)
        is_certain = is_capitals(label.name) and is_courtroom_label(label.name)
        return label if is_certain or not is_run_over else None

    def match_block(self, index: int, is_mid_sentence: bool) -> BlockMatch | None:
        """The structural element that starts at line `index`."""
        text = self.texts[index]
        if text[0] in "([":
            return self._match_parenthetical(index, is_mid_sentence)
        if len(text) > _MAX_HEADING_LENGTH and not text[:4].isupper():
            return None
        compact = " ".join(text.split())
        ignore_case = self._uses_other_markers and text.endswith(":")
        examiner = markers.find_examiner(compact, ignore_case)
        # In capitals, speech too can start a line with "BY MR. LEE".
        if examiner and (not self._is_all_capitals or ":" in text or self._precedes_turn(index)):
            return BlockMatch(BlockKind.BY_LINE, 1, examiner, ends_turn=True)
        if text[0] in "-*_=/":
            is_rule = markers.RULE.fullmatch(compact) or markers.FRAMED_HEADING.fullmatch(compact)
            return BlockMatch(BlockKind.HEADING) if is_rule else None
        if not text[:3].replace("c", "C").isupper():
            may_be_name = text[0].isupper() and "," in text and text.partition(",")[0].istitle()
            can_be_oath = may_be_name and (not is_mid_sentence or self.is_indented(index))
            return self._match_oath(index) if can_be_oath and not self.starts_turn(index) else None
        if self.starts_turn(index):
            return None
        heading = _match_known_heading(text)
        if heading and (not self._is_all_capitals or self._stands_apart(index, is_mid_sentence)):
            return heading
        if is_mid_sentence and not self.is_indented(index):
            return None
        return self._match_oath(index) or self._match_other_heading(index, is_mid_sentence)

    def starts_turn(self, index: int) -> bool:
        return bool(self.match_marker(index) or self.match_speaker(index))

    def is_indented(self, index: int) -> bool:
        return get_indent(self._lines[index].text) >= MIN_INDENT

    def can_be_run_over(self, index: int) -> bool:
        """Whether line `index` is at the margin, directly below another line of its page."""
        line, previous_line = self._lines[index], self._lines[index - 1]
        is_same_page = self.is_paged and line.page_index == previous_line.page_index
        return is_same_page and not self.is_indented(index)

    def follows_blank_line(self, index: int) -> bool:
        """Only in a file without pages."""
        return self._lines[index].row_number > self._lines[index - 1].row_number + 1

    @cached_property
    def _bare_marker_indent(self) -> int | None:
        """The usual indent of `Q`, unless run-over lines have it too."""
        question_indents, other_indents = [], []
        for index, line in enumerate(self._lines):
            if self.texts[index][:2] == "Q ":
                question_indents.append(get_indent(line.text))
            elif self.texts[index][:2] != "A " and not self.match_speaker(index):
                other_indents.append(get_indent(line.text))
        indent = mode(question_indents or [0])
        return indent if indent != mode(other_indents or [0]) and indent else None

    @cached_property
    def _indents_markers(self) -> bool:
        indices = [i for i, text in enumerate(self.texts) if markers.QUESTION_OR_ANSWER.match(text)]
        return self.is_paged and sum(map(self.is_indented, indices)) > 0.9 * len(indices)

    @cached_property
    def _omits_full_stops(self) -> bool:
        endings = [before for before, text in pairwise(self.texts) if text[:2] == "Q "]
        return sum(map(ends_sentence, endings)) < len(endings) * 0.6

    @cached_property
    def _full_names(self) -> dict[str, str]:
        return index_full_names(self.texts)

    def _is_bare_answer(self, index: int, expects_answer: bool) -> bool:
        """Whether the "A" that starts line `index` is a marker, and not a word."""
        previous_text = self.texts[index - 1] if index else ""
        follows_question = expects_answer and previous_text.endswith("?")
        is_capitalised = not self.texts[index][2:3].islower()
        # Such as "A PERSON IN THE AUDIENCE:".
        if (label := self.match_speaker(index)) and is_courtroom_label(label.name):
            return False
        if not self._uses_bare_markers:
            return follows_question and is_capitalised
        if not is_capitalised:
            return follows_question and self.is_indented(index)
        if get_indent(self._lines[index].text) == self._bare_marker_indent:
            return True
        if not expects_answer or ends_sentence(previous_text):
            return expects_answer
        # Without punctuation or indents, the last "A" before the next turn is the answer.
        if self._bare_marker_indent is not None or not self._omits_full_stops:
            return False
        for later in range(index + 1, min(index + MAX_QUESTION_LINES, len(self.texts))):
            if self.texts[later][:2] in ("Q ", "A ") or self.match_speaker(later):
                return self.texts[later][:2] != "A "
        return True

    def _precedes_turn(self, index: int) -> bool:
        """Whether a turn, a by-line, a bracket or the end of the file follows line `index`."""
        if index + 1 == len(self.texts):
            return True
        text = self.texts[index + 1]
        return bool(text[0] == "(" or self.starts_turn(index + 1) or markers.find_examiner(text))

    def _precedes_block(self, index: int) -> bool:
        return self._precedes_turn(index) or bool(_match_known_heading(self.texts[index + 1]))

    def _stands_apart(self, index: int, is_mid_sentence: bool) -> bool:
        """Whether line `index` is a heading, in a file whose speech is in capitals too."""
        if get_indent(self._lines[index].text) >= _MIN_CENTRED_INDENT:
            return True
        if is_mid_sentence and not self.is_indented(index):
            return any(map(markers.find_examiner, self.texts[index + 1 : index + 2]))
        return self._precedes_turn(index)

    def _match_parenthetical(self, start: int, is_mid_sentence: bool) -> BlockMatch | None:
        depth = 0
        # A read-back quotes questions and answers with their markers.
        starts_turn = (
            self.match_speaker if _READ_BACK.match(self.texts[start]) else self.starts_turn
        )
        for index in range(start, min(start + _MAX_PARENTHETICAL_LINES, len(self.texts))):
            if index > start and starts_turn(index):
                return None
            if (depth := depth + count_open_brackets(self.texts[index])) > 0:
                continue
            text = " ".join(self.texts[start : index + 1])
            if not text.rstrip(".:").endswith((")", "]")):
                return None
            # On a page, brackets in speech can fill a line by chance.
            stands_alone = (
                self.is_indented(start)
                or self.follows_blank_line(start)
                or (not is_mid_sentence and (not self.is_paged or self._precedes_block(index)))
            )
            is_list_item = re.match(r".\w{1,2}[)\]]", text) or text.startswith("[***]")
            is_capitalised = text[1].isupper() or text[1].isdigit() or not self.is_paged
            is_block = (stands_alone and is_capitalised and not is_list_item) or (
                not (is_mid_sentence and self.is_paged) and is_note(text, follows_sentence=True)
            )
            return BlockMatch(BlockKind.PARENTHETICAL, index + 1 - start) if is_block else None
        return None

    def _match_oath(self, start: int) -> BlockMatch | None:
        """Lines that name a witness and say that they were sworn."""
        if not (name := self._find_sworn_name(start)):
            return None
        texts = [self.texts[start]]
        for index in range(start + 1, min(start + _MAX_OATH_LINES, len(self.texts))):
            if self.starts_turn(index) or self._find_sworn_name(index) not in (None, name):
                break
            texts.append(self.texts[index])
        for pattern in (r"follows\W*$", r"\b(sworn|affirmed)\b"):
            for line_count, text in enumerate(texts, 1):
                if re.search(pattern, text, re.I):
                    is_interpreter = _INTERPRETS.search(" ".join(texts))
                    speaker = None if is_interpreter else self._normalise_name(name)
                    return BlockMatch(BlockKind.SWORN, line_count, speaker)
        return None

    def _find_sworn_name(self, index: int) -> str | None:
        oath = markers.OATH.match(" ".join(self.texts[index : index + _MAX_OATH_LINES]))
        name = oath[1].strip() if oath else ""
        # The name follows "Whereupon," on a line of its own, and never spans two lines.
        name_lines = self.texts[index : index + (2 if oath and oath.start(1) else 1)]
        return name if name and any(name in text for text in name_lines) else None

    def _normalise_name(self, typed_name: str) -> str:
        name = collapse_letters(typed_name).removeprefix("D.R. ")
        return name.upper() if name == typed_name else self._full_names.get(name, name).upper()

    def _match_other_heading(self, start: int, is_mid_sentence: bool) -> BlockMatch | None:
        """Indented lines of capitals between a finished sentence and a new turn."""
        if self._is_all_capitals or is_mid_sentence or not self.is_indented(start):
            return None
        for index in range(start, min(start + _MAX_HEADING_LINES, len(self.texts))):
            text = self.texts[index]
            if not text.isupper() or " " not in text or (ends_sentence(text) and text[-1] != ":"):
                return None
            if index + 1 < len(self.texts) and self._precedes_turn(index):
                return BlockMatch(BlockKind.HEADING)
        return None


def _match_known_heading(text: str) -> BlockMatch | None:
    if match := markers.WITNESS_HEADING.fullmatch(collapse_letters(text)[:_MAX_HEADING_LENGTH]):
        kind = BlockKind.HEADING if match[2] else BlockKind.SWORN
        return BlockMatch(kind, 1, next(filter(None, match.groups())))
    is_section = text.isupper() and markers.SECTION_HEADING.fullmatch(re.sub("[ -]", "", text))
    if is_section or markers.EXAMINATION_HEADING.fullmatch(" ".join(text.split())):
        return BlockMatch(BlockKind.HEADING)
    return None


def find_examination(text: str) -> str | None:
    match = _EXAMINATION.search(text)
    return match[1].lower().replace("re-", "re") if match else None
