"""Evaluate each ranking method on held-out days with model-written anomalies and garbled decoys."""

import time
from dataclasses import replace
from pathlib import Path

import click
from planting import TRAINING_DAYS_BY_CASE, build_injected_day, read_days

from courtscribe.anomaly.findings import MISRECOGNISED, Ranking
from courtscribe.anomaly.ranking import Ranker
from courtscribe.anomaly.settings import METHODS, AnomalySettings
from courtscribe.case.train import train
from courtscribe.eval import detection
from courtscribe.eval.detection import Reading
from courtscribe.lm.folder import MANIFEST_FILE, CaseModels


def has_overlap(span: slice, targets: list[slice]) -> bool:
    return any(span.start < target.stop and span.stop > target.start for target in targets)


def get_ranking(
    data_directory: Path, work_directory: Path, case: str, split: str, method: str
) -> Ranking:
    """The ranking is cached in `work_directory`, so that an interrupted benchmark resumes."""
    model_directory = work_directory / "models" / f"{case}-{TRAINING_DAYS_BY_CASE[case]}"
    path = work_directory / f"{case}.{split}.{method}.safetensors"
    if not (model_directory / MANIFEST_FILE).exists():
        train(read_days(data_directory, case, slice(TRAINING_DAYS_BY_CASE[case])), model_directory)
    if method == "adapted":
        contrastive_ranking = get_ranking(
            data_directory, work_directory, case, split, "contrastive"
        )
        adapted_findings = [
            replace(finding, score=finding.measures["adapted"])
            for finding in contrastive_ranking.findings
        ]
        return replace(contrastive_ranking, findings=adapted_findings).sort_by_score()
    if not path.exists():
        ranker = Ranker(CaseModels(model_directory), AnomalySettings(method))
        day = build_injected_day(data_directory, case, split)
        start_time = time.perf_counter()
        ranker.rank_transcript(day.transcript).save(path)
        word_count = sum(len(turn.text.split()) for turn in day.transcript.turns)
        click.echo(
            f"{case}, {method}: {word_count} words in {time.perf_counter() - start_time:.0f} s"
        )
    return Ranking.load(path)


@click.command(help=__doc__)
@click.argument("data_directory", metavar="DATA", type=click.Path(exists=True, path_type=Path))
@click.option(
    "-o", "--work", "work_directory", type=click.Path(path_type=Path), default="work/benchmark"
)
@click.option("--split", type=click.Choice(["tune", "test"]), default="test")
def main(data_directory: Path, work_directory: Path, split: str) -> None:
    days = [build_injected_day(data_directory, case, split) for case in TRAINING_DAYS_BY_CASE]
    curves = {}
    rows = []
    for method in METHODS:
        anomaly_results, decoy_results, true_labels, scores, flagged_decoy_count = [], [], [], [], 0
        for case, day in zip(TRAINING_DAYS_BY_CASE, days, strict=True):
            findings = get_ranking(data_directory, work_directory, case, split, method).findings
            spans = [finding.span for finding in findings]
            targets = [span for _, span in day.anomalies]
            anomaly_results.append(Reading.of(spans, targets))
            decoy_results.append(Reading.of(spans, day.decoys))
            true_labels += [has_overlap(span, targets) for span in spans]
            scores += [finding.score for finding in findings]
            misrecognised_spans = [
                finding.span for finding in findings if finding.kind == MISRECOGNISED
            ]
            flagged_decoy_count += sum(
                has_overlap(decoy, misrecognised_spans) for decoy in day.decoys
            )
        curves[method] = anomaly_results
        recalls = [
            detection.recall_at(*arguments)
            for arguments in ((anomaly_results, 0.1), (decoy_results, 0.1), (anomaly_results, 0.02))
        ]
        recalls.append(detection.recall_in_top(anomaly_results, 20))
        ranking_metrics = (
            detection.mean_reciprocal_rank(anomaly_results),
            detection.area_under_roc(true_labels, scores),
        )
        rows.append(
            [
                method,
                *(f"{value:.0%}" for value in recalls),
                *(f"{value:.2f}" for value in ranking_metrics),
                str(flagged_decoy_count),
            ]
        )
    header = [
        "Method",
        "Plants in 10%",
        "Decoys in 10%",
        "Plants in 2%",
        "Plants in top 20",
        "MRR",
        "AUC",
        "Decoys called misheard",
    ]
    click.echo(
        "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
    )
    detection.plot_recall(curves, work_directory / "recall-against-effort.png")


if __name__ == "__main__":
    main()
