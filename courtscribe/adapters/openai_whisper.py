"""Language model fusion in openai-whisper's beam search."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
import whisper
from safetensors.torch import load_file
from torch import Tensor
from whisper.decoding import BeamSearchDecoder, DecodingTask
from whisper.model import ModelDimensions, Whisper
from whisper.timing import find_alignment

from courtscribe.asr.engine import Reader
from courtscribe.asr.scorer import Prefix, Scorer
from courtscribe.asr.search.tokens import Token, join_tokens
from courtscribe.asr.whisper import WhisperEngine
from courtscribe.inference.openai_checkpoint import to_hugging_face_name
from courtscribe.runtime.pretrained import WEIGHTS, locate_model, read_json
from courtscribe.transcript.tokens import Word

_MIN_CANDIDATE_COUNT = 8


class FusedBeamSearch(BeamSearchDecoder):  # type: ignore[misc]
    """Not a `LogitFilter`, whose changes are renormalised away before beams are compared."""

    def __init__(self, task: DecodingTask, scorer: Scorer) -> None:
        super().__init__(task.options.beam_size, task.tokenizer.eot, task.inference)
        self._task = task
        self._scorer = scorer

    def update(self, tokens: Tensor, logits: Tensor, sum_logprobs: Tensor) -> tuple[Tensor, bool]:
        log_probabilities, candidates = (
            logits.float().log_softmax(1).topk(max(_MIN_CANDIDATE_COUNT, self.beam_size + 1))
        )
        fused = torch.full_like(logits, -torch.inf, dtype=torch.float32)
        for row, sequence in enumerate(tokens[:, self._task.sample_begin :].tolist()):
            prefix = self._scorer.root
            for token in sequence:
                prefix = self._extend_prefix(prefix, token)
            score_deltas = [
                self._extend_prefix(prefix, t).score - prefix.score
                for t in candidates[row].tolist()
            ]
            fused[row, candidates[row]] = log_probabilities[row] + log_probabilities.new_tensor(
                score_deltas
            )
        # The base class renormalises each row, so its total goes into the beam's running sum.
        sum_logprobs += fused.logsumexp(1)
        updated: tuple[Tensor, bool] = super().update(tokens, fused, sum_logprobs)
        return updated

    def _extend_prefix(self, prefix: Prefix, token: int) -> Prefix:
        if token >= self.eot:
            return self._scorer.close(prefix)
        return self._scorer.extend(prefix, self._task.tokenizer.decode([token]))


class _ExpandedAudioTask(DecodingTask):  # type: ignore[misc]
    def _main_loop(self, audio_features: Tensor, tokens: Tensor) -> Any:
        # With broadcasting, attention would copy `audio_features` for each beam at every step.
        return super()._main_loop(audio_features.expand(len(tokens), -1, -1), tokens)


def decode(model: Whisper, mel: Tensor, scorer: Scorer, beam: int = 5) -> Any:
    """`whisper.decode` for one window's `mel`, guided by `scorer`. Returns a `DecodingResult`."""
    options = whisper.DecodingOptions(
        language="en", beam_size=beam, without_timestamps=True, fp16=mel.is_cuda
    )
    task = _ExpandedAudioTask(model, options)
    task.decoder = FusedBeamSearch(task, scorer)
    return task.run(mel[None])[0]


def load_model(name: str) -> Whisper:
    """One of openai-whisper's names, a `.pt` file, or a Hugging Face model to convert."""
    if name in whisper.available_models() or name.endswith(".pt"):
        return whisper.load_model(name)
    directory = locate_model(name, ["config.json", "generation_config.json", WEIGHTS])
    config = read_json(directory / "config.json")
    encoder, decoder = (
        [
            config[key]
            for key in (
                length_key,
                "d_model",
                f"{component}_attention_heads",
                f"{component}_layers",
            )
        ]
        for component, length_key in (
            ("encoder", "max_source_positions"),
            ("decoder", "max_target_positions"),
        )
    )
    model = Whisper(
        ModelDimensions(config["num_mel_bins"], *encoder, config["vocab_size"], *decoder)
    )
    tensors = load_file(directory / WEIGHTS)
    model.load_state_dict({key: tensors[to_hugging_face_name(key)] for key in model.state_dict()})
    heads = torch.zeros(model.alignment_heads.shape, dtype=torch.bool)
    for layer, head in read_json(directory / "generation_config.json")["alignment_heads"]:
        heads[layer, head] = True
    model.alignment_heads = heads.to_sparse()
    return model.to("cuda" if torch.cuda.is_available() else "cpu")


class OpenAIWhisperEngine:
    """Runs the whole pipeline through openai-whisper."""

    # openai-whisper decodes whole windows, so a window-long gap gives each segment its own window.
    traits = replace(WhisperEngine.traits, gap_seconds=WhisperEngine.traits.window_seconds)
    batch_size = 1

    def __init__(self, name: str = "openai/whisper-base") -> None:
        self.name = f"{name} in openai-whisper"
        self._model = load_model(name)
        # Decoding and alignment would each run the encoder, so they receive its output instead.
        self._encoder, self._model.encoder = self._model.encoder, torch.nn.Identity()

    def encode(self, windows: Sequence[Tensor]) -> list[Tensor]:
        band_count = self._model.dims.n_mels
        mels = [whisper.log_mel_spectrogram(whisper.pad_or_trim(w), band_count) for w in windows]
        with torch.no_grad():
            return list(self._encoder(torch.stack(mels).to(self._model.device)))

    def reader(self, encoded: Tensor, beam: int) -> Reader:
        model = self._model
        frames = encoded.half() if encoded.is_cuda else encoded
        tokenizer = DecodingTask(model, whisper.DecodingOptions(language="en")).tokenizer

        def decode_span(start: float, end: float, scorer: Scorer) -> list[Word]:
            tokens = decode(model, frames, scorer, beam).tokens
            timings = find_alignment(model, tokenizer, tokens, frames, round(end * 100))
            return join_tokens(
                Token(t.word, float(t.start), float(t.end), float(t.probability)) for t in timings
            )

        return decode_span
