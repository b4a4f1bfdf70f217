"""The commands that operate on a case directory."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from courtscribe.cli import options as shared
from courtscribe.cli.options import PATH, print_message
from courtscribe.errors import CourtscribeError

if TYPE_CHECKING:
    from courtscribe.case.batch import Cluster

case_argument = click.argument("case_directory", metavar="CASE", type=PATH)


@click.command()
@click.argument("directory", type=PATH, default="courtscribe-demo")
def demo(directory: Path) -> None:
    """Run a small fictional case from audio to anomalies, in DIRECTORY."""
    from courtscribe.case.demo import run_demo

    run_demo(directory, click.echo)


@click.command()
@case_argument
def init(case_directory: Path) -> None:
    """Create a case folder."""
    from courtscribe.case.folder import init_case

    init_case(case_directory)
    print_message(
        f"Fill in {case_directory / 'case.toml'}, put each day's recording or transcript in "
        f"{case_directory / 'days'}, then use `courtscribe run`."
    )


@click.command()
@click.argument("case_directories", metavar="CASE...", type=PATH, nargs=-1, required=True)
@click.option(
    "--keep-drafts", is_flag=True, help="Transcribe new days only, even if older drafts are stale."
)
@shared.ray_options
def run(case_directories: tuple[Path, ...], keep_drafts: bool, cluster: "Cluster | None") -> None:
    """Process whatever is new or stale. An interrupted run resumes."""
    from courtscribe.case.archive import run_cases
    from courtscribe.cli.sittings import confirm_case_sittings

    confirm_case_sittings(case_directories)
    failures: list[str | None] = []
    for outcome in shared.track_outcomes(
        run_cases(case_directories, keep_drafts, cluster), len(case_directories)
    ):
        case_failures = outcome.result.failures if outcome.result else [outcome.failure]
        failures += case_failures
        if outcome.result and not case_failures:
            print_message(
                f"{outcome.job} is up to date"
                + (", and was already." if not outcome.result.completed_steps else ".")
            )
    shared.raise_failures(failures)


@click.command()
@case_argument
@shared.json_option
def status(case_directory: Path, as_json: bool) -> None:
    """Show each day's state, and what `run` would do."""
    from courtscribe.case.run import get_status

    days = list(get_status(case_directory))
    if as_json:
        shared.print_json(list(map(asdict, days)))
        return
    rows = ((day.day, day.state, day.seals, ", ".join(day.pending) or "nothing") for day in days)
    shared.print_table([("day", "state", "seals", "to do"), *rows])
    for day in days:
        for note in day.notes:
            click.echo(f"{day.day}: {note}")


@click.command()
@click.argument("subject", type=PATH)
@click.argument("audio", type=PATH, nargs=-1)
@shared.models_option(required=False)
def verify(subject: Path, audio: tuple[Path, ...], models: Path | None) -> None:
    """Check a case's drafts and certified days, or one .json draft, against their digests.

    Without AUDIO, the recording is looked for beside the transcript.
    """
    from courtscribe.audio.sources import list_audio_files
    from courtscribe.case import audit
    from courtscribe.case.certify import verify_certifications
    from courtscribe.case.folder import Case
    from courtscribe.case.run import verify_case
    from courtscribe.transcript.formats import read_transcript

    if subject.is_dir():
        checks = [*verify_case(subject), *verify_certifications(Case(subject))]
    else:
        draft = read_transcript(subject, allow_empty=True)
        files = list_audio_files(
            audio or [subject.parent / name for name in draft.record.get("audio", ())]
        )
        checks = [(subject.name, check) for check in audit.verify_transcript(draft, files, models)]
    for name, check in checks:
        click.echo(f"{check.outcome:8} {name}: {check.subject}")
    if not checks:
        raise CourtscribeError(f"{subject} has no draft to verify. Use `courtscribe run` first.")
    if failure_count := sum(check.outcome != "ok" for _, check in checks):
        raise CourtscribeError(
            f"{failure_count} of {len(checks)} checks failed. "
            "Give any audio or --models that are missing. `run` writes changed exports again."
        )


@click.command()
@case_argument
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="0 selects a free port.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def review(case_directory: Path, port: int, no_browser: bool) -> None:
    """Correct the drafts by ear and keyboard, in a local page."""
    from courtscribe.review.server import serve

    def announce_url(url: str) -> None:
        click.echo(url)
        if not no_browser:
            click.launch(url)

    serve(case_directory, port, announce_url)


@click.command()
@click.argument("directory", type=PATH)
def fetch(directory: Path) -> None:
    """Download the pretrained models into DIRECTORY, for transfer to an offline machine."""
    from courtscribe.runtime.pretrained import fetch_models

    for model_directory in fetch_models(directory):
        print_message(str(model_directory))
    print_message("On the other machine, set COURTSCRIBE_WEIGHTS to this directory's path.")
