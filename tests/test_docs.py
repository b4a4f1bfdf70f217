"""Runs the manual's Python snippets unchanged, on input files made from the demo case."""

import re
import shutil
import wave
from pathlib import Path

import numpy as np
import pytest

from courtscribe.adapters.turns import read_samples

REPOSITORY_ROOT = Path(__file__).parents[1]
SAMPLE_RATE = 16_000
# The demo recording's first three turns, one on each of its first three tracks.
RECORDING_SECONDS = 13.8


def find_snippets():
    return [
        pytest.param(source, id=f"{path.name}-{number}")
        for path in [REPOSITORY_ROOT / "README.md", *sorted(REPOSITORY_ROOT.glob("docs/*.md"))]
        for number, source in enumerate(
            re.findall(r"^```python\n(.*?)^```", path.read_text("utf-8"), re.M | re.S), 1
        )
    ]


def write_multichannel_wav(path, track_paths):
    tracks = [read_samples(str(track), 0, RECORDING_SECONDS) for track in track_paths]
    samples = np.stack(tracks, axis=1).clip(-1, 1)
    with wave.open(str(path), "wb") as output:
        output.setparams((len(tracks), 2, SAMPLE_RATE, 0, "NONE", ""))
        output.writeframes((samples * 32767).astype("<i2").tobytes())


@pytest.fixture
def snippet_directory(demo_case, demo_models, run_command, tmp_path, monkeypatch):
    """Makes the current directory hold the files, models and case that the snippets name."""
    monkeypatch.chdir(tmp_path)
    for arguments in (
        ("convert", demo_case / "days/day1.txt", "-o", "day01.pdf"),
        ("convert", demo_case / "days/day2.txt", "-o", "day02.pdf"),
        ("convert", demo_case / "reference.json", "-o", "day03.pdf"),
        ("init", "roe"),
    ):
        result = run_command(*arguments)
        assert result.exit_code == 0, result.output
    write_multichannel_wav("day03.wav", sorted(demo_case.glob("days/day3/*.opus")))
    shutil.copytree(demo_models.path, "models")
    shutil.copy(demo_case / "days/day3/speakers.csv", ".")
    shutil.copy(demo_case / "case.toml", "roe")
    shutil.copy("speakers.csv", "roe")
    shutil.copy("day01.pdf", "roe/days")
    shutil.copy("day03.wav", "roe/days/day02.wav")


def test_the_manual_has_snippets():
    assert len(find_snippets()) >= 3


@pytest.mark.parametrize("source", find_snippets())
@pytest.mark.usefixtures("snippet_directory")
def test_snippet_runs(source):
    variables = {"__name__": "__main__"}
    exec(source, variables)
    # `run` returns its failures, so a snippet that calls it can fail without an exception.
    assert not variables.get("failures")
    for name in variables.keys() & {"findings", "turns"}:
        assert variables[name], f"{name} is empty"
    if "transcript" in variables:
        assert variables["transcript"].turns
