"""Edits as small invertible steps. They refer to elements and tokens by ID, never by index."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from msgspec import Struct
from rapidfuzz.distance import Indel

from courtscribe.transcript.model import Block, Element, Speaker, Status, Transcript, Turn, TurnKind
from courtscribe.transcript.structure import get_label, is_generated
from courtscribe.transcript.tokens import Token, join_tokens


class StepMismatchError(Exception):
    """The transcript does not hold what a step expects to change."""


class _Step(Struct, frozen=True, tag=True, omit_defaults=True):
    pass


class InsertElement(_Step, frozen=True):
    previous_id: int
    """The element before it, or 0 at the start."""
    turn: Turn | None = None
    block: Block | None = None


class DeleteElement(_Step, frozen=True):
    previous_id: int
    turn: Turn | None = None
    block: Block | None = None


class ReplaceTokens(_Step, frozen=True):
    element_id: int
    previous_id: int
    """The token before them, or 0 at the start of the element."""
    before: tuple[Token, ...]
    after: tuple[Token, ...]


class UpdateTurn(_Step, frozen=True):
    """Changes every field of a turn but `tokens`, which are empty in `before` and `after`."""

    before: Turn
    after: Turn


class UpdateSpeaker(_Step, frozen=True):
    """Changes an entry of the speaker table, and so all of its turns."""

    before: Speaker
    after: Speaker


class UpdateStatus(_Step, frozen=True):
    before: Status
    after: Status


Step = InsertElement | DeleteElement | ReplaceTokens | UpdateTurn | UpdateSpeaker | UpdateStatus


def invert_steps(steps: Sequence[Step]) -> list[Step]:
    return [_invert_step(step) for step in reversed(steps)]


def apply_steps(transcript: Transcript, steps: Iterable[Step]) -> Transcript:
    """The result has no generated blocks. `infer_structure` makes them again."""
    elements = [element for element in transcript.elements if not is_generated(element)]
    ids = [element.id for element in elements]
    status, last_id = transcript.status, transcript.last_id
    for step in steps:
        match step:
            case InsertElement(previous_id):
                element, index = _get_element(step), _find_index_after(ids, previous_id)
                elements.insert(index, element)
                ids.insert(index, element.id)
                parts = (element, *get_label(element), *element.tokens)
                last_id = max(last_id, *(part.id for part in parts))
            case DeleteElement():
                index = _find_index(ids, _get_element(step).id)
                _require_same_text(elements[index].tokens, _get_element(step).tokens)
                del elements[index], ids[index]
            case ReplaceTokens(element_id, previous_id, before, after):
                index = _find_index(ids, element_id)
                tokens = elements[index].tokens
                start = _find_index_after([token.id for token in tokens], previous_id)
                _require_same_text(tokens[start : start + len(before)], before)
                tokens = (*tokens[:start], *after, *tokens[start + len(before) :])
                elements[index] = replace(elements[index], tokens=tokens)
                last_id = max([last_id, *(token.id for token in after)])
            case UpdateTurn(_, after):
                index = _find_index(ids, after.id)
                elements[index] = replace(after, tokens=elements[index].tokens)
                last_id = max([last_id, *(token.id for token in after.label)])
            case UpdateSpeaker(before, after):
                elements = [_replace_speaker(element, before, after) for element in elements]
            case UpdateStatus(_, after):
                status = after
    return replace(transcript, elements=tuple(elements), status=status, last_id=last_id)


def compute_steps(old: Transcript, new: Transcript) -> list[Step]:
    """The steps that turn `old` into `new`. All elements and tokens of both must have IDs."""
    steps: list[Step] = list(_diff_speakers(old, new))
    old_elements = apply_steps(old, steps).elements
    new_elements = [element for element in new.elements if not is_generated(element)]
    keys = [list(map(_get_key, elements)) for elements in (old_elements, new_elements)]
    # All deletions precede all insertions, so that a moved element's ID is never present twice.
    insertions: list[Step] = []
    previous_id = kept_id = 0
    for opcode in Indel.opcodes(*keys):
        removed = old_elements[opcode.src_start : opcode.src_end]
        added = new_elements[opcode.dest_start : opcode.dest_end]
        if opcode.tag == "equal":
            for before, after in zip(removed, added, strict=True):
                steps += _diff_element(before, after) if before is not after else ()
            previous_id = kept_id = added[-1].id
            continue
        steps += (DeleteElement(kept_id, *_split_by_type(element)) for element in removed)
        for element in added:
            insertions.append(InsertElement(previous_id, *_split_by_type(element)))
            previous_id = element.id
    return steps + insertions + [UpdateStatus(old.status, new.status)] * (old.status != new.status)


def _invert_step(step: Step) -> Step:
    match step:
        case InsertElement():
            return DeleteElement(step.previous_id, step.turn, step.block)
        case DeleteElement():
            return InsertElement(step.previous_id, step.turn, step.block)
        case ReplaceTokens():
            return ReplaceTokens(step.element_id, step.previous_id, step.after, step.before)
        case UpdateTurn():
            return UpdateTurn(step.after, step.before)
        case UpdateSpeaker():
            return UpdateSpeaker(step.after, step.before)
        case UpdateStatus():
            return UpdateStatus(step.after, step.before)


def _get_key(element: Element) -> int:
    """A block whose meaning changes is deleted and inserted again, under the same ID."""
    return hash((element.id, replace(element, tokens=()) if isinstance(element, Block) else None))


def _diff_speakers(old: Transcript, new: Transcript) -> Iterator[UpdateSpeaker]:
    """One step for each speaker whose turns all pass to one new speaker."""
    new_speakers = {turn.id: turn.person for turn in new.turns}
    successors: dict[Speaker, set[Speaker | None]] = {speaker: set() for speaker in old.speakers}
    for turn in old.turns:
        successors[turn.person].add(new_speakers.get(turn.id))
    used = set(old.speakers)
    for speaker, (successor, *others) in successors.items():
        if successor and not others and successor not in used:
            used.add(successor)
            yield UpdateSpeaker(speaker, successor)


def _diff_element(before: Element, after: Element) -> Iterator[Step]:
    if isinstance(before, Turn) and isinstance(after, Turn):
        old_fields, new_fields = _remove_derived_fields(before), _remove_derived_fields(after)
        if old_fields != new_fields:
            yield UpdateTurn(old_fields, new_fields)
    old_tokens, new_tokens = before.tokens, after.tokens
    for opcode in Indel.opcodes(old_tokens, new_tokens) if old_tokens != new_tokens else ():
        if opcode.tag != "equal":
            yield ReplaceTokens(
                after.id,
                new_tokens[opcode.dest_start - 1].id if opcode.dest_start else 0,
                old_tokens[opcode.src_start : opcode.src_end],
                new_tokens[opcode.dest_start : opcode.dest_end],
            )


def _remove_derived_fields(turn: Turn) -> Turn:
    return replace(turn, tokens=(), kind=turn.kind if turn.is_kind_fixed else TurnKind.COLLOQUY)


def _replace_speaker(element: Element, before: Speaker, after: Speaker) -> Element:
    is_affected = isinstance(element, Turn) and element.person == before
    return replace(element, person=after) if is_affected and isinstance(element, Turn) else element


def _split_by_type(element: Element) -> tuple[Turn | None, Block | None]:
    """A step holds them in two fields, since msgspec cannot decode a union of dataclasses."""
    return (element, None) if isinstance(element, Turn) else (None, element)


def _get_element(step: InsertElement | DeleteElement) -> Element:
    if (element := step.turn or step.block) is None:
        raise StepMismatchError("The step holds neither a turn nor a block.")
    return element


def _find_index(ids: list[int], expected_id: int) -> int:
    try:
        return ids.index(expected_id)
    except ValueError as error:
        raise StepMismatchError(f"No element or token has the ID {expected_id}.") from error


def _find_index_after(ids: list[int], previous_id: int) -> int:
    return _find_index(ids, previous_id) + 1 if previous_id else 0


def _require_same_text(actual: Sequence[Token], expected: Sequence[Token]) -> None:
    if join_tokens(actual) != join_tokens(expected):
        raise StepMismatchError("The tokens differ from those that the step replaces.")
