"""Settings for anomaly ranking and for the iterative stream model."""

from dataclasses import dataclass

from courtscribe.runtime.pretrained import GPT2

METHODS = ("default", "contrastive", "adapted", "lda")


@dataclass(frozen=True)
class AnomalySettings:
    method: str = METHODS[0]
    chunk: int = 256
    """Tokens in each GPT-2 input chunk. The published methods rank these chunks."""
    beta: float | None = None
    """The weight of plain perplexity in the `contrastive` method. None uses the fitted value."""
    gpt2: str = GPT2
    adaptation_seconds: float = 300


@dataclass(frozen=True)
class IterativeSettings:
    window: int = 2000
    """The number of turns that the model is trained on. The first `window` turns are not scored."""
    threshold: float = 2.5
    """A turn with a perplexity above this retrains the model on the preceding `window` turns."""
    order: int = 2
    word_cap: int = 30
    interval: float = 0.95
    regression: str = "light"
    by: str = "all"
    """`role` or `speaker` trains a separate model for each role or speaker."""
