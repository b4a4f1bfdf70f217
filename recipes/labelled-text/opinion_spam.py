"""Todd, Voss and Hong's second task: fake hotel reviews as anomalies."""

import random
from pathlib import Path

import click
import numpy as np

from courtscribe.anomaly import contrastive
from courtscribe.anomaly.baselines import TopicDistance
from courtscribe.anomaly.gpt2 import Gpt2
from courtscribe.anomaly.learning.examples import read_labelled_texts
from courtscribe.anomaly.passages import split_into_chunks
from courtscribe.eval.detection import area_under_roc, best_f1, plot_roc
from courtscribe.runtime.files import read_text
from courtscribe.runtime.pretrained import GPT2
from courtscribe.transcript.model import Role, create_turn

_TRAINING_REVIEW_COUNT = 2000


@click.command(help=__doc__)
@click.argument("data_directory", metavar="DATA", type=click.Path(exists=True, path_type=Path))
@click.option(
    "-o", "--work", "work_directory", type=click.Path(path_type=Path), default="work/labelled-text"
)
@click.option("--chunk", default=256, help="Each review is scored by its first chunk.")
@click.option("--seconds", default=300.0, help="The time limit of adaptation.")
def main(data_directory: Path, work_directory: Path, chunk: int, seconds: float) -> None:
    texts, labels = read_labelled_texts(
        data_directory / "labelled-text/opinion-spam.csv", "text", "deceptive"
    )
    true_labels = [label == "deceptive" for label in labels]
    unlabelled_reviews = read_text(data_directory / "labelled-text/hotel-reviews.txt").splitlines()
    training_reviews = random.Random(0).sample(unlabelled_reviews, _TRAINING_REVIEW_COUNT)
    plain_model, adapted_path = Gpt2(GPT2), work_directory / "hotels.safetensors"
    if not adapted_path.exists():
        contrastive.adapt_model(
            plain_model,
            GPT2,
            [[create_turn("", Role.WITNESS, text)] for text in training_reviews],
            adapted_path,
            seconds,
        )
    chunks = [
        next(split_into_chunks([create_turn("", Role.WITNESS, text)], plain_model.tokenizer, chunk))
        for text in texts
    ]
    adapted_surprisals, plain_surprisals = (
        contrastive.score_chunks(model, chunks) for model in (Gpt2(GPT2, adapted_path), plain_model)
    )
    beta = contrastive.read_fitted_beta(adapted_path, GPT2)
    methods = {
        f"contrastive, beta fitted ({beta:.2f})": contrastive.compute_contrastive_perplexity(
            adapted_surprisals, plain_surprisals, beta
        ),
        "contrastive, beta = 1": contrastive.compute_contrastive_perplexity(
            adapted_surprisals, plain_surprisals, 1
        ),
        "adapted model alone": adapted_surprisals.chunk_perplexities,
        "LDA": TopicDistance(training_reviews)(texts),
    }
    for name, scores in (methods | {"every review is fake": np.ones(len(texts))}).items():
        click.echo(
            f"{name}: best F1 {best_f1(true_labels, scores):.3f}, "
            f"AUC {area_under_roc(true_labels, scores):.3f}"
        )
    plot_roc(true_labels, methods, work_directory / "opinion-spam-roc.png")


if __name__ == "__main__":
    main()
