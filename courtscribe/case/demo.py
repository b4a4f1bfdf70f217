"""The bundled fictional case, from audio to anomalies."""

import shutil
from collections.abc import Callable
from importlib.resources import as_file, files
from pathlib import Path

from courtscribe.anomaly.findings import Ranking
from courtscribe.case.folder import Case
from courtscribe.case.run import run
from courtscribe.case.transcribe import TranscribeOptions, transcribe
from courtscribe.errors import CourtscribeError
from courtscribe.eval.alignment import group_into_runs
from courtscribe.eval.wer import WerReport, compute_wer
from courtscribe.transcript.formats import read_transcript
from courtscribe.transcript.layout.paragraphs import iterate_paragraphs
from courtscribe.transcript.layout.style import Layout


def run_demo(case_directory: Path, log: Callable[[str], None] = print) -> None:
    if case_directory.exists() and any(case_directory.iterdir()):
        raise CourtscribeError(
            f"{case_directory} is not empty. Name a new directory, or delete this one."
        )
    log("A fictional case: the text is model-written and the voices are synthetic.")
    with as_file(files("courtscribe") / "case" / "demo_case") as bundled_directory:
        reference = read_transcript(bundled_directory / "reference.json")
        ignore_references = shutil.ignore_patterns("reference.*")
        shutil.copytree(
            bundled_directory,
            case_directory,
            False,
            ignore_references,
            shutil.copyfile,
            dirs_exist_ok=True,
        )
    if failures := run(case_directory, log=log).failures:
        raise CourtscribeError(
            f"{failures[0]} Then resume with `courtscribe run {case_directory}`."
        )
    last_day = Case(case_directory).days[-1]
    transcript = last_day.transcript()
    for paragraph in iterate_paragraphs(transcript.elements, Layout()):
        log(f"  {paragraph.label} {paragraph.text}" if paragraph.label else paragraph.text)

    baseline = transcribe(
        last_day.audio, last_day.find_track_speakers(), None, TranscribeOptions("fast")
    )
    baseline_report, guided_report = (
        compute_wer(reference, baseline),
        compute_wer(reference, transcript),
    )
    baseline_errors, guided_errors = baseline_report.total.errors, guided_report.total.errors
    log(f"Word errors: {baseline_errors} without the case models, {guided_errors} with.")
    for hypothesis_text, reference_text in _find_corrected_errors(baseline_report, guided_report):
        log(f"  {hypothesis_text} -> {reference_text}")

    log("\nThe most unusual passages:")
    for finding in Ranking.load(last_day.ranking_path).findings[:3]:
        log(f"  {finding.score:4.1f}  {finding.location} {finding.speaker}: {finding.text}")
    log(
        f"\nThe transcript is in {case_directory / 'exports'}. "
        f"To correct it: courtscribe review {case_directory}"
    )


def _find_corrected_errors(
    baseline_report: WerReport, guided_report: WerReport
) -> list[tuple[str, str]]:
    remaining_errors = {pair.reference for pair in guided_report.pairs if not pair.is_correct}
    corrected = (
        (
            " ".join(word for word, _ in span.hypothesis),
            " ".join(word for word, _ in span.reference),
        )
        for span in group_into_runs(baseline_report.pairs)
        if not span.is_correct and remaining_errors.isdisjoint(span.reference)
    )
    return [
        (hypothesis_text, reference_text)
        for hypothesis_text, reference_text in dict.fromkeys(corrected)
        if hypothesis_text and reference_text
    ]
