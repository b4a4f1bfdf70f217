"""Completing a transcript: IDs, and the kinds, by-lines and headings that nobody typed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import count

from msgspec import structs

from courtscribe.transcript.model import (
    Block,
    BlockKind,
    Element,
    Role,
    Transcript,
    Turn,
    TurnKind,
)
from courtscribe.transcript.speakers import get_speaker_key
from courtscribe.transcript.tokens import SEALED, Token
from courtscribe.transcript.turn_kinds import KindTracker

ANONYMOUS_WITNESS = "THE WITNESS"
# A generated block's IDs are negative, and derived from its turn's, so that they are the same
# each time that it is generated. Each block has this many.
_IDS_PER_BLOCK = 1000


def complete_transcript(transcript: Transcript) -> Transcript:
    return infer_structure(assign_ids(transcript))


def assign_ids(transcript: Transcript) -> Transcript:
    """Number every element and token whose ID is 0 or repeats an earlier one."""
    ids = [
        part.id
        for element in transcript.elements
        for part in (element, *get_label(element), *element.tokens)
    ]
    last_id = max([transcript.last_id, *ids])
    if len({0, *ids}) > len(ids):
        return replace(transcript, last_id=last_id)
    new_ids, used_ids = count(last_id + 1), {0}

    def claim_id(current_id: int) -> int:
        claimed_id = next(new_ids) if current_id in used_ids else current_id
        used_ids.add(claimed_id)
        return claimed_id

    def number_tokens(tokens: tuple[Token, ...]) -> tuple[Token, ...]:
        numbered = [
            token
            if (new_id := claim_id(token.id)) == token.id
            else structs.replace(token, id=new_id)
            for token in tokens
        ]
        return tuple(numbered)

    def number_element(element: Element) -> Element:
        element_id, label = claim_id(element.id), number_tokens(get_label(element))
        tokens = number_tokens(element.tokens)
        if (element_id, label, tokens) == (element.id, get_label(element), element.tokens):
            return element
        numbered = replace(element, id=element_id, tokens=tokens)
        return replace(numbered, label=label) if isinstance(numbered, Turn) and label else numbered

    elements = tuple(map(number_element, transcript.elements))
    return replace(transcript, elements=elements, last_id=next(new_ids) - 1)


def get_label(element: Element) -> tuple[Token, ...]:
    return element.label if isinstance(element, Turn) else ()


def is_generated(element: Element) -> bool:
    return isinstance(element, Block) and element.is_generated


def infer_structure(transcript: Transcript) -> Transcript:
    """Set the kind of each turn whose kind is not fixed, with the by-line or heading it needs."""
    turns = transcript.turns
    if all(map(_is_typed, turns)):
        return transcript
    elements: list[Element] = []
    examiner: str | None = None
    witness = ANONYMOUS_WITNESS
    has_generated_heading = has_generated_by_line = is_named_by_block = False
    kinds = KindTracker()
    next_turns = iter([*turns[1:], None])
    for element in transcript.elements:
        if isinstance(element, Block):
            if element.is_generated:
                continue
            if element.speaker and element.kind is BlockKind.BY_LINE:
                examiner = kinds.examiner = get_speaker_key(element.speaker)
            elif element.speaker:
                witness, is_named_by_block = get_speaker_key(element.speaker), True
            elements.append(element)
            continue
        turn, next_turn = element, next(next_turns)
        if not (turn.is_kind_fixed or _is_masked(turn)):
            kind = kinds.infer_kind(turn, next_turn)
            turn = turn if kind is turn.kind else replace(turn, kind=kind)
        kinds.add_turn(turn)
        # After a generated block, even a typed turn needs one to name its speaker again.
        respondent = next_turn if turn.kind is TurnKind.QUESTION else turn
        is_named_by_label = turn.kind is TurnKind.COLLOQUY and turn.is_kind_fixed
        if respondent and respondent.role is Role.WITNESS and not is_named_by_label:
            previous_witness, witness = witness, get_speaker_key(respondent.speaker)
            # "THE WITNESS" is whoever a typed block has just named.
            is_new = witness != previous_witness and not (
                is_named_by_block and witness == ANONYMOUS_WITNESS
            )
            is_named_by_block = False
            if is_new and (has_generated_heading or not _is_typed(turn)):
                elements.append(_generate_block(BlockKind.HEADING, respondent.speaker, turn.id))
                has_generated_heading = not _is_typed(turn)
        if turn.kind is TurnKind.QUESTION:
            previous_examiner, examiner = examiner, get_speaker_key(turn.speaker)
            if examiner != previous_examiner and (has_generated_by_line or not _is_typed(turn)):
                elements.append(_generate_block(BlockKind.BY_LINE, turn.speaker, turn.id))
                has_generated_by_line = not _is_typed(turn)
        elif turn.role is not Role.WITNESS:
            examiner = None
        elements.append(turn)
    return replace(transcript, elements=tuple(elements))


@lru_cache(maxsize=1024)
def format_label(speaker: str) -> str:
    """The speaker's name as pages print it, without characters that would end a label."""
    return " ".join(speaker.translate(str.maketrans(":;?!()", "      ")).upper().split())


def iterate_notes(elements: Sequence[Element]) -> Iterator[tuple[Turn, Block | None]]:
    """Each turn, with the parenthetical that directly follows it."""
    for element, following in zip(elements, [*elements[1:], None], strict=False):
        if isinstance(element, Turn):
            is_note = isinstance(following, Block) and following.kind is BlockKind.PARENTHETICAL
            yield element, following if is_note and isinstance(following, Block) else None


def _is_typed(turn: Turn) -> bool:
    """False for a draft's turn, which needs a generated by-line even once its kind is fixed."""
    return turn.is_kind_fixed and (bool(turn.label) or turn.start is None)


def _is_masked(turn: Turn) -> bool:
    """Its kind was inferred from its true words."""
    return SEALED in turn.text and any(token.mask_width is not None for token in turn.tokens)


@lru_cache(maxsize=4096)
def _generate_block(kind: BlockKind, speaker: str, turn_id: int) -> Block:
    is_by_line = kind is BlockKind.BY_LINE
    text = f"BY {format_label(speaker)}:" if is_by_line else f"TESTIMONY OF {format_label(speaker)}"
    block_id = -(2 * turn_id + is_by_line) * _IDS_PER_BLOCK
    tokens = tuple(Token(word, block_id - offset) for offset, word in enumerate(text.split(), 1))
    return Block(kind, tokens, block_id, speaker, is_generated=True)
