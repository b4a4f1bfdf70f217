"""Importing a draft whose sittings have changed, with the edits of the others left exactly."""

from dataclasses import replace

from courtscribe.case.day_files import DayFiles
from courtscribe.case.sitting_matching import match_sittings, move_sittings
from courtscribe.case.storage.items import carry_ids, flatten_elements
from courtscribe.case.storage.stored_day import Revision, SourceKind
from courtscribe.transcript.model import Element, Transcript
from courtscribe.transcript.sitting_parts import split_by_sitting
from courtscribe.transcript.steps import UpdateSpeaker, apply_steps
from courtscribe.transcript.structure import infer_structure


def import_changed_sittings(day: DayFiles, draft: Transcript, input_digest: str) -> bool:
    """Return False, having done nothing, if edits must be carried over by aligning words.

    Alignment can give a word's ID to the same word in the next sitting, and it loses the marks
    on words that a person confirmed. The caller holds a transaction.
    """
    source = day.stored.get_source()
    if source is None or source.kind is not SourceKind.DRAFT:
        return False
    old, edited = day.stored.read_text(Revision(source.id, source.id)), day.stored.read_text()
    if all(old.record.get(key) == draft.record.get(key) for key in ("sittings", "sha256")):
        return False
    if not (matches := match_sittings(old, draft)):
        return False
    kept, kept_edited = (move_sittings(text, draft, matches) for text in (old, edited))
    parts, old_parts, edited_parts = map(split_by_sitting, (draft, old, edited))
    replaced = [index for index in range(len(old_parts)) if index not in matches.values()]
    renames = [s for e in day.stored.read_edits() for s in e.steps if isinstance(s, UpdateSpeaker)]

    def rename_speakers(part: list[Element]) -> list[Element]:
        return list(apply_steps(Transcript("", tuple(part)), renames).elements)

    if any(_list_keys(kept[index]) != _list_keys(parts[index]) for index in kept) or any(
        _list_keys(rename_speakers(old_parts[index])) != _list_keys(edited_parts[index])
        for index in replaced
    ):
        return False
    new_elements = (e for index, part in enumerate(parts) if index not in kept for e in part)
    added = carry_ids(
        replace(old, elements=tuple(e for index in replaced for e in old_parts[index])),
        replace(draft, elements=tuple(new_elements)),
        old.last_id,
    )
    added_parts = split_by_sitting(added)
    elements = (e for index, part in enumerate(added_parts) for e in kept.get(index, part))
    edited_elements = (
        element
        for index, part in enumerate(added_parts)
        for element in (kept_edited[index] if index in kept else rename_speakers(part))
    )
    day.stored.extend_source(
        infer_structure(replace(added, elements=tuple(elements))),
        infer_structure(replace(added, elements=tuple(edited_elements))),
        input_digest,
    )
    return True


def _list_keys(elements: list[Element]) -> list[str]:
    return [item.key for item in flatten_elements(elements)]
