"""The language model interface that the rest of the package uses."""

from collections.abc import Callable
from typing import Protocol

START, END, UNKNOWN = "<s>", "</s>", "<unk>"

History = tuple[str, ...]
"""The normalised words of the current turn so far."""

Distribution = Callable[[str], float]
"""Next word -> probability. END closes the turn; an out-of-vocabulary word gets 0."""


class WordModel(Protocol):
    def predict(self, history: History) -> Distribution: ...
