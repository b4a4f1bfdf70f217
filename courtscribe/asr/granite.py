"""The Granite engine: a multilingual CTC model that punctuates."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from courtscribe.asr.engine import Reader, Rescorer, Traits
from courtscribe.asr.scorer import Fusion, Scorer
from courtscribe.asr.search.ctc import CtcSearch, SparseEmissions
from courtscribe.asr.search.ctc_rescoring import CtcRescorer, fold_text
from courtscribe.asr.search.tokens import Token, join_tokens
from courtscribe.audio import SAMPLE_RATE
from courtscribe.diarization.embedding import EARLY_LAYER_COUNT, project_features
from courtscribe.inference.compute_type import ComputeType, choose_compute_type
from courtscribe.inference.granite import FRAME_SAMPLES, GraniteEncoder
from courtscribe.inference.weights import Weights
from courtscribe.runtime.fitted import get_fitted
from courtscribe.runtime.pretrained import GRANITE, WEIGHTS, locate_engine_model, read_json
from courtscribe.transcript.tokens import Word

_FRAME_SECONDS = FRAME_SAMPLES / SAMPLE_RATE
# All 16,384 log probabilities would take 0.8 MB for each second that waits for the search.
_TOP_K = 32


class GraniteEngine:
    """An encoded frame is its `_TOP_K` tokens, their log probabilities, and its voice features."""

    traits = Traits(
        Fusion(**get_fitted("fusion")["granite"]), window_seconds=24, encodes_segments_apart=True
    )

    def __init__(self, name: str = GRANITE, compute_type: ComputeType | None = None) -> None:
        self.name = name
        compute_type = compute_type or choose_compute_type()
        model_directory, config = locate_engine_model(name, "granite_speech5_ctc")
        weights = Weights.load(model_directory / WEIGHTS, compute_type)
        self._encoder = GraniteEncoder(weights / "encoder", config["encoder_config"])
        self.batch_size = compute_type.batch_size
        self._pieces = _read_pieces(read_json(model_directory / "tokenizer.json"))
        self._folded_pieces = list(map(fold_text, self._pieces))
        self._blank: int = config["pad_token_id"]
        group_by_piece = {piece.lower(): token for token, piece in enumerate(self._pieces)}
        groups = [group_by_piece[piece.lower()] for piece in self._pieces]
        self._case_groups = torch.tensor(groups, device=compute_type.device)

    def encode(self, windows: Sequence[Tensor]) -> list[Tensor]:
        logits, early_layers = self._encoder(windows, EARLY_LAYER_COUNT)
        probabilities, tokens = logits.float().softmax(1).topk(_TOP_K)
        # Doubt about a capital is not doubt about the word, so the likelier form gets both shares.
        groups = self._case_groups[tokens]
        is_same_group = groups[:, :, None] == groups[:, None]
        totals = (is_same_group * probabilities[:, None]).sum(2)
        log_probabilities = totals.log().masked_fill(is_same_group.tril(-1).any(2), -math.inf)
        voice_features = torch.from_numpy(project_features(early_layers.float().cpu().numpy()))
        frames = torch.cat([tokens.cpu().float(), log_probabilities.cpu(), voice_features], 1)
        return list(frames.split([len(window) // FRAME_SAMPLES for window in windows]))

    def reader(self, encoded: Tensor, beam: int) -> Reader:
        def decode_segment(start: float, end: float, scorer: Scorer) -> list[Word]:
            emissions = self._get_emissions(_slice_frames(encoded, start, end))
            pieces, log_probabilities = emissions.to_dense(self._pieces)
            search = CtcSearch(pieces, 0, min_log_probability=-7, beam_threshold=8)
            return search(log_probabilities, scorer, 4 * beam, _FRAME_SECONDS, start)

        return decode_segment

    def create_rescorer(self, encoded: Tensor, start: float, end: float) -> Rescorer:
        emissions = self._get_emissions(_slice_frames(encoded, start, end))
        return CtcRescorer(emissions, self._folded_pieces, _FRAME_SECONDS, start)

    def decode_greedily(self, encoded: Tensor, start: float, end: float) -> list[Word]:
        """Each frame's likeliest token, with no search and no language model."""
        tokens, log_probabilities = self._get_emissions(_slice_frames(encoded, start, end))
        best_tokens = tokens[:, 0]
        is_emitted = (np.diff(best_tokens, prepend=-1) != 0) & (best_tokens != self._blank)
        return join_tokens(
            Token(
                self._pieces[best_tokens[frame]],
                start + frame * _FRAME_SECONDS,
                start + (frame + 1) * _FRAME_SECONDS,
                math.exp(log_probabilities[frame, 0]),
            )
            for frame in np.flatnonzero(is_emitted).tolist()
        )

    def get_voice_features(self, encoded: Tensor, start: float, end: float) -> np.ndarray:
        return _slice_frames(encoded, start, end)[:, 2 * _TOP_K :]

    def _get_emissions(self, frames: np.ndarray) -> SparseEmissions:
        return SparseEmissions(frames[:, :_TOP_K].astype(int), frames[:, _TOP_K : 2 * _TOP_K])


def _slice_frames(encoded: Tensor, start: float, end: float) -> np.ndarray:
    return encoded.numpy()[round(start / _FRAME_SECONDS) : round(end / _FRAME_SECONDS)]


def _read_pieces(tokenizer: dict[str, Any]) -> list[str]:
    """Each token's text. It is empty for control tokens, and escaped for part of a character."""
    vocabulary = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    return [
        bytes.fromhex(byte[1]).decode(errors="surrogateescape")
        if (byte := re.fullmatch("<0x(..)>", piece))
        else re.sub("^<.+>$", "", piece).replace("\u2581", " ")
        for piece in vocabulary
    ]
