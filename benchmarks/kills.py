"""Kill `run` on the demo case at random times, resume it, and compare with an uninterrupted run."""

import random
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from compare import COURTSCRIBE

_COMPARED_FILES = ("drafts/day3/transcript.json", "exports/day3.txt", "exports/day3.pdf")


def run_trial(case_directory: Path, timeout: float | None) -> tuple[list[bytes], str | None]:
    """Return the final contents of `_COMPARED_FILES`, and the step that was killed, if any."""
    shutil.copytree(str(files("courtscribe") / "case/demo_case"), case_directory)
    (case_directory / "case.toml").write_text('preset = "fast"\nanomalies = false')
    command, step = [COURTSCRIBE, "run", case_directory], None
    try:
        subprocess.run(command, timeout=timeout, capture_output=True, check=True)
    except subprocess.TimeoutExpired as error:
        step = (error.stderr or b"starting").decode().splitlines()[-1].split(": ")[-1]
        saved_window_count = sum(
            file.read_text().count('"window"')
            for file in case_directory.glob("drafts/*/journal.jsonl")
        )
        step += f", {saved_window_count} windows saved"
        subprocess.run(command, capture_output=True, check=True)
    return [(case_directory / name).read_bytes() for name in _COMPARED_FILES], step


@click.command(help=__doc__)
@click.option("--runs", default=20)
def main(runs: int) -> None:
    with TemporaryDirectory() as temporary_directory, ThreadPoolExecutor(2) as pool:
        start_time, generator = time.perf_counter(), random.Random(0)
        (expected, _), _ = pool.map(
            run_trial, (Path(temporary_directory, name) for name in "ab"), [None] * 2
        )
        duration, outcomes = time.perf_counter() - start_time, []
        while (remaining_count := runs - len(outcomes)) > 0:
            timeouts = [generator.uniform(0, duration) for _ in range(remaining_count)]
            trials = pool.map(
                run_trial,
                (Path(temporary_directory, str(timeout)) for timeout in timeouts),
                timeouts,
            )
            # A run that finished before its timeout was not killed, and does not count.
            outcomes += [(actual == expected, step) for actual, step in trials if step]
    for is_identical, step in sorted(outcomes):
        click.echo(f"{'same' if is_identical else 'DIFFERENT'}: killed while {step}")
    click.echo(f"{sum(is_identical for is_identical, _ in outcomes)} of {runs} are the same")


if __name__ == "__main__":
    main()
