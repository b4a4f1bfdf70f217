"""Merging the changes that a person made in an export into the day's text."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from msgspec import structs

from courtscribe.case.day_files import STALE, DayFiles
from courtscribe.case.export_baselines import (
    Rendering,
    add_export_id,
    find_closest_rendering,
    render_baseline,
)
from courtscribe.case.export_speakers import restore_speakers
from courtscribe.case.storage.baselines import Baseline, Conflict
from courtscribe.case.storage.day_index import TRANSCRIPT_SUFFIXES
from courtscribe.case.storage.history import create_edit, format_merge_action
from courtscribe.case.storage.items import (
    Item,
    flatten_elements,
    get_label_note,
    measure_similarity,
)
from courtscribe.case.storage.merge import Hunk, Merger, find_hunks
from courtscribe.errors import CourtscribeError
from courtscribe.transcript.formats import read_transcript
from courtscribe.transcript.layout.style import EDITABLE_SUFFIX
from courtscribe.transcript.model import BlockKind, Element, Transcript, Turn
from courtscribe.transcript.speakers import get_speaker_key
from courtscribe.transcript.structure import is_generated
from courtscribe.transcript.tokens import Token, join_tokens

_MIN_SIMILARITY = 0.4
_MAX_OWN_REVERSALS = 10
# A file with fewer words than this can be rewritten whole, and still be the same sitting.
_MIN_COMPARED_TOKENS = 30


def find_changed_exports(day: DayFiles) -> list[Path]:
    """Oldest first. A file that cannot be opened is left for later."""
    paths = []
    for path in filter(Path.is_file, map(day.get_export_path, TRANSCRIPT_SUFFIXES)):
        try:
            if not day.is_export_merged(day.get_export_suffix(path)):
                paths.append(path)
        except PermissionError:
            continue
    return sorted(paths, key=lambda path: path.stat().st_mtime_ns)


def merge_export(day: DayFiles, path: Path, checks_title: bool = True) -> None:
    """The caller holds a transaction. `checks_title` notes changes to the generated pages."""
    digest = day.case.build_state.get_digest(path) or ""
    # Nobody types a PDF or a DOCX back to the very bytes of an earlier one.
    is_old_copy = day.baselines.is_known(digest) and path.suffix in (".pdf", ".docx")
    baseline = (
        day.baselines.find_baseline(digest) if is_old_copy else _merge_file(day, path, checks_title)
    )
    day.baselines.add_baseline(digest, None, is_generated=False)
    day.record_export(day.get_export_suffix(path), baseline)
    if day.stored.list_redactions() and baseline != day.get_export_baseline():
        withdraw_export(day, path)


def withdraw_export(day: DayFiles, path: Path) -> None:
    """Remove a file that may hold sealed words, without waiting for its replacement."""
    day.case.build_state.set_value(day.id, day.get_export_suffix(path), STALE)
    day.case.file_operations.schedule_withdrawal(path)


def _merge_file(day: DayFiles, path: Path, checks_title: bool) -> Baseline | None:
    """Returns the baseline whose words the file holds, if a person has changed none."""
    try:
        changed = add_export_id(read_transcript(path), path)
    except CourtscribeError as error:
        move_unmerged(day, path, f"cannot be read ({error})")
        return None
    suffix = day.get_export_suffix(path)
    rendering = find_closest_rendering(day, changed, suffix)
    if suffix == EDITABLE_SUFFIX:
        changed = restore_speakers(changed, rendering.parsed)
    token_count = sum(len(turn.tokens) for turn in rendering.parsed.turns)
    if (
        token_count > _MIN_COMPARED_TOKENS
        and measure_similarity(rendering.parsed, changed) < _MIN_SIMILARITY
    ):
        move_unmerged(day, path, f"is not like the text of {day.name}")
        return None
    hunks = _find_changes(day, rendering, changed)
    hunks += _find_reversals(day, path, rendering, hunks, changed)
    _apply_hunks(day, hunks, rendering, path.name)
    front_matter = [
        _split_body(each, rendering.reference)[1] for each in (changed, rendering.parsed)
    ]
    # A file that an earlier version exported ends without indexes.
    if checks_title and front_matter[0] != front_matter[1][: len(front_matter[0]) or None]:
        day.case.notes.append(
            f"{path} has other title pages or another certificate than those that case.toml gives. "
            "They are not merged, so make such changes in case.toml."
        )
    merged_baseline = structs.replace(rendering.baseline, revision=day.stored.get_revision())
    day.baselines.set_merged_file(suffix, merged_baseline, changed)
    return rendering.baseline if rendering.is_generated and not hunks else None


def move_unmerged(day: DayFiles, path: Path, reason: str) -> None:
    destination = day.case.file_operations.schedule_safekeeping(path)
    day.case.notes.append(
        f"{path} {reason}, so it is moved to {destination}. A day's own transcript belongs in days."
    )


def _find_changes(day: DayFiles, rendering: Rendering, changed: Transcript) -> list[Hunk]:
    reference = rendering.reference
    baseline_items, changed_items = (
        flatten_elements(_split_body(each, reference)[0], collapses_masks=True)
        for each in (rendering.parsed, changed)
    )
    hunks = find_hunks(baseline_items, changed_items, flatten_elements(reference.elements, True))
    hunks = [structs.replace(h, added=_adapt_items(day, h.added, rendering)) for h in hunks]
    return [structs.replace(h, is_suspect=True) if _has_masked_speaker(h) else h for h in hunks]


def _has_masked_speaker(hunk: Hunk) -> bool:
    return any(item.turn and "**" in item.turn.speaker for item in hunk.added)


def _find_reversals(
    day: DayFiles, path: Path, rendering: Rendering, hunks: Sequence[Hunk], changed: Transcript
) -> list[Hunk]:
    """A file that lacks later edits may be an old copy, or may undo them on purpose."""
    latest = next(iter(day.baselines.list_baselines()), rendering.baseline)
    if not rendering.is_generated or latest.revision == rendering.baseline.revision:
        return []
    merged = day.baselines.find_merged_file(suffix := day.get_export_suffix(path))
    undoes_own_changes = merged is not None and merged[0].revision == latest.revision
    if rendering.is_identified and not undoes_own_changes:
        return []
    explained = [[item.key for item in hunk.added] for hunk in hunks]
    differences = _find_changes(day, render_baseline(day, latest, suffix), changed)
    reversals = [h for h in differences if [item.key for item in h.added] not in explained]
    if len(reversals) <= (_MAX_OWN_REVERSALS if undoes_own_changes else 0 if hunks else 1):
        return [structs.replace(hunk, is_suspect=True) for hunk in reversals]
    day.case.notes.append(
        f"{path} was saved from an earlier version. The corrections that it lacks "
        f"({len(reversals)}) stay in {day.name}."
    )
    return []


def _apply_hunks(
    day: DayFiles, hunks: Sequence[Hunk], rendering: Rendering, file_name: str
) -> None:
    if not hunks:
        return
    target = day.stored.read_text()
    merger = Merger(target, (item.id for item in flatten_elements(rendering.reference.elements)))
    for hunk in hunks:
        if not merger.merge_hunk(hunk):
            day.baselines.add_conflict(Conflict(file_name, hunk))
    if (
        edit := create_edit(format_merge_action(file_name), target, merger.build_transcript())
    ).steps:
        day.stored.save_edit(edit)
        if day.is_certified():
            day.case.notes.append(
                f"{day.name} is certified, so the changes in {file_name} are errata. "
                "`courtscribe errata` lists them."
            )


def _split_body(parsed: Transcript, reference: Transcript) -> tuple[list[Element], list[str]]:
    """The elements of a file that `reference` could hold, and the words of its generated pages."""
    stored = [element for element in reference.elements if not is_generated(element)]
    elements = [element for element in parsed.elements if not is_generated(element)]
    start, stop = 0, len(elements)
    if not _count_front_matter(stored):
        start = _count_front_matter(elements)
    if not _count_front_matter(stored[::-1]):
        stop -= _count_front_matter(elements[start:][::-1])
    # A generated by-line or heading follows from the speakers, so only those are merged.
    generated_kinds = set(map(_get_generated_kind, elements)) - set(
        map(_get_generated_kind, stored)
    )
    body = [
        e for e in elements[start:stop] if _get_generated_kind(e) not in generated_kinds - {None}
    ]
    generated = (token.text for e in (*elements[:start], *elements[stop:]) for token in e.tokens)
    return body, [text for text in generated if text.strip("_")]


def _count_front_matter(elements: Sequence[Element]) -> int:
    def is_front_matter(element: Element) -> bool:
        letters = "".join(token.text for token in element.tokens)
        return element.kind is BlockKind.VERBATIM or letters == "PROCEEDINGS"

    return len(list(takewhile(is_front_matter, elements)))


def _get_generated_kind(element: Element) -> BlockKind | None:
    if element.kind is BlockKind.HEADING and join_tokens(element.tokens[:2]) == "TESTIMONY OF":
        return BlockKind.HEADING
    return BlockKind.BY_LINE if element.kind is BlockKind.BY_LINE else None


def _adapt_items(day: DayFiles, items: Sequence[Item], rendering: Rendering) -> tuple[Item, ...]:
    """Remove the IDs and lines that the file gave them, and use the day's own speakers."""
    if all(item.token for item in items):
        return tuple(Item(item.key, 0, _detach_token(item.token)) for item in items if item.token)
    reference, unmasked = rendering.reference, day.stored.read_text(rendering.baseline.revision)
    speakers = {
        get_speaker_key(printed.speaker): turn.person
        for printed, turn in zip(reference.turns, unmasked.turns, strict=True)
    }
    is_draft = all(turn.start is not None and not turn.label for turn in reference.turns)

    def adapt_item(item: Item) -> Item:
        if item.turn is None:
            block = item.block and replace(item.block, id=0, tokens=())
            return Item(item.key, 0, item.token and _detach_token(item.token), block=block)
        typed = day.merge_speaker_lists().apply_to_turn(item.turn)
        keeps_label = get_label_note(typed) or not is_draft
        turn = Turn(
            speakers.get(get_speaker_key(typed.speaker), typed.person),
            kind=typed.kind,
            is_kind_fixed=typed.is_kind_fixed,
            label=tuple(map(_detach_token, typed.label)) if keeps_label else (),
        )
        return Item(item.key, 0, turn=turn)

    return tuple(map(adapt_item, items))


def _detach_token(token: Token) -> Token:
    return Token(token.text, starts_paragraph=token.starts_paragraph, is_spoken=token.is_spoken)
