"""The commands that make a transcript ready to file: layouts, certifying, errata and excerpts."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from courtscribe.cli import options as shared
from courtscribe.cli.cases import case_argument
from courtscribe.cli.options import PATH, print_message
from courtscribe.cli.records import report_notes
from courtscribe.errors import CourtscribeError
from courtscribe.runtime.files import require_distinct_output, write_text
from courtscribe.runtime.outputs import protect_outputs
from courtscribe.transcript.formats import read_transcript
from courtscribe.transcript.layout.style import Style, enable_layout_options

if TYPE_CHECKING:
    from courtscribe.case.day import Day
    from courtscribe.transcript.model import RedactedTranscript

_ERRATA_WIDTH = 80
day_option = click.option("--day", "day_name", required=True, help="Such as day03.")


@click.command()
@case_argument
@day_option
@click.option("--reporter", help="The name of the person who certifies, as it is to be printed.")
@click.option("--yes", is_flag=True, help="Go ahead without asking.")
@click.option("--withdraw", is_flag=True, help="Make a certified day a draft again.")
def certify(
    case_directory: Path, day_name: str, reporter: str | None, yes: bool, withdraw: bool
) -> None:
    """List what is open, ask, then sign a day and freeze its text, pages and lines."""
    from courtscribe.case import certify as certifying
    from courtscribe.case.folder import Case
    from courtscribe.review.open_items import list_open_items

    if not (withdraw or (reporter or "").strip()):
        raise click.UsageError("Give --reporter, with the name of the person who certifies.")
    with Case(case_directory).lock_exclusively() as case:
        if withdraw:
            day = case.day(day_name)
            certifying.require_certification(day)
            _require_consent(f"Withdraw the certification of {day.name}? Its lines may move.", yes)
            certifying.withdraw_certification(day)
            print_message(f"{day.name} is no longer certified. Its errata are now corrections.")
        else:
            day = certifying.prepare_certification(case, day_name)
            text_digest, items = day.compute_text_digest(), list(list_open_items(day, case.days))
            click.echo(f"Open in {day.name}:" if items else f"Nothing is open in {day.name}.")
            click.echo("".join(f"  {item}\n" for item in items), nl=False)
            _require_consent(f"Do you, {reporter}, certify {day.name} as it stands?", yes)
            certification = certifying.certify_day(day, reporter or "", text_digest)
            click.echo(f"{day.name} is certified, with the digest {certification.digest}.")
            _print_copies(day)
    report_notes(case)


@click.command()
@case_argument
@day_option
def errata(case_directory: Path, day_name: str) -> None:
    """List the changes made to a day since it was certified, without sealed words."""
    from courtscribe.case.certify import require_certification
    from courtscribe.case.errata import format_errata, list_errata
    from courtscribe.case.exports import refresh_exports
    from courtscribe.case.folder import Case

    require_certification(day := Case(case_directory).day(day_name))
    day.synchronise()
    refresh_exports(day)
    rows = list(format_errata(list_errata(day), _ERRATA_WIDTH))
    click.echo("\n".join(rows[1:]) or f"{day.name} has no errata.")
    report_notes(day.case)


@click.command()
@click.argument("source", metavar="CASE_OR_FILE", type=PATH)
@click.option("--day", "day_name", help="In a case: the day to take it from.")
@click.option("--witness", help="All of this witness's testimony. A surname will do.")
@click.option("--pages", help="Printed page numbers, such as 12-20,31.")
@click.option("--condensed", is_flag=True, help="PDF: four pages a sheet, and a word index.")
@shared.output_option("The excerpt to write: .pdf, .txt or .docx.")
def excerpt(
    source: Path,
    day_name: str | None,
    witness: str | None,
    pages: str | None,
    condensed: bool,
    output: Path,
) -> None:
    """Write some pages of a transcript, with their original page and line numbers."""
    from courtscribe.transcript.excerpts import parse_page_ranges, write_excerpt

    if bool(witness) == bool(pages):
        raise click.UsageError("Give either --witness or --pages.")
    if source.is_dir() != bool(day_name):
        raise click.UsageError("Give either a case and --day, or a transcript without --day.")
    if condensed and output.suffix.lower() != ".pdf":
        raise click.UsageError("--condensed makes a PDF. End the output's name in .pdf.")
    page_ranges = parse_page_ranges(pages) if pages else []
    require_distinct_output(output, (source,))
    transcript, style = (
        _read_day(source, day_name, output) if day_name else (read_transcript(source), Style())
    )
    style = replace(style, layout=enable_layout_options(style.layout, condensed=condensed))
    with protect_outputs([output], print_message):
        numbers = write_excerpt(transcript, output, style, witness, page_ranges)
    print_message(f"{output} runs from page {numbers[0]} to page {numbers[-1]}.")


@click.command()
@click.argument("source", type=PATH)
@shared.output_option("The .toml file to write, for `layout` in case.toml or for --layout.")
def layout(source: Path, output: Path) -> None:
    """Learn a layout from the pages of an earlier transcript."""
    from courtscribe.transcript.io.pdf_markers import has_bold_markers
    from courtscribe.transcript.layout.learning import learn_layout

    if output.suffix.lower() != ".toml" or output.name.lower() == "case.toml":
        raise CourtscribeError(
            f"{output}: a layout needs a .toml file of its own, such as layout.toml."
        )
    if not (transcript := read_transcript(source)).pages:
        raise CourtscribeError(f"{source} has no numbered lines. Give a transcript with pages.")
    try:
        settings = learn_layout(transcript)
    except ValueError as error:
        raise CourtscribeError(
            f"{source} does not fit a layout: {error}. Write one by hand."
        ) from error
    if source.suffix.lower() == ".pdf":
        settings["bold_markers"] = has_bold_markers(source)
    text = "".join(f"{name} = {str(value).lower()}\n" for name, value in sorted(settings.items()))
    with protect_outputs([output], print_message):
        write_text(output, text)
    click.echo(text, nl=False)


def _require_consent(question: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise CourtscribeError(
            "Nothing is changed, since there is no terminal to ask in. Add --yes."
        )
    if not click.confirm(question):
        raise CourtscribeError("Nothing is changed.")


def _print_copies(day: "Day") -> None:
    from courtscribe.case.certified_files import FULL_COPY, get_certified_path

    if (full_path := get_certified_path(day, FULL_COPY)).exists():
        click.echo(f"Public copy: {day.get_export_path('.pdf')}\nFull copy: {full_path}")
    else:
        click.echo(f"To file: {day.get_export_path('.pdf')}")


def _read_day(
    case_directory: Path, day_name: str, output: Path
) -> tuple["RedactedTranscript", Style]:
    """The text of the day's exports: the public copy, as certified if it is."""
    from courtscribe.case.folder import Case
    from courtscribe.case.storage.day_index import EXPORT_SUFFIXES

    day = (case := Case(case_directory)).day(day_name)
    own_paths = {each.get_export_path(s).resolve() for each in case.days for s in EXPORT_SUFFIXES}
    if output.resolve() in own_paths or output.resolve().is_relative_to(
        (case.path / "days").resolve()
    ):
        raise CourtscribeError(f"{output} would be taken for a whole day. Choose another name.")
    case.synchronise_earlier_days(day)
    day.synchronise()
    day.require_seals_apply()
    baseline = day.get_export_baseline()
    report_notes(case)
    return day.read_masked_text(baseline), baseline.style
