import json
import shutil

import pytest
from builders import create_case_with_days
from case_helpers import DAY_TEXT, find_files_containing, get_day_states

from courtscribe.case import redact
from courtscribe.case.folder import Case, init_case
from courtscribe.case.run import run
from courtscribe.case.storage.day_inputs import find_day_inputs
from courtscribe.errors import CourtscribeError
from courtscribe.lm.folder import CaseModels
from courtscribe.transcript.formats import read_transcript


def test_a_moved_case_has_no_pending_steps(transcribed_case, run_command):
    assert get_day_states(transcribed_case) == {
        "day1": ("corrected", ()),
        "day2": ("corrected", ()),
        "day3": ("draft", ()),
    }
    assert run(transcribed_case).completed_steps == []
    assert run_command("verify", transcribed_case).exit_code == 0
    assert "UNCERTIFIED DRAFT" in (transcribed_case / "exports/day3.txt").read_text()


@pytest.mark.parametrize(
    "name", ["days/day3/track2.opus", "models/day3/lawyer.arpa", "drafts/day3/transcript.json"]
)
def test_verify_reports_the_modified_file(transcribed_case, run_command, name):
    path = transcribed_case / name
    path.write_bytes(path.read_bytes().replace(b"No.", b"Yes.") + b"\n")
    result = run_command("verify", transcribed_case)
    changed = [line for line in result.stdout.splitlines() if not line.startswith("ok")]
    assert result.exit_code == 1
    assert len(changed) == 1 and (path.name in changed[0] or "words" in changed[0])


@pytest.mark.parametrize("name", ["drafts/day3/transcript.json", "exports/day3.txt"])
def test_an_edit_persists_after_a_rerun_and_trains_the_next_day(transcribed_case, name):
    path = transcribed_case / name
    path.write_text(path.read_text().replace("compressor", "turbocharger"))
    (transcribed_case / "terms.txt").write_text("Okafor")
    (transcribed_case / "days/day4.txt").write_text(DAY_TEXT)
    assert "day3/draft" not in run(transcribed_case).completed_steps
    assert "turbocharger" in path.read_text()
    assert "turbocharger" in CaseModels(transcribed_case / "models/day4").lexicon.counts
    assert find_files_containing(transcribed_case / "exports", "turbocharger") >= {
        "day3.pdf",
        "day3.txt",
    }
    assert find_files_containing(transcribed_case / "exports", "uncertified") >= {"day3.pdf"}


def test_a_correction_replaces_the_draft_and_never_trains_its_own_day(transcribed_case):
    (transcribed_case / "days/day3/certified.txt").write_text(DAY_TEXT)
    (transcribed_case / "days/day10.txt").write_text("Q. Well?\nA. Yes.")
    assert not run(transcribed_case).failures
    training_days = json.loads((transcribed_case / "models/day10/earlier-days.json").read_bytes())[
        "days"
    ]
    assert (
        len(training_days) == 3
        and training_days[2][-1] == ["witness", "No."]
        and len(training_days[2]) == 5
    )
    assert not find_files_containing(transcribed_case / "models/day3", "zebra")


def test_a_changed_earlier_day_makes_an_unedited_draft_stale(transcribed_case):
    (transcribed_case / "days/day2.txt").write_text(DAY_TEXT)
    assert get_day_states(transcribed_case)["day3"][1][:2] == ("models", "draft")
    assert "day3/draft" not in run(transcribed_case, keep_drafts=True).completed_steps
    assert "day3/draft" in run(transcribed_case).completed_steps
    assert find_files_containing(transcribed_case / "models/day3", "zebra")


def test_first_day_trains_on_terms_and_a_failed_day_is_isolated(tmp_path, demo_case):
    case_directory = create_case_with_days(
        tmp_path / "new", 'preset = "fast"\nterms = ["Drzazowski", "Szabo"]'
    )
    (case_directory / "days/day0.wav").write_text("not audio" * 99)
    shutil.copytree(demo_case / "days/day3", case_directory / "days/day1")
    (failure,) = run(case_directory).failures
    assert "day0.wav" in failure
    assert "szabo" in CaseModels(case_directory / "models/day1").lexicon.counts
    assert (
        read_transcript(case_directory / "drafts/day1/transcript.json").record["strategy"]
        == "adaptive"
    )


def test_a_concurrent_run_is_rejected(tmp_path, run_command):
    case_directory = create_case_with_days(tmp_path / "case", day1=DAY_TEXT)
    with Case(case_directory).lock_exclusively():
        assert "Another courtscribe" in run_command("run", case_directory).stderr
    assert run_command("run", case_directory).exit_code == 0


def test_a_full_disk_leaves_exports_intact(transcribed_case, run_command, monkeypatch):
    def raise_disk_full(_):
        raise OSError(28, "No space left on device")

    before = (transcribed_case / "exports/day3.txt").read_bytes()
    (transcribed_case / "case.toml").write_text('preset = "fast"\nlayout = "utah"')
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", raise_disk_full)
        assert "free space" in run_command("run", transcribed_case).stderr
    assert (transcribed_case / "exports/day3.txt").read_bytes() == before
    assert run(transcribed_case).completed_steps == ["day3/.pdf", "day3/.txt"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("preset =", "presett =", "'preset'"),
        ('"standard"', '"standrad"', "'standard'"),
        ("court =", "cuort =", "'court'"),
        ('# "Ms. Okafor" = "lawyer"', '"Ms. Okafor" = "laywer"', "'lawyer'"),
        ('# "Ms. Okafor" = "lawyer"', 'preset = "fast"', "Move it above"),
        ('["pdf",', '["pfd",', "'pdf'"),
        ("format_version = 1", "format_version = 2", "Upgrade"),
    ],
)
def test_a_mistyped_setting_is_reported(tmp_path, old, new, message):
    settings_path = init_case(tmp_path).path / "case.toml"
    settings_path.write_text(settings_path.read_text().replace(old, new))
    with pytest.raises(CourtscribeError, match=message):
        Case(tmp_path)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["Day 10.pdf", "day2.wav", "Day02.docx", ".DS_Store", "~$y02.docx"], ["day2", "Day 10"]),
        (
            ["2027-1-10.wav", "2027-01-09.pdf", "2026-12-30.txt"],
            ["2026-12-30", "2027-01-09", "2027-1-10"],
        ),
        (["day3 am/a.wav", "day3 pm/a.wav"], ["day3 am", "day3 pm"]),
        (["12-30-2026.pdf"], "2027-01-31"),
        (["4 January 2027.wav"], "2027-01-31"),
        (["Jan 4.wav"], "2027-01-31"),
        (["day3 certified.pdf", "day3 recording.wav"], "one sitting or two"),
    ],
)
def test_days_are_sorted_by_name_and_ambiguous_names_are_rejected(tmp_path, names, expected):
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    if isinstance(expected, str):
        with pytest.raises(CourtscribeError, match=expected):
            find_day_inputs(tmp_path)
    else:
        assert [day_inputs.name for day_inputs in find_day_inputs(tmp_path)] == expected


def test_subtitle_export_is_skipped_without_timestamps(tmp_path):
    case_directory = create_case_with_days(tmp_path, 'exports = ["txt", "srt"]', day1=DAY_TEXT)
    redact.redact_passage(Case(case_directory), "zebra")
    assert get_day_states(case_directory) == {"day1": ("corrected", ())}
    assert [path.name for path in (case_directory / "exports").iterdir()] == ["day1.txt"]
