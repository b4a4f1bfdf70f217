"""The paper's strategies, and the two that it names as further work."""

from collections.abc import Collection
from typing import NamedTuple

from courtscribe.lm.estimate import Utterance
from courtscribe.lm.folder import CaseModels
from courtscribe.lm.model import WordModel
from courtscribe.switching.monitor import Monitor, MonitorSettings
from courtscribe.transcript.model import Role
from courtscribe.transcript.speakers import get_speaker_key


class Choice(NamedTuple):
    model: WordModel
    name: str
    reason: str


class Strategy:
    """Chooses a model before each turn, and receives the turn's words after it. One per day."""

    monitor: Monitor | None = None

    def __init__(self, models: CaseModels, settings: MonitorSettings) -> None:
        self.models = models

    def choose(self, speaker: str, role: Role) -> Choice:
        raise NotImplementedError

    def hear(self, utterance: Utterance) -> None:
        """Update the strategy's state with `utterance`. A stateless strategy does nothing."""


class Combined(Strategy):
    """The paper's "Both": the model trained on all speakers."""

    def choose(self, speaker: str, role: Role) -> Choice:
        return Choice(self.models["combined"], "combined", "always in force")


class ByRole(Strategy):
    """The paper's "L+W": the lawyer or the witness model, changed when the speaker changes."""

    def choose(self, speaker: str, role: Role) -> Choice:
        return Choice(self.models[role.model], role.model, f"the speaker's role is {role}")


class Hybrid(Strategy):
    """The paper's rule: the combined model, until local perplexity exceeds the baseline by 12%."""

    def __init__(self, models: CaseModels, settings: MonitorSettings) -> None:
        super().__init__(models, settings)
        self.monitor: Monitor = Monitor(models["combined"], models.manifest.baseline, settings)

    def choose(self, speaker: str, role: Role) -> Choice:
        name = role.model if self.monitor.is_exceeded else "combined"
        return Choice(self.models[name], name, self.monitor.reason)

    def hear(self, utterance: Utterance) -> None:
        self.monitor.add_words(utterance.words)


class BySpeaker(ByRole):
    """The speaker's own model if earlier days trained one, and otherwise the role's model."""

    def choose(self, speaker: str, role: Role) -> Choice:
        if speaker_model := self.models.get_speaker_model(speaker):
            return Choice(speaker_model, "speaker", "the speaker was heard on earlier days")
        return super().choose(speaker, role)


class ExpertsAsLawyers(ByRole):
    """As `ByRole`, but expert witnesses get the lawyer model."""

    def __init__(self, models: CaseModels, settings: MonitorSettings, experts: Collection[str]):
        super().__init__(models, settings)
        self._experts = {get_speaker_key(expert) for expert in experts}

    def choose(self, speaker: str, role: Role) -> Choice:
        if get_speaker_key(speaker) in self._experts:
            return Choice(self.models["lawyer"], "lawyer", "the speaker is an expert witness")
        return super().choose(speaker, role)
