"""The CTC probability of a given text, summed over its tokenisations, capitals and punctuation."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from courtscribe.asr.engine import Context
from courtscribe.asr.search.ctc import SparseEmissions
from courtscribe.text.normalise import normalise

_MARGIN_SECONDS = 0.4
# The probability of a token that is not among a frame's stored ones, relative to the best token.
_FLOOR_PROBABILITY = 1e-6
_MAX_PIECE_LENGTH = 16


def fold_text(text: str) -> str:
    """Lower case, without punctuation. A hyphen becomes a space, as either may be written."""
    return re.sub(r"[^\w' ]", "", text.lower().replace("-", " "))


class CtcRescorer:
    def __init__(
        self,
        emissions: SparseEmissions,
        folded_pieces: Sequence[str],
        frame_seconds: float,
        start: float,
    ) -> None:
        self._emissions, self._folded_pieces = emissions, folded_pieces
        self._frame_seconds, self._start = frame_seconds, start

    def __call__(self, context: Context, texts: Sequence[str]) -> list[float]:
        before, after = context.before[-2:], context.after[:2]
        first = self._get_frame(before[0].start - _MARGIN_SECONDS) if before else 0
        last = self._get_frame(after[-1].end + _MARGIN_SECONDS) if after else None
        tokens, log_probabilities = self._emissions
        emissions = SparseEmissions(tokens[first:last], log_probabilities[first:last])
        columns = _sum_by_piece(emissions, self._folded_pieces)
        lead, trail = (" ".join(word.text for word in words) for words in (before, after))
        # An engine may write a number in figures or in words.
        return [
            max(
                _run_forward(fold_text(f"{lead} {form} {trail}"), columns, bool(lead), bool(trail))
                for form in {fold_text(text), " ".join(normalise(text))}
            )
            for text in texts
        ]

    def _get_frame(self, time: float) -> int:
        return max(0, round((time - self._start) / self._frame_seconds))


def _sum_by_piece(
    emissions: SparseEmissions, folded_pieces: Sequence[str]
) -> dict[str, NDArray[np.float64]]:
    """Each folded piece's probability in each frame, relative to the frame's best piece."""
    pieces, log_probabilities = emissions.to_dense(folded_pieces)
    index_by_piece = {piece: index for index, piece in enumerate(dict.fromkeys(pieces))}
    totals = np.zeros((len(index_by_piece), len(log_probabilities)))
    np.add.at(totals, [index_by_piece[piece] for piece in pieces], np.exp(log_probabilities.T))
    totals = np.maximum(totals / totals.max(0), _FLOOR_PROBABILITY)
    return dict(zip(index_by_piece, totals, strict=True))


def _run_forward(
    text: str, columns: dict[str, NDArray[np.float64]], has_free_start: bool, has_free_end: bool
) -> float:
    """The forward algorithm on the lattice of all pieces in `text`. The empty piece is the blank.

    With a free start or end, frames before or after `text` may hold any other speech.
    """
    text = "".join(f" {word}" for word in text.split())
    arcs = [
        (start, end)
        for start in range(len(text) + 1)
        for end in range(start, min(start + _MAX_PIECE_LENGTH, len(text)) + 1)
        if end == start + 1 or text[start:end] in columns
    ]
    starts, ends = np.array(arcs).T
    pieces = np.array([text[start:end] for start, end in arcs], object)
    floor = np.full(len(columns[""]), _FLOOR_PROBABILITY)
    probabilities = np.array([columns.get(piece, floor) for piece in pieces]).T
    # A piece that follows itself without a blank is one emission, not two.
    follows = (ends[:, None] == starts) & (pieces[:, None] != pieces)
    transitions = (follows | np.eye(len(arcs), dtype=bool)).astype(float)
    is_initial, is_final = starts == 0, ends == len(text)
    masses, best_total = np.zeros(len(arcs)), 0.0
    for frame, frame_probabilities in enumerate(probabilities):
        masses = masses @ transitions
        if has_free_start or not frame:
            masses = np.maximum(masses, is_initial)
        masses *= frame_probabilities
        total = float(masses[is_final].sum())
        best_total = max(best_total, total) if has_free_end else total
    return float(np.log(best_total + 1e-300))
