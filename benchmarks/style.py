"""Measure drafts as written, and fit the weights of postprocessing."""

import time
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import click
import msgspec
from compare import run_system
from recordings import GROUPS, BenchmarkRecording, data_argument, prepare_recording, work_option
from style_fit import create_example, fit_weights, write_weights

from courtscribe.case.transcribe import TranscribeOptions, transcribe
from courtscribe.cli.options import print_table
from courtscribe.eval.as_written import count_written_edits
from courtscribe.postprocessing.formatting import postprocess_turns
from courtscribe.transcript.formats import read_transcript
from courtscribe.transcript.model import Transcript, Turn
from courtscribe.transcript.structure import complete_transcript

_HELD_OUT_DAYS = ("harvard-trial/day13.pdf", "new-york-trial/2024-05-16.txt")
_PRIOR_DAYS = ("2024-04-25.txt", "2024-04-26.txt")
# Recording -> the weight of its words. The hearings give real pauses, but no court's punctuation.
_FITTING_WEIGHTS = {
    "harvard-tune": 1.0,
    "post-office-tune": 1.0,
    "town-hall": 0.5,
    "testimony-tune": 0.25,
    "meeting": 0.25,
}
# No earlier text is punctuated as these references are.
_BUILT_IN_ONLY = ("testimony-tune", "meeting")


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@data_argument
@work_option
@click.option("--group", type=click.Choice(list(GROUPS)), default="test")
@click.option("--system", "systems", multiple=True, default=("standard", "standard+none", "turbo"))
def corrections(data_directory: Path, work_directory: Path, group: str, systems: list[str]) -> None:
    """Count corrections by kind. WORK/runs/RECORDING.SYSTEM.json may be any earlier draft."""
    (work_directory / "runs").mkdir(parents=True, exist_ok=True)
    recordings = [prepare_recording(name, data_directory, work_directory) for name in GROUPS[group]]
    totals = {system: Counter[str]() for system in systems}
    for system, counts in totals.items():
        for recording in recordings:
            path = work_directory / "runs" / f"{recording.name}.{system}.json"
            if not path.exists():
                run_system(system, recording, work_directory)
            draft = read_transcript(path)
            report = count_written_edits(recording.reference, draft)
            counts.update({kind: n for kind, n in report.counts.items() if n is not None})
            counts.update({"all": len(report.edits), "tokens": report.token_count})
            counts["normalised errors"] += recording.score_transcript(draft).total.errors
    columns = list(totals[systems[0]])
    print_table([("", *columns), *((name, *map(row.get, columns)) for name, row in totals.items())])


@main.command()
@data_argument
def structure(data_directory: Path) -> None:
    """Infer Q., A. and colloquy from the words and speakers of held-out official days."""
    for name in _HELD_OUT_DAYS:
        turns = read_transcript(data_directory / name).turns
        bare_turns = tuple(Turn(turn.person, turn.spoken_tokens) for turn in turns)
        inferred = complete_transcript(Transcript(name, bare_turns)).turns
        count = sum(a.kind is b.kind for a, b in zip(turns, inferred, strict=True))
        click.echo(f"{name}: {count} of {len(turns)} turns, {count / len(turns):.1%}")


@main.command()
@data_argument
@work_option
def speed(data_directory: Path, work_directory: Path) -> None:
    """Time postprocessing alone, with the reading of its models."""
    for name in GROUPS["test"]:
        recording = prepare_recording(name, data_directory, work_directory)
        turns, start_time = read_raw_turns(recording, "fast", work_directory), time.process_time()
        postprocess_turns(turns, recording.models, True)
        click.echo(f"{name}: {time.process_time() - start_time:.2f} s")


@main.command()
@data_argument
@work_option
def fit(data_directory: Path, work_directory: Path) -> None:
    """Fit the weights of the punctuation cues, and write them into the package."""
    examples = []
    for name, weight in _FITTING_WEIGHTS.items():
        recording = prepare_recording(name, data_directory, work_directory)
        for preset in ("fast", "standard"):
            turns = read_raw_turns(recording, preset, work_directory)
            models = None if name in _BUILT_IN_ONLY else recording.models
            examples.append(create_example(turns, recording.reference, models, weight / 2))
    days = (read_transcript(data_directory / "new-york-trial" / name) for name in _PRIOR_DAYS)
    click.echo(write_weights(fit_weights(examples, [turn for day in days for turn in day.turns])))


def read_raw_turns(recording: BenchmarkRecording, preset: str, work_directory: Path) -> list[Turn]:
    """The turns before postprocessing. They are cached whole: SegLST has no `second_text`."""
    if not (path := work_directory / "raw" / f"{recording.name}.{preset}.json").exists():
        arguments = recording.tracks, recording.speakers, recording.models
        target = "courtscribe.case.transcription_job.postprocess_turns"
        with patch(target, lambda turns, *_: turns):
            turns = transcribe(*arguments, TranscribeOptions(preset)).turns
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(msgspec.json.encode(turns))
    return msgspec.json.decode(path.read_bytes(), type=list[Turn])


if __name__ == "__main__":
    main()
