"""Keeping labels and relevance marks, which are keyed by a passage's text, through edits."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from courtscribe.anomaly.learning.labels import LabelStore, compute_text_key
from courtscribe.anomaly.passages import split_at_redactions, split_into_passages
from courtscribe.case.day_files import DayFiles
from courtscribe.transcript.model import Turn

LABELS_FILE, RELEVANCE_FILE = "labels.json", "relevance.json"


@contextmanager
def carry_labels(day: DayFiles) -> Iterator[None]:
    """Copy each label to the passage that the block's changes to the day make of it."""
    paths = filter(Path.exists, (day.case.path / name for name in (LABELS_FILE, RELEVANCE_FILE)))
    if not (stores := list(map(LabelStore, paths))) or day.stored.get_source() is None:
        yield
        return
    old_turns = day.read_masked_text(day.get_baseline()).turns
    yield
    key_pairs = list(_pair_keys(old_turns, day.read_masked_text(day.get_baseline()).turns))
    for store in stores:
        store.copy_labels(key_pairs)


def _pair_keys(old: Sequence[Turn], new: Sequence[Turn]) -> Iterator[tuple[str, str]]:
    """For the whole day, each changed turn and each changed passage."""
    old_key, new_key = (
        compute_text_key(" ".join(turn.text for turn in turns)) for turns in (old, new)
    )
    yield old_key, new_key
    old_texts, new_texts = ({(turn.id, turn.text) for turn in turns} for turns in (old, new))
    removed = [turn for turn in old if (turn.id, turn.text) not in new_texts]
    added = [turn for turn in new if (turn.id, turn.text) not in old_texts]
    yield from _match_parts(removed, added)
    yield from _match_parts(*(_list_passages(turns) for turns in (removed, added)))


def _list_passages(turns: Sequence[Turn]) -> list[Turn]:
    return [p.turns[0] for p in split_into_passages(list(split_at_redactions(turns)))]


def _match_parts(old: Sequence[Turn], new: Sequence[Turn]) -> Iterator[tuple[str, str]]:
    """A part's successor has most of its tokens or, if none has any, is in the same turn."""
    by_token_id = {token.id: part.text for part in new for token in part.tokens}
    by_turn_id = {part.id: part.text for part in new}
    for part in old:
        texts = [by_token_id[token.id] for token in part.tokens if token.id in by_token_id]
        if successor := max(dict.fromkeys(texts), key=texts.count, default=by_turn_id.get(part.id)):
            yield compute_text_key(part.text), compute_text_key(successor)
