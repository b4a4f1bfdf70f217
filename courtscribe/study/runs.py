"""Running all experiments of a study."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path

from courtscribe.errors import CourtscribeError
from courtscribe.eval.plots import plot_local_perplexity
from courtscribe.eval.wer import compute_wer
from courtscribe.runtime.files import write_text
from courtscribe.study import experiments, text_tables
from courtscribe.study.plan import Row, Study, Workspace
from courtscribe.switching.monitor import MonitorSettings
from courtscribe.transcript.formats import read_transcript, write_transcript
from courtscribe.transcript.speakers import read_speakers

ORIGINAL_ENGINES = {
    "openai-whisper": "courtscribe.adapters.openai_whisper:OpenAIWhisperEngine",
    "torchaudio-pyctcdecode": "courtscribe.adapters.torchaudio:TorchaudioPyctcEngine",
}


def run_study(
    study: Study,
    output_directory: Path,
    engine: str | None = "transducer",
    log_message: Callable[[str], None] = print,
) -> Path:
    """Write each table as CSV, the figure and a report. `engine=None` skips the audio tables."""
    workspace = Workspace(study, output_directory)
    sections = []
    for name, title, compute_rows in _list_tables(workspace, engine):
        log_message(f"{title}...")
        rows = workspace.get_or_compute((name, engine), compute_rows)
        sections += [f"## {title}", workspace.write_table(name, rows)]
    figure_path = output_directory / "local-perplexity.png"
    plot_local_perplexity(
        workspace.test_transcripts,
        workspace.get_models(study.training_days),
        MonitorSettings(),
        figure_path,
    )
    sections += ["## Local perplexity (the paper's Figure 1)", f"![]({figure_path.name})"]
    write_text(output_directory / "report.md", "\n\n".join(sections) + "\n")
    return output_directory / "report.md"


def _list_tables(
    workspace: Workspace, engine: str | None
) -> Iterator[tuple[str, str, Callable[[], list[Row]]]]:
    yield "sizes", "Sizes and coverage (Table 1)", partial(text_tables.build_size_table, workspace)
    yield (
        "speakers",
        "Speakers (Tables 2 and 3)",
        partial(text_tables.build_speaker_table, workspace),
    )
    yield (
        "perplexity",
        "Effective perplexity (Tables 4 to 9)",
        partial(experiments.build_perplexity_table, workspace),
    )
    yield (
        "ablation",
        "Ablation of the adaptive mixture",
        partial(text_tables.build_ablation_table, workspace),
    )
    if engine and (session := workspace.study.test):
        evaluator = experiments.SessionEvaluator(workspace, session, engine)
        title = f"WER in percent on {session.directory.name} (Tables 4 to 9)"
        yield "wer", title, partial(experiments.build_wer_table, evaluator)
        title = (
            f"Perplexity of {session.directory.name} with a cache of true or of recognised words"
        )
        yield (
            "recognised-cache",
            title,
            partial(experiments.build_recognised_cache_table, workspace, evaluator),
        )
    if engine and (session := workspace.study.tune):
        evaluator = experiments.SessionEvaluator(workspace, session, engine)
        yield (
            "sweep",
            f"Sweep on {session.directory.name}",
            partial(experiments.build_sweep_table, workspace, evaluator),
        )


def run_original_design(
    study: Study,
    output_directory: Path,
    engines: list[str],
    log_message: Callable[[str], None] = print,
) -> None:
    """Transcribe with `hybrid` in other packages' decoders; rank by contrastive perplexity."""
    from courtscribe.anomaly.ranking import rank_anomalies
    from courtscribe.anomaly.settings import AnomalySettings
    from courtscribe.case.transcribe import TranscribeOptions, transcribe

    if (session := study.test) is None:
        raise CourtscribeError("The recipe names no test recording. Set `test` in its Study.")
    models = Workspace(study, output_directory).get_models(session.earlier_days)
    speakers = read_speakers(session.directory / "speakers.csv")
    reference = read_transcript(session.directory / "reference.json")
    for name in engines:
        path = output_directory / f"{name}.json"
        if not path.exists():
            options = TranscribeOptions(
                "fast", ORIGINAL_ENGINES[name], strategy="hybrid", detect_language=False
            )
            write_transcript(transcribe(session.tracks, speakers, models, options), path)
        transcript = read_transcript(path)
        findings = list(
            map(asdict, rank_anomalies(transcript, models, AnomalySettings("contrastive")).findings)
        )
        write_text(output_directory / f"{name}-anomalies.json", json.dumps(findings, indent=1))
        rate = compute_wer(reference, transcript, "whisper").total.rate
        log_message(
            f"{name}: WER {rate:.2%}, {len(findings)} passages ranked, in {output_directory}"
        )
