import subprocess
import sys

import numpy as np
import pytest
from builders import write_wav

TRANSCRIBE = "transcribe ok.wav -o out.json"


@pytest.mark.parametrize(
    ("arguments", "expected_subject", "expected_fix"),
    [
        ("transcribe gone.wav -o out.json", "gone.wav", "Check the path"),
        ("transcribe empty.wav -o out.json", "empty.wav", "export it again"),
        ("transcribe junk.wav -o out.json", "junk.wav", "Export it as WAV"),
        ("transcribe ok.wav -o out.doc", "out.doc", "Use .json"),
        (f"{TRANSCRIBE} --speakers three.csv", "three.csv", "the audio has 2"),
        (f"{TRANSCRIBE} --speakers roles.csv", "roles.csv", "Add a column"),
        (f"{TRANSCRIBE} --models half", "models.json", "courtscribe train"),
        (f"{TRANSCRIBE} --strategy hybrid", "hybrid", "--models"),
        (f"{TRANSCRIBE} --engine wisper", "wisper", "whisper, ctc"),
        (f"{TRANSCRIBE} --engine ctc --weights half", "model.safetensors", "whole directory"),
        ("convert prose.txt -o out.json", "prose.txt", "no speakers"),
        ("convert junk.pdf -o out.json", "junk.pdf", "Export it again"),
        ("convert junk.json -o out.txt", "junk.json", "Export it again"),
        ("convert day.txt -o day.txt", "day.txt", "another name"),
        ("train day.txt gone.txt -o out", "gone.txt", "Check the path"),
        ("train -o out", "no words", "--terms"),
        ("anomalies day.txt --models gone", "gone", "courtscribe train"),
        ("demo half", "half", "new directory"),
    ],
)
def test_invalid_input_reports_one_error_and_writes_no_file(
    run_command, tmp_path, monkeypatch, arguments, expected_subject, expected_fix
):
    monkeypatch.chdir(tmp_path)
    write_wav(tmp_path / "ok.wav", np.zeros((2, 16000)))
    (tmp_path / "half").mkdir()
    contents = {
        "empty.wav": "",
        **dict.fromkeys(["junk.wav", "junk.pdf", "junk.json", "half/config.json"], "{junk" * 99),
        "prose.txt": "Nobody says this.",
        "day.txt": "Q. Well?\nA. No.",
        "three.csv": "track,speaker,role\n3,A,judge",
        "roles.csv": "speaker,role\nA,judge",
    }
    for name, text in contents.items():
        (tmp_path / name).write_text(text)
    paths_before = set(tmp_path.rglob("*"))
    result = run_command(*arguments.split())
    assert result.exit_code == 1
    (message,) = result.stderr.splitlines()
    assert expected_subject in message and expected_fix in message
    assert set(tmp_path.rglob("*")) == paths_before


def test_a_failed_download_reports_the_workaround(run_command, tmp_path, monkeypatch):
    def raise_connection_error(*_):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", raise_connection_error)
    audio = write_wav(tmp_path / "ok.wav", np.zeros(16000))
    result = run_command(
        "transcribe", audio, "-o", tmp_path / "out.json", "--weights", "nobody/nothing"
    )
    assert "nobody/nothing" in result.stderr and "COURTSCRIBE_WEIGHTS" in result.stderr
    assert not (tmp_path / "out.json").exists()


def test_text_commands_never_import_torch(demo_case, tmp_path):
    day_path = str(demo_case / "days/day1.txt")
    invocations = [
        ["convert", day_path, "-o", "day.json"],
        ["train", day_path, "-o", "models"],
        ["perplexity", day_path, "--models", "models"],
        ["wer", day_path, "day.json", "--normaliser", "whisper", "--models", "models"],
    ]
    script = (
        "import sys; from courtscribe.cli.main import main\n"
        f"for run in {invocations!r}: main(run, standalone_mode=False)\n"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 0
