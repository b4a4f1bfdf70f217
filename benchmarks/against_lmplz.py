"""Compare our Kneser-Ney estimates with lmplz's on the same text, both queried through KenLM."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import kenlm

from courtscribe.lm.estimate import NgramOptions, estimate_models, extract_utterances
from courtscribe.lm.forms import WrittenForms
from courtscribe.transcript.formats import read_transcript


def compute_arpa_perplexity(arpa_path: Path, sentences: list[str]) -> float:
    model = kenlm.Model(str(arpa_path))
    scores = [score for text in sentences for score, _, oov in model.full_scores(text) if not oov]
    return 10 ** (-sum(scores) / len(scores))


@click.command(help=__doc__ + " The last of DAYS is the test text.")
@click.argument("lmplz")
@click.argument("days", nargs=-1, required=True)
def main(lmplz: str, days: list[str]) -> None:
    *training_days, test_day = (extract_utterances(read_transcript(day)) for day in days)
    text = "".join(" ".join(turn.words) + "\n" for day in training_days for turn in day)
    sentences = [" ".join(turn.words) for turn in test_day]
    for order in (3, 4):
        with TemporaryDirectory() as temporary_directory:
            model_directory = Path(temporary_directory)
            estimate_models(
                training_days, [], NgramOptions(order), model_directory, WrittenForms(), ()
            )
            command = [
                lmplz,
                "-o",
                str(order),
                "-S",
                "500M",
                "--arpa",
                model_directory / "lmplz.arpa",
            ]
            subprocess.run(command, input=text.encode(), check=True, capture_output=True)
            courtscribe_perplexity, lmplz_perplexity = (
                compute_arpa_perplexity(model_directory / f"{name}.arpa", sentences)
                for name in ("combined", "lmplz")
            )
        click.echo(
            f"order {order}: ours {courtscribe_perplexity:.3f}, lmplz {lmplz_perplexity:.3f}, "
            f"{courtscribe_perplexity / lmplz_perplexity - 1:+.3%}"
        )


if __name__ == "__main__":
    main()
