"""An edit: its steps, and the affected turns before and after it, which is what people read."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from msgspec import Struct

from courtscribe.case.storage.items import diff_keys
from courtscribe.case.storage.masking import Masker
from courtscribe.case.storage.spans import follow_span, list_token_ids
from courtscribe.transcript.model import Block, Element, Status, Transcript, Turn
from courtscribe.transcript.parsing.notes import format_note
from courtscribe.transcript.steps import Step, compute_steps, invert_steps
from courtscribe.transcript.structure import assign_ids, is_generated

UNDO, CARRY_OVER = "undo", "carry-over"
"""The second is the action that applies the earlier edits to a new source."""
type Json = dict[str, object]


class Passage(Struct, frozen=True):
    """A turn, with the blocks between it and the next."""

    turn: Turn
    blocks: tuple[Block, ...] = ()


class Change(Struct, frozen=True):
    """From the turn at `index` on, `before` became `after`."""

    index: int
    before: tuple[Passage, ...]
    after: tuple[Passage, ...]


class Edit(Struct, frozen=True):
    action: str
    steps: tuple[Step, ...]
    changes: tuple[Change, ...]
    time: str


def format_merge_action(file_name: str) -> str:
    """Such as "merge docx"."""
    return f"merge {file_name.rpartition('.')[2]}"


def create_edit(action: str, old: Transcript, new: Transcript) -> Edit:
    """A draft or a certified text becomes edited, unless nothing changes."""
    new = assign_ids(new)
    if (steps := compute_steps(old, new)) and old.status in (Status.DRAFT, Status.CERTIFIED):
        steps += compute_steps(
            replace(old, elements=()), replace(old, elements=(), status=Status.EDITED)
        )
    return Edit(action, tuple(steps), tuple(_list_changes(old, new)), _format_current_time())


def create_undo_edit(edits: Sequence[Edit]) -> Edit | None:
    """Return the inverse of the last edit not yet undone. The history is append-only."""
    active: list[Edit] = []
    for edit in edits:
        if edit.action == UNDO:
            del active[-1:]
        elif edit.action != CARRY_OVER:
            active.append(edit)
    if not active:
        return None
    changes = tuple(Change(c.index, c.after, c.before) for c in reversed(active[-1].changes))
    return Edit(UNDO, tuple(invert_steps(active[-1].steps)), changes, _format_current_time())


def list_passages(elements: Sequence[Element]) -> list[Passage]:
    groups: list[tuple[Turn, list[Block]]] = []
    for element in elements:
        if isinstance(element, Turn):
            groups.append((element, []))
        elif groups and not is_generated(element):
            groups[-1][1].append(element)
    return [Passage(turn, tuple(blocks)) for turn, blocks in groups]


def serialise_history(edits: Sequence[Edit], current: Transcript, masker: Masker) -> list[Json]:
    """The documented form, without sealed words or the earlier words that they replaced."""
    sealed = masker.find_sealed_ids(current.elements)
    entries: list[Json] = []
    for edit in reversed(edits):
        changes = []
        for change in edit.changes:
            before, after = map(_list_elements, (change.before, change.after))
            sealed |= masker.find_sealed_ids(before) | masker.find_sealed_ids(after)
            sealed |= follow_span(sealed, list_token_ids(after), list_token_ids(before))
            old, new = (
                list(
                    map(
                        serialise_passage,
                        list_passages([masker.mask_element(e, sealed) for e in side]),
                    )
                )
                for side in (before, after)
            )
            changes.append({"at": change.index, "before": old, "after": new})
        entries.append({"time": edit.time, "action": edit.action, "changes": changes})
    return entries[::-1]


def serialise_passage(passage: Passage) -> Json:
    turn, notes = passage.turn, [b for b in passage.blocks[:1] if b.kind == "parenthetical"]
    return {
        **{
            name: getattr(turn, name)
            for name in ("speaker", "role", "text", "start", "end", "track")
        },
        "note": format_note(notes[0]) if notes else None,
        "following": [block.text for block in passage.blocks[len(notes) :]],
    }


def _list_elements(passages: Sequence[Passage]) -> list[Element]:
    elements: list[Element] = []
    for passage in passages:
        elements += (passage.turn, *passage.blocks)
    return elements


def _list_changes(old: Transcript, new: Transcript) -> Iterator[Change]:
    """An unchanged element is the same object in both."""
    before, after = list_passages(old.elements), list_passages(new.elements)
    keys = ([str([id(p.turn), *map(id, p.blocks)]) for p in side] for side in (before, after))
    for is_equal, removed, added in diff_keys(*keys):
        if not is_equal:
            yield Change(
                added.start,
                tuple(before[removed.start : removed.stop]),
                tuple(after[added.start : added.stop]),
            )


def _format_current_time() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
