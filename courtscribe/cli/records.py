"""The commands for a case's seals, conflicts and history."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from courtscribe.cli import options as shared
from courtscribe.cli.cases import case_argument
from courtscribe.cli.options import print_message
from courtscribe.transcript.tokens import join_tokens

if TYPE_CHECKING:
    from courtscribe.case.context import CaseContext

_HISTORY_VERSION = 2


@click.command()
@case_argument
@click.argument("words", required=False)
@click.option("--through", help="Seal on to the end of these later words.")
@click.option("--day", help="Only in this day.  [default: wherever the words occur]")
@click.option("--list", "is_listing", is_flag=True, help="List the seals, without their words.")
@click.option("--lift", "number", type=click.IntRange(1), help="Lift the seal with this number.")
@click.option(
    "--lift-lost", is_flag=True, help="Go on without seals whose file is lost or damaged."
)
@click.option("--suggest", is_flag=True, help="List the identifiers that Rule 5.2 may cover.")
@click.option(
    "--accept", "accepted", multiple=True, help="Seal the suggestion with this key, or all."
)
def seal(
    case_directory: Path,
    words: str | None,
    through: str | None,
    day: str | None,
    is_listing: bool,
    number: int | None,
    lift_lost: bool,
    suggest: bool,
    accepted: tuple[str, ...],
) -> None:
    """Take a passage out of the exports and the models. Without WORDS, it asks for them."""
    from courtscribe.case import redact, seal_suggestions
    from courtscribe.case.folder import Case

    if sum(map(bool, (words, is_listing, number, lift_lost, suggest or accepted))) > 1:
        raise click.UsageError("Give only one of WORDS, --suggest, --list, --lift and --lift-lost.")
    case = Case(case_directory, lifts_lost_seals=lift_lost)
    if is_listing:
        redactions = (
            case.day(day).stored.list_redactions() if day else case.redactions.list_redactions()
        )
        lines = (redact.describe_redaction(case, redaction) for redaction in redactions)
        click.echo("\n".join(lines) or "Nothing is sealed.")
    elif accepted:
        for redaction in seal_suggestions.accept_suggestions(case, accepted, day):
            print_message(f"{redact.describe_redaction(case, redaction)}.")
    elif suggest:
        suggestions = seal_suggestions.list_case_suggestions(case, day)
        for each in suggestions:
            click.echo(f"{each.key}  {each.citation}  {each.kind}: {join_tokens(each.tokens)}")
        advice = "Seal one with --accept KEY, or --accept all." if suggestions else "None is found."
        click.echo(f"{advice} The search can miss some, so it does not replace reading.")
    elif lift_lost:
        print_message("Any lost seals are lifted. `courtscribe run` will publish their words.")
    elif number:
        lifted = redact.remove_redaction(case, number, day)
        print_message(f"Lifted: {redact.describe_redaction(case, lifted)}.")
    else:
        result = redact.redact_passage(case, words or click.prompt("Words"), day, through)
        for name, count in result.counts.items():
            print_message(f"{name}: sealed in {count} place{'s' * (count > 1)}.")
        print_message(f"This is seal {result.number}. `courtscribe run` retrains the models.")
    report_notes(case)


@click.command()
@case_argument
@click.option(
    "--keep", "kept", type=int, multiple=True, help="Keep the day's words in this conflict."
)
@click.option(
    "--use", "used", type=int, multiple=True, help="Use the file's words in this conflict."
)
def conflicts(case_directory: Path, kept: tuple[int, ...], used: tuple[int, ...]) -> None:
    """Show, or settle, the changes in an export that clash with other corrections."""
    from courtscribe.case.conflicts import list_conflicts, resolve_conflict
    from courtscribe.case.folder import Case

    case = Case(case_directory)
    for number in (*kept, *used):
        resolve_conflict(case, number, number in used)
    views = list(list_conflicts(case))
    for view in views:
        click.echo(f"Conflict {view.number}")
        click.echo(f"  {view.day}: {view.day_text}\n  {view.file_name}: {view.file_text}")
    click.echo("Settle each with --keep NUMBER or --use NUMBER." if views else "No conflicts.")
    report_notes(case)


@click.command()
@case_argument
@click.argument("day_name", metavar="DAY")
def history(case_directory: Path, day_name: str) -> None:
    """Print every edit of DAY as JSON, without sealed words."""
    from courtscribe.case.folder import Case

    (day := Case(case_directory).day(day_name)).synchronise()
    shared.print_json(
        {"format_version": _HISTORY_VERSION, "day": day.name, "edits": day.read_history()}
    )


def report_notes(case: "CaseContext") -> None:
    for note in case.take_notes():
        print_message(f"Note: {note}")
    shared.raise_failures(list(case.open_file_messages))
