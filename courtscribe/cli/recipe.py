"""The commands that every recipe offers."""

from collections.abc import Callable
from pathlib import Path

import click

from courtscribe.cli.options import PATH, CommandGroup, print_message
from courtscribe.study.plan import Study
from courtscribe.study.runs import ORIGINAL_ENGINES, run_original_design, run_study


def recipe(create_study: Callable[[Path], Study], default_output: str) -> click.Group:
    """Build a recipe's commands. `create_study` maps the DATA directory to its `Study`."""
    commands = CommandGroup(help=create_study.__doc__)
    output_option = click.option(
        "-o", "--output", type=PATH, default=default_output, show_default=True
    )

    @commands.command()
    @click.argument("data", type=PATH)
    @output_option
    @click.option("--engine", default="transducer", show_default=True)
    @click.option("--text-only", is_flag=True, help="Leave out the tables that need audio.")
    def study(data: Path, output: Path, engine: str, text_only: bool) -> None:
        """The paper's tables and figure, and this project's. A rerun resumes."""
        report = run_study(create_study(data), output, None if text_only else engine, print_message)
        click.echo(report.read_text(encoding="utf-8"))

    @commands.command()
    @click.argument("data", type=PATH)
    @output_option
    @click.option("--only", type=click.Choice(list(ORIGINAL_ENGINES)))
    def original(data: Path, output: Path, only: str | None) -> None:
        """From tracks to anomalies through openai-whisper, then torchaudio and pyctcdecode."""
        run_original_design(
            create_study(data), output, [only] if only else list(ORIGINAL_ENGINES), click.echo
        )

    return commands
