"""Prefix beam search over CTC emissions, from any acoustic model."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from courtscribe.asr.scorer import Prefix, Scorer
from courtscribe.asr.search.tokens import (
    ChainPair,
    Token,
    TokenChain,
    join_with_alternatives,
    list_tokens,
)
from courtscribe.lm.model import History
from courtscribe.transcript.tokens import Word

# (prefix, the last frame's token or blank) -> (probability, the most probable path's tokens)
_Beams = dict[tuple[Prefix, int], tuple[float, TokenChain]]


class SparseEmissions(NamedTuple):
    """Each frame's most probable tokens, both as (frames, k). Token 0 is the blank."""

    tokens: NDArray[np.int64]
    log_probabilities: NDArray[np.float32]

    def to_dense(self, pieces: Sequence[str]) -> tuple[list[str], NDArray[np.float32]]:
        """The `pieces` of the blank and of the tokens that occur, and a column for each."""
        tokens, columns = np.unique(np.append(0, self.tokens), return_inverse=True)
        dense = np.full((len(self.tokens), len(tokens)), -np.inf, np.float32)
        np.put_along_axis(dense, columns[1:].reshape(self.tokens.shape), self.log_probabilities, 1)
        return [pieces[token] for token in tokens.tolist()], dense


class EmissionSearch(Protocol):
    def __call__(
        self,
        log_probabilities: NDArray[np.float32],
        scorer: Scorer,
        beam: int,
        frame_seconds: float,
        start: float = 0.0,
    ) -> list[Word]:
        """`log_probabilities` is (frames, tokens), and its first frame is at `start` seconds."""
        ...


def create_emission_reader(
    search: EmissionSearch, emissions: NDArray[np.float32], beam: int, frame_seconds: float
) -> Callable[[float, float, Scorer], list[Word]]:
    """Search with `4 * beam`, since a CTC hypothesis needs no extra forward pass."""

    def decode_segment(start: float, end: float, scorer: Scorer) -> list[Word]:
        frames = emissions[round(start / frame_seconds) : round(end / frame_seconds)]
        return search(frames, scorer, 4 * beam, frame_seconds, start)

    return decode_segment


@dataclass(frozen=True)
class CtcSearch:
    pieces: Sequence[str]
    """Each token's text. A piece that starts with a space starts a word."""
    blank: int
    min_log_probability: float = -6.0
    """A token with a lower log probability is not expanded."""
    beam_threshold: float = 10.0
    """A beam more than this many nats below the best is pruned."""
    merge_suffix_length: int = 1
    """Beams that share this many final words are merged into the better one."""

    def __call__(
        self,
        log_probabilities: NDArray[np.float32],
        scorer: Scorer,
        beam: int,
        frame_seconds: float,
        start: float = 0.0,
    ) -> list[Word]:
        pieces, blank = self.pieces, self.blank
        beams: _Beams = {(scorer.root, blank): (1.0, None)}
        # Tokens with no alternative are buffered here, and scored only if that can affect a
        # ranking.
        forced_tokens: list[Token] = []
        last_token = blank
        merged_pairs: list[ChainPair] = []
        for frame, candidates in _find_candidates(
            log_probabilities, blank, self.min_log_probability
        ):
            time = start + frame * frame_seconds
            if len(candidates) == 1 and (forced_tokens or len(beams) == 1):
                token, probability = candidates[0]
                last_token = last_token if forced_tokens else next(iter(beams))[1]
                if token != last_token:
                    piece = pieces[token] if token != blank else ""
                    forced_tokens.append(Token(piece, time, time + frame_seconds, probability))
                last_token = token
                continue
            beams = (
                _apply_forced_tokens(beams, forced_tokens, last_token, scorer)
                if forced_tokens
                else beams
            )
            next_beams: _Beams = {}
            for (prefix, previous_token), (mass, chain) in beams.items():
                for token, probability in candidates:
                    next_chain = chain
                    if token in (blank, previous_token):
                        key = (prefix, token)
                    else:
                        piece = pieces[token]
                        key = (scorer.extend(prefix, piece), token)
                        next_chain = (chain, Token(piece, time, time + frame_seconds, probability))
                    next_mass = mass * probability
                    if (existing := next_beams.get(key)) is not None:
                        next_beams[key] = (
                            next_mass + existing[0],
                            next_chain if next_mass > existing[0] else existing[1],
                        )
                    else:
                        next_beams[key] = (next_mass, next_chain)
            is_blank_frame = len(candidates) == 1 and candidates[0][0] == blank
            beams = (
                next_beams if is_blank_frame else self._prune_beams(next_beams, beam, merged_pairs)
            )
        if forced_tokens:
            beams = _apply_forced_tokens(beams, forced_tokens, last_token, scorer)
        (best_score, best_chain), *others = _rank_complete_beams(beams, scorer)
        merged_pairs += ((best_chain, chain, best_score - score) for score, chain in others)
        return join_with_alternatives(list_tokens(best_chain), merged_pairs)

    def _prune_beams(self, beams: _Beams, beam_size: int, merged_pairs: list[ChainPair]) -> _Beams:
        """Keep the best beams, one per suffix, so that earlier ambiguities do not fill the beam."""
        ranked = [(math.log(entry[0]) + key[0].score, key, entry) for key, entry in beams.items()]
        ranked.sort(key=itemgetter(0), reverse=True)
        min_score, scale = ranked[0][0] - self.beam_threshold, ranked[0][2][0]
        kept_beams: _Beams = {}
        best_by_suffix: dict[object, tuple[float, Prefix, TokenChain]] = {}
        for score, (prefix, token), (mass, chain) in ranked:
            if score < min_score or len(kept_beams) == beam_size:
                break
            suffix = (prefix.history[-self.merge_suffix_length :], prefix.partial_word, token)
            if (best := best_by_suffix.get(suffix)) is None:
                best_by_suffix[suffix] = (score, prefix, chain)
                kept_beams[prefix, token] = (mass / scale, chain)
            elif best[1].history != prefix.history:
                merged_pairs.append((best[2], chain, best[0] - score))
        return kept_beams


def _apply_forced_tokens(
    beams: _Beams, forced_tokens: list[Token], last_token: int, scorer: Scorer
) -> _Beams:
    """Extend the only beam with `forced_tokens`, and clear that list."""
    (((prefix, _), (_, chain)),) = beams.items()
    for token in forced_tokens:
        chain = (chain, token) if token.piece else chain
    prefix = scorer.extend_unscored(prefix, "".join([token.piece for token in forced_tokens]))
    forced_tokens.clear()
    return {(prefix, last_token): (1.0, chain)}


def _rank_complete_beams(beams: _Beams, scorer: Scorer) -> list[tuple[float, TokenChain]]:
    """The score and the best path of each distinct sequence of normalised words, best first."""
    masses: dict[History, tuple[float, TokenChain]] = {}
    for (prefix, _), (mass, chain) in sorted(beams.items(), key=lambda item: item[1][0]):
        closed = scorer.close(prefix)
        total = mass * math.exp(closed.score - next(iter(beams))[0].score)
        masses[closed.history] = (total + masses.get(closed.history, (0.0,))[0], chain)
    scores = ((math.log(mass), chain) for mass, chain in masses.values())
    return sorted(scores, key=itemgetter(0), reverse=True)


def _find_candidates(
    log_probabilities: NDArray[np.float32], blank: int, min_log_probability: float
) -> Iterable[tuple[int, list[tuple[int, float]]]]:
    """Return each frame's candidate tokens, keeping only the first of a run of certain blanks."""
    is_blank = log_probabilities[:, blank] > math.log1p(-math.exp(min_log_probability))
    kept_frames = np.flatnonzero(~(is_blank & np.append(False, is_blank[:-1])))
    rows = log_probabilities[kept_frames]
    is_candidate = rows >= min_log_probability
    is_candidate[range(len(rows)), rows.argmax(1)] = True
    frames, tokens = np.divmod(np.flatnonzero(is_candidate), rows.shape[1])
    pairs = zip(tokens.tolist(), np.exp(rows[frames, tokens]).tolist(), strict=True)
    candidates: dict[int, list[tuple[int, float]]] = {frame: [] for frame in kept_frames.tolist()}
    for frame, pair in zip(kept_frames[frames].tolist(), pairs, strict=True):
        candidates[frame].append(pair)
    return candidates.items()
