"""Three-way merging: the changes from a baseline to one text, applied to another."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from msgspec import Struct, structs

from courtscribe.case.storage.items import (
    Item,
    align_items,
    assemble_elements,
    diff_keys,
    flatten_elements,
)
from courtscribe.transcript.model import Element, Transcript, Turn
from courtscribe.transcript.rewriting import fill_missing_times, rewrite_tokens

# An excerpt or a truncated file looks like a deletion of the rest.
_MAX_DELETED_ITEMS, _MAX_DELETED_SHARE, _MIN_LARGE_DELETION = 150, 0.3, 15
# How many more words than it replaces an overriding change may remove.
_MAX_OVERRIDDEN_ITEMS = 3
_ANCHOR_COUNT = 200


class Hunk(Struct, frozen=True):
    """One change. Its IDs are those of the text from which the baseline was made."""

    removed: tuple[Item, ...]
    added: tuple[Item, ...]
    previous_ids: tuple[int, ...]
    """The items before it, nearest first. Several are listed, since some may be gone."""
    next_ids: tuple[int, ...]
    is_suspect: bool = False
    """Whether it must be confirmed, even where nothing else has changed."""


def find_hunks(
    baseline: Sequence[Item], changed: Sequence[Item], reference: Sequence[Item]
) -> list[Hunk]:
    """`baseline` is `reference` as a file printed it, with what that omits, adds or masks."""
    mapped = {i: reference[j] for i, j in align_items(baseline, reference).items()}
    hunks = []
    for is_equal, old, new in diff_keys(*([i.key for i in items] for items in (baseline, changed))):
        if is_equal:
            continue
        removed = [mapped[index] for index in old if index in mapped]
        added = tuple(changed[new.start : new.stop])
        has_old_mask = any(baseline[index].is_mask for index in old)
        has_new_mask = any(item.is_mask for item in added)
        if has_old_mask:
            added = tuple(item for item in added if not item.is_mask)
        removed = [item for item in removed if not item.is_mask]
        # Words typed over a mask would be published, and a mask typed over words would erase them.
        crosses_mask = (has_old_mask and bool(added)) or (has_new_mask and bool(removed))
        is_unmatched = any(_is_spoken_word(baseline[index]) for index in old if index not in mapped)
        limit = min(
            _MAX_DELETED_ITEMS, max(_MAX_DELETED_SHARE * len(baseline), _MIN_LARGE_DELETION)
        )
        before = (mapped[i] for i in reversed(range(old.start)) if i in mapped)
        after = (mapped[i] for i in range(old.stop, len(baseline)) if i in mapped)
        if removed or added:
            hunks.append(
                Hunk(
                    tuple(removed),
                    added,
                    tuple(item.last_id or item.id for item in islice(before, _ANCHOR_COUNT)),
                    tuple(item.id for item in islice(after, _ANCHOR_COUNT)),
                    crosses_mask or is_unmatched or len(removed) - len(added) > limit,
                )
            )
    return hunks


class Merger:
    """Collects changes to `target`. `reference_ids` are the IDs that the hunks' own text had."""

    def __init__(self, target: Transcript, reference_ids: Iterable[int]) -> None:
        self._target = target
        self._items = flatten_elements(target.elements)
        self._indices = {item.id: index for index, item in enumerate(self._items)}
        self._reference_ids = set(reference_ids)
        self._deleted: set[int] = set()
        self._inserted: defaultdict[int, list[Item]] = defaultdict(list)

    def merge_hunk(self, hunk: Hunk) -> bool:
        """Apply `hunk`, unless the target has changed at the same words: then return False."""
        if hunk.is_suspect:
            return False
        if (start := self._find_intact(hunk)) is not None:
            self._splice(start, [self._indices[item.id] for item in hunk.removed], hunk.added)
            return True
        present = [self._items[index] for index in self.find_region(hunk)]
        return list(map(_get_text, present)) == list(map(_get_text, hunk.added))

    def override_with(self, hunk: Hunk) -> None:
        """Apply `hunk` in place of whatever the target has there."""
        region = self.find_region(hunk)
        indices = [self._indices[item.id] for item in hunk.removed if item.id in self._indices]
        turn_count, expected_count = (
            sum(item.token is None for item in items)
            for items in ([self._items[index] for index in region], hunk.removed)
        )
        limit = max(len(hunk.removed), len(hunk.added)) + _MAX_OVERRIDDEN_ITEMS
        # A larger region holds new testimony, which stays.
        if hunk.removed and len(region) <= limit and turn_count <= expected_count:
            indices = list(region)
        self._splice(min(indices, default=region.start), indices, hunk.added)

    def find_region(self, hunk: Hunk) -> range:
        """The target's items between the nearest neighbours of `hunk` that it still has."""
        start = next((self._indices[i] + 1 for i in hunk.previous_ids if i in self._indices), 0)
        stop = next(
            (self._indices[i] for i in hunk.next_ids if i in self._indices), len(self._items)
        )
        return range(start, max(start, stop))

    def get_items(self, region: range) -> Sequence[Item]:
        return self._items[region.start : region.stop]

    def build_transcript(self) -> Transcript:
        items: list[Item] = []
        for index in range(len(self._items) + 1):
            items += self._inserted.get(index, ())
            if index < len(self._items) and index not in self._deleted:
                items.append(self._items[index])
        originals = {element.id: element for element in self._target.elements}
        is_timed = any(turn.start is not None for turn in self._target.turns)
        elements = _update_turns(assemble_elements(items), originals, is_timed)
        return replace(self._target, elements=tuple(elements))

    def _find_intact(self, hunk: Hunk) -> int | None:
        """The index at which `hunk` applies, or None if the target has changed there too."""
        if hunk.removed:
            indices = [self._indices.get(item.id, -1) for item in hunk.removed]
            pairs = zip(indices, hunk.removed, strict=True)
            if any(index < 0 or self._items[index].key != item.key for index, item in pairs):
                return None
            return None if self._has_new_items(indices[0], indices[-1]) else indices[0]
        region = self.find_region(hunk)
        has_previous, has_next = (
            not ids or ids[0] in self._indices for ids in (hunk.previous_ids, hunk.next_ids)
        )
        if has_previous and has_next:
            # A new element goes after any words that the file omitted, which end the last one.
            start = region.start if hunk.added[0].token else region.stop
            return None if self._has_new_items(region.start, region.stop) else start
        return region.start if has_previous else region.stop if has_next else None

    def _has_new_items(self, start: int, stop: int) -> bool:
        return any(item.id not in self._reference_ids for item in self._items[start:stop])

    def _splice(self, start: int, indices: Sequence[int], added: Sequence[Item]) -> None:
        self._deleted.update(indices)
        self._inserted[start] += _inherit_from([self._items[index] for index in indices], added)


def _is_spoken_word(item: Item) -> bool:
    """False for the dashes and remarks that a layout adds."""
    return bool(item.token and item.token.is_spoken and any(map(str.isalnum, item.token.text)))


def _get_text(item: Item) -> str:
    return item.token.text if item.token else item.turn.speaker.upper() if item.turn else ""


def _inherit_from(removed: Sequence[Item], added: Sequence[Item]) -> Iterator[Item]:
    """Items without IDs take the IDs, times and lines of those that they replace."""
    old_tokens = [structs.replace(item.token, is_spoken=True) for item in removed if item.token]
    new_tokens = iter(rewrite_tokens(old_tokens, [item.token.text for item in added if item.token]))
    old_turns = (item.turn for item in removed if item.turn)
    for item in added:
        if item.token:
            token, flags = next(new_tokens), item.token
            token = structs.replace(
                token, is_spoken=flags.is_spoken, starts_paragraph=flags.starts_paragraph
            )
            yield item if item.id else structs.replace(item, token=token)
        elif item.turn and (old := next(old_turns, None)):
            new = item.turn
            turn = replace(
                old,
                person=new.person,
                kind=new.kind,
                is_kind_fixed=new.is_kind_fixed,
                label=new.label,
            )
            yield structs.replace(item, turn=turn)
        else:
            yield item


def _update_turns(
    elements: Iterable[Element], originals: Mapping[int, Element], is_timed: bool
) -> Iterator[Element]:
    """Give times to new words and turns, so that the timed formats can still be written."""
    previous_end = 0.0
    for element in elements:
        if isinstance(element, Turn):
            original = originals.get(element.id)
            if element is not original and is_timed:
                element = _retime_turn(element, previous_end)
            if original and not original.tokens and element.tokens:
                element = replace(element, flags=())
            previous_end = element.end or element.start or previous_end
        yield element


def _retime_turn(turn: Turn, previous_end: float) -> Turn:
    timed = [token for token in turn.tokens if token.start is not None and token.end is not None]
    start = turn.start if turn.start is not None else timed[0].start if timed else previous_end
    end = max(turn.end or 0, (timed[-1].end or 0) if timed else 0, start or 0)
    # A turn that had a time of its own but none for its words stays so.
    has_word_times = bool(timed) or turn.start is None or turn.model is not None
    tokens = fill_missing_times(turn.tokens, (start, end)) if has_word_times else turn.tokens
    return replace(turn, tokens=tokens, start=start, end=end)
