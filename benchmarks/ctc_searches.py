"""Compare our CTC search with pyctcdecode's: same emissions, combined model and beam width."""

import gc
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import click
import torch
from peers import build_pyctc_decoder, cut_turns
from recordings import GROUPS, data_argument, prepare_recording, work_option

from courtscribe.asr.caching import encode_with_cache
from courtscribe.asr.parakeet import CtcEngine
from courtscribe.asr.scorer import create_fusion_scorer
from courtscribe.audio import SAMPLE_RATE
from courtscribe.eval.wer import ErrorCounts, compute_wer
from courtscribe.inference.conformer import FRAME_SECONDS
from courtscribe.lm.folder import CaseModels
from courtscribe.lm.lexicon import load_english_lexicon
from courtscribe.transcript.tokens import tokenise


@click.command(help=__doc__)
@data_argument
@work_option
@click.option("--group", type=click.Choice(list(GROUPS)), default="test")
@click.option("--beam", "beams", multiple=True, default=[16, 100])
@click.option("--alpha", default=0.3, help="pyctcdecode's weight.")
@click.option("--beta", default=1.0, help="pyctcdecode's bonus.")
def main(
    data_directory: Path,
    work_directory: Path,
    group: str,
    beams: list[int],
    alpha: float,
    beta: float,
) -> None:
    engine = CtcEngine()
    encode = partial(encode_with_cache, engine, work_directory / "encoded")
    labels = [piece.replace(" ", "\u2581") for piece in engine.search.pieces]
    labels[0] = "<unk>"
    load_english_lexicon()  # Loading is timed for neither search.
    results: dict[tuple[int, str], tuple[ErrorCounts, float]] = {}
    for recording in (
        prepare_recording(name, data_directory, work_directory) for name in GROUPS[group]
    ):
        segments = [
            torch.from_numpy(segment.copy()).split(30 * SAMPLE_RATE)
            for segment in cut_turns(recording)[1]
        ]
        emissions = [
            torch.cat([encode([piece])[0] for piece in segment if len(piece) > 1000]).numpy()
            for segment in segments
        ]
        models = CaseModels(recording.model_directory)
        pyctc_decoder = build_pyctc_decoder(labels, recording.model_directory, alpha, beta)
        combined, _ = models["combined"], models.lexicon

        def decode_with_courtscribe(frames, beam, models=models, combined=combined):
            scorer = create_fusion_scorer(models, combined, engine.traits.fusion)
            return " ".join(
                word.text for word in engine.search(frames, scorer, beam, FRAME_SECONDS)
            )

        for beam in beams:
            for name, search in (
                ("courtscribe", decode_with_courtscribe),
                ("pyctcdecode", pyctc_decoder.decode),
            ):
                gc.collect()
                start_time = time.perf_counter()
                texts = [search(frames, beam) for frames in emissions]
                seconds = time.perf_counter() - start_time
                reference = recording.reference
                turns = tuple(
                    replace(turn, tokens=tokenise(text))
                    for turn, text in zip(reference.turns, texts, strict=True)
                )
                errors, total_seconds = results.get((beam, name), (ErrorCounts(), 0))
                new_errors = compute_wer(
                    reference, replace(reference, elements=turns), "whisper"
                ).total
                results[beam, name] = (errors + new_errors, total_seconds + seconds)
    for (beam, name), (errors, seconds) in results.items():
        click.echo(
            f"beam {beam} {name}: {errors.errors} errors, {errors.rate:.2%}, {seconds:.2f} s"
        )


if __name__ == "__main__":
    main()
