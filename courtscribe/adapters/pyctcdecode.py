"""The switching model as pyctcdecode's language model."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pyctcdecode import Alphabet, BeamSearchDecoderCTC
from pyctcdecode.language_model import AbstractLanguageModel

from courtscribe.asr.scorer import Prefix, Scorer
from courtscribe.transcript.tokens import Word


class SwitchingLanguageModel(AbstractLanguageModel):  # type: ignore[misc]
    """Set `scorer` before each turn."""

    order = 4

    def __init__(self) -> None:
        self.scorer = Scorer()

    def get_start_state(self) -> Prefix:
        return self.scorer.root

    def score_partial_token(self, partial_token: str) -> float:
        return self.scorer.extend(self.scorer.root, partial_token).score

    def score(
        self, prev_state: Prefix, word: str, is_last_word: bool = False
    ) -> tuple[float, Prefix]:
        """After a trailing word delimiter, pyctcdecode passes an empty `word`, which scores 0."""
        state = self.scorer.close(self.scorer.extend(prev_state, word))
        return state.score - prev_state.score, state


class PyctcSearch:
    """pyctcdecode's search, with the arguments and the result of `CtcSearch`."""

    def __init__(self, pieces: Sequence[str], blank: int) -> None:
        is_character_level = all(len(piece) <= 1 for piece in pieces)
        # pyctcdecode requires distinct labels, so a control token gets a private-use character.
        labels = [
            (piece if is_character_level else piece.replace(" ", "\u2581")) or chr(0xE000 + index)
            for index, piece in enumerate(pieces)
        ]
        labels[blank] = ""
        self.model = SwitchingLanguageModel()
        self.decoder = BeamSearchDecoderCTC(Alphabet(labels, not is_character_level), self.model)

    def __call__(
        self,
        log_probabilities: NDArray[np.float32],
        scorer: Scorer,
        beam: int,
        frame_seconds: float,
        start: float = 0.0,
    ) -> list[Word]:
        self.model.scorer = scorer
        spans = self.decoder.decode_beams(log_probabilities, beam, prune_history=True)[0][2]
        max_probabilities = np.exp(log_probabilities.max(1))
        return [
            Word(
                text,
                start + first * frame_seconds,
                start + last * frame_seconds,
                float(max_probabilities[first:last].min()),
            )
            for text, (first, last) in spans
            if any(map(str.isalnum, text))
        ]
