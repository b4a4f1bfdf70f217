"""The `courtscribe` command."""

import click

from courtscribe import __version__
from courtscribe.cli import (
    anomalies,
    cases,
    filing,
    labels,
    records,
    research,
    streams,
    suggestions,
    transcripts,
)
from courtscribe.cli.options import CommandGroup


@click.group(
    cls=CommandGroup,
    commands=[
        cases.demo,
        cases.init,
        cases.run,
        cases.status,
        cases.review,
        suggestions.suggestions,
        records.seal,
        records.conflicts,
        records.history,
        filing.certify,
        filing.errata,
        filing.excerpt,
        filing.layout,
        cases.verify,
        cases.fetch,
        transcripts.convert,
        transcripts.inspect,
        transcripts.train,
        transcripts.transcribe,
        anomalies.anomalies,
        streams.stream,
        labels.label,
        labels.classify,
        labels.learning_curves,
        research.perplexity,
        research.wer,
        research.simulate,
    ],
    context_settings={"show_default": True, "help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__)
def main() -> None:
    """Turn court recordings into transcripts, guided by the case's earlier days."""
