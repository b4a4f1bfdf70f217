"""Courtscribe's models in torchaudio's CTC decoder, and torchaudio's emissions in `CtcSearch`."""

from collections.abc import Sequence
from typing import Any

import torch
import torchaudio
from torch import Tensor
from torchaudio.models.decoder import CTCDecoderLM, CTCDecoderLMState, ctc_decoder
from torchaudio.models.wav2vec2.utils import import_huggingface_model

from courtscribe.asr.engine import Reader, Traits
from courtscribe.asr.scorer import Fusion, Prefix, Scorer
from courtscribe.asr.search.ctc import CtcSearch, EmissionSearch, create_emission_reader
from courtscribe.runtime.pretrained import WEIGHTS, locate_model, read_json

FRAME_SECONDS = 0.02


class SwitchingDecoderLM(CTCDecoderLM):  # type: ignore[misc]
    """For the lexicon-free decoder, which allows unseen words. Set `scorer` before each turn."""

    def __init__(self, pieces: Sequence[str]) -> None:
        super().__init__()
        self.scorer = Scorer()
        self._pieces = pieces
        self._prefixes: dict[CTCDecoderLMState, Prefix] = {}

    def start(self, start_with_nothing: bool = False) -> CTCDecoderLMState:
        state = CTCDecoderLMState()
        self._prefixes = {state: self.scorer.root}
        return state

    def score(self, state: CTCDecoderLMState, token: int) -> tuple[CTCDecoderLMState, float]:
        return self._extend_state(state, token, self._pieces[token])

    def finish(self, state: CTCDecoderLMState) -> tuple[CTCDecoderLMState, float]:
        return self._extend_state(state, -1, " ")

    def _extend_state(self, state: CTCDecoderLMState, token: int, piece: str) -> tuple[Any, float]:
        child, parent_prefix = state.child(token), self._prefixes[state]
        self._prefixes[child] = self.scorer.extend(parent_prefix, piece)
        return child, self._prefixes[child].score - parent_prefix.score


def guided_decoder(labels: Sequence[str], beam: int = 32) -> tuple[Any, SwitchingDecoderLM]:
    """torchaudio's `ctc_decoder` for a pipeline's labels, and the language model inside it."""
    model = SwitchingDecoderLM(labels_to_pieces(labels))
    decoder = ctc_decoder(
        None, list(labels), model, beam_size=beam, beam_size_token=6, beam_threshold=10,
        lm_weight=1, blank_token=labels[0], log_add=True,
    )  # fmt: skip
    return decoder, model


def labels_to_pieces(labels: Sequence[str]) -> list[str]:
    """The first label is the blank, and "|" separates words."""
    return ["", *(label.lower().replace("|", " ") * (len(label) == 1) for label in labels[1:])]


def load_model(name: str) -> tuple[torch.nn.Module, list[str]]:
    """A pipeline such as WAV2VEC2_ASR_BASE_960H, or a Hugging Face wav2vec2, which is converted."""
    if bundle := getattr(torchaudio.pipelines, name, None):
        return bundle.get_model(), list(bundle.get_labels())
    from transformers import Wav2Vec2ForCTC

    directory = locate_model(name, ["config.json", "vocab.json", WEIGHTS])
    vocabulary = read_json(directory / "vocab.json")
    model = import_huggingface_model(Wav2Vec2ForCTC.from_pretrained(directory))
    return model.eval(), sorted(vocabulary, key=vocabulary.__getitem__)


class TorchaudioEngine:
    """torchaudio's emissions in `CtcSearch`."""

    traits = Traits(Fusion(0.9, 0.0, 5.0, limit=14), window_seconds=20, punctuates=False)
    batch_size = 1

    def __init__(self, name: str = "facebook/wav2vec2-base-960h") -> None:
        self.name = f"{name} in torchaudio"
        self._model, self.labels = load_model(name)
        self.search: EmissionSearch = CtcSearch(labels_to_pieces(self.labels), 0)

    def encode(self, windows: Sequence[Tensor]) -> list[Tensor]:
        with torch.no_grad():
            return [self._model(w[None] / (w.std() + 1e-7))[0][0].log_softmax(1) for w in windows]

    def reader(self, encoded: Tensor, beam: int) -> Reader:
        return create_emission_reader(self.search, encoded.numpy(), beam, FRAME_SECONDS)


class TorchaudioPyctcEngine(TorchaudioEngine):
    """torchaudio's emissions in pyctcdecode's search. Needs both extras."""

    def __init__(self, name: str = "facebook/wav2vec2-base-960h") -> None:
        from courtscribe.adapters.pyctcdecode import PyctcSearch

        super().__init__(name)
        self.search = PyctcSearch(labels_to_pieces(self.labels), 0)
