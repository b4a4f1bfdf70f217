"""Compare the presets with peer systems on the same recordings, each run in its own process."""

import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import click
from matplotlib.figure import Figure
from peers import PEERS
from recordings import GROUPS, BenchmarkRecording, data_argument, prepare_recording, work_option

from courtscribe.eval.wer import ErrorCounts, compute_wer_interval
from courtscribe.transcript.formats import read_transcript

COURTSCRIBE = shutil.which("courtscribe", path=Path(sys.executable).parent)
# A system is a peer or a preset, then any of: +none (no case models) and +no-bf16.
_DEFAULT_SYSTEMS = ("fast", "standard", "turbo", "transducer", "granite")
_DEFAULT_GROUPS = ("test", "hearings-test", "hearings-tune", "real-voices")


@dataclass(frozen=True)
class Result:
    system: str
    turns: list[ErrorCounts]
    terms: ErrorCounts
    wrong_speaker_count: int | None
    seconds: float
    gigabytes: float

    @property
    def total(self) -> ErrorCounts:
        return sum(self.turns, ErrorCounts())


def run_system(system: str, recording: BenchmarkRecording, work_directory: Path) -> Result:
    """A finished run is cached, so an interrupted benchmark resumes."""
    name, *variants = system.split("+")
    output_path = work_directory / "runs" / f"{recording.name}.{system}.json"
    cost_path = output_path.with_suffix(".cost.json")
    if not cost_path.exists():
        if name in PEERS:
            script = Path(__file__).with_name("peers.py")
            command = [
                sys.executable,
                script,
                name,
                recording.directory,
                recording.model_directory,
                output_path,
            ]
        else:
            command = [
                COURTSCRIBE,
                "transcribe",
                *recording.tracks,
                "-o",
                output_path,
                "--preset",
                name,
            ]
            command += ["--speakers", recording.speakers.path] if recording.speakers else []
            command += [] if "none" in variants else ["--models", recording.model_directory]
        environment = dict(os.environ)
        if name.startswith("turbo"):
            environment["TURBO_CT2"] = str(_convert_turbo_weights(work_directory))
        if "no-bf16" in variants:
            environment["COURTSCRIBE_ARITHMETIC"] = "int8"
        cost = measure_process(command, environment, work_directory / "last-run.log")
        cost_path.write_text(json.dumps(cost))
    report = recording.score_transcript(read_transcript(output_path))
    # The peers receive the reference speaker labels.
    wrong_speaker_count = (
        None if name in PEERS or recording.is_hearing else report.wrong_speaker_words
    )
    terms = report.term_errors or ErrorCounts()
    return Result(
        system, report.turn_errors, terms, wrong_speaker_count, *json.loads(cost_path.read_bytes())
    )


def measure_process(
    command: list, environment: dict[str, str], log_path: Path
) -> tuple[float, float]:
    start_time = time.perf_counter()
    with log_path.open("w") as file:
        process = subprocess.Popen(command, env=environment, stdout=file, stderr=file)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException(f"A run failed:\n{log_path.read_text()[-2000:]}")
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - start_time, usage.ru_maxrss * bytes_per_unit / 1e9


def _convert_turbo_weights(work_directory: Path) -> Path:
    """Convert the weights that courtscribe uses. The conversion is not part of the peer's time."""
    model_directory = work_directory / "turbo-ct2"
    if not model_directory.exists():
        converter = shutil.which("ct2-transformers-converter", path=Path(sys.executable).parent)
        command = [
            converter,
            "--model",
            "openai/whisper-large-v3-turbo",
            "--output_dir",
            model_directory,
        ]
        files = ["--copy_files", "tokenizer.json", "preprocessor_config.json"]
        subprocess.run([*command, *files, "--quantization", "int8"], check=True)
    return model_directory


def pool_results(results: list[Result]) -> Result:
    wrong_speaker_counts = [result.wrong_speaker_count for result in results]
    return Result(
        results[0].system,
        [turn for result in results for turn in result.turns],
        sum((result.terms for result in results), ErrorCounts()),
        None if None in wrong_speaker_counts else sum(wrong_speaker_counts),
        sum(result.seconds for result in results),
        max(result.gigabytes for result in results),
    )


def format_errors(errors: ErrorCounts) -> str:
    """Missed words (substitutions and deletions) + added words (insertions)."""
    return f"{errors.errors - errors.insertions} + {errors.insertions}"


def format_table(recording_names: list[str], rows: list[list[Result]]) -> str:
    header = [
        "System",
        "WER % (95%)",
        "Errors",
        "Missed + added",
        *recording_names,
        "Term errors",
        "Wrong speaker",
        "Seconds",
        "GB",
    ]
    lines = [header, ["---"] * len(header)]
    for results in rows:
        pooled_result = pool_results(results)
        low, high = compute_wer_interval(pooled_result.turns)
        lines.append(
            [
                pooled_result.system,
                f"{100 * pooled_result.total.rate:.2f} ({100 * low:.1f}-{100 * high:.1f})",
                str(pooled_result.total.errors),
                *(format_errors(result.total) for result in (pooled_result, *results)),
                f"{pooled_result.terms.errors}/{pooled_result.terms.words}"
                if pooled_result.terms.words
                else "",
                ""
                if pooled_result.wrong_speaker_count is None
                else str(pooled_result.wrong_speaker_count),
                f"{pooled_result.seconds:.0f}",
                f"{pooled_result.gigabytes:.1f}",
            ]
        )
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def plot_results(results_by_group: dict[str, list[Result]], path: Path) -> None:
    figure = Figure((4.5 * len(results_by_group), 4), layout="constrained")
    for axes, (group, results) in zip(
        figure.subplots(1, len(results_by_group), squeeze=False)[0],
        results_by_group.items(),
        strict=True,
    ):
        for result in (result for result in results if "+" not in result.system):
            rate, (low, high) = result.total.rate, compute_wer_interval(result.turns)
            error_bars = [[100 * (rate - low)], [100 * (high - rate)]]
            colour = "grey" if result.system in PEERS else "tab:blue"
            axes.errorbar(
                result.seconds, 100 * rate, error_bars, fmt="o", color=colour, elinewidth=0.6
            )
            axes.annotate(
                result.system, (result.seconds, 100 * rate), (4, 4), textcoords="offset points"
            )
        axes.set(title=group, xlabel="seconds, whole process", ylabel="WER, %")
        axes.margins(0.25, 0.1)
        axes.set(xlim=(0, None), ylim=(0, None))
    figure.savefig(path, dpi=90)


@click.command(help=__doc__)
@data_argument
@work_option
@click.option("--group", "groups", multiple=True, type=click.Choice(list(GROUPS)))
@click.option("--system", "systems", multiple=True, help="Run only these.")
def main(
    data_directory: Path, work_directory: Path, groups: tuple[str, ...], systems: tuple[str, ...]
) -> None:
    (work_directory / "runs").mkdir(parents=True, exist_ok=True)
    results_by_group = {}
    for group in groups or _DEFAULT_GROUPS:
        recordings = [
            prepare_recording(name, data_directory, work_directory) for name in GROUPS[group]
        ]
        selected_systems = systems or _DEFAULT_SYSTEMS
        rows = [
            [run_system(system, recording, work_directory) for recording in recordings]
            for system in selected_systems
        ]
        click.echo(f"\n{group}\n\n{format_table(GROUPS[group], rows)}")
        results_by_group[group] = [pool_results(results) for results in rows]
    plot_results(results_by_group, work_directory / "errors-against-time.png")


if __name__ == "__main__":
    main()
