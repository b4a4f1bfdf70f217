"""A case that version 1 wrote opens whole."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from case_helpers import (
    create_draft_case,
    find_public_files_containing,
    open_day,
    read_words,
    replace_in_file,
    run_case,
)

from courtscribe.case.folder import Case
from courtscribe.case.storage.database import Database


@pytest.fixture
def stored_case(shared_data_directory, tmp_path):
    source = shared_data_directory / "stored-cases/c841966"
    directory = shutil.copytree(source, tmp_path / "case", copy_function=shutil.copyfile)
    for path in (directory, *directory.rglob("*/")):
        path.chmod(0o755)
    return directory


def test_a_database_of_version_2_is_upgraded(tmp_path, run_command):
    case_directory = create_draft_case(tmp_path)
    with closing(sqlite3.connect(case_directory / "sealed/case.sqlite3")) as database:
        database.executescript("DROP TABLE certifications; PRAGMA user_version = 2")
    arguments = ("certify", case_directory, "--day", "day3", "--reporter", "B. Lund", "--yes")
    assert "day3 is certified" in run_command(*arguments).output


@pytest.mark.parametrize("accident", ["none", "no state", "no newline", "indented draft", "crash"])
def test_a_stored_case_migrates_whole(stored_case, run_command, monkeypatch, accident):
    expected, (history_path,) = (
        (stored_case / "exports/day3.txt").read_text(),
        stored_case.glob("sealed/day3/edits-*"),
    )
    labels = [(stored_case / name).read_text() for name in ("labels.json", "relevance.json")]
    if accident == "no state":
        (stored_case / "state.json").unlink()
    elif accident == "no newline":
        history_path.write_text(history_path.read_text().rstrip())
    elif accident == "indented draft":
        path = stored_case / "sealed/day3/transcript.json"
        path.write_text(json.dumps(json.loads(path.read_bytes()), indent=4))
    elif accident == "crash":
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(Database, "_commit", lambda *_: 1 / 0)
            Case(stored_case)
        assert history_path.exists()
    log = run_case(stored_case)
    assert "Note" not in log and "transcribing" not in log
    # The title page and the certificate are generated anew, and two indexes follow them.
    pages, expected_pages = (
        (stored_case / "exports/day3.txt").read_text().split("\f"),
        expected.split("\f"),
    )
    assert pages[1:-3] == expected_pages[1:-1] and "INDEX OF WITNESSES" in pages[-2]
    assert not find_public_files_containing(stored_case, "children")
    assert (stored_case / "sealed/migrated/sealed/day3" / history_path.name).exists()
    assert [
        (stored_case / name).read_text() for name in ("labels.json", "relevance.json")
    ] == labels
    history = json.loads(run_command("history", stored_case, "day3").stdout)["edits"]
    assert [edit["action"] for edit in history] == [
        "replace",
        "rewrite",
        "parenthetical",
        "rewrite",
        "undo",
    ]
    assert run_command("verify", stored_case).exit_code == 0


def test_migrated_edits_undo_and_a_migrated_seal_lifts(stored_case, run_command):
    assert open_day(stored_case).post_edit("undo").status_code == 200
    assert run_command("seal", stored_case, "--day", "day3", "--lift", 1).exit_code == 0
    words = read_words(stored_case)
    assert "children" in words and "Exhibit 7" not in words and "No, never." in words


def test_an_export_that_was_edited_before_migration_is_merged(stored_case):
    replace_in_file(stored_case / "exports/day3.txt", "manager", "foreman")
    run_case(stored_case)
    assert all(part in read_words(stored_case) for part in ("foreman", "No, never.", "know [***]"))


def test_missing_version_1_seals_stop_all_output(stored_case, run_command):
    (stored_case / "sealed/day3/seals.json").unlink()
    assert "--lift-lost" in run_command("run", stored_case).stderr
    assert not find_public_files_containing(stored_case, "children")
    run_command("seal", stored_case, "--lift-lost")
    assert all(part in read_words(stored_case) for part in ("children", "No, never."))
