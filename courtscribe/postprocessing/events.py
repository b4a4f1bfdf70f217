"""Sworn lines, headings, by-lines and parentheticals that the spoken words point to.

Words do not prove that an event happened, so these are only ever offered to the reporter.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from courtscribe.transcript.model import Block, BlockKind, Role, Transcript, Turn, TurnKind
from courtscribe.transcript.parsing.notes import parse_note
from courtscribe.transcript.structure import ANONYMOUS_WITNESS, format_label
from courtscribe.transcript.tokens import tokenise

_NEARBY_TURNS = 6
_MIN_RECESS_SECONDS = 120
_NAME = r"((?:[A-Z][\w'-]+ |[A-Z]\. ){1,3}[A-Z][\w'-]+)"
_OATH = re.compile(r"raise your right hand|do you (solemnly )?(swear|affirm)", re.I)
_OWN_OATH = re.compile(r"\W*(I swear by|I do solemnly|I solemnly)\b", re.I)
_OATH_REMINDER = re.compile(r"(you're|you are|you remain) (still )?under oath", re.I)
_CALL = re.compile(rf"\bcalls? (?:(?:Mrs?|Ms|Dr)\.? |Professor )?{_NAME}")
_OWN_NAME = re.compile(rf"[Mm]y name is {_NAME}")
_EXHIBIT_ID = r"(?:[A-Z]{1,4}[ -]?)?\d+(?:\.\d+)?[A-Z]?\b"
_EXHIBIT = re.compile(
    rf"(?:[Ee]xhibits?(?: [Nn]umber| No\.)? |(?:People|Plaintiff|Defendant|Defense)'?s? "
    rf"|(?=[A-Z]{{1,4}}-?\d))(?<!\w)({_EXHIBIT_ID}"
    rf"(?:(?:,? and |, | through )(?:{_EXHIBIT_ID}|[A-H]\b))*)"
)
_OFFER = re.compile(r"\b(offer|move|admit|tender|admission of|into evidence)", re.I)
_ADMISSION = re.compile(
    r"(^|[.,] |'s |'re |\b(is|are|be|so) )(admitted|received|accepted)\b[^.?]{0,30}(\.|$)", re.I
)
_MARKING = re.compile(
    r"\b(please mark|(be|have (this|it|that)|let's|I'll|I will) mark(ed)?)\b", re.I
)
_RECESS = re.compile(
    r"\b(let's|we'll|we will|we can|why don't we|we're going to|we are|we're|we stand|court is)"
    r" (now )?(take [^.?]{0,30}\b(break|recess)|(be )?in recess|recess|break for|(be )?adjourn)",
    re.I,
)
_OFF_THE_RECORD = re.compile(r"(^|\. |\b(let's|we'll) go |going |we're )off the record\b", re.I)
_NEGATION = re.compile(r"\b(not|never|denied|sustained)\b|n't (be |been )?(admit|receiv)", re.I)
_BLOCK_PATTERNS = {
    "oath": "sworn|affirmed",
    "exhibit": "admitted|received|in evidence",
    "marking": "marked",
    "recess": "recess|adjourn|break",
    "off-record": "off the record",
}
_EXAMINATIONS = ("direct", "cross", "redirect", "recross")
_NAMED_EXAMINATION = re.compile(r"\b(re-?)?(direct|cross)\b(?=[-.?,]| exam)", re.I)


class Event(NamedTuple):
    name: str
    turn_index: int
    blocks: tuple[Block, ...]
    reason: str

    @property
    def precedes_turn(self) -> bool:
        return self.blocks[0].kind is BlockKind.HEADING


def find_events(transcript: Transcript, examples: Iterable[Block] = ()) -> list[Event]:
    """Those that the transcript does not show yet. `examples` give the reporter's wording."""
    turns, typed = transcript.turns, _group_typed_blocks(transcript)
    wording = _Wording([*examples, *(block for blocks in typed for block in blocks)])
    oaths = list(_find_oaths(turns, wording))
    events = (
        *oaths,
        *_find_examinations(turns, oaths),
        *_find_exhibits(turns, wording),
        *_find_breaks(turns),
    )
    open_events = (event for event in events if not _is_shown(event, typed))
    return sorted(open_events, key=lambda event: (event.turn_index, not event.precedes_turn))


class _Wording:
    """The commonest wording of the reporter's own parentheticals."""

    def __init__(self, examples: Sequence[Block]) -> None:
        self._notes = [block for block in examples if block.kind is BlockKind.PARENTHETICAL]

    def format_oath(self, name: str, is_reminder: bool) -> Block:
        pairs = (
            (block.speaker, block.text)
            for block in self._notes
            if block.speaker and "sworn" in block.text
            if ("previously" in block.text) == is_reminder
        )
        default = "{} previously sworn." if is_reminder else "{} duly sworn."
        return self._fill_template(pairs, default, name)

    def format_exhibit(self, exhibit: str, verb: str) -> Block:
        """The wording may name a party, so it is taken only from exhibits with the same letters."""
        prefix = re.sub(r"[\d\W].*", "", exhibit)
        is_single = not re.search(", | and | through ", exhibit)
        pairs = (
            (block.exhibit, block.text)
            for block in self._notes
            if block.exhibit and verb.split()[0] in block.text and "Exhibits" not in block.text
            if prefix and is_single and re.sub(r"[\d\W].*", "", block.exhibit) == prefix
        )
        default = f"Exhibit{'' if is_single else 's'} {{}} {verb}."
        return self._fill_template(pairs, default, exhibit)

    def _fill_template(self, pairs: Iterable[tuple[str, str]], default: str, value: str) -> Block:
        templates = Counter(text[1:-1].replace(old, "{}") for old, text in pairs if old in text)
        # A template with a figure in it would repeat another day's time or exhibit.
        usable = (each for each, _ in templates.most_common() if not re.search(r"\d", each))
        return parse_note(next(usable, default).replace("{}", value))


def _find_oaths(turns: Sequence[Turn], wording: _Wording) -> Iterator[Event]:
    last_index = -_NEARBY_TURNS
    for index, turn in enumerate(turns):
        is_witness, presides = turn.role is Role.WITNESS, turn.role in (Role.JUDGE, Role.OTHER)
        is_reminder = presides and bool(_OATH_REMINDER.search(turn.text))
        is_oath = _OWN_OATH.match(turn.text) if is_witness else presides and _OATH.search(turn.text)
        following = turns[index : index + 3 * _NEARBY_TURNS]
        witness = next((each for each in following if each.role is Role.WITNESS), None)
        is_sworn = bool(is_oath) and "juror" not in turn.text.lower()
        if not (witness and (is_sworn or is_reminder)) or index < last_index + _NEARBY_TURNS:
            continue
        last_index, name = index, format_label(witness.speaker)
        if name == ANONYMOUS_WITNESS or re.search(r"\d", name):
            preceding = turns[max(index - _NEARBY_TURNS, 0) : index]
            names = [
                *(match for each in preceding for match in _CALL.findall(each.text)),
                *(match for each in following[:5] for match in _OWN_NAME.findall(each.text)),
            ]
            name = names[-1].upper() if names else "Witness"
        replies = (
            i
            for i, each in enumerate(following[:2], index)
            if each is witness and len(each.tokens) < 4
        )
        block = wording.format_oath(name, is_reminder)
        reason = "the witness is reminded of the oath" if is_reminder else "an oath is heard"
        yield Event("oath", next(replies, index), (block,), reason)


def _find_examinations(turns: Sequence[Turn], oaths: Sequence[Event]) -> Iterator[Event]:
    """An examination starts where another lawyer, or another witness, takes up Q. and A."""
    new_oaths = {each.turn_index for each in oaths if "previously" not in each.blocks[0].text}
    witness = examiner = calling_lawyer = ""
    stage: int | None = None
    is_newly_sworn = False
    for index, (turn, reply) in enumerate(pairwise(turns)):
        is_newly_sworn |= index in new_oaths
        if (turn.kind, reply.kind) != (TurnKind.QUESTION, TurnKind.ANSWER):
            continue
        # One remark from another lawyer, even a question, starts no examination.
        following = (each for each in turns[index + 2 : index + 6] if each.role is Role.LAWYER)
        if turn.speaker != examiner and next(following, turn).speaker == examiner:
            continue
        if is_newly_sworn or (witness and reply.speaker != witness):
            stage, calling_lawyer = 0, turn.speaker
        elif turn.speaker == examiner:
            continue
        elif named := _find_named_examination(turns[max(index - 4, 0) : index]):
            stage = _EXAMINATIONS.index(named)
            calling_lawyer = calling_lawyer if stage % 2 else turn.speaker
        elif stage is not None and turn.speaker == calling_lawyer:
            stage = 2
        elif stage is not None:
            # After one cross-examination, another lawyer may be on either side.
            stage = stage + 1 if stage % 2 == 0 else stage if calling_lawyer else None
        witness, examiner, is_newly_sworn = reply.speaker, turn.speaker, False
        name = None if stage is None else _EXAMINATIONS[stage]
        title = f"{name or ''}{'-' if name and 'cross' in name else ' '}examination".upper()
        heading = Block(BlockKind.HEADING, tokenise(title), examination=name)
        by_line = Block(BlockKind.BY_LINE, tokenise(f"BY {format_label(examiner)}:"))
        blocks = (heading, replace(by_line, speaker=examiner))
        yield Event("examination", index, blocks, "a lawyer begins to question the witness")


def _find_named_examination(turns: Sequence[Turn]) -> str | None:
    colloquy = (turn.text for turn in turns if turn.kind is TurnKind.COLLOQUY)
    matches = [match[0] for text in colloquy for match in _NAMED_EXAMINATION.finditer(text)]
    return matches[-1].lower().replace("-", "") if matches else None


def _find_exhibits(turns: Sequence[Turn], wording: _Wording) -> Iterator[Event]:
    offered, offer_index = "", 0
    for index, turn in enumerate(turns):
        # A number with letters is the trial's own. One without may be a deposition's.
        exhibits = sorted(_EXHIBIT.findall(turn.text), key=lambda each: each[0].isalpha())
        if turn.role is Role.LAWYER and _OFFER.search(turn.text):
            offered, offer_index = "".join(exhibits[-1:]), index
        if exhibits and turn.role is not Role.WITNESS and _MARKING.search(turn.text):
            block = wording.format_exhibit(exhibits[-1], "marked for identification")
            yield Event("marking", index, (block,), "an exhibit is to be marked")
        if turn.role is Role.JUDGE and (match := _ADMISSION.search(turn.text)):
            sentence = turn.text[: match.end()].rpartition(". ")[2]
            recent_offer = offered * (index < offer_index + _NEARBY_TURNS)
            exhibit = next(iter(_EXHIBIT.findall(sentence)), recent_offer)
            if exhibit and not _NEGATION.search(sentence):
                block, offered = wording.format_exhibit(exhibit, "admitted into evidence"), ""
                yield Event("exhibit", index, (block,), "the judge admits an exhibit")


def _find_breaks(turns: Sequence[Turn]) -> Iterator[Event]:
    """A recess lies at the long silence after it is called or, without one, after the call."""
    last_index = -_NEARBY_TURNS
    for index, turn in enumerate(turns):
        if turn.role is not Role.WITNESS and _OFF_THE_RECORD.search(turn.text):
            block = parse_note("Discussion off the record.")
            yield Event("off-record", index, (block,), "they go off the record")
        if turn.role is Role.JUDGE and index >= last_index + _NEARBY_TURNS:
            if (
                not (match := _RECESS.search(turn.text))
                or " tomorrow" in turn.text[: match.start()]
            ):
                continue
            following = turns[index : index + _NEARBY_TURNS + 1]
            silences = (
                i
                for i, (first, second) in enumerate(pairwise(following), index)
                if first.end and (second.start or 0) > first.end + _MIN_RECESS_SECONDS
            )
            last_index = next(silences, index)
            text = "Proceedings adjourned." if "adjourn" in match[0] else "Recess taken."
            yield Event("recess", last_index, (parse_note(text),), "the judge calls a break")


def _group_typed_blocks(transcript: Transcript) -> list[list[Block]]:
    """The blocks before each turn, and lastly those after the last turn."""
    groups: list[list[Block]] = [[]]
    for element in transcript.elements:
        if isinstance(element, Turn):
            groups.append([])
        elif not element.is_generated and element.kind is not BlockKind.VERBATIM:
            groups[-1].append(element)
    return groups


def _is_shown(event: Event, typed: Sequence[Sequence[Block]]) -> bool:
    nearby = typed[max(event.turn_index - _NEARBY_TURNS, 0) : event.turn_index + _NEARBY_TURNS]
    blocks = [block for group in nearby for block in group]
    if event.name == "examination":
        examiner = f"BY {format_label(event.blocks[1].speaker or '')}"
        text = " ".join(block.text.upper() for block in blocks)
        return bool(re.search(rf"EXAMINATION.*{re.escape(examiner)}", text))
    numbers = set(re.findall(r"\d+", event.blocks[0].text))
    for block in blocks:
        block_numbers = set(re.findall(r"\d+", block.text))
        is_other_exhibit = numbers and block_numbers and numbers.isdisjoint(block_numbers)
        if re.search(_BLOCK_PATTERNS[event.name], block.text, re.I) and not is_other_exhibit:
            return True
    return False
