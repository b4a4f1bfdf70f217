"""Opening, seeking and saving an eight-hour day in Chromium. Needs compare.py and long_day.py."""

import random
import shutil
import subprocess
import time
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import click
from compare import COURTSCRIBE
from playwright.sync_api import sync_playwright

from courtscribe.case.folder import init_case
from courtscribe.transcript.formats import read_transcript, write_transcript
from courtscribe.transcript.model import Turn

_DAY_SECONDS = 8 * 3600
_OFFLINE_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
_SEEK_SCRIPT = """(offset) => new Promise((resolve) => {
  const [startTime, previous] = [performance.now(), document.querySelector(".chosen")];
  const left = timeline.getBoundingClientRect().left;
  timeline.dispatchEvent(new MouseEvent("click", { bubbles: true, clientX: left + offset }));
  const pollState = () => !audio.seeking && audio.readyState > 2
    && ![previous, null].includes(document.querySelector(".chosen"))
    ? resolve(performance.now() - startTime) : setTimeout(pollState, 2);
  setTimeout(pollState, 2);
})"""
_SAVE_SCRIPT = """(text) => new Promise((resolve) => {
  const startTime = performance.now();
  editor.value = text;
  editor.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
  const pollState = () => document.querySelector(".chosen")?.textContent === text
    ? resolve(performance.now() - startTime) : setTimeout(pollState, 2);
  pollState();
})"""


def shift_turn(turn: Turn, offset_seconds: float) -> Turn:
    words = tuple(
        replace(word, start=word.start + offset_seconds, end=word.end + offset_seconds)
        for word in turn.words
    )
    return replace(
        turn.replace_words(words), start=turn.start + offset_seconds, end=turn.end + offset_seconds
    )


def create_case(case_directory: Path, work_directory: Path) -> int:
    """Create a case whose draft is harvard-test's, looped. Return its word count."""
    draft = read_transcript(work_directory / "runs/harvard-test.fast.json")
    loop_seconds = draft.turns[-1].end + 1
    turns = [
        shift_turn(turn, loop_index * loop_seconds)
        for loop_index in range(int(_DAY_SECONDS // loop_seconds))
        for turn in draft.turns
    ]
    init_case(case_directory)
    (case_directory / "days/long.wav").symlink_to((work_directory / "long-10.wav").absolute())
    write_transcript(
        replace(draft, elements=tuple(turns)), case_directory / "drafts/long/transcript.json"
    )
    return sum(len(turn.words) for turn in turns)


@click.command(help=__doc__)
@click.option(
    "-o", "--work", "work_directory", type=click.Path(path_type=Path), default="work/benchmark"
)
def main(work_directory: Path) -> None:
    with TemporaryDirectory() as case_directory, sync_playwright() as playwright:
        click.echo(f"{create_case(Path(case_directory), work_directory)} words")
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=_OFFLINE_FLAGS
        )
        page, generator = browser.new_page(), random.Random(0)
        launch_time = time.perf_counter()
        command = [COURTSCRIBE, "review", case_directory, "--no-browser"]
        server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        try:
            url, ready_time = server.stdout.readline(), time.perf_counter()
            page.goto(url)
            click.echo(f"the command prints its address after {ready_time - launch_time:.2f} s")
            for name, selector in (("text", ".chosen"), ("doubts", "#list li")):
                page.wait_for_function(f"() => document.querySelector('{selector}')")
                click.echo(f"{name} shown after {time.perf_counter() - ready_time:.2f} s")
            latencies = {"seek": [], "save": []}
            for trial_index in range(20):
                time.sleep(0.7)
                latencies["seek"].append(
                    page.evaluate(_SEEK_SCRIPT, generator.randrange(140, 1250))
                )
                page.keyboard.press("Enter")
                page.locator("#editor").wait_for()
                latencies["save"].append(page.evaluate(_SAVE_SCRIPT, f"word{trial_index}"))
        finally:
            server.kill()
    for name, samples in latencies.items():
        click.echo(f"{name}: median {median(samples):.0f} ms, longest {max(samples):.0f} ms")


if __name__ == "__main__":
    main()
