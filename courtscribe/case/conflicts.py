"""Showing and resolving the changes in an export that could not be merged."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from courtscribe.case.day import Day
from courtscribe.case.exports import refresh_exports
from courtscribe.case.folder import Case
from courtscribe.case.storage.history import create_edit, format_merge_action
from courtscribe.case.storage.items import Item
from courtscribe.case.storage.merge import Merger
from courtscribe.errors import CourtscribeError
from courtscribe.transcript.tokens import SEALED

_CONTEXT_ITEMS = 5


class ConflictView(NamedTuple):
    number: int
    day: str
    file_name: str
    day_text: str
    file_text: str


def list_conflicts(case: Case) -> Iterator[ConflictView]:
    """Both versions of each, with the words around it and without sealed words."""
    for day in filter(Day.has_text, case.days):
        day.synchronise()
        for number, conflict in day.baselines.list_conflicts().items():
            merger, masker = Merger(day.read_masked_text(), ()), day.get_masker()
            region = merger.find_region(conflict.hunk)
            start, stop = max(region.start - _CONTEXT_ITEMS, 0), region.stop + _CONTEXT_ITEMS
            before, own, after = (
                _format_items(merger.get_items(range(*bounds)))
                for bounds in (
                    (start, region.start),
                    (region.start, region.stop),
                    (region.stop, stop),
                )
            )
            # What a person typed over a mask is likely to be the sealed words.
            added = SEALED if SEALED in own else _format_items(conflict.hunk.added)
            texts = (masker.mask_text(f"{before} << {text} >> {after}") for text in (own, added))
            yield ConflictView(number, day.name, conflict.file_name, *texts)


def resolve_conflict(case: Case, number: int, uses_file: bool) -> None:
    """Keep the day's words or, with `uses_file`, replace them with the file's."""
    day = next((day for day in case.days if number in day.baselines.list_conflicts()), None)
    if day is None:
        raise CourtscribeError(
            f"There is no conflict {number}. `courtscribe conflicts CASE` lists them."
        )
    day.synchronise()
    with case.database.begin_transaction():
        if uses_file:
            merger = Merger(text := day.stored.read_text(), ())
            conflict = day.baselines.list_conflicts()[number]
            merger.override_with(conflict.hunk)
            day.save_edit(
                create_edit(
                    format_merge_action(conflict.file_name), text, merger.build_transcript()
                ),
                day.compute_text_digest(),
            )
        day.baselines.remove_conflict(number)
    refresh_exports(day)


def _format_items(items: Sequence[Item]) -> str:
    return " ".join(
        item.token.text if item.token else f"/ {item.turn.speaker}:" if item.turn else "/"
        for item in items
    )
