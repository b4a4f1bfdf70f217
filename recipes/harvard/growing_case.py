"""harvard-test after 0, 1, 3, 6 and 12 corrected days, with the case terms of days 1 to 12."""

from pathlib import Path

import click

from courtscribe.audio.segmenter import Segmenter
from courtscribe.case.train import train
from courtscribe.case.transcribe import TranscribeOptions, transcribe_segments
from courtscribe.eval.wer import compute_wer
from courtscribe.transcript.formats import read_transcript
from courtscribe.transcript.speakers import read_speakers

_DAY_COUNTS = (0, 1, 3, 6, 12)


@click.command(help=__doc__)
@click.argument("data_directory", metavar="DATA", type=click.Path(exists=True, path_type=Path))
@click.option(
    "-o", "--work", "work_directory", type=click.Path(path_type=Path), default="work/harvard"
)
@click.option("--preset", default="fast", show_default=True)
def main(data_directory: Path, work_directory: Path, preset: str) -> None:
    days = list(
        map(
            read_transcript,
            sorted(data_directory.glob("harvard-trial/day*.pdf"))[: max(_DAY_COUNTS)],
        )
    )
    models = {
        day_count: train(days[:day_count], work_directory / f"after-{day_count}")
        for day_count in _DAY_COUNTS
        if day_count
    }
    recording_directory = data_directory / "recordings/harvard-test"
    segmenter = Segmenter(
        sorted(recording_directory.glob("track*")),
        read_speakers(recording_directory / "speakers.csv"),
    ).cache_segments()
    reference = read_transcript(recording_directory / "reference.json")
    options = TranscribeOptions(preset, cache=work_directory / "encoded")
    for day_count in _DAY_COUNTS:
        draft = transcribe_segments(segmenter, models.get(day_count), options)
        report = compute_wer(reference, draft, "whisper", models[max(_DAY_COUNTS)])
        click.echo(
            f"{day_count:2} days: WER {report.total.rate:.2%}, "
            f"{report.term_errors.errors} errors on {report.term_errors.words} case terms"
        )


if __name__ == "__main__":
    main()
