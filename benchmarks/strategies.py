"""Word errors for each engine and strategy, and the short answers. Each engine encodes once."""

from collections import Counter
from pathlib import Path

import click
from recordings import GROUPS, data_argument, prepare_recording, work_option
from wordfreq import zipf_frequency

from courtscribe.asr.registry import ENGINES, load_engine
from courtscribe.case.transcribe import TranscribeOptions, transcribe_segments
from courtscribe.eval.alignment import AlignedPair
from courtscribe.eval.wer import ErrorCounts, compare_systems, compute_wer
from courtscribe.lm.folder import CaseModels
from courtscribe.text.normalise import normalise
from courtscribe.transcript.model import Role


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command("table")
@data_argument
@work_option
@click.option("--group", type=click.Choice(list(GROUPS)), default="test")
@click.option("--engine", "engines", multiple=True, default=list(ENGINES))
@click.option("--weight", type=float, help="Replaces the engine's fusion weight.")
def print_table(
    data_directory: Path, work_directory: Path, group: str, engines: list[str], weight: float | None
) -> None:
    """Errors, WER in percent, and the paired test against `none`."""
    recordings = [prepare_recording(name, data_directory, work_directory) for name in GROUPS[group]]
    for name in engines:
        engine, baseline_errors = load_engine(name), None
        for strategy in ("none", "hybrid", "adaptive"):
            options = TranscribeOptions(
                engine=engine,
                strategy=strategy,
                fusion_weight=weight,
                cache=work_directory / "encoded",
                detect_language=False,
            )
            turn_errors = []
            for recording in recordings:
                hypothesis = transcribe_segments(recording.segmenter, recording.models, options)
                turn_errors += recording.score_transcript(hypothesis).turn_errors
            baseline_errors = baseline_errors or turn_errors
            total = sum(turn_errors, ErrorCounts())
            p_value = compare_systems(turn_errors, baseline_errors).p_value
            click.echo(
                f"{name} {strategy}: {total.errors} errors, {total.insertions} added words, "
                f" {total.rate:.2%}, p = {p_value:.3f}"
            )


@main.command("causes")
@data_argument
@work_option
@click.option("--group", type=click.Choice(list(GROUPS)), default="hearings-tune")
def count_causes(data_directory: Path, work_directory: Path, group: str) -> None:
    """The reference words that the transducer misses without case models, by kind of word."""
    counts: Counter[str] = Counter()
    options = TranscribeOptions(
        engine="transducer", detect_language=False, cache=work_directory / "encoded"
    )
    for recording in (prepare_recording(n, data_directory, work_directory) for n in GROUPS[group]):
        if recording.has_earlier_days:
            draft = transcribe_segments(recording.segmenter, None, options)
            counts.update(
                classify_error(pair, recording.models)
                for pair in recording.score_transcript(draft).pairs
                if pair.reference and not pair.is_correct
            )
    for cause, count in counts.most_common():
        click.echo(f"{cause}: {count}")


def classify_error(pair: AlignedPair, models: CaseModels) -> str:
    word = pair.reference.word
    if not word.isalpha():
        return "a figure"
    if zipf_frequency(word, "en") < 4:
        return (
            f"a rare word, {'in' if models.lexicon.get_frequency(word) else 'not in'} earlier text"
        )
    return f"a common word, {'replaced' if pair.hypothesis else 'omitted'}"


@main.command("answers")
@data_argument
@work_option
@click.option("--preset", default="standard")
def score_answers(data_directory: Path, work_directory: Path, preset: str) -> None:
    """An answer is correct if it equals the text of all witness turns that are nearest to it."""
    recording = prepare_recording("short-answers", data_directory, work_directory)
    hypothesis = transcribe_segments(
        recording.segmenter, recording.models, TranscribeOptions(preset)
    )
    answers = [turn for turn in recording.reference.turns if turn.role is Role.WITNESS]
    texts = [""] * len(answers)
    for turn in (turn for turn in hypothesis.turns if turn.role is Role.WITNESS):
        distances = [abs(answer.start - turn.start) for answer in answers]
        texts[distances.index(min(distances))] += " " + turn.text
    correct_count, answer_count = 0, len(answers)
    for answer, text in zip(answers, texts, strict=True):
        if normalise(text) == normalise(answer.text):
            correct_count += 1
        else:
            click.echo(f"{answer.location} {answer.text!r} came out as {text.strip()!r}")
    reversal_count = compute_wer(recording.reference, hypothesis).reversed_answers
    click.echo(f"{correct_count} of {answer_count} answers right, {reversal_count} reversed")


if __name__ == "__main__":
    main()
