"""Time and memory of `fast` on eight looped channels: for eight hours, and for a tenth of that."""

import os
from pathlib import Path

import av
import click
import numpy as np
from compare import COURTSCRIBE, measure_process
from recordings import GROUPS, prepare_recording, read_tracks

from courtscribe.audio import SAMPLE_RATE
from courtscribe.text.timecodes import format_timecode
from courtscribe.transcript.formats import read_transcript

_PERIOD_MINUTES = 48
_SAMPLES_PER_MINUTE = 60 * SAMPLE_RATE


def write_day(path: Path, recordings: list[np.ndarray], period_count: int) -> None:
    """In each period, the two `recordings` play one after the other, on four channels each."""
    frames = np.concatenate(
        [tracks[:, : 10 * _SAMPLES_PER_MINUTE] for tracks in recordings]
    ).reshape(8, -1, 4000)
    noise_levels = np.quantile(frames.std(2), 0.02, axis=1)[:, None]
    noise = (np.random.default_rng(0).normal(0, 1, (8, _SAMPLES_PER_MINUTE)) * noise_levels).astype(
        np.float32
    )
    with av.open(str(path), "w", options={"rf64": "auto"}) as container:
        stream = container.add_stream("pcm_s16le", SAMPLE_RATE, layout="7.1")
        for minute in range(period_count * _PERIOD_MINUTES):
            recording_index, minute_offset = divmod(minute % _PERIOD_MINUTES, _PERIOD_MINUTES // 2)
            block = noise.copy()
            start = (
                minute_offset
                % (recordings[recording_index].shape[1] // _SAMPLES_PER_MINUTE)
                * _SAMPLES_PER_MINUTE
            )
            block[4 * recording_index : 4 * recording_index + 4] = recordings[recording_index][
                :, start : start + _SAMPLES_PER_MINUTE
            ]
            packed = (np.clip(block.T, -1, 1) * 32767).astype(np.int16).reshape(1, -1)
            frame = av.AudioFrame.from_ndarray(packed, "s16", "7.1")
            frame.sample_rate = SAMPLE_RATE
            container.mux(stream.encode(frame))


@click.command(help=__doc__)
@click.argument("data_directory", metavar="DATA", type=click.Path(exists=True, path_type=Path))
@click.option(
    "-o", "--work", "work_directory", type=click.Path(path_type=Path), default="work/benchmark"
)
def main(data_directory: Path, work_directory: Path) -> None:
    recordings = [
        prepare_recording(name, data_directory, work_directory) for name in GROUPS["test"]
    ]
    for period_count in (1, 10):
        audio_path = work_directory / f"long-{period_count}.wav"
        output_path = work_directory / f"long-{period_count}.json"
        if not audio_path.exists():
            write_day(
                audio_path,
                [read_tracks(recording.tracks) for recording in recordings],
                period_count,
            )
        command = [COURTSCRIBE, "transcribe", audio_path, "-o", output_path, "--preset", "fast"]
        cost = measure_process(
            [*command, "--models", recordings[0].model_directory],
            dict(os.environ),
            work_directory / "long.log",
        )
        words = [word for turn in read_transcript(output_path).turns for word in turn.words]
        last_word_start = words[-1].start
        click.echo(
            f"{format_timecode(period_count * _PERIOD_MINUTES * 60)}: "
            f"{cost[0]:.0f} s, {cost[1]:.2f} GB, "
            f"{len(words)} words, the last at "
            f"{last_word_start % (_PERIOD_MINUTES * 60):.2f} s of period "
            f"{last_word_start // (_PERIOD_MINUTES * 60) + 1:.0f}"
        )


if __name__ == "__main__":
    main()
