"""The default strategy: a mixture of earlier days' models and today's words so far."""

from dataclasses import dataclass

from courtscribe.lm.estimate import Utterance
from courtscribe.lm.folder import CaseModels
from courtscribe.lm.model import Distribution, History
from courtscribe.switching.gate import Gate
from courtscribe.switching.monitor import MonitorSettings
from courtscribe.switching.sources import DayState, TurnSources
from courtscribe.switching.strategies import Choice, Hybrid
from courtscribe.transcript.model import Role


@dataclass(frozen=True)
class Mixture:
    sources: TurnSources
    gate: Gate
    is_exceeded: bool

    def predict(self, history: History) -> Distribution:
        predictions = self.sources.predict_sources(history)
        return predictions.interpolate(
            self.gate.compute_weights(
                predictions.features, predictions.get_availability(), self.is_exceeded
            )
        )


class Adaptive(Hybrid):
    """The monitor switches between two sets of mixture weights, instead of between two models."""

    def __init__(self, models: CaseModels, settings: MonitorSettings) -> None:
        super().__init__(models, settings)
        self.day_state = DayState(models)
        self._gate = Gate.from_dict(models.manifest.gate)

    def choose(self, speaker: str, role: Role) -> Choice:
        is_exceeded = self.monitor.is_exceeded
        mixture = Mixture(self.day_state.get_turn_sources(speaker, role), self._gate, is_exceeded)
        return Choice(
            mixture, f"mixture-{'above' if is_exceeded else 'under'}", self.monitor.reason
        )

    def hear(self, utterance: Utterance) -> None:
        super().hear(utterance)
        self.day_state.add_utterance(utterance)
