"""Calling a strategy directly, around an external decoder."""

from pathlib import Path

import numpy as np

from courtscribe.asr.scorer import Fusion, Scorer, create_fusion_scorer
from courtscribe.audio import SAMPLE_RATE
from courtscribe.audio.recording import Recording, Samples
from courtscribe.lm.estimate import Utterance
from courtscribe.lm.folder import CaseModels
from courtscribe.switching.monitor import MonitorSettings
from courtscribe.switching.registry import find_strategy
from courtscribe.text.normalise import normalise
from courtscribe.transcript.model import Role


class Turns:
    """Call `begin` before decoding each turn of a day, and `end` with its text."""

    def __init__(self, models: Path | str, fusion: Fusion, strategy: str = "hybrid") -> None:
        self._strategy = find_strategy(strategy)(CaseModels(models), MonitorSettings())
        self._fusion = fusion
        self._speaker = ("", Role.OTHER)

    def begin(self, speaker: str, role: str) -> Scorer:
        self._speaker = (speaker, Role(role))
        model = self._strategy.choose(*self._speaker).model
        return create_fusion_scorer(self._strategy.models, model, self._fusion)

    def end(self, text: str) -> None:
        self._strategy.hear(Utterance(*self._speaker, tuple(normalise(text))))


def read_samples(path: Path | str, start: float, end: float) -> Samples:
    """The samples of the file's first track from `start` to `end` seconds, at 16 kHz."""
    block = next(Recording([path]).read_blocks(end))
    return np.ascontiguousarray(block[0, round(start * SAMPLE_RATE) :])
