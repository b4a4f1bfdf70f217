"""Applying a person's changes of one source of a day to another source."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

import msgspec
from msgspec import structs

from courtscribe.case.storage.items import flatten_elements, measure_similarity
from courtscribe.case.storage.merge import Merger, find_hunks
from courtscribe.transcript.model import Element, Speaker, Transcript, Turn
from courtscribe.transcript.rewriting import remove_positions

# Under this share of words in common, a new source is another sitting, and edits stay behind.
_MIN_CARRY_SIMILARITY = 0.3


def carry_edits(old_source: Transcript, edited: Transcript, new_source: Transcript) -> Transcript:
    """Where `new_source` differs at an edited word, the person's edit prevails."""
    if measure_similarity(old_source, new_source) < _MIN_CARRY_SIMILARITY:
        return new_source
    # Speakers are renamed first, so that the turns which the edits made follow too.
    renames = _find_renames(old_source, new_source)
    old_speakers = {turn.id: turn.person for turn in old_source.turns}

    def is_renamed(turn: Turn) -> bool:
        is_reassigned = old_speakers.get(turn.id) != turn.person
        return turn.id not in old_speakers or (
            is_reassigned and turn.person not in new_source.speakers
        )

    elements = (
        replace(e, person=renames.get(e.person, e.person))
        if isinstance(e, Turn) and is_renamed(e)
        else e
        for e in edited.elements
    )
    return _replay_changes(old_source.elements, elements, new_source)


def carry_errata(frozen: Transcript, corrected: Transcript, target: Transcript) -> Transcript:
    """`target` is the text from which `frozen` was made."""
    # The title page, and the by-lines that freezing stored, are generated again.
    own_ids = {e.id for e in frozen.elements}.difference(e.id for e in target.elements)
    old, new = (
        [remove_positions(e) for e in each.elements if e.id not in own_ids]
        for each in (frozen, corrected)
    )
    return _replay_changes(old, new, target)


def _replay_changes(
    baseline: Iterable[Element], changed: Iterable[Element], target: Transcript
) -> Transcript:
    """Apply the changes from `baseline` to `changed`. They prevail wherever `target` differs."""
    items = flatten_elements(baseline)
    merger = Merger(target, (item.id for item in items))
    for hunk in find_hunks(items, flatten_elements(changed), items):
        if not merger.merge_hunk(structs.replace(hunk, is_suspect=False)):
            merger.override_with(hunk)
    return merger.build_transcript()


def _find_renames(old: Transcript, new: Transcript) -> dict[Speaker, Speaker]:
    """The speaker to whom most of each old speaker's turns have passed."""
    new_speakers = {turn.id: turn.person for turn in new.turns}
    counts = defaultdict[Speaker, Counter[Speaker]](Counter)
    for turn in old.turns:
        if turn.id in new_speakers:
            counts[turn.person][new_speakers[turn.id]] += 1
    return {speaker: successors.most_common(1)[0][0] for speaker, successors in counts.items()}


def is_same_text(old: Transcript, new: Transcript) -> bool:
    def describe(transcript: Transcript) -> list[object]:
        keys = [item.key for item in flatten_elements(transcript.elements)]
        positions = [token.position for element in transcript.elements for token in element.tokens]
        turns = [(turn.person, turn.start) for turn in transcript.turns]
        return [keys, positions, turns, transcript.status, msgspec.json.encode(transcript.record)]

    return describe(old) == describe(new)
