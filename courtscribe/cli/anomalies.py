"""The command that ranks passages."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from courtscribe.anomaly.settings import METHODS, AnomalySettings
from courtscribe.cli import options as shared
from courtscribe.cli.options import PATH
from courtscribe.errors import CourtscribeError
from courtscribe.transcript.speakers import Speakers

if TYPE_CHECKING:
    from courtscribe.anomaly.findings import Finding, Ranking
    from courtscribe.case.batch import Cluster

_DEFAULT_TOP_COUNT = 10


@click.command()
@click.argument("transcripts", type=PATH, nargs=-1, required=True)
@shared.models_option(required=True)
@shared.speakers_option
@shared.json_option
@click.option(
    "-o",
    "--output",
    "outputs",
    type=PATH,
    multiple=True,
    help="A .html or .csv report; may be repeated.",
)
@click.option(
    "--top",
    type=click.IntRange(1),
    help=f"Passages for each transcript.  [default: {_DEFAULT_TOP_COUNT}; all in JSON]",
)
@click.option("--threshold", type=float, help="Keep passages that score this or more.")
@click.option(
    "--clean", type=PATH, multiple=True, help="A transcript known to be ordinary; gives p-values."
)
@click.option(
    "--level", type=click.FloatRange(0, 1), help="Keep passages with this p-value or less."
)
@click.option(
    "--method",
    type=click.Choice(METHODS),
    help="The default score, the published one, or its baselines.",
)
@click.option(
    "--chunk", type=click.IntRange(16, 512), help="Tokens in a passage of the published score."
)
@click.option(
    "--beta", type=click.FloatRange(0), help="For the published score.  [default: fitted]"
)
@click.option("--marks", type=PATH, help="A file of your verdicts, which re-rank the rest.")
@click.option(
    "--ask", is_flag=True, help="Ask for a verdict on each passage, and keep it in --marks."
)
@shared.ray_options
def anomalies(
    transcripts: tuple[Path, ...],
    models: Path,
    speakers: Speakers | None,
    as_json: bool,
    outputs: tuple[Path, ...],
    top: int | None,
    threshold: float | None,
    clean: tuple[Path, ...],
    level: float | None,
    method: str | None,
    chunk: int | None,
    beta: float | None,
    marks: Path | None,
    ask: bool,
    cluster: "Cluster | None",
) -> None:
    """Rank the passages of one or many transcripts, most unusual first."""
    from courtscribe.anomaly.learning.labels import LabelStore
    from courtscribe.anomaly.report import pool_findings, require_report_format, write_report
    from courtscribe.case.archive import RankingJob, rank_transcripts, score_clean_transcripts

    if (level is not None and not clean) or (ask and (as_json or not marks)):
        raise CourtscribeError("--level needs --clean, and --ask needs --marks and no --json.")
    for output in outputs:
        require_report_format(output)
    method = method or ("default" if chunk is None and beta is None else "contrastive")
    settings = AnomalySettings(method, chunk or AnomalySettings.chunk, beta)
    if top is None and not (as_json or ask) and threshold is None and level is None:
        top = _DEFAULT_TOP_COUNT
    job = RankingJob(models.absolute(), settings, speakers, top, threshold, level)
    job = replace(job, marks=LabelStore(marks).read_labels() if marks and not ask else {})
    job = replace(job, clean_scores=score_clean_transcripts(job, clean, cluster) if clean else ())
    outcomes = list(
        shared.track_outcomes(rank_transcripts(job, transcripts, cluster), len(transcripts))
    )
    rankings = [outcome.result for outcome in outcomes if outcome.result]
    for output in outputs if rankings else ():
        write_report(rankings, output)
    if ask and marks:
        _prompt_for_labels(rankings, marks)
    elif as_json and rankings:
        shared.print_json(
            [{"transcript": name, **asdict(finding)} for name, finding in pool_findings(rankings)]
        )
    elif not outputs:
        for rank, (name, finding) in enumerate(pool_findings(rankings), 1):
            _print_finding(f"{rank}. {name}", finding)
    shared.raise_failures(outcome.failure for outcome in outcomes)


def _print_finding(heading: str, finding: "Finding") -> None:
    p_value_text = f", p = {finding.p_value:.2g}" if finding.p_value else ""
    click.echo(
        f"{heading} {finding.location}: {finding.kind}, score {finding.score:.1f}{p_value_text}"
    )
    click.echo(f"   {finding.speaker}: {finding.text}\n   ({finding.reason})")


def _prompt_for_labels(rankings: list["Ranking"], labels_path: Path) -> None:
    from courtscribe.anomaly.learning.labels import NOT_RELEVANT, RELEVANT, LabelStore
    from courtscribe.anomaly.report import pool_findings

    labels = LabelStore(labels_path)
    while True:
        marks = labels.read_labels()
        ranked = pool_findings([ranking.apply_feedback(marks, rankings) for ranking in rankings])
        if (
            entry := next(
                (candidate for candidate in ranked if candidate[1].key not in marks), None
            )
        ) is None:
            return
        _print_finding(*entry)
        answer = click.prompt(
            "Relevant? Yes, no or quit", "q", type=click.Choice(["y", "n", "q"], False)
        )
        if answer == "q":
            return
        labels.set_label(entry[1].key, RELEVANT if answer == "y" else NOT_RELEVANT)
