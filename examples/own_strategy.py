"""A strategy of your own: half the role's model, half the combined one.

courtscribe perplexity DAY --models MODELS --strategy examples/own_strategy.py:HalfAndHalf
"""

from dataclasses import dataclass

from courtscribe.lm.model import Distribution, History, WordModel
from courtscribe.switching.strategies import Choice, Strategy
from courtscribe.transcript.model import Role


@dataclass
class Average:
    first: WordModel
    second: WordModel

    def predict(self, history: History) -> Distribution:
        first, second = self.first.predict(history), self.second.predict(history)
        return lambda word: (first(word) + second(word)) / 2


class HalfAndHalf(Strategy):
    def choose(self, speaker: str, role: Role) -> Choice:
        model = Average(self.models["combined"], self.models[role.model])
        return Choice(model, f"combined+{role.model}", "always half and half")
