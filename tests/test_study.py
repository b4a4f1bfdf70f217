import csv
import shutil
import subprocess
import sys
from pathlib import Path

from builders import build_dialogue, build_random_day

from courtscribe.study.plan import Study, Workspace
from courtscribe.study.runs import run_study
from courtscribe.study.text_tables import build_size_table, build_speaker_table
from courtscribe.transcript.formats import write_transcript


def write_days(directory, days):
    for index, day in enumerate(days):
        write_transcript(day, directory / f"day{index}.json")
    return sorted(directory.glob("day?.json"))


def read_csv(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_size_and_speaker_tables_match_expected_values(tmp_path):
    days = [
        build_dialogue("=L: Ask Mr. Lee. Was it red?", "W: It was"),
        build_dialogue("W: It was blue, blue."),
    ]
    workspace = Workspace(Study(write_days(tmp_path, days), training_days=1, test_days=1), tmp_path)
    assert list(build_size_table(workspace)[0].values()) == [8, 4, 50, 200 / 3]
    assert [list(row.values()) for row in build_speaker_table(workspace)] == [
        ["=L", "lawyer", 6, 1, 1, 50, 3],
        ["W", "witness", 6, 0, 2, 50, 3],
    ]
    workspace.write_table("speakers", build_speaker_table(workspace))
    assert read_csv(tmp_path / "speakers.csv")[0]["speaker"] == "'=L"


def test_study_resumes_from_cache_until_a_transcript_changes(tmp_path):
    days = write_days(tmp_path, [build_random_day(seed, 300) for seed in range(3)])
    study, output_directory = Study(days, training_days=2, test_days=1), tmp_path / "work"
    report = run_study(study, output_directory, None).read_text()
    rows = {
        row["mixture"]: float(row["perplexity"])
        for row in read_csv(output_directory / "ablation.csv")
    }
    default_row = read_csv(output_directory / "perplexity.csv")[-1]
    # The ablation is vectorised, while the perplexity table is computed word by word.
    assert abs(rows["whole"] / float(default_row["adaptive"]) - 1) < 1e-4
    assert abs(rows["combined alone"] / float(default_row["Both"]) - 1) < 1e-4
    modified_times = {
        path: path.stat().st_mtime_ns for path in (output_directory / "kept").rglob("*")
    }
    assert run_study(study, output_directory, None).read_text() == report
    assert modified_times == {
        path: path.stat().st_mtime_ns for path in (output_directory / "kept").rglob("*")
    }
    write_transcript(build_random_day(7, 50), days[2])
    assert (
        Workspace(study, output_directory).get_or_compute(("sizes", None), lambda: "recomputed")
        == "recomputed"
    )


def test_template_recipe_runs_on_the_demo_case(demo_case, tmp_path):
    shutil.copytree(demo_case / "days", tmp_path / "days", ignore=shutil.ignore_patterns("day3"))
    recipe_path = Path(__file__).parents[1] / "recipes/template/run.py"
    subprocess.run(
        [sys.executable, recipe_path, "study", tmp_path, "-o", tmp_path / "out"], check=True
    )
    assert len(read_csv(tmp_path / "out/perplexity.csv")) == 7
