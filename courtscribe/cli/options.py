"""Options and output that several commands share."""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any

import click

from courtscribe.errors import CourtscribeError
from courtscribe.switching.monitor import MonitorSettings
from courtscribe.transcript.formats import OUTPUT_SUFFIXES, read_transcript
from courtscribe.transcript.layout.style import (
    LAYOUTS,
    Caption,
    Style,
    enable_layout_options,
    find_layout,
    read_caption,
)
from courtscribe.transcript.model import RedactedTranscript
from courtscribe.transcript.speakers import Speakers, read_speakers

PATH = click.Path(path_type=Path)


class CommandGroup(click.Group):
    """Reports any error that the user can fix as one message, without a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CourtscribeError as error:
            raise click.ClickException(str(error)) from error
        except KeyboardInterrupt as error:
            raise click.ClickException(
                "Interrupted. No file is damaged. Run the same command again to resume."
            ) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(
                f"{error}. Check the path, its permissions and the free space."
            ) from error


def _read_speakers_option(
    _context: click.Context, _option: click.Parameter, path: Path | None
) -> Speakers | None:
    return read_speakers(path) if path else None


speakers_option = click.option(
    "--speakers",
    type=PATH,
    callback=_read_speakers_option,
    help="CSV of speaker and role, and of track for audio.",
)
speaker_count_option = click.option(
    "--speaker-count",
    type=click.IntRange(1, 30),
    help="How many people speak on a shared track.  [default: estimated]",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print only JSON.")


def output_option(help_text: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option("-o", "--output", type=PATH, required=True, help=help_text)


def models_option(required: bool) -> Callable[[Callable[..., None]], Callable[..., None]]:
    help_text = "A directory written by `train`, or an ARPA or KenLM file."
    return click.option("--models", type=PATH, required=required, help=help_text)


def monitor_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add three options, passed to `command` as one `monitor` argument."""

    @click.option(
        "--window", default=MonitorSettings.window, help="The monitor's window, in words."
    )
    @click.option(
        "--overlap", default=MonitorSettings.overlap, help="The windows' overlap, 0 to 1."
    )
    @click.option(
        "--margin", default=MonitorSettings.margin, help="The threshold over the baseline."
    )
    @wraps(command)
    def call_with_monitor(window: int, overlap: float, margin: float, **kwargs: Any) -> None:
        command(monitor=MonitorSettings(window, overlap, margin), **kwargs)

    return call_with_monitor


def export_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--output`, and four options passed to `command` as one `style` argument."""

    @output_option(f"The transcript to write: {', '.join(OUTPUT_SUFFIXES)}.")
    @click.option(
        "--layout",
        help=f"{', '.join(LAYOUTS)}, or a .toml file.  "
        "[default: the source's own pages, or federal]",
    )
    @click.option("--caption", type=PATH, help="A .toml file for the title page.")
    @click.option("--condensed", is_flag=True, help="PDF: four pages a sheet, and a word index.")
    @click.option("--margin-times", is_flag=True, help="Print each line's time.")
    @wraps(command)
    def call_with_style(
        layout: str | None, caption: Path | None, condensed: bool, margin_times: bool, **kwargs: Any
    ) -> None:
        if condensed and kwargs["output"].suffix.lower() != ".pdf":
            raise CourtscribeError("--condensed makes a PDF. End the output's name in .pdf.")
        page_layout = enable_layout_options(
            find_layout(layout or "federal"), condensed=condensed, margin_times=margin_times
        )
        style = Style(
            page_layout,
            read_caption(caption) if caption else Caption(),
            keeps_source_pages=not (layout or caption),
        )
        command(style=style, **kwargs)

    return call_with_style


def ray_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add two options, passed to `command` as one `cluster` argument."""

    @click.option(
        "--ray",
        "address",
        is_flag=False,
        flag_value="local",
        help="Run on Ray: a local instance, or the cluster at this address.",
    )
    @click.option(
        "--workers", type=click.IntRange(1), default=2, help="Worker count of a local Ray."
    )
    @wraps(command)
    def call_with_cluster(address: str | None, workers: int, **kwargs: Any) -> None:
        from courtscribe.case.batch import Cluster

        command(cluster=Cluster(address, workers) if address else None, **kwargs)

    return call_with_cluster


def track_outcomes[Item](outcomes: Iterable[Item], total: int) -> Iterable[Item]:
    from courtscribe.runtime.progress import track_progress

    return track_progress(outcomes, "All", total) if total > 1 else outcomes


def raise_failures(failures: Iterable[str | None]) -> None:
    if message := "\n".join(filter(None, failures)):
        raise CourtscribeError(message)


def read_transcripts(paths: Iterable[Path], speakers: Speakers | None) -> list[RedactedTranscript]:
    transcripts = []
    for path in paths:
        transcripts.append(read_transcript(path, speakers))
        for message in transcripts[-1].report.summarise_warnings(path):
            print_message(f"Note: {message}")
    return transcripts


def print_message(message: str) -> None:
    click.echo(message, err=True)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=1))


def print_table(rows: Sequence[Sequence[object]]) -> None:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for name, *values in cells:
        click.echo("  ".join([name.ljust(widths[0]), *map(str.rjust, values, widths[1:])]))
