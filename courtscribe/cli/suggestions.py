"""The command that lists and accepts a day's suggestions."""

from pathlib import Path

import click

from courtscribe.cli.cases import case_argument
from courtscribe.cli.options import print_message


@click.command()
@case_argument
@click.argument("day_name", metavar="DAY")
@click.option("--accept", "accepted_ids", multiple=True, metavar="ID", help="May be repeated.")
def suggestions(case_directory: Path, day_name: str, accepted_ids: tuple[str, ...]) -> None:
    """List sworn lines, headings, parentheticals and corrections that DAY may need."""
    from courtscribe.case.folder import Case
    from courtscribe.case.suggestions import (
        create_acceptance,
        list_suggestions,
        read_example_blocks,
    )

    day = (case := Case(case_directory)).day(day_name)
    day.synchronise()
    text_digest, text = day.compute_text_digest(), day.read_masked_text()
    found = list_suggestions(day, text, read_example_blocks(case.days, day))
    if accepted_ids:
        day.save_edit(create_acceptance(day.stored.read_text(), found, accepted_ids), text_digest)
        print_message(f"Accepted {len(set(accepted_ids))}. `courtscribe run` updates the exports.")
        return
    for each in found:
        location = text.turns[each.turn_index].location
        click.echo(f"{each.id}  {location}  {each.text}\n    {each.reason}")
    click.echo("Accept one with --accept ID." if found else "No suggestions.")
