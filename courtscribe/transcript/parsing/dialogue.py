"""Turning lines into elements: who says each line, and what each other line is."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count

from msgspec import structs

from courtscribe.transcript.model import (
    Block,
    BlockKind,
    Element,
    ReadReport,
    ReadWarning,
    SourcePage,
    Transcript,
    Turn,
    TurnKind,
)
from courtscribe.transcript.parsing import markers
from courtscribe.transcript.parsing.attribution import SpeakerTracker
from courtscribe.transcript.parsing.classifier import (
    MAX_QUESTION_LINES,
    BlockMatch,
    LineClassifier,
    find_examination,
)
from courtscribe.transcript.parsing.hyphens import Dehyphenator
from courtscribe.transcript.parsing.labels import Label, is_courtroom_label, resembles_label
from courtscribe.transcript.parsing.lines import Line, ends_sentence
from courtscribe.transcript.parsing.names import has_title
from courtscribe.transcript.parsing.notes import create_parenthetical, mark_notes, mark_unspoken
from courtscribe.transcript.tokens import Token

_WORD = re.compile(r"(\s*+)(\S++)")
_CLOSES_RECORD = re.compile(r"adjourn|conclud|recess|submitted", re.I)
_CERTIFIES = re.compile(r"(I\b.{0,60})?\bcertif(y|ied)\b", re.I)
_PERSONAL_NAME = re.compile(r"\s*[A-Z][\w.'-]*(?:,? [A-Z][\w.'-]*){0,3}(?<=\w)")
# For a last turn that has only a start time.
_SECONDS_PER_WORD = 0.4


@dataclass
class _OpenTurn:
    name: str
    kind: TurnKind
    first_line: Line
    label: list[Token]
    is_kind_fixed: bool
    tokens: list[Token] = field(default_factory=list)


class DialogueParser:
    def __init__(self, lines: Sequence[Line], pages: tuple[SourcePage, ...]) -> None:
        self._lines, self._pages = lines, pages
        self._classifier = LineClassifier(lines)
        self._texts = self._classifier.texts
        self._speakers = SpeakerTracker(self._texts, pages)
        self._ids = count(1)
        self._elements: list[_OpenTurn | Block] = []
        self._turn: _OpenTurn | None = None
        """The turn that an unlabelled line continues."""
        self._verbatim: list[Token] = []
        self._is_outside_proceedings = self._classifier.is_paged
        self._end_matter_page: int | None = None
        """The index of the last page with a heading such as "INDEX" or "ERRATA SHEET"."""
        self._line_counts = Counter[str]()
        self._warnings: list[ReadWarning] = []
        turn_starts = (i for i in reversed(range(len(lines))) if self._starts_known_turn(i))
        self._last_turn_index = next(turn_starts, -1)

    def parse(self, session: str, furniture_count: int) -> Transcript:
        index = 0
        while index < len(self._lines):
            index += self._read_lines(index)
        self._close_verbatim()
        elements = self._build_elements()
        self._line_counts["page furniture"] = furniture_count
        report = ReadReport(self._line_counts, tuple(self._warnings))
        return Transcript(
            session, elements, pages=self._pages, last_id=next(self._ids), report=report
        )

    def _read_lines(self, index: int) -> int:
        """Read what starts at line `index`, and return its number of lines."""
        line, classifier, turn = self._lines[index], self._classifier, self._turn
        if line.is_verbatim or (self._is_outside_proceedings and self._is_index_entry(index)):
            self._add_verbatim(index)
            return 1
        if isinstance(line.kind, BlockKind):
            match = classifier.match_block(index, False) or BlockMatch(line.kind)
            return self._add_block(index, match._replace(line_count=1))
        if line.kind is TurnKind.COLLOQUY:
            self._add_unlabelled_colloquy(index)
            return 1
        if line.continues_turn and turn:
            self._continue_turn(index, turn)
            return 1
        is_mid_sentence = bool(turn) and not self._has_finished() and self._elements[-1] is turn
        unspaced = self._texts[index][:100].replace(" ", "")
        if unspaced == "PROCEEDINGS":
            self._is_outside_proceedings = False
            return self._add_block(index, BlockMatch(BlockKind.HEADING, ends_turn=True))
        is_run_over = is_mid_sentence and classifier.can_be_run_over(index)
        if (markers.END_MATTER.fullmatch(unspaced) and not is_run_over) or self._follows_record(
            index
        ):
            self._is_outside_proceedings, self._end_matter_page = True, line.page_index
            self._add_verbatim(index)
            return 1
        block = classifier.match_block(index, is_mid_sentence)
        if block and (block.speaker or not self._is_outside_proceedings or self._follows_oath()):
            return self._add_block(index, block)
        expects_answer = bool(turn and turn.kind is not TurnKind.ANSWER)
        if marker := classifier.match_marker(index, expects_answer):
            self._add_examination_turn(index, marker)
        elif (label := classifier.match_speaker(index)) and self._is_speaking(index, label):
            name = self._speakers.resolve_label(label.name, line.position)
            self._add_turn(
                index, name, TurnKind.COLLOQUY, label.end, is_kind_fixed=bool(label.note)
            )
        elif turn:
            self._continue_turn(index, turn)
        elif self._follows_by_line():
            # Some courts set colloquy under a by-line.
            self._add_turn(index, self._speakers.resolve_examiner(), TurnKind.COLLOQUY, 0)
        else:
            self._add_verbatim(index)
            if self._speakers.has_speakers and not self._is_outside_proceedings:
                self._warn(index, "has no speaker, and was kept as it stands")
        return 1

    def _starts_known_turn(self, index: int) -> bool:
        return not self._lines[index].is_verbatim and self._classifier.starts_turn(index)

    def _is_index_entry(self, index: int) -> bool:
        """An index or errata sheet may quote a question, but no answer follows it on its page."""
        if markers.INDEX_ENTRY.search(self._texts[index][-10:]):
            return True
        page_index = self._lines[index].page_index
        if page_index is None or page_index != self._end_matter_page:
            return False
        if self._texts[index][0] != "Q" or not self._classifier.match_marker(index):
            return False
        return not any(
            self._texts[later][0] == "A" and self._classifier.match_marker(later, True)
            for later in range(index + 1, min(index + MAX_QUESTION_LINES, len(self._lines)))
            if self._lines[later].page_index == page_index
        )

    def _has_finished(self) -> bool:
        return bool(self._turn and self._turn.tokens and ends_sentence(self._turn.tokens[-1].text))

    def _get_last_block(self) -> Block | None:
        last = self._elements[-1] if self._elements and not self._verbatim else None
        return last if isinstance(last, Block) else None

    def _follows_oath(self) -> bool:
        block = self._get_last_block()
        return bool(block and block.kind is BlockKind.SWORN)

    def _follows_by_line(self) -> bool:
        block = self._get_last_block()
        return bool(block and block.kind is BlockKind.BY_LINE and not self._is_outside_proceedings)

    def _follows_record(self, index: int) -> bool:
        """Whether a certificate or signature without a heading starts here."""
        block, text = self._get_last_block(), self._texts[index]
        if not (block and self._turn) or text[0] in "([*-_" or self._classifier.starts_turn(index):
            return False
        is_last_turn = index > self._last_turn_index
        is_closed = is_last_turn and _CLOSES_RECORD.search(block.text.replace(" ", ""))
        return bool(_CERTIFIES.match(text) or is_closed)

    def _is_speaking(self, index: int, label: Label) -> bool:
        """Cover and index pages have labels of their own, such as "COURT REPORTER:"."""
        if not self._is_outside_proceedings:
            return True
        speech = self._texts[index][label.end :]
        if not speech or ("REPORTER" in label.name.upper() and not re.search(r" [a-z]+\b", speech)):
            return False
        is_participant = has_title(label.name) or label.name.upper() in ("THE COURT", "THE WITNESS")
        if _PERSONAL_NAME.fullmatch(speech) and not is_participant:
            return False
        is_sentence = bool(re.search(r" [a-z]+ .*[.?]$", speech))
        is_frequent = self._classifier.speaker_names[label.name] > 2
        is_known = self._speakers.is_known(label.name) or is_courtroom_label(label.name)
        return is_known or is_frequent or is_sentence

    def _tokenise(self, index: int, start: int = 0, stop: int | None = None) -> list[Token]:
        """`start` and `stop` are offsets into the line's text without its indent."""
        line = self._lines[index]
        indent = len(line.text) - len(self._texts[index])
        text = line.text[start and indent + start : None if stop is None else indent + stop]
        ids, position = self._ids, line.position
        if position is None and self._turn:
            return [Token(word, next(ids)) for word in text.split()]
        return [Token(word, next(ids), position, len(gap)) for gap, word in _WORD.findall(text)]

    def _tokenise_paragraph(self, index: int) -> list[Token]:
        first, *others = self._tokenise(index)
        return [structs.replace(first, starts_paragraph=True), *others]

    def _add_examination_turn(self, index: int, marker: re.Match[str]) -> None:
        position = self._lines[index].position
        if marker[0][0] in "Aa":
            if (turn := self._turn) and turn.tokens and turn.tokens[-1].text.endswith("?"):
                self._speakers.identify_examiner(turn.name)
            self._add_turn(
                index, self._speakers.resolve_witness(position), TurnKind.ANSWER, marker.end()
            )
            return
        if by_line := markers.INLINE_BY_LINE.match(self._texts[index], marker.end()):
            self._speakers.examiner = next(filter(None, by_line.groups())).upper()
        name = self._speakers.resolve_examiner()
        self._add_turn(index, name, TurnKind.QUESTION, (by_line or marker).end())

    def _add_unlabelled_colloquy(self, index: int) -> None:
        """Colloquy goes on with its speaker. Otherwise it was the next question or answer."""
        turn = self._turn
        if turn and turn.kind is TurnKind.COLLOQUY:
            name = turn.name
        else:
            is_answer = turn and turn.kind is TurnKind.QUESTION
            speakers = self._speakers
            name = speakers.resolve_witness(None) if is_answer else speakers.resolve_examiner()
            self._warn(index, f"is colloquy without a label, and was given to {name}")
        self._add_turn(index, name, TurnKind.COLLOQUY, 0, is_kind_fixed=True)

    def _add_turn(
        self, index: int, name: str, kind: TurnKind, label_end: int, is_kind_fixed: bool = False
    ) -> None:
        self._close_verbatim()
        self._turn = turn = _OpenTurn(name, kind, self._lines[index], [], is_kind_fixed)
        turn.label = self._tokenise(index, 0, label_end)
        turn.tokens = self._tokenise(index, label_end)
        self._elements.append(turn)
        self._is_outside_proceedings = False
        self._line_counts["speech"] += 1

    def _continue_turn(self, index: int, turn: _OpenTurn) -> None:
        # Parentheticals and headings between two of a turn's paragraphs become part of the turn.
        blocks: list[Block] = []
        while isinstance(last := self._elements[-1], Block):
            blocks.append(last)
            self._elements.pop()
        for block in reversed(blocks):
            first, *others = mark_unspoken(block.tokens)
            turn.tokens += (structs.replace(first, starts_paragraph=True), *others)
        classifier = self._classifier
        is_set_off = classifier.is_indented(index) or not classifier.is_paged
        is_paragraph = turn.tokens and (
            blocks or classifier.follows_blank_line(index) or (is_set_off and self._has_finished())
        )
        turn.tokens += self._tokenise_paragraph(index) if is_paragraph else self._tokenise(index)
        self._line_counts["speech"] += 1
        if resembles_label(self._texts[index], classifier.is_paged):
            self._warn(
                index, "starts like a speaker label, and was read as the previous speaker's words"
            )

    def _add_block(self, index: int, match: BlockMatch) -> int:
        self._close_verbatim()
        indices = range(index, index + match.line_count)
        tokens = [token for line_index in indices for token in self._tokenise(line_index)]
        if match.kind is BlockKind.PARENTHETICAL:
            block = create_parenthetical(tokens, next(self._ids))
        else:
            examination = (
                find_examination(self._texts[index])
                if "EXAMIN" in self._texts[index].upper()
                else None
            )
            block = Block(match.kind, tuple(tokens), next(self._ids), match.speaker, examination)
        if block.speaker and block.kind is BlockKind.BY_LINE:
            self._speakers.examiner = block.speaker
        elif block.speaker:
            self._speakers.set_witness(block.speaker)
            self._reassign_oath()
        self._elements.append(block)
        self._turn = None if match.ends_turn else self._turn
        self._line_counts["structure"] += match.line_count
        return match.line_count

    def _reassign_oath(self) -> None:
        """A witness says "I do" before the line that names them."""
        turns = [element for element in self._elements[-4:] if isinstance(element, _OpenTurn)]
        if len(turns) < 2 or "WITNESS:" not in (token.text.upper() for token in turns[-1].label):
            return
        if any(token.text.startswith(("swear", "affirm")) for token in turns[-2].tokens):
            turns[-1].name = self._speakers.resolve_witness(None)

    def _add_verbatim(self, index: int) -> None:
        if self._verbatim and self._lines[index].page_index != self._lines[index - 1].page_index:
            self._close_verbatim()
        self._turn = None
        self._verbatim += self._tokenise_paragraph(index)
        self._line_counts["verbatim"] += 1

    def _close_verbatim(self) -> None:
        if self._verbatim:
            self._elements.append(Block(BlockKind.VERBATIM, tuple(self._verbatim), next(self._ids)))
            self._verbatim = []

    def _warn(self, index: int, problem: str) -> None:
        self._warnings.append(ReadWarning(self._lines[index].location, problem, self._texts[index]))

    def _build_elements(self) -> tuple[Element, ...]:
        turns = [element for element in self._elements if isinstance(element, _OpenTurn)]
        blocks = [element for element in self._elements if isinstance(element, Block)]
        # Labelled paragraphs with no `Q.` say who speaks, and leave the kinds to be inferred.
        has_kinds = bool(self._pages) or any(turn.kind is not TurnKind.COLLOQUY for turn in turns)
        utterances = [(turn.name, turn.tokens) for turn in turns]
        table = self._speakers.build_table(utterances, blocks, has_kinds)
        starts = [turn.first_line.time for turn in turns]
        is_timed = None not in starts
        dehyphenator, ends = Dehyphenator(self._texts), iter([*starts[1:], None])

        def build_turn(turn: _OpenTurn) -> Turn:
            tokens = mark_notes(dehyphenator.join_split_words(turn.tokens))
            start, end, position = turn.first_line.time, next(ends), turn.first_line.position
            if start is not None:
                end = start + _SECONDS_PER_WORD * len(tokens) if end is None else max(start, end)
            is_kind_fixed = has_kinds or turn.is_kind_fixed
            return Turn(
                table[turn.name],
                tokens,
                start if is_timed else None,
                end if is_timed else None,
                next(self._ids),
                turn.kind,
                is_kind_fixed,
                tuple(turn.label) if is_kind_fixed else (),
                position.page if position else None,
                position.line if position else None,
            )

        return tuple(e if isinstance(e, Block) else build_turn(e) for e in self._elements)
