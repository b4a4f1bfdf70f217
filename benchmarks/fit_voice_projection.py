"""Fit the projection of Granite's early layers to voice embeddings, by discriminant analysis.

python benchmarks/fit_voice_projection.py

It hears only synthetic speakers who read the demo's model-written text, so the weights hold no
real person's voice. Afterwards, change `EMBEDDER_NAME`.
"""

from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save_file
from scipy import linalg
from synthetic_voices import SyntheticSpeaker

from courtscribe.asr.granite import GraniteEngine
from courtscribe.audio import SAMPLE_RATE
from courtscribe.audio.simulate import VOICE_NAMES, load_piper_voice
from courtscribe.diarization.embedding import EARLY_LAYER_COUNT, PROJECTION_PATH, select_layers
from courtscribe.inference.granite import FRAME_SAMPLES
from courtscribe.transcript.formats import read_transcript

_SPEAKER_COUNT, _UTTERANCE_COUNT = 150, 4
_MAX_UTTERANCE_SAMPLES = 5 * SAMPLE_RATE
_WORD_FRAMES = 3
# Chosen on the tuning recordings of diarization.py.
_DIMENSION_COUNT = 128
_SHRINKAGE, _UTTERANCE_WEIGHT = 0.3, 2.0
_SAME_SPEAKER_DISTANCE = 50.0
"""The squared distance, in within-speaker variances, that the projection scales to 1."""


def encode_speakers() -> Iterator[list[np.ndarray]]:
    """For each speaker, the (frames, layers, width) of each utterance."""
    days = sorted(Path(str(files("courtscribe") / "case/demo_case/days")).glob("*.txt"))
    turns = [turn for day in days for turn in read_transcript(day).turns]
    texts = [turn.text for turn in turns if len(turn.tokens) >= 4]
    speech = [list(map(load_piper_voice(name), texts)) for name in VOICE_NAMES]
    encoder, rng = GraniteEngine()._encoder, np.random.default_rng(0)
    for index in range(_SPEAKER_COUNT):
        speaker, sources, utterances = SyntheticSpeaker.draw(rng), speech[index % len(speech)], []
        for choice in rng.choice(len(sources), _UTTERANCE_COUNT, replace=False):
            samples = speaker.convert_speech(sources[choice][:_MAX_UTTERANCE_SAMPLES], rng)
            samples = samples[: len(samples) // FRAME_SAMPLES * FRAME_SAMPLES]
            with torch.inference_mode():
                output = encoder(
                    [torch.from_numpy(samples * (0.05 / samples.std()))], EARLY_LAYER_COUNT
                )
            utterances.append(output.early_layers.float().cpu().numpy())
        yield utterances


def fit_projection(speakers: list[list[np.ndarray]]) -> dict[str, np.ndarray]:
    """Within a speaker, both the words and the whole utterances vary."""
    means, word_residuals, utterance_residuals = [], [], []
    for utterances in speakers:
        frames = [select_layers(utterance[2:-2]) for utterance in utterances]
        words = np.concatenate([_average_words(each) for each in frames])
        means.append(words.mean(0))
        word_residuals.append(words - means[-1])
        utterance_residuals.append([each.mean(0) - means[-1] for each in frames])
    words, utterances = np.concatenate(word_residuals), np.concatenate(utterance_residuals)
    within = words.T @ words / len(words)
    within += _UTTERANCE_WEIGHT * utterances.T @ utterances / len(utterances)
    layer_variances = np.diag(within).reshape(EARLY_LAYER_COUNT - 1, -1).mean(1)
    shrinkage = _SHRINKAGE * layer_variances.repeat(len(within) // len(layer_variances))
    factor = linalg.cholesky(within + np.diag(shrinkage), lower=True)
    centre = np.mean(means, 0)
    whitened_means = linalg.solve_triangular(factor, (means - centre).T, lower=True)
    directions = linalg.svd(whitened_means, full_matrices=False)[0][:, :_DIMENSION_COUNT]
    weight = linalg.solve_triangular(factor, directions, lower=True, trans="T")
    weight = np.ascontiguousarray(weight / np.sqrt(_SAME_SPEAKER_DISTANCE), np.float16)
    return {"weight": weight, "bias": -centre @ weight.astype(np.float32)}


def _average_words(frames: np.ndarray) -> np.ndarray:
    word_count = len(frames) // _WORD_FRAMES
    return frames[: word_count * _WORD_FRAMES].reshape(word_count, _WORD_FRAMES, -1).mean(1)


if __name__ == "__main__":
    save_file(fit_projection(list(encode_speakers())), PROJECTION_PATH)
