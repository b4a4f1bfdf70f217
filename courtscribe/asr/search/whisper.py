"""Beam search for Whisper, one segment of a window at a time.

Whisper loops on a partial window, so it always attends to the whole window. Its alignment heads
give each token's time, and a segment ends when a word starts after the segment's end.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from courtscribe.asr.scorer import Prefix, Scorer
from courtscribe.asr.search.tokens import Token, join_tokens
from courtscribe.inference.whisper import FRAME_SECONDS, DecoderState, WhisperDecoder
from courtscribe.transcript.tokens import Word

GAP_SECONDS = 0.32
_TOP_K = 6
_MAX_TOKENS = 440
# Well above the fastest speech. Only a repetition loop approaches it.
_MAX_TOKENS_PER_SECOND = 12
_MERGE_SUFFIX_LENGTH = 3
# Whisper sometimes repeats or skips a sentence. Both appear as a jump in attention, which costs
# `_JUMP_COST` nats per second beyond `_MAX_FORWARD_SECONDS` or `_MAX_BACKWARD_SECONDS`.
_JUMP_COST = 3.0
_MAX_JUMP_COST = 7.0
_MAX_FORWARD_SECONDS = 1.6
_MAX_BACKWARD_SECONDS = 0.8


@dataclass(frozen=True)
class WhisperVocabulary:
    pieces: Sequence[str]
    prompt: list[int]
    end_token: int
    penalties: Tensor
    """Minus infinity for the text tokens that are never speech, such as brackets and notes."""


class _Hypothesis(NamedTuple):
    acoustic_score: float
    prefix: Prefix
    tokens: tuple[int, ...]
    probabilities: tuple[float, ...]
    attention: tuple[Tensor, ...]
    """For each token, the attention over the window's frames."""
    last_word_start: float
    """In seconds from the start of the window."""

    @property
    def score(self) -> float:
        return self.acoustic_score + self.prefix.score


class _Step(NamedTuple):
    """The decoder's output for each active hypothesis."""

    logits: Tensor
    attention: Tensor
    state: DecoderState

    def get_attention_times(self) -> list[float]:
        """Return each row's attention peak in seconds, smoothed to suppress outlying heads."""
        smoothed = functional.avg_pool1d(self.attention.float().mean(1), 21, 1, 10)
        return [peak * FRAME_SECONDS for peak in smoothed.argmax(1).tolist()]

    def select_row(self, row: int) -> "_Step":
        return _Step(
            self.logits[row : row + 1],
            self.attention[row : row + 1],
            self.state.select_beams([row]),
        )


class WhisperSearch:
    def __init__(
        self, decoder: WhisperDecoder, vocabulary: WhisperVocabulary, frames: Tensor, beam: int
    ) -> None:
        self._decoder = decoder
        self._vocabulary = vocabulary
        self._beam_size = beam
        self._beam_threshold = 2.0 + beam / 2
        self._step = self._run_first_step(frames)
        self._remaining_tokens = _MAX_TOKENS

    def __call__(self, start: float, end: float, scorer: Scorer) -> list[Word]:
        active = [_Hypothesis(0.0, scorer.root, (), (), (), start)]
        step = self._step
        best_score, best_hypothesis = -math.inf, active[0]
        for _ in range(
            min(self._remaining_tokens, round((end - start + 1) * _MAX_TOKENS_PER_SECOND))
        ):
            expanded, finished = self._expand_hypotheses(active, step, start, end, scorer)
            for row, score in finished:
                if score > best_score:
                    best_score, best_hypothesis = score, active[row]
                    self._step = step.select_row(row)
            survivors = self._prune_hypotheses(expanded, best_score)
            if not survivors:
                break
            active = [hypothesis for _, hypothesis in survivors]
            state = step.state.select_beams([row for row, _ in survivors])
            step = _Step(*self._decoder.decode_step([[h.tokens[-1]] for h in active], state))
        else:
            # After a repetition loop, discard this segment and the rest of the window.
            self._remaining_tokens = 0
            return []
        self._remaining_tokens -= len(best_hypothesis.tokens)
        return self._align_words(
            best_hypothesis, round(start / FRAME_SECONDS), round(end / FRAME_SECONDS)
        )

    def _run_first_step(self, frames: Tensor) -> _Step:
        """Correct the first token's attention, which can wrongly peak at the end of the window."""
        vocabulary, decoder = self._vocabulary, self._decoder
        step = _Step(*decoder.decode_step([vocabulary.prompt], decoder.create_state(frames)))
        token = int((step.logits[0, : vocabulary.end_token + 1] + vocabulary.penalties).argmax())
        next_step = _Step(*decoder.decode_step([[token]], step.state.select_beams([0])))
        is_backward_jump = (
            next_step.get_attention_times()[0]
            < step.get_attention_times()[0] - _MAX_BACKWARD_SECONDS
        )
        return (
            step._replace(attention=next_step.attention)
            if is_backward_jump and token != vocabulary.end_token
            else step
        )

    def _expand_hypotheses(
        self, active: list[_Hypothesis], step: _Step, start: float, end: float, scorer: Scorer
    ) -> tuple[list[tuple[int, _Hypothesis]], list[tuple[int, float]]]:
        """Return each row's continuations in the segment, and the scores of rows that end it."""
        vocabulary = self._vocabulary
        logits = step.logits[:, : vocabulary.end_token + 1] + vocabulary.penalties
        log_probabilities, ids = (part.tolist() for part in logits.log_softmax(1).topk(_TOP_K))
        attention = step.attention.float().mean(1).cpu()
        times = step.get_attention_times()
        expanded, finished = [], []
        for row, parent in enumerate(active):
            time = times[row]
            is_past_end = time > end + GAP_SECONDS / 2
            is_outside = is_past_end or time < start - _MAX_BACKWARD_SECONDS
            jump_seconds = max(
                time - parent.last_word_start - _MAX_FORWARD_SECONDS,
                parent.last_word_start - time - _MAX_BACKWARD_SECONDS,
            )
            cost = (
                _MAX_JUMP_COST
                if is_outside
                else min(max(jump_seconds, 0) * _JUMP_COST, _MAX_JUMP_COST)
            )
            exit_probability = 0.0
            candidates = [
                (vocabulary.pieces[t], v)
                for t, v in zip(ids[row], log_probabilities[row], strict=True)
            ]
            for token, (piece, log_probability) in zip(ids[row], candidates, strict=True):
                starts_word = piece.startswith(" ")
                if token == vocabulary.end_token or (starts_word and is_past_end):
                    exit_probability += math.exp(log_probability)
                if (
                    token != vocabulary.end_token
                    and log_probability > log_probabilities[row][0] - self._beam_threshold - 2
                ):
                    confidence = sum(
                        math.exp(v) for p, v in candidates if p.lower() == piece.lower()
                    )
                    # Punctuation attends to the following pause, so only words incur `cost` and
                    # update `last_word_start`.
                    hypothesis = _Hypothesis(
                        parent.acoustic_score
                        + log_probability
                        - cost * (starts_word or candidates[0][0][:1] == " "),
                        scorer.extend(parent.prefix, piece),
                        (*parent.tokens, token),
                        (*parent.probabilities, confidence),
                        (*parent.attention, attention[row]),
                        time if piece[-1].isalnum() and not is_outside else parent.last_word_start,
                    )
                    expanded.append((row, hypothesis))
            if exit_probability:
                skipped_seconds = max(0, end - parent.last_word_start - _MAX_FORWARD_SECONDS)
                acoustic_score = (
                    parent.acoustic_score
                    + math.log(exit_probability)
                    - _JUMP_COST * skipped_seconds
                )
                finished.append((row, acoustic_score + scorer.close(parent.prefix).score))
        return expanded, finished

    def _prune_hypotheses(
        self, expanded: list[tuple[int, _Hypothesis]], best_finished: float
    ) -> list[tuple[int, _Hypothesis]]:
        expanded.sort(key=lambda entry: -entry[1].score)
        by_suffix: dict[tuple[int, ...], tuple[int, _Hypothesis]] = {}
        for entry in expanded:
            min_score = max(expanded[0][1].score - self._beam_threshold, best_finished - 1)
            if entry[1].score > min_score and len(by_suffix) < self._beam_size:
                by_suffix.setdefault(entry[1].tokens[-_MERGE_SUFFIX_LENGTH:], entry)
        return list(by_suffix.values())

    def _align_words(self, hypothesis: _Hypothesis, start_frame: int, end_frame: int) -> list[Word]:
        if not hypothesis.tokens:
            return []
        frames = start_frame + _find_monotonic_peaks(
            torch.stack(hypothesis.attention)[:, start_frame:end_frame].numpy()
        )
        starts = (frames * FRAME_SECONDS).tolist()
        ends = [*starts[1:], end_frame * FRAME_SECONDS]
        pieces = (self._vocabulary.pieces[token] for token in hypothesis.tokens)
        timed = zip(pieces, starts, ends, hypothesis.probabilities, strict=True)
        return join_tokens(
            Token(text, start, min(end, start + 0.5), probability)
            for text, start, end, probability in timed
        )


def _find_monotonic_peaks(attention: np.ndarray) -> np.ndarray:
    """(tokens, frames) -> a non-decreasing frame for each token, maximising total attention."""
    totals = np.log(attention + 1e-6)
    for row in range(1, len(totals)):
        totals[row] += np.maximum.accumulate(totals[row - 1])
    frames = [int(totals[-1].argmax())]
    for row_totals in totals[-2::-1]:
        frames.append(int(row_totals[: frames[-1] + 1].argmax()))
    return np.array(frames[::-1])
