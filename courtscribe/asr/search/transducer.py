"""Beam search for a token-and-duration transducer."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

from torch import Tensor

from courtscribe.asr.scorer import Prefix, Scorer
from courtscribe.asr.search.tokens import (
    ChainPair,
    Token,
    TokenChain,
    join_with_alternatives,
    list_tokens,
)
from courtscribe.inference.conformer import FRAME_SECONDS
from courtscribe.inference.predictor import Prediction, Predictor
from courtscribe.transcript.tokens import Word

_TOP_K = 6
_MIN_DURATION_LOG_PROBABILITY = -3.5
_FRAMES_PER_JOIN = 6
_MAX_TOKENS_PER_FRAME = 5
_MERGE_SUFFIX_LENGTH = 3
# After skipping a word, a transducer tends to skip the whole sentence. Segments contain no long
# pauses, so each second of blanks beyond `_MAX_FREE_SILENCE_SECONDS` costs `_SILENCE_COST` nats.
_MAX_FREE_SILENCE_SECONDS = 0.64
_SILENCE_COST = 3.0
# A transducer can emit a word before it is spoken. Segments end in a pause longer than this, so a
# word that starts this near the end belongs to the next segment, and possibly to another speaker.
_EARLY_EMISSION_SECONDS = 0.2

_Candidates = tuple[list[tuple[int, float]], list[tuple[int, float]]]
"""A frame's most probable tokens and durations, with their log probabilities."""


@dataclass(slots=True, eq=False)
class _Node:
    """A token sequence. The networks run for it only if it survives pruning."""

    prefix: Prefix
    suffix: tuple[int, ...]
    parent_prediction: Prediction
    prediction: Prediction | None = None
    candidates: dict[int, _Candidates] = field(default_factory=dict)
    children: dict[int, "_Node"] = field(default_factory=dict)


class _Hypothesis(NamedTuple):
    score: float
    node: _Node
    chain: TokenChain


class TransducerSearch:
    """Decodes one window's segments. Each starts from the previous segment's predictor state."""

    def __init__(self, predictor: Predictor, pieces: Sequence[str], frames: Tensor, beam: int):
        self._predictor = predictor
        self._pieces = pieces
        self._frames = frames
        self._beam_size = beam
        self._beam_threshold = 3.0 + beam / 2
        self._prediction = predictor.initial_prediction
        self._segment_start = 0.0
        self._deferred_tokens: list[Token] = []
        self._pruned_pairs: list[tuple[_Hypothesis, _Hypothesis]] = []

    def __call__(self, start: float, end: float, scorer: Scorer) -> list[Word]:
        start_frame, end_frame = round(start / FRAME_SECONDS), round(end / FRAME_SECONDS)
        self._segment_start, self._pruned_pairs = start, []
        end_frame = min(end_frame, len(self._frames))
        deferred_tokens = [
            token._replace(start=start, end=start + FRAME_SECONDS)
            for token in self._deferred_tokens
        ]
        prefix = reduce(scorer.extend, (token.piece for token in deferred_tokens), scorer.root)
        root = _Node(prefix, (), self._prediction, self._prediction)
        by_frame: defaultdict[int, dict[_Node, _Hypothesis]] = defaultdict(dict)
        by_frame[min(start_frame, end_frame)][root] = _Hypothesis(0.0, root, None)
        for frame in range(start_frame, end_frame):
            for rounds_left in range(_MAX_TOKENS_PER_FRAME, 0, -1):
                if frame not in by_frame:
                    break
                min_score = (
                    max(h.score for group in by_frame.values() for h in group.values())
                    - self._beam_threshold
                )
                for hypothesis in self._prune_hypotheses(by_frame.pop(frame), min_score):
                    for step, expanded in self._expand_hypothesis(
                        hypothesis, frame, min_score, scorer
                    ):
                        next_frame = min(frame + max(step, rounds_left == 1), end_frame)
                        _merge_hypothesis(by_frame[next_frame], expanded)
        finished = (
            h._replace(score=h.score - h.node.prefix.score + scorer.close(h.node.prefix).score)
            for h in by_frame[end_frame].values()
        )
        best, *others = sorted(finished, key=lambda h: -h.score)
        self._pruned_pairs += ((best, other) for other in others[: self._beam_size])
        tokens, node = deferred_tokens + list_tokens(best.chain), best.node
        # A segment boundary can fall inside a word, whose last pieces then follow `end_frame`.
        for frame in range(end_frame, min(end_frame + 2, len(self._frames))) if tokens else ():
            token, log_probability = self._get_candidates(node, frame)[0][0]
            if self._pieces[token].isalpha():
                tokens.append(
                    Token(self._pieces[token], tokens[-1].start, end, math.exp(log_probability))
                )
                node = self._add_child(node, token, scorer)
        self._prediction = self._get_prediction(node)
        cutoff_time = (
            end - _EARLY_EMISSION_SECONDS if end_frame < len(self._frames) - 1 else math.inf
        )
        late_indices = (
            index
            for index, token in enumerate(tokens)
            if token.start > cutoff_time and token.piece[:1] == " "
        )
        split_index = next(late_indices, len(tokens))
        self._deferred_tokens = tokens[split_index:]
        return join_with_alternatives(tokens[:split_index], self._list_competing_pairs())

    def _list_competing_pairs(self) -> Iterator[ChainPair]:
        for winner, loser in self._pruned_pairs:
            winner_prefix, loser_prefix = (hypothesis.node.prefix for hypothesis in (winner, loser))
            # Most pairs differ only in punctuation or capitalisation.
            if (winner_prefix.history, winner_prefix.partial_word.lower()) != (
                loser_prefix.history,
                loser_prefix.partial_word.lower(),
            ):
                yield winner.chain, loser.chain, winner.score - loser.score

    def _prune_hypotheses(
        self, hypotheses: dict[_Node, _Hypothesis], min_score: float
    ) -> list[_Hypothesis]:
        """Keep only the best hypothesis per token suffix, since their continuations are similar."""
        by_suffix: dict[tuple[int, ...], _Hypothesis] = {}
        for hypothesis in sorted(hypotheses.values(), key=lambda h: -h.score):
            if winner := by_suffix.get(hypothesis.node.suffix):
                self._pruned_pairs.append((winner, hypothesis))
            elif hypothesis.score >= min_score and len(by_suffix) < self._beam_size:
                by_suffix[hypothesis.node.suffix] = hypothesis
        return list(by_suffix.values())

    def _expand_hypothesis(
        self, hypothesis: _Hypothesis, frame: int, min_score: float, scorer: Scorer
    ) -> list[tuple[int, _Hypothesis]]:
        score, node, chain = hypothesis
        tokens, durations = self._get_candidates(node, frame)
        time = frame * FRAME_SECONDS
        excess_silence = (
            time
            - max(chain[1].end if chain else 0, self._segment_start)
            - _MAX_FREE_SILENCE_SECONDS
        )
        expanded = []
        for rank, (token, log_probability) in enumerate(tokens):
            # The language-model score may still raise a token that is slightly under `min_score`.
            if rank and score + log_probability < min_score - 2:
                break
            total, child, next_chain = score + log_probability, node, chain
            if token != self._predictor.blank:
                child = node.children.get(token) or self._add_child(node, token, scorer)
                total += child.prefix.score - node.prefix.score
                end = time + max(durations[0][0], 1) * FRAME_SECONDS
                next_chain = (
                    chain,
                    Token(self._pieces[token], time, end, self._compute_confidence(token, tokens)),
                )
            for step, duration_log_probability in durations:
                step = max(step, child is node)
                silence = min(step * FRAME_SECONDS, excess_silence + step * FRAME_SECONDS)
                cost = _SILENCE_COST * silence if child is node and silence > 0 else 0
                expanded.append(
                    (step, _Hypothesis(total + duration_log_probability - cost, child, next_chain))
                )
        return expanded

    def _compute_confidence(self, token: int, tokens: list[tuple[int, float]]) -> float:
        """Exclude uncertainty about capitalisation, or about emitting a blank first."""
        piece = self._pieces[token].lower()
        matching_mass = competing_mass = 0.0
        for other, log_probability in tokens:
            if self._pieces[other].lower() == piece:
                matching_mass += math.exp(log_probability)
            elif any(map(str.isalnum, self._pieces[other])):
                competing_mass += math.exp(log_probability)
        remaining_mass = max(0.0, 1 - sum(math.exp(value) for _, value in tokens))
        return matching_mass / (matching_mass + competing_mass + remaining_mass)

    def _add_child(self, node: _Node, token: int, scorer: Scorer) -> _Node:
        prefix = scorer.extend(node.prefix, self._pieces[token])
        node.children[token] = _Node(
            prefix, (*node.suffix, token)[-_MERGE_SUFFIX_LENGTH:], self._get_prediction(node)
        )
        return node.children[token]

    def _get_prediction(self, node: _Node) -> Prediction:
        if node.prediction is None:
            node.prediction = self._predictor.feed_token(node.suffix[-1], node.parent_prediction)
        return node.prediction

    def _get_candidates(self, node: _Node, frame: int) -> _Candidates:
        if frame not in node.candidates:
            # Several frames cost little more than one, and the next ones are usually needed.
            frames = self._frames[frame : frame + _FRAMES_PER_JOIN]
            tokens, durations = self._predictor.compute_joint(frames, self._get_prediction(node))
            values, ids = tokens.topk(_TOP_K)
            rows = zip(ids.tolist(), values.tolist(), durations.tolist(), strict=True)
            for frame_index, (row_ids, row_values, row_durations) in enumerate(rows, frame):
                steps = sorted(
                    zip(self._predictor.durations, row_durations, strict=True),
                    key=lambda pair: -pair[1],
                )
                likely_steps = [step for step in steps if step[1] > _MIN_DURATION_LOG_PROBABILITY]
                node.candidates[frame_index] = (
                    list(zip(row_ids, row_values, strict=True)),
                    likely_steps,
                )
        return node.candidates[frame]


def _merge_hypothesis(hypotheses: dict[_Node, _Hypothesis], hypothesis: _Hypothesis) -> None:
    """Hypotheses that differ only in durations are merged, and their probabilities are summed."""
    if (existing := hypotheses.get(hypothesis.node)) is not None:
        better, worse = (
            (existing, hypothesis) if existing.score > hypothesis.score else (hypothesis, existing)
        )
        score = better.score + math.log1p(math.exp(worse.score - better.score))
        hypothesis = _Hypothesis(score, better.node, better.chain)
    hypotheses[hypothesis.node] = hypothesis
