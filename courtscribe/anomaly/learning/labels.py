"""A reviewer's labels, on disk."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from courtscribe.runtime.files import read_versioned_json, write_versioned_json

VERSION = 1
RELEVANT, NOT_RELEVANT = "relevant", "not relevant"


def compute_text_key(text: str) -> str:
    """Labels are keyed by a digest of `text`, so that the label file contains no testimony."""
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:20]


class LabelStore:
    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)

    def read_labels(self) -> dict[str, str]:
        """All labels by text key, oldest first."""
        if not self.path.exists():
            return {}
        return read_versioned_json(self.path, VERSION, "labels", dict[str, str])

    def read_labels_by_index(self, keys: Sequence[str]) -> dict[int, str]:
        index_by_key = {key: index for index, key in enumerate(keys)}
        return {
            index_by_key[key]: label
            for key, label in self.read_labels().items()
            if key in index_by_key
        }

    def set_label(self, key: str, label: str | None) -> None:
        """Set `label`, or remove it if None. Reuses an existing label's capitalisation."""
        with self._update_labels() as labels:
            labels.pop(key, None)
            if stripped_label := " ".join((label or "").split()):
                spellings = {
                    existing.casefold(): existing
                    for existing in (*labels.values(), RELEVANT, NOT_RELEVANT)
                }
                labels[key] = spellings.get(stripped_label.casefold(), stripped_label)

    def copy_labels(self, key_pairs: Sequence[tuple[str, str]]) -> None:
        """Give the second key of each pair the label of the first, unless it has its own."""
        with self._update_labels() as labels:
            labels |= {
                new: labels[old] for old, new in key_pairs if old in labels and new not in labels
            }

    @contextmanager
    def _update_labels(self) -> Iterator[dict[str, str]]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path.with_name(f".{self.path.name}.lock")):
            original = self.read_labels()
            yield (labels := dict(original))
            if list(labels.items()) != list(original.items()) or not self.path.exists():
                write_versioned_json(self.path, VERSION, labels=labels)
