"""The command that monitors a stream of turns."""

import json
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import click

from courtscribe.anomaly.settings import IterativeSettings
from courtscribe.cli import options as shared
from courtscribe.cli.options import print_message
from courtscribe.errors import CourtscribeError
from courtscribe.transcript.speakers import Speakers

if TYPE_CHECKING:
    from courtscribe.anomaly.iterative import ScoredStreamTurn


@click.command()
@click.argument(
    "sources", type=click.Path(path_type=Path, allow_dash=True), nargs=-1, required=True
)
@shared.speakers_option
@shared.json_option
@click.option(
    "--follow", is_flag=True, help="The last source is a text file that is still growing."
)
@click.option(
    "--by",
    type=click.Choice(["all", "role", "speaker"]),
    default=IterativeSettings.by,
    help="One model for each.",
)
@click.option(
    "--window",
    type=click.IntRange(1),
    default=IterativeSettings.window,
    help="Turns that the model learns from.",
)
@click.option(
    "--threshold",
    type=click.FloatRange(0),
    default=IterativeSettings.threshold,
    help="The perplexity that retrains it.",
)
@click.option(
    "--order",
    type=click.IntRange(1, 5),
    default=IterativeSettings.order,
    help="The n of the n-grams.",
)
@click.option(
    "--word-cap",
    type=click.IntRange(1),
    default=IterativeSettings.word_cap,
    help="Words of a turn that are scored.",
)
@click.option(
    "--interval", type=click.FloatRange(0, 1, True, True), default=IterativeSettings.interval
)
@click.option(
    "--regression", type=click.Choice(["light", "prophet"]), default=IterativeSettings.regression
)
def stream(
    sources: tuple[Path, ...],
    speakers: Speakers | None,
    as_json: bool,
    follow: bool,
    **overrides: object,
) -> None:
    """Flag turns that surprise a model of the turns just before them.

    SOURCES are transcripts, oldest first. `-` reads standard input, a turn on each line.
    """
    from courtscribe.anomaly.iterative import follow_stream, score_stream
    from courtscribe.transcript.io.live import follow_lines, parse_live_turns

    settings = IterativeSettings(**overrides)  # type: ignore[arg-type]
    is_live = follow or str(sources[-1]) == "-"
    turns = [
        turn
        for day in shared.read_transcripts(sources[: -1 if is_live else None], speakers)
        for turn in day.turns
    ]
    if is_live:
        scored_turns: Iterable[ScoredStreamTurn] = follow_stream(
            chain(turns, parse_live_turns(follow_lines(sources[-1]), speakers)), settings
        )
    else:
        scored_turns = score_stream(turns, settings)
    if not _print_flagged_turns(scored_turns, as_json):
        raise CourtscribeError(
            f"No turn was scored, since the first {settings.window} only train the model. "
            "Put earlier days first, or give a smaller --window."
        )


def _print_flagged_turns(scored_turns: Iterable["ScoredStreamTurn"], as_json: bool) -> int:
    scored_count = 0
    for scored_turn in scored_turns:
        scored_count += 1
        turn = scored_turn.turn
        if scored_turn.is_anomaly and as_json:
            location = {
                "speaker": turn.speaker,
                "start_time": turn.start,
                "page": turn.page,
                "line": turn.line,
            }
            click.echo(json.dumps({**scored_turn._asdict(), "turn": location, "text": turn.text}))
        elif scored_turn.is_anomaly:
            click.echo(
                f"{scored_turn.cross_entropy:5.2f} > {scored_turn.upper_bound:.2f} "
                f"{turn.location} {turn.speaker}: {turn.text}"
            )
    print_message(f"{scored_count} turns scored")
    return scored_count
