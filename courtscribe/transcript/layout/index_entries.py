"""The examinations and exhibits of a transcript, as its elements record them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from courtscribe.transcript.model import Block, BlockKind, Element, Turn, TurnKind
from courtscribe.transcript.speakers import get_speaker_key
from courtscribe.transcript.structure import format_label
from courtscribe.transcript.tokens import Token, join_tokens

_EXAMINATION = re.compile(r"(.*?\bEXAMINATION)\b", re.I)
_RESUMED = re.compile(r"\(\W*(resumed|continued|cont'd|cont\.?)\W*\)", re.I)
_CONTINUES = re.compile(r"\b(resumed|continued|cont)\b", re.I)
_MAX_NOTE_LENGTH = 1000
_EXHIBIT_MENTION = re.compile(
    r"(?:\b(?!(?i:the|whereupon|thereupon|and|an?)\b)([A-Z][A-Za-z'\u2019]+) )?"
    r"\b(?i:exhibits?|exh?s?\.)(?: (?i:nos?\.?|numbers?))? #?"
)
_NUMBER = r"(?:[A-Z]{1,3}[ -]?)?\d[\w-]*(?:\.\w+)*(?:\(\w\))?|[A-Z]{1,3}(?![\w'])"
_EXHIBIT_ITEM = re.compile(
    rf"(?:\.?,? (?:(?i:and) )?)?(?!AND\b|WAS\b|ARE\b|IS\b|FOR\b|NOT\b|IN\b)"
    rf"((?:{_NUMBER})(?:,? (?i:to|through) (?:{_NUMBER}))?)"
)
# Without letters, "12-15" may be one exhibit's number.
_RANGE = re.compile(
    r"(?P<prefix>\D*)(?P<first>[1-9]\d{0,5})(?:,? (?i:to|through) |-(?=\D))"
    r"(?P=prefix)?(?P<last>\d{1,6})"
)
_MAX_RANGE_LENGTH = 200
_ADMISSION = re.compile(
    r"(?<!previously )\b(admitted|received|(marked|entered|moved) in(to)? evidence)\b", re.I
)
_MARKING = re.compile(r"(?<!previously )\bmarked\b(?! in(to)? evidence)", re.I)
_NEGATION = re.compile(r"\b(not|never)( \w+){0,2} (admitted|received|marked)\b", re.I)


@dataclass(frozen=True)
class Examination:
    witness: str
    title: str
    """Such as "Direct Examination by Mr. Lee"."""
    element_id: int
    """Its heading or, without one, its by-line or first question."""
    witness_sources: tuple[Token, ...]
    """The tokens that name the witness. If any is sealed, so is the name in the index."""
    title_sources: tuple[Token, ...]


@dataclass(frozen=True)
class ExhibitEvent:
    party: str
    number: str
    is_admission: bool
    """False if the exhibit was only marked."""
    element_id: int
    token_index: int
    sources: tuple[Token, ...]


def list_examinations(elements: Sequence[Element]) -> list[Examination]:
    """An examination starts at its first heading, and where the examiner or witness changes."""
    examinations: list[Examination] = []
    blocks: list[Block] = []
    question: Turn | None = None
    examiner = witness = ""
    witness_sources: tuple[Token, ...] = ()
    for element in elements:
        if isinstance(element, Block):
            blocks += [element] * (element.kind is not BlockKind.VERBATIM)
        elif element.kind is TurnKind.QUESTION:
            if not question or question.speaker != element.speaker:
                question = element
        elif element.kind is TurnKind.ANSWER and question:
            headings = [block for block in blocks if _is_examination_heading(block)][-1:]
            keys = get_speaker_key(question.speaker), get_speaker_key(element.speaker)
            if keys[1] != witness:
                witness_sources = tuple(t for b in blocks if _may_name_witness(b) for t in b.tokens)
            is_new = any(not _CONTINUES.search(heading.text) for heading in headings)
            if is_new or keys != (examiner, witness):
                by_lines = [block for block in blocks if _is_by_line_of(block, question)][:1]
                examinations.append(
                    Examination(
                        _mask_if_sealed(format_label(element.speaker), witness_sources),
                        _format_title(headings, question),
                        next(iter([*headings, *by_lines]), question).id,
                        witness_sources,
                        tuple(token for block in (*headings, *by_lines) for token in block.tokens),
                    )
                )
            (examiner, witness), blocks, question = keys, [], None
    return examinations


def list_exhibit_events(elements: Sequence[Element]) -> Iterator[ExhibitEvent]:
    """Only the reporter's notes count. What counsel says of an exhibit records no event."""
    for element in elements:
        for token_index, tokens in _list_notes(element):
            if not _has_masks(tokens):
                for party, number, is_admission in _parse_exhibits(join_tokens(tokens)):
                    yield ExhibitEvent(party, number, is_admission, element.id, token_index, tokens)


def _is_examination_heading(block: Block) -> bool:
    is_heading = block.kind in (BlockKind.HEADING, BlockKind.BY_LINE)
    return is_heading and bool(_EXAMINATION.match(block.text))


def _is_by_line_of(block: Block, question: Turn) -> bool:
    """Masking removes a block's `speaker`."""
    return block.kind is BlockKind.BY_LINE and (
        not block.speaker or get_speaker_key(block.speaker) == get_speaker_key(question.speaker)
    )


def _may_name_witness(block: Block) -> bool:
    return block.kind is not BlockKind.BY_LINE and bool(block.speaker or _has_masks(block.tokens))


def _has_masks(tokens: Sequence[Token]) -> bool:
    return any(token.mask_width is not None for token in tokens)


def _mask_if_sealed(text: str, sources: Sequence[Token]) -> str:
    return "*" * len(text) if _has_masks(sources) else text


def _format_title(headings: Sequence[Block], question: Turn) -> str:
    """Direct or cross is stated only where a heading says so."""
    text = headings[0].text if headings else ""
    name, resumed = _EXAMINATION.match(text), _RESUMED.search(text)
    title = name[1].replace("[***]", "***") if name else "Examination"
    suffix = f" ({resumed[1]})" if resumed else ""
    return f"{_capitalise_words(title + suffix)} by {_capitalise_words(question.speaker)}"


def _capitalise_words(text: str) -> str:
    """ "MR. McBRIDE" becomes "Mr. McBride"."""
    return re.sub(
        r"(Ma?c(?=[A-Z])|MC)?([^\W\d_]{2,})",
        lambda word: (word[1] or "").capitalize() + word[2].capitalize(),
        text,
    )


def _list_notes(element: Element) -> Iterator[tuple[int, tuple[Token, ...]]]:
    """A parenthetical between two paragraphs of a turn is stored among that turn's tokens."""
    if element.kind is BlockKind.PARENTHETICAL:
        yield 0, element.tokens
    elif isinstance(element, Turn) and len(element.spoken_tokens) < len(element.tokens):
        tokens = element.tokens
        for is_spoken, group in groupby(range(len(tokens)), lambda i: tokens[i].is_spoken):
            if not is_spoken:
                first, *others = group
                starts = [first, *(i for i in others if tokens[i].starts_paragraph)]
                for start, stop in pairwise([*starts, first + len(others) + 1]):
                    yield start, tokens[start:stop]


def _expand_range(number: str) -> list[str]:
    """A range such as "P1 to P3" or "P1-P3". Any other, such as "4A through 4D", stays whole."""
    if not (match := _RANGE.fullmatch(number)):
        return [number]
    numbers = range(int(match["first"]), int(match["last"]) + 1)
    is_plausible = 1 < len(numbers) <= _MAX_RANGE_LENGTH
    return [f"{match['prefix']}{each}" for each in numbers] if is_plausible else [number]


def _parse_exhibits(note: str) -> Iterator[tuple[str, str, bool]]:
    """Yield (party, number, is_admission). A mention without a verb shares the next one's."""
    note = note[:_MAX_NOTE_LENGTH]
    mentions = list(_EXHIBIT_MENTION.finditer(note))
    stops = [*(mention.start() for mention in mentions[1:]), len(note)]
    pending: list[tuple[str, str]] = []
    for mention, stop in zip(mentions, stops, strict=False):
        party = re.sub("['\u2019][sS]$", "'s", (mention[1] or "").title())
        offset = mention.end()
        while item := _EXHIBIT_ITEM.match(note, offset, stop):
            pending += ((party, number) for number in _expand_range(item[1]))
            offset = item.end()
        # A verb may also precede the only mention, as in "Received in evidence: Exhibit 4".
        clause = note[offset:stop] if len(mentions) > 1 else note
        if clause.strip(" ,;").lower() in ("", "and"):
            continue
        clause = _NEGATION.sub("", clause)
        for is_admission, pattern in ((False, _MARKING), (True, _ADMISSION)):
            if pattern.search(clause):
                yield from ((*exhibit, is_admission) for exhibit in pending)
        pending = []
