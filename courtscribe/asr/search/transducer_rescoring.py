"""The transducer's probability of a given text, summed over its alignments."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from torch import Tensor

from courtscribe.asr.engine import Context
from courtscribe.inference.conformer import FRAME_SECONDS
from courtscribe.inference.predictor import Prediction, Predictor

_HISTORY_WORDS = 3
_MARGIN_FRAMES = 4
_FRAMES_PER_JOIN = 6
# A path is dropped when its probability is under this fraction of the best one's.
_PRUNING_RATIO = 1e-3
_MIN_PROBABILITY = 1e-300


class _State(NamedTuple):
    prediction: Prediction
    masses: dict[int, float]
    """For each frame, the probability of arriving there after the tokens so far."""


class TransducerRescorer:
    """`frames` are one segment's, and the first is at `start` seconds."""

    def __init__(
        self,
        predictor: Predictor,
        tokenise: Callable[[str], list[int]],
        frames: Tensor,
        start: float,
    ) -> None:
        self._predictor, self._tokenise = predictor, tokenise
        self._frames, self._start = frames, start

    def __call__(self, context: Context, texts: Sequence[str]) -> list[float]:
        """The adjacent word on each side is scored too, so that no text can leave audio out."""
        history, before, after = context.before[:-1], context.before[-1:], context.after[:1]
        prediction = self._predictor.initial_prediction
        for token in self._tokenise(" ".join(word.text for word in history[-_HISTORY_WORDS:])):
            prediction = self._predictor.feed_token(token, prediction)
        first_frame = self._get_frame(before[0].start) if before else 0
        frame_count = self._get_frame(after[0].end) + _MARGIN_FRAMES if after else len(self._frames)
        frames = self._frames[:frame_count]
        states = {tuple[int, ...](): _State(prediction, {first_frame: 1.0})}
        scores = []
        for text in texts:
            words = [*(w.text for w in before), *text.split(), *(w.text for w in after)]
            tokens = tuple(self._tokenise(" ".join(words)))
            for length in range(1, len(tokens) + 1):
                if tokens[:length] not in states:
                    state, token = states[tokens[: length - 1]], tokens[length - 1]
                    states[tokens[:length]] = _State(
                        self._predictor.feed_token(token, state.prediction),
                        self._emit_token(state, token, frames),
                    )
            state = states[tokens]
            masses = state.masses if after else self._emit_token(state, None, frames)
            scores.append(math.log(sum(masses.values()) + _MIN_PROBABILITY))
        return scores

    def _emit_token(self, state: _State, token: int | None, frames: Tensor) -> dict[int, float]:
        """The arrivals after any blanks and then `token`, or for None, at the end of `frames`."""
        predictor = self._predictor
        pending, arrivals = defaultdict(float, state.masses), defaultdict[int, float](float)
        rows: dict[int, tuple[list[float], list[float]]] = {}
        while pending and (frame := min(pending)) < len(frames):
            mass = pending.pop(frame)
            if mass < _PRUNING_RATIO * max([*arrivals.values(), *pending.values(), 0]):
                continue
            if frame not in rows:
                tokens, durations = predictor.compute_joint(
                    frames[frame : frame + _FRAMES_PER_JOIN], state.prediction
                )
                columns = tokens[:, [predictor.blank, predictor.blank if token is None else token]]
                pairs = zip(columns.exp().tolist(), durations.exp().tolist(), strict=True)
                rows |= enumerate(pairs, frame)
            (blank_probability, token_probability), step_probabilities = rows[frame]
            for step, probability in zip(predictor.durations, step_probabilities, strict=True):
                pending[frame + max(step, 1)] += mass * blank_probability * probability
                if token is not None:
                    arrivals[frame + step] += mass * token_probability * probability
        return pending if token is None else arrivals

    def _get_frame(self, time: float) -> int:
        return max(0, round((time - self._start) / FRAME_SECONDS))
