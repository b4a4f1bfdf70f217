"""Selecting each turn's language model, from the speaker's role and the words so far."""

from courtscribe.asr.hypothesis import ModelSelection
from courtscribe.asr.scorer import Fusion, Scorer, create_fusion_scorer
from courtscribe.asr.turn_builder import MAX_PAUSE_SECONDS, SpeakerIdentifier
from courtscribe.audio.channel_map import ChannelMap
from courtscribe.audio.segments import Segment
from courtscribe.lm.estimate import Utterance
from courtscribe.switching.strategies import Choice, Strategy
from courtscribe.text.normalise import normalise
from courtscribe.transcript.model import Role, Speaker
from courtscribe.transcript.tokens import Word
from courtscribe.transcript.words import get_texts


class ModelSelector:
    """Without a `strategy`, every scorer is empty."""

    def __init__(self, channel_map: ChannelMap | None = None, strategy: Strategy | None = None):
        self._identifier = SpeakerIdentifier(channel_map or ChannelMap(None, 0))
        self._strategy = strategy
        self._speaker = Speaker("", Role.OTHER)
        self._choice: Choice | None = None
        self._selection = ModelSelection()
        self._turn_texts: list[str] = []
        self._turn_end = 0.0

    def start_segment(self, segment: Segment) -> ModelSelection:
        """If `segment` starts a turn, the strategy hears the last turn and then chooses."""
        if self._strategy is None:
            return self._selection
        pause = segment.start - self._turn_end
        label = self._identifier.identify_speaker(segment).label
        if label != self._speaker.label or pause >= MAX_PAUSE_SECONDS:
            if text := " ".join(self._turn_texts):
                last = self._speaker
                self._identifier.add_turn(last.label, text)
                self._strategy.hear(Utterance(last.label, last.role, tuple(normalise(text))))
            self._speaker, self._turn_texts = self._identifier.identify_speaker(segment), []
            self._choice = self._strategy.choose(label, self._speaker.role)
            monitor = self._strategy.monitor
            self._selection = ModelSelection(
                *self._choice[1:], monitor.reading if monitor else None
            )
        self._turn_end = segment.end
        return self._selection

    def create_scorer(self, fusion: Fusion) -> Scorer:
        if self._strategy is None or self._choice is None:
            return Scorer()
        history = tuple(normalise(" ".join(self._turn_texts)))
        return create_fusion_scorer(self._strategy.models, self._choice.model, fusion, history)

    def create_static_scorer(self, fusion: Fusion) -> Scorer:
        """A scorer with the earlier days' combined model, which has none of today's words."""
        if self._strategy is None:
            return Scorer()
        models = self._strategy.models
        return create_fusion_scorer(models, models["combined"], fusion)

    def add_words(self, words: list[Word]) -> None:
        if self._strategy:
            self._turn_texts += get_texts(words)
