"""Compare `cuda-fp16` with `fp32` on the CPU, and time the encoders and Whisper's decoder.

The default models are built at full size with random weights, so only their configuration and
tokenizer files are needed. Errors are relative L2 norms, the maximum over all outputs.
"""

import os
import shutil
import time
from collections.abc import Callable, Iterable, Sequence
from importlib.resources import files
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

import click
import torch
import transformers
from safetensors.torch import save_file
from torch import Tensor, nn

from courtscribe.anomaly.embeddings import SentenceEncoder
from courtscribe.anomaly.gpt2 import Gpt2
from courtscribe.asr.engine import Engine
from courtscribe.asr.granite import GraniteEngine
from courtscribe.asr.parakeet import CtcEngine, TransducerEngine
from courtscribe.asr.whisper import WhisperEngine
from courtscribe.audio import SAMPLE_RATE
from courtscribe.inference.compute_type import COMPUTE_TYPES
from courtscribe.inference.granite import FRAME_SAMPLES
from courtscribe.inference.threads import create_encoder_pool
from courtscribe.runtime import pretrained

REFERENCE = "fp32"
BEAM_SIZE = 4
STEP_COUNT = 100


def write_random_checkpoint(name: str, output_root: Path, layer_count: int | None) -> None:
    model_files = pretrained.WHISPER_FILES if name == pretrained.WHISPER else pretrained.MODEL_FILES
    json_files = [file for file in model_files if file != pretrained.WEIGHTS]
    source_directory = pretrained.locate_model(name, json_files)
    output_directory = output_root / Path(name).name
    output_directory.mkdir()
    for file in json_files:
        shutil.copyfile(source_directory / file, output_directory / file)
    config = transformers.AutoConfig.from_pretrained(output_directory)
    if layer_count:
        getattr(config, "encoder_config", config).num_hidden_layers = layer_count
        config.to_json_file(output_directory / "config.json", use_diff=False)
    model = getattr(transformers, config.architectures[0])(config)
    for module in model.modules():
        # The default initialisation attenuates the subsampler's output to fp16's subnormal range.
        if isinstance(module, nn.Conv2d):
            nn.init.kaiming_normal_(module.weight)
        if isinstance(getattr(module, "bias", None), nn.Parameter):
            nn.init.normal_(module.bias, std=0.02)
    tensors = {key: tensor.clone() for key, tensor in model.state_dict().items()}
    save_file(tensors, output_directory / pretrained.WEIGHTS)


def load_model[Model](factory: Callable[[], Model], compute_type: str, root: Path) -> Model:
    with patch.dict(os.environ, COURTSCRIBE_ARITHMETIC=compute_type, COURTSCRIBE_WEIGHTS=str(root)):
        return factory()


def generate_windows(engine: Engine, window_count: int) -> list[Tensor]:
    """Modulated noise. Lengths vary as in a recording, because kernels are cached per shape."""
    max_length = round(engine.traits.window_seconds * SAMPLE_RATE)
    lengths = torch.randint(max_length * 2 // 3, max_length, (window_count,))
    lengths = (lengths // FRAME_SAMPLES * FRAME_SAMPLES).tolist()
    return [torch.randn(n) * torch.linspace(0, 200, n).sin() / 14 for n in lengths]


def print_error(label: str, actual: Iterable[Tensor], expected: Iterable[Tensor]) -> None:
    errors = [
        (output.float().cpu() - reference).norm() / reference.norm()
        for output, reference in zip(actual, expected, strict=True)
    ]
    print(f"  {label}: error {torch.stack(errors).max():.1e}")


def measure_encoder_speed(engine: Engine) -> float:
    """Return the seconds of audio encoded per second, for one new batch."""
    windows = generate_windows(engine, engine.batch_size)
    start_time = time.perf_counter()
    # Reading a value waits for the device's queued kernels.
    engine.encode(windows)[-1].sum().item()
    return sum(map(len, windows)) / SAMPLE_RATE / (time.perf_counter() - start_time)


def run_decoder_steps(engine: WhisperEngine, frames: Tensor) -> tuple[list[Tensor], list[Tensor]]:
    """Return the logits and alignment attention of each step, for a fixed token sequence."""
    decoder, all_logits, all_attention = engine._decoder, [], []
    state = decoder.decode_step([engine._vocabulary.prompt], decoder.create_state(frames))[2]
    beams = [0] * BEAM_SIZE
    for tokens in torch.arange(STEP_COUNT * BEAM_SIZE).view(STEP_COUNT, BEAM_SIZE, 1).tolist():
        logits, attention, state = decoder.decode_step(tokens, state.select_beams(beams))
        all_logits.append(logits.cpu())
        all_attention.append(attention.cpu())
        beams = list(reversed(range(BEAM_SIZE)))
    return all_logits, all_attention


def run_encoder(engine: Engine, windows: Sequence[Tensor]) -> Sequence[Tensor]:
    if not isinstance(engine, GraniteEngine):
        return engine.encode(windows)
    # Its encoding holds the indices of the best tokens, which no norm can compare.
    return engine._encoder(windows).logits.split([len(each) // FRAME_SAMPLES for each in windows])


def benchmark_engine(engine: Engine, reference: Engine, batch_count: int) -> None:
    with create_encoder_pool(1) as pool:
        first_speed, *speeds = pool.map(measure_encoder_speed, [engine] * (batch_count + 1))
    print(
        f"  audio seconds per second, batch size {engine.batch_size}: median {median(speeds):.0f}, "
        f"range {min(speeds):.0f} to {max(speeds):.0f}, first batch {first_speed:.0f}"
    )
    windows = generate_windows(engine, 2)
    windows.append(windows[0][: 12 * FRAME_SAMPLES])
    expected = [run_encoder(reference, [window])[0] for window in windows]
    unbatched = [run_encoder(engine, [window])[0] for window in windows]
    print_error("encoder, batched", run_encoder(engine, windows), expected)
    print_error("encoder, unbatched", unbatched, expected)
    if isinstance(engine, WhisperEngine) and isinstance(reference, WhisperEngine):
        for label in ("first", "second"):
            start_time = time.perf_counter()
            logits, attention = run_decoder_steps(engine, unbatched[0])
            milliseconds = (time.perf_counter() - start_time) * 1000 / STEP_COUNT
            print(f"  decoder step, {BEAM_SIZE} beams, {label} window: {milliseconds:.1f} ms")
        expected_logits, expected_attention = run_decoder_steps(reference, expected[0])
        print_error("decoder logits", logits, expected_logits)
        print_error("decoder attention", attention, expected_attention)


def compute_surprisals(model: Gpt2, lines: Sequence[str]) -> list[Tensor]:
    chunks = [model.tokenizer.encode(line).ids for line in (*lines[:8], "\n".join(lines))]
    return list(map(torch.from_numpy, model.compute_surprisals(chunks)))


@click.command(help=__doc__)
@click.option("--compute-type", type=click.Choice(list(COMPUTE_TYPES)), default="cuda-fp16")
@click.option("--batches", "batch_count", type=click.IntRange(1), default=10, help="Timed batches.")
@click.option("--layers", "layer_count", type=click.IntRange(1), help="Fewer, for a smoke test.")
def main(compute_type: str, batch_count: int, layer_count: int | None) -> None:
    if COMPUTE_TYPES[compute_type].device == "cuda":
        if not torch.cuda.is_available():
            raise click.UsageError(f"--compute-type {compute_type} requires a CUDA device.")
        print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}")
    torch.manual_seed(0)
    with TemporaryDirectory() as directory:
        root = Path(directory)

        def load_pair[Model](name: str, factory: Callable[[], Model]) -> tuple[Model, Model]:
            print(name)
            write_random_checkpoint(name, root, layer_count)
            return load_model(factory, compute_type, root), load_model(factory, REFERENCE, root)

        benchmark_engine(*load_pair(pretrained.TRANSDUCER, TransducerEngine), batch_count)
        benchmark_engine(*load_pair(pretrained.GRANITE, GraniteEngine), batch_count)
        benchmark_engine(*load_pair(pretrained.CTC, CtcEngine), batch_count)
        benchmark_engine(*load_pair(pretrained.WHISPER, WhisperEngine), batch_count)
        text = (files("courtscribe") / "case/demo_case/days/day1.txt").read_text("utf-8")
        lines = [line for line in text.splitlines() if line.strip()]
        models = load_pair(pretrained.GPT2, lambda: Gpt2(pretrained.GPT2))
        print_error("surprisals", *(compute_surprisals(model, lines) for model in models))
        encoders = load_pair(pretrained.SENTENCE_ENCODER, SentenceEncoder)
        print_error("embeddings", *(torch.from_numpy(encode(lines)) for encode in encoders))


if __name__ == "__main__":
    main()
