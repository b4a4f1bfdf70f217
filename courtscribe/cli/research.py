"""The researcher's commands."""

from dataclasses import asdict, replace
from pathlib import Path

import click

from courtscribe.cli import options as shared
from courtscribe.cli.options import PATH
from courtscribe.switching.monitor import MonitorSettings
from courtscribe.transcript.formats import read_transcript
from courtscribe.transcript.model import Transcript
from courtscribe.transcript.speakers import Speakers


@click.command()
@click.argument("reference", type=PATH)
@click.argument("hypothesis", type=PATH)
@click.option("--normaliser", type=click.Choice(["verbatim", "whisper"]), default="verbatim")
@click.option("--against", type=PATH, help="A second hypothesis, for a paired test.")
@click.option("--show-errors", is_flag=True, help="List each error with the words around it.")
@click.option(
    "--as-written", is_flag=True, help="Count every correction, punctuation and capitals too."
)
@shared.models_option(required=False)
@shared.speakers_option
@shared.json_option
def wer(
    reference: Path,
    hypothesis: Path,
    normaliser: str,
    against: Path | None,
    show_errors: bool,
    as_written: bool,
    models: Path | None,
    speakers: Speakers | None,
    as_json: bool,
) -> None:
    """Count word errors. With --models, also on the case's terms."""
    from courtscribe.eval.alignment import format_error_lines
    from courtscribe.eval.wer import compare_systems, compute_wer, compute_wer_interval
    from courtscribe.lm.folder import CaseModels

    reference_transcript, hypothesis_transcript = (
        read_transcript(path, speakers, allow_empty=True) for path in (reference, hypothesis)
    )
    if as_written:
        if against or models or normaliser != "verbatim":
            raise click.UsageError("--as-written takes no --against, --models or --normaliser.")
        _print_written_edits(reference_transcript, hypothesis_transcript, show_errors, as_json)
        return
    report = compute_wer(
        reference_transcript,
        hypothesis_transcript,
        normaliser,
        CaseModels(models) if models else None,
    )
    comparison = None
    if against:
        other_report = compute_wer(
            reference_transcript, read_transcript(against, speakers, allow_empty=True), normaliser
        )
        comparison = compare_systems(report.turn_errors, other_report.turn_errors)
    lines = list(format_error_lines(reference_transcript, report.pairs)) if show_errors else []
    if as_json:
        extras = {"against": comparison and asdict(comparison), "error_lines": lines}
        shared.print_json(report.to_dict() | {key: value for key, value in extras.items() if value})
        return
    for line in lines:
        click.echo(line)
    groups = [("all", report.total), *report.roles.items(), *report.speakers.items()]
    groups.append(("speaker-attributed", report.speaker_attributed))
    groups += [("case terms", report.term_errors)] if report.term_errors else []
    rows = [(name, f"{errors.rate:.2%}", *vars(errors).values()) for name, errors in groups]
    shared.print_table([("", "WER", "words", "substituted", "deleted", "inserted"), *rows])
    click.echo(
        "95% interval of the WER: {:.2%} to {:.2%}".format(
            *compute_wer_interval(report.turn_errors)
        )
    )
    click.echo(f"Correct words under the wrong speaker: {report.wrong_speaker_words}")
    click.echo(f"Reversed answers: {report.reversed_answers}")
    if comparison:
        low, high = comparison.interval
        click.echo(
            f"WER minus that of {against}: {comparison.difference:+.2%} "
            f"({low:+.2%} to {high:+.2%}), p = {comparison.p_value:.3f}"
        )


def _print_written_edits(
    reference: Transcript, hypothesis: Transcript, show_errors: bool, as_json: bool
) -> None:
    from courtscribe.eval.as_written import count_written_edits

    report = count_written_edits(reference, hypothesis)
    lines = [edit.describe() for edit in report.edits] if show_errors else []
    if as_json:
        shared.print_json(report.to_dict() | ({"error_lines": lines} if lines else {}))
        return
    for line in lines:
        click.echo(line)
    rows = [
        (kind, "-", "-") if count is None else (kind, count, f"{report.get_rate(count):.2%}")
        for kind, count in (*report.counts.items(), ("all", len(report.edits)))
    ]
    shared.print_table([("", "corrections", f"of {report.token_count} tokens"), *rows])
    if None in report.counts.values():
        click.echo("-: the reference does not mark this, so it is not counted.")


@click.command()
@click.argument("transcripts", type=PATH, nargs=-1, required=True)
@shared.models_option(required=True)
@shared.speakers_option
@shared.json_option
@click.option(
    "--strategy", "strategies", multiple=True, help="Score only this one; may be repeated."
)
@click.option(
    "--paper-baseline", is_flag=True, help="Use the transcripts' own perplexity as baseline."
)
@click.option("--plot", type=PATH, help="Draw local perplexity into this .png, .svg or .pdf.")
@shared.monitor_options
def perplexity(
    transcripts: tuple[Path, ...],
    models: Path,
    speakers: Speakers | None,
    as_json: bool,
    strategies: tuple[str, ...],
    paper_baseline: bool,
    plot: Path | None,
    monitor: MonitorSettings,
) -> None:
    """Measure effective perplexity under each strategy."""
    from courtscribe.eval.perplexity import (
        DEFAULT_STRATEGIES,
        apply_paper_baseline,
        compute_perplexity,
    )
    from courtscribe.lm.folder import CaseModels

    days, case_models = shared.read_transcripts(transcripts, speakers), CaseModels(models)
    if paper_baseline:
        monitor = apply_paper_baseline(monitor, days, case_models)
    reports = compute_perplexity(days, case_models, strategies or DEFAULT_STRATEGIES, monitor)
    if plot:
        from courtscribe.eval.plots import plot_local_perplexity

        plot_local_perplexity(days, case_models, monitor, plot)
    if as_json:
        shared.print_json({name: report.to_dict() for name, report in reports.items()})
        return
    columns = [
        [("all", report.total), *report.roles.items(), *report.speakers.items()]
        for report in reports.values()
    ]
    rows: list[list[object]] = [["", "words", "OOV", *reports]]
    for cells in zip(*columns, strict=True):
        name, totals = cells[0]
        values = (
            f"{strategy_totals.perplexity:.1f}" if strategy_totals.word_count else "-"
            for _, strategy_totals in cells
        )
        rows.append([name, totals.word_count, f"{totals.oov_rate:.1%}", *values])
    shared.print_table(rows)
    for name, report in reports.items():
        shares = report.to_dict()["model_shares"].items()
        click.echo(
            f"{name}: " + ", ".join(f"{share:.0%} of words {model}" for model, share in shares)
        )


@click.command()
@click.argument("transcript", type=PATH)
@shared.output_option("A directory for the tracks, speakers.csv and reference.json.")
@shared.speakers_option
@click.option("--skip", type=click.IntRange(0), default=0, help="Turns to leave out at the start.")
@click.option("--turns", type=click.IntRange(1), help="How many turns to speak.  [default: all]")
@click.option("--snr", default=18.0, help="Decibels of speech over noise.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Seeds the simulated room.")
def simulate(
    transcript: Path,
    output: Path,
    speakers: Speakers | None,
    skip: int,
    turns: int | None,
    snr: float,
    seed: int,
) -> None:
    """Generate a synthetic four-microphone recording of a transcript."""
    from courtscribe.audio.simulate import RoomSettings, synthesise_recording

    day = read_transcript(transcript, speakers)
    excerpt = replace(day, elements=day.turns[skip:][:turns])
    synthesise_recording(excerpt, output, settings=RoomSettings(snr=snr, seed=seed))
    shared.print_message(
        f"{output}: {len(excerpt.turns)} turns in synthetic voices and a simulated room"
    )
