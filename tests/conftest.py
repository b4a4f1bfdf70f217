import shutil
from importlib.resources import files
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from courtscribe.case.train import train
from courtscribe.cli.main import main
from courtscribe.transcript.formats import read_transcript

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def demo_case():
    return Path(str(files("courtscribe") / "case" / "demo_case"))


@pytest.fixture(scope="session")
def demo_models(demo_case, tmp_path_factory):
    days = [read_transcript(path) for path in sorted(demo_case.glob("days/*.txt"))]
    return train(days, tmp_path_factory.mktemp("demo") / "models")


@pytest.fixture(scope="session")
def shared_data_directory():
    directory = Path(__file__).parents[2] / "shared" / "data"
    if not directory.exists():
        pytest.skip("the real transcripts and recordings are not in ../shared/data")
    return directory


@pytest.fixture(scope="session")
def transducer():
    from courtscribe.asr.parakeet import TransducerEngine

    return TransducerEngine()


@pytest.fixture(scope="session")
def demo_run(tmp_path_factory):
    """The case directory that `courtscribe demo` creates, and the command's stdout."""
    directory = tmp_path_factory.mktemp("demo") / "case"
    result = CliRunner().invoke(main, ["demo", str(directory)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return directory, result.stdout


@pytest.fixture
def transcribed_case(demo_run, tmp_path):
    return shutil.copytree(demo_run[0], tmp_path / "Müller v Peña")


@pytest.fixture
def run_command():
    """Runs `courtscribe`. A traceback fails the test."""

    def invoke_cli(*arguments, stdin_text=None):
        return CliRunner().invoke(
            main, list(map(str, arguments)), stdin_text, catch_exceptions=False
        )

    return invoke_cli
