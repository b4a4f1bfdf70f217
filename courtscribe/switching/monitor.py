"""Kenne and O'Kane's local perplexity: a window of 600 words that moves with 90% overlap."""

import math
from collections import deque
from dataclasses import dataclass

from courtscribe.errors import CourtscribeError
from courtscribe.lm.model import History, WordModel
from courtscribe.transcript.model import MonitorReading


@dataclass(frozen=True)
class MonitorSettings:
    window: int = 600
    overlap: float = 0.9
    margin: float = 0.12
    baseline: float | None = None
    """Overrides the perplexity of held-out earlier days. The paper uses that of the test set."""

    def __post_init__(self) -> None:
        if self.window < 1 or not 0 <= self.overlap < 1:
            raise CourtscribeError(
                f"Invalid monitor settings: window={self.window}, overlap={self.overlap}. "
                "Give a window of 1 word or more, and an overlap from 0 to 0.99."
            )

    @property
    def step(self) -> int:
        return max(1, round(self.window * (1 - self.overlap)))


class Monitor:
    """Scores only past words, always with the combined model, so switching cannot feed back."""

    def __init__(
        self, combined_model: WordModel, baseline: float | None, settings: MonitorSettings
    ):
        self._combined_model = combined_model
        self._baseline = settings.baseline or baseline
        self._settings = settings
        self._window: deque[float] = deque(maxlen=settings.window)
        self._total_log_probability = 0.0
        self.position = 0
        """The count of in-vocabulary words so far. Out-of-vocabulary words are skipped."""
        self.curve: list[tuple[int, float]] = []
        """(position, local perplexity) for each step of the window."""

    def add_words(self, words: History) -> None:
        for index, word in enumerate(words):
            if probability := self._combined_model.predict(words[:index])(word):
                self._window.append(math.log(probability))
                self._total_log_probability += self._window[-1]
                self.position += 1
                offset = self.position - self._settings.window
                if offset >= 0 and offset % self._settings.step == 0:
                    local_perplexity = math.exp(-sum(self._window) / len(self._window))
                    self.curve.append((self.position, local_perplexity))

    @property
    def baseline(self) -> float:
        """The configured or held-out baseline, or else the perplexity of today's words so far."""
        return self._baseline or math.exp(-self._total_log_probability / max(self.position, 1))

    @property
    def threshold(self) -> float:
        return self.baseline * (1 + self._settings.margin)

    @property
    def is_exceeded(self) -> bool:
        return bool(self.curve) and self.curve[-1][1] > self.threshold

    @property
    def reading(self) -> MonitorReading | None:
        """None until the first window is full."""
        if not self.curve:
            return None
        return MonitorReading(self.curve[-1][1], self.threshold, self.is_exceeded)

    @property
    def reason(self) -> str:
        if not self.curve:
            return f"fewer than {self._settings.window} words so far"
        relation = "above" if self.is_exceeded else "not above"
        return f"local perplexity {self.curve[-1][1]:.1f} is {relation} {self.threshold:.1f}"
