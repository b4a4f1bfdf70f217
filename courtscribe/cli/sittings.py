"""Asking which files are consecutive sittings, where that could not be detected."""

import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from courtscribe.cli.options import print_message
from courtscribe.errors import CourtscribeError
from courtscribe.text.timecodes import format_timecode
from courtscribe.transcript.speakers import Speakers

if TYPE_CHECKING:
    from courtscribe.audio.recording import Recording
    from courtscribe.audio.sittings.plan import SittingPlan

sittings_option = click.option(
    "--sittings",
    type=click.Choice(["consecutive", "simultaneous"]),
    help="Whether the files follow each other, or are microphones of one sitting. For a mixture, "
    "name a sittings.csv among the files.  [default: detected]",
)


def open_confirmed_recording(
    audio: Sequence[Path], sittings: str | None, speakers: Speakers | None = None
) -> "Recording":
    from courtscribe.audio.recording import Arrangement, Recording

    recording = Recording(audio, None, speakers, Arrangement(sittings) if sittings else None)
    if recording.is_ambiguous and _has_terminal():
        return Recording(audio, None, speakers, _ask_for_plan(recording))
    return recording


def confirm_case_sittings(case_directories: Iterable[Path]) -> None:
    """Ask about every day before any is transcribed, and save each answer in its directory."""
    from courtscribe.audio.recording import Recording
    from courtscribe.audio.sittings.plan import SITTINGS_FILE, write_plan
    from courtscribe.case.folder import Case

    for case_directory in case_directories if _has_terminal() else ():
        # The run itself reports what is wrong with a case or a day.
        with suppress(CourtscribeError):
            for day in Case(case_directory).days:
                with suppress(CourtscribeError):
                    if not (directory := day.find_untranscribed_directory()):
                        continue
                    recording = Recording(day.audio, speakers=day.find_track_speakers())
                    if recording.is_ambiguous:
                        print_message(f"{directory}:")
                        write_plan(directory / SITTINGS_FILE, _ask_for_plan(recording))
                        print_message(f"Saved in {directory / SITTINGS_FILE}.")


def _has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def _ask_for_plan(recording: "Recording") -> "SittingPlan":
    from courtscribe.audio.sittings.names import get_relative_names
    from courtscribe.audio.sittings.plan import PlannedFile, SittingPlan

    names = get_relative_names(recording.files)
    guesses = [
        (number, source)
        for number, sitting in enumerate(recording.sittings, 1)
        for source in sitting.sources
    ]
    print_message("It is not clear which files were recorded together, or in what order. A guess:")
    for number, source in guesses:
        print_message(
            f"  sitting {number}: {names[source.path]} ({format_timecode(source.seconds)})"
        )
    if recording.plan and click.confirm("Is that right?", default=None, err=True):
        return SittingPlan(recording.plan.sittings)
    print_message("Number the sittings from 1. Files recorded together get the same number.")
    sittings: dict[int, list[PlannedFile]] = {}
    for guess, source in guesses:
        number = click.prompt(f"  {names[source.path]}", guess, type=click.IntRange(1), err=True)
        sittings.setdefault(number, []).extend(map(PlannedFile, source.files))
    return SittingPlan(tuple(tuple(sittings[n]) for n in sorted(sittings)), is_stated=True)
