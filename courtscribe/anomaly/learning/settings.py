"""Settings for active learning."""

from dataclasses import dataclass

CLASSIFIERS = ("logistic-regression", "naive-bayes", "perceptron")
STRATEGIES = ("coverage", "margin", "entropy", "vote-entropy", "soft-vote-entropy", "random")
UNITS = ("turns", "passages", "documents")


@dataclass(frozen=True)
class LearningSettings:
    classifier: str = CLASSIFIERS[0]
    strategy: str = STRATEGIES[0]
    seed_set: int = 15
    query_size: int = 10
    min_rounds: int = 3
    max_rounds: int = 50
    stability: float = 0.99
    """Learning stops once a round leaves this fraction of the predictions unchanged."""
    seed: int = 0
