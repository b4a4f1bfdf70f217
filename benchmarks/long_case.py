"""Time the case commands on 50 real days, each of which is exported, as whole processes."""

import shutil
import subprocess
import sys
import time
from pathlib import Path

import click

from courtscribe.case.folder import init_case

_COMMAND = str(shutil.which("courtscribe", path=Path(sys.executable).parent))
_DAY_COUNT = 50


def time_command(description: str, *arguments: object) -> None:
    start_time = time.perf_counter()
    subprocess.run([_COMMAND, *map(str, arguments)], check=True, capture_output=True)
    click.echo(f"{description}: {time.perf_counter() - start_time:.2f} s")


@click.command(help=__doc__)
@click.argument("data_directory", type=click.Path(exists=True, path_type=Path))
@click.argument("case_directory", type=click.Path(path_type=Path))
def main(data_directory: Path, case_directory: Path) -> None:
    init_case(case_directory)
    (case_directory / "case.toml").write_text("anomalies = false\n")
    for path in sorted(data_directory.glob("post-office-inquiry/2*.txt"))[:_DAY_COUNT]:
        shutil.copyfile(path, case_directory / "days" / path.name)
    time_command("first run", "run", case_directory)
    time_command("seal of a word in every day", "seal", case_directory, "Horizon")
    time_command("status", "status", case_directory)
    time_command("run with nothing to do", "run", case_directory)
    path = max(case_directory.glob("exports/*.txt"), key=lambda path: path.stat().st_size)
    path.write_text(path.read_text().replace(" evidence ", " testimony ", 20))
    time_command("run after 20 corrections in the longest export", "run", case_directory)


if __name__ == "__main__":
    main()
