"""Run one peer on one recording.

It gets each reference turn, cut from the right track. A real hearing's times are not exact, so
there it gets each track's speech as Silero cuts it.

python benchmarks/peers.py PEER RECORDING_DIRECTORY MODEL_DIRECTORY OUTPUT_PATH
"""

import json
import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from recordings import BenchmarkRecording, read_tracks

from courtscribe.audio import SAMPLE_RATE
from courtscribe.audio.recording import Samples
from courtscribe.lm.folder import CaseModels
from courtscribe.runtime.pretrained import CTC, GRANITE, TRANSDUCER
from courtscribe.transcript.formats import write_transcript
from courtscribe.transcript.model import Role, Transcript, Turn, create_turn
from courtscribe.transcript.tokens import tokenise

_MARGIN_SECONDS = 0.1
_WINDOW_SAMPLES = 30 * SAMPLE_RATE
_SECONDS_PER_BATCH = 60
# faster-whisper keeps only the first 223 tokens of its hotwords.
_MAX_HOTWORDS = 60


def transcribe_with_turbo(
    segments: list[Samples], model_directory: Path, hotwords: bool = False
) -> list[str]:
    """faster-whisper's batched pipeline in int8, on `segments` concatenated in time order."""
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    windows: list[list[tuple[int, Samples]]] = [[]]
    for index, segment in enumerate(segments):
        for piece in _split_to_window_size(segment):
            if sum(len(samples) for _, samples in windows[-1]) + len(piece) > _WINDOW_SAMPLES:
                windows.append([])
            windows[-1].append((index, piece))
    ends = np.cumsum([sum(len(samples) for _, samples in window) for window in windows])
    starts = [0, *ends[:-1]]
    model = WhisperModel(
        os.environ["TURBO_CT2"], "cpu", compute_type="int8", cpu_threads=os.cpu_count() or 1
    )
    decoded_segments, _ = BatchedInferencePipeline(model).transcribe(
        np.concatenate([samples for window in windows for _, samples in window]),
        language="en",
        clip_timestamps=[
            {"start": start / SAMPLE_RATE, "end": end / SAMPLE_RATE}
            for start, end in zip(starts, ends, strict=True)
        ],
        hotwords=_get_frequent_terms(model_directory) if hotwords else None,
    )
    # faster-whisper does not separate turns, so a window's text is assigned to its first turn.
    texts = [""] * len(segments)
    for decoded_segment in decoded_segments:
        window = int(np.searchsorted(ends, (decoded_segment.start + 0.01) * SAMPLE_RATE))
        texts[windows[window][0][0]] += decoded_segment.text
    return texts


def _split_to_window_size(segment: Samples) -> Iterator[Samples]:
    """Split a `segment` longer than one window at its lowest-energy quarter second."""
    step = SAMPLE_RATE // 4
    while len(segment) > _WINDOW_SAMPLES:
        energy = segment[_WINDOW_SAMPLES // 2 : _WINDOW_SAMPLES].reshape(-1, step).std(1)
        split_index = _WINDOW_SAMPLES // 2 + int(energy.argmin()) * step + step // 2
        yield segment[:split_index]
        segment = segment[split_index:]
    yield segment


def _get_frequent_terms(model_directory: Path) -> str:
    from wordfreq import zipf_frequency

    case_models = CaseModels(model_directory)
    words_by_frequency = sorted(
        case_models.lexicon.counts, key=case_models.lexicon.get_frequency, reverse=True
    )
    terms = [word for word in words_by_frequency[:4000] if zipf_frequency(word, "en") < 3.5][
        :_MAX_HOTWORDS
    ]
    return ", ".join(case_models.forms.written.get(term, term) for term in terms)


def _generate_batches(model_name: str, segments: list[Samples]):
    """Yield (segment indices, processor, model, inputs), batched by length, in transformers."""
    import torch
    from transformers import AutoModelForCTC, AutoModelForTDT, AutoProcessor

    torch.set_grad_enabled(False)
    use_bf16 = torch.cpu._is_avx512_bf16_supported() and "COURTSCRIBE_ARITHMETIC" not in os.environ
    dtype = torch.bfloat16 if use_bf16 else torch.float32
    processor = AutoProcessor.from_pretrained(model_name)
    model = (AutoModelForTDT if "tdt" in model_name else AutoModelForCTC).from_pretrained(
        model_name, dtype=dtype
    )
    pending_indices = sorted(range(len(segments)), key=lambda index: -len(segments[index]))
    while pending_indices:
        batch_size = max(1, _SECONDS_PER_BATCH * SAMPLE_RATE // len(segments[pending_indices[0]]))
        batch, pending_indices = pending_indices[:batch_size], pending_indices[batch_size:]
        inputs = processor([segments[index] for index in batch], sampling_rate=SAMPLE_RATE)
        yield batch, processor, model, inputs.to("cpu", dtype=dtype)


def transcribe_with_transducer(segments: list[Samples], model_directory: Path) -> list[str]:
    texts = {}
    for batch, processor, model, inputs in _generate_batches(TRANSDUCER, segments):
        sequences = model.generate(**inputs, return_dict_in_generate=True).sequences
        texts |= zip(
            batch, processor.batch_decode(sequences, skip_special_tokens=True), strict=True
        )
    return [texts[index] for index in range(len(segments))]


def transcribe_with_granite(segments: list[Samples], model_directory: Path) -> list[str]:
    texts = {}
    for batch, processor, model, inputs in _generate_batches(GRANITE, segments):
        decoded = processor.batch_decode(model.generate(**inputs), skip_special_tokens=True)
        texts |= zip(batch, decoded, strict=True)
    return [texts[index] for index in range(len(segments))]


def build_pyctc_decoder(
    labels: list[str], model_directory: Path, alpha: float = 0.3, beta: float = 1.0
):
    """Uses the combined model. `alpha` and `beta` are from a grid search on -tune recordings."""
    from pyctcdecode import build_ctcdecoder

    unigrams = json.loads((model_directory / "words.json").read_bytes())["counts"]
    arpa = str(model_directory / "combined.arpa")
    return build_ctcdecoder(labels, arpa, list(unigrams), alpha, beta, unk_score_offset=-3)


def transcribe_with_pyctcdecode(segments: list[Samples], model_directory: Path) -> list[str]:
    texts, decoder = {}, None
    for batch, processor, model, inputs in _generate_batches(CTC, segments):
        labels = processor.tokenizer.convert_ids_to_tokens(range(model.config.vocab_size))
        decoder = decoder or build_pyctc_decoder(labels, model_directory)
        lengths = model._get_subsampling_output_length(inputs.attention_mask.sum(1))
        emissions = model(**inputs).logits.float().log_softmax(2)
        for index, frames, length in zip(batch, emissions, lengths, strict=True):
            texts[index] = decoder.decode(frames[:length].numpy(), beam_width=32)
    return [texts[index] for index in range(len(segments))]


PEERS = {
    "turbo": transcribe_with_turbo,
    "turbo-hotwords": partial(transcribe_with_turbo, hotwords=True),
    "transducer": transcribe_with_transducer,
    "granite": transcribe_with_granite,
    "pyctcdecode": transcribe_with_pyctcdecode,
}


def find_voiced_turns(recording: BenchmarkRecording, tracks: Samples) -> list[Turn]:
    from faster_whisper.vad import VadOptions, get_speech_timestamps

    # Silero's default threshold of 0.5 drops quiet speech.
    options = VadOptions(0.15, max_speech_duration_s=28, min_silence_duration_ms=500)
    speakers = {recording.get_track(turn): turn.speaker for turn in recording.reference.turns}
    turns = (
        create_turn(
            speakers[track], Role.OTHER, "", span["start"] / SAMPLE_RATE, span["end"] / SAMPLE_RATE
        )
        for track, samples in enumerate(tracks, 1)
        for span in get_speech_timestamps(samples, options)
    )
    return sorted(turns, key=lambda turn: turn.start)


def cut_turns(recording: BenchmarkRecording) -> tuple[list[Turn], list[Samples]]:
    tracks = read_tracks(recording.tracks)
    turns, margin = recording.reference.turns, _MARGIN_SECONDS
    if recording.is_hearing:
        turns, margin = find_voiced_turns(recording, tracks), 0
    return list(turns), [
        tracks[
            recording.get_track(turn) - 1,
            round(max(turn.start - margin, 0) * SAMPLE_RATE) : round(
                (turn.end + margin) * SAMPLE_RATE
            ),
        ]
        for turn in turns
    ]


if __name__ == "__main__":
    peer, (directory, model_directory, output_path) = sys.argv[1], map(Path, sys.argv[2:])
    turns, segments = cut_turns(BenchmarkRecording(directory.name, directory, model_directory))
    texts = PEERS[peer](segments, model_directory)
    elements = (
        replace(turn, tokens=tokenise(text.strip()))
        for turn, text in zip(turns, texts, strict=True)
    )
    write_transcript(Transcript(directory.name, tuple(elements)), output_path)
