"""The commands that convert, inspect, train and transcribe individual files."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from textwrap import shorten

import click

from courtscribe.case.presets import PRESETS
from courtscribe.cli import options as shared
from courtscribe.cli.options import PATH, print_message
from courtscribe.cli.sittings import open_confirmed_recording, sittings_option
from courtscribe.lm.terms import read_terms
from courtscribe.runtime.outputs import protect_outputs
from courtscribe.switching.monitor import MonitorSettings
from courtscribe.text.timecodes import format_timecode
from courtscribe.transcript.formats import (
    list_output_paths,
    read_transcript,
    require_writable,
    write_transcript,
)
from courtscribe.transcript.layout.style import Style
from courtscribe.transcript.model import ReadReport, RedactedTranscript, list_notices
from courtscribe.transcript.speakers import Speakers

_RECENT_TURN_COUNT = 50


@click.command()
@click.argument("source", type=PATH)
@shared.export_options
@shared.speakers_option
def convert(source: Path, output: Path, style: Style, speakers: Speakers | None) -> None:
    """Convert a transcript. File extensions select the formats."""
    transcript = read_transcript(source, speakers)
    require_writable(output, (source,))
    _write_output(transcript, output, style)
    _print_summary(transcript)
    _print_read_report(transcript.report)


@click.command()
@click.argument("transcripts", type=PATH, nargs=-1)
@shared.output_option("The models directory.")
@shared.speakers_option
@click.option("--terms", type=PATH, help="Names and terms, one on each line.")
@click.option("--order", type=click.IntRange(2, 6), default=4, help="The n of the n-grams.")
@click.option("--smoothing", type=click.Choice(["kneser-ney", "linear"]), default="kneser-ney")
@click.option(
    "--phrases", type=click.IntRange(0), default=0, help="Phrases for a word-phrase bigram."
)
@shared.monitor_options
def train(
    transcripts: tuple[Path, ...],
    output: Path,
    speakers: Speakers | None,
    terms: Path | None,
    order: int,
    smoothing: str,
    phrases: int,
    monitor: MonitorSettings,
) -> None:
    """Learn the case's language models from earlier days, given oldest first."""
    from courtscribe.case.train import train
    from courtscribe.lm.estimate import NgramOptions

    days = shared.read_transcripts(transcripts, speakers)
    term_list = read_terms(terms) if terms else []
    counts = train(
        days, output, term_list, NgramOptions(order, smoothing, phrases), monitor
    ).lexicon.counts
    print_message(
        f"{output}: {len(days)} days, {sum(counts.values()):,} words, {len(counts):,} distinct"
    )


@click.command()
@click.argument("audio", type=PATH, nargs=-1, required=True)
@shared.export_options
@shared.speakers_option
@shared.speaker_count_option
@click.option(
    "--voices",
    "voice_transcripts",
    type=PATH,
    multiple=True,
    help="An earlier .json from --save-voices. Its named speakers are recognised by voice.",
)
@click.option("--save-voices", is_flag=True, help="Also write a confidential .voices file.")
@shared.models_option(required=False)
@click.option("--preset", type=click.Choice(list(PRESETS)), default="standard")
@click.option("--engine", help="whisper, ctc, granite, transducer or FILE.py:NAME, used alone.")
@click.option("--weights", help="The engine's model: a directory or a Hugging Face name.")
@click.option("--strategy", help="none, combined, role, hybrid, adaptive, speaker or FILE.py:NAME.")
@click.option("--fusion-weight", type=click.FloatRange(0), help="Replaces the engine's fitted one.")
@click.option("--cache", type=PATH, help="A directory that caches encoder outputs for later runs.")
@click.option(
    "--follow", is_flag=True, help="Keep up with a recording that is still being written."
)
@click.option(
    "--patience",
    "idle_timeout",
    type=click.FloatRange(0),
    default=60,
    help="With --follow: stop once the recording has not grown for this many seconds.",
)
@sittings_option
@shared.monitor_options
def transcribe(
    audio: tuple[Path, ...],
    output: Path,
    style: Style,
    speakers: Speakers | None,
    speaker_count: int | None,
    voice_transcripts: tuple[Path, ...],
    save_voices: bool,
    models: Path | None,
    preset: str,
    engine: str | None,
    weights: str | None,
    strategy: str | None,
    fusion_weight: float | None,
    cache: Path | None,
    follow: bool,
    idle_timeout: float,
    sittings: str | None,
    monitor: MonitorSettings,
) -> None:
    """Transcribe one multichannel file, or one file for each microphone, for each sitting."""
    require_writable(output, (*audio, *voice_transcripts))
    from courtscribe.case.transcribe import TranscribeOptions, follow_recording, transcribe
    from courtscribe.diarization.profiles import get_voices_path, read_profiles
    from courtscribe.lm.folder import CaseModels

    options = TranscribeOptions(
        preset,
        engine,
        weights,
        strategy,
        monitor,
        fusion_weight,
        cache,
        speaker_count=speaker_count,
        voices=[profile for path in voice_transcripts for profile in read_profiles(path)],
        always_diarize=save_voices or bool(voice_transcripts),
        voices_output=get_voices_path(output) if save_voices else None,
    )
    case_models = CaseModels(models) if models else None
    if follow:
        transcript = _write_live_drafts(
            follow_recording(audio, speakers, case_models, options, idle_timeout), output, style
        )
    else:
        journal_path = output.with_name(f".{output.name}.journal")
        recording = open_confirmed_recording(audio, sittings, speakers)
        transcript = transcribe(
            recording, speakers, case_models, replace(options, journal=journal_path)
        )
        _write_output(transcript, output, style)
        journal_path.unlink()
    _print_summary(transcript)
    for notice in list_notices(transcript):
        print_message(f"Note: {notice}")


def _write_live_drafts(
    drafts: Iterable[RedactedTranscript], output: Path, style: Style
) -> RedactedTranscript:
    """Rewrite the output as the draft grows, and print each turn's new words."""
    printed: set[tuple[str, float]] = set()
    for draft in drafts:
        _write_output(draft, output, style)
        for turn in draft.turns[-_RECENT_TURN_COUNT:]:
            new_words = [word for word in turn.words if (turn.speaker, word.start) not in printed]
            printed.update((turn.speaker, word.start) for word in new_words)
            if new_words:
                click.echo(f"{turn.speaker}: {' '.join(word.text for word in new_words)}")
    return draft


@click.command()
@click.argument("audio", type=PATH, nargs=-1, required=True)
@click.option("-o", "--output", type=PATH, default="speakers.csv", help="Never overwritten.")
@click.option("--minutes", type=click.IntRange(1), default=30, help="Minutes of audio to analyse.")
@sittings_option
@shared.speaker_count_option
def inspect(
    audio: tuple[Path, ...],
    output: Path,
    minutes: int,
    sittings: str | None,
    speaker_count: int | None,
) -> None:
    """List a recording's tracks and voices, and write a speakers.csv to fill in."""
    from courtscribe.case.inspect import inspect_recording, write_speakers_template

    summaries, notes = inspect_recording(
        open_confirmed_recording(audio, sittings), minutes, speaker_count
    )
    for summary in summaries:
        click.echo(f"Track {summary.track}: {summary.source}, peak {summary.peak:.0f} dBFS")
        for voice in summary.voices:
            click.echo(
                f"  {voice.speaker.label} ({voice.speaker.role}), "
                f"speech {format_timecode(voice.speech_seconds)}\n    {voice.first_words}"
            )
        if not summary.voices:
            click.echo("  only repeats other tracks" if summary.is_duplicate else "  no speech")
    for note in notes:
        print_message(f"Note: {note}")
    if output.exists():
        print_message(
            f"{output} exists and is unchanged. To get a new one, name another file with -o."
        )
    else:
        write_speakers_template(summaries, output)
        print_message(f"Wrote {output}. Put in the names, and check the guessed roles.")


def _print_summary(transcript: RedactedTranscript) -> None:
    turn_counts = Counter((turn.speaker, turn.role) for turn in transcript.turns)
    print_message(f"{len(transcript.turns)} turns")
    for (speaker, role), count in turn_counts.most_common():
        print_message(f"  {count:5}  {speaker} ({role})")


def _print_read_report(report: ReadReport) -> None:
    if counts := [f"{count:,} {name}" for name, count in report.line_counts.items() if count]:
        print_message(f"Lines: {', '.join(counts)}")
    for warning in report.warnings:
        print_message(
            f"Check {warning.location}, which {warning.problem}: {shorten(warning.text, 80)}"
        )


def _write_output(transcript: RedactedTranscript, output: Path, style: Style) -> None:
    with protect_outputs(list_output_paths(output), print_message):
        write_transcript(transcript, output, style)
