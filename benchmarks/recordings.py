"""Benchmark recordings, each with its reference and the earlier days that train its models."""

import csv
import math
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from pathlib import Path

import av
import click
import numpy as np

from courtscribe.audio import SAMPLE_RATE
from courtscribe.audio.recording import Recording, Samples
from courtscribe.audio.segmenter import Segmenter
from courtscribe.audio.segments import Segment
from courtscribe.case.train import train
from courtscribe.eval.wer import WerReport, compute_wer
from courtscribe.lm.folder import MANIFEST_FILE, CaseModels
from courtscribe.transcript.formats import read_transcript, write_transcript
from courtscribe.transcript.model import Role, Transcript, Turn, create_turn
from courtscribe.transcript.speakers import Speakers, read_speakers

# Recording name -> (case name, number of earlier days).
EARLIER_DAYS = {
    "harvard-tune": ("harvard-trial", 11),
    "harvard-test": ("harvard-trial", 12),
    "post-office-tune": ("post-office-inquiry", 10),
    "post-office-test": ("post-office-inquiry", 11),
    "short-answers": ("harvard-trial", 2),
}
UNRELATED_TRAINING_DAYS = ("post-office-inquiry", 11)
GROUPS = {
    "test": ["harvard-test", "post-office-test"],
    "hearings-test": ["testimony-test", "testimony-test-2", "meeting-test"],
    "hearings-tune": ["testimony-tune", "town-hall", "earnings-call", "meeting", "headsets"],
    "real-voices": ["real-voices"],
    "real-speech": ["supreme-court", "bank-call", "librispeech", "accented"],
    "tune": ["harvard-tune", "post-office-tune"],
}
_AGENT_OFFSET_SECONDS = 2.051

data_argument = click.argument(
    "data_directory", metavar="DATA", type=click.Path(exists=True, path_type=Path)
)
work_option = click.option(
    "-o", "--work", "work_directory", type=click.Path(path_type=Path), default="work/benchmark"
)


@dataclass(frozen=True)
class BenchmarkRecording:
    name: str
    directory: Path
    model_directory: Path

    @property
    def is_hearing(self) -> bool:
        """Its reference leaves out false starts, and its turns' times are not exact."""
        return self.directory.parent.name == "real-hearings"

    @property
    def has_earlier_days(self) -> bool:
        return self.name in EARLIER_DAYS or (self.directory / "earlier").exists()

    @property
    def tracks(self) -> list[Path]:
        return sorted(self.directory.glob("track*"))

    @cached_property
    def speakers(self) -> Speakers | None:
        path = self.directory / "speakers.csv"
        return read_speakers(path) if path.exists() else None

    @cached_property
    def reference(self) -> Transcript:
        return read_transcript(self.directory / "reference.json")

    @cached_property
    def models(self) -> CaseModels:
        return CaseModels(self.model_directory)

    @cached_property
    def segmenter(self) -> Segmenter:
        return Segmenter(self.tracks, self.speakers).cache_segments()

    def get_track(self, turn: Turn) -> int:
        assignments = self.speakers.assignments if self.speakers else ()
        return next((each.track for each in assignments if each.speaker == turn.speaker), 1)

    def get_track_text(self, track: int) -> str:
        return " ".join(turn.text for turn in self.reference.turns if self.get_track(turn) == track)

    def has_speech(self, segment: Segment) -> bool:
        return any(
            turn.start < segment.end and segment.start < turn.end
            for turn in self.reference.turns
            if self.get_track(turn) == segment.track
        )

    def score_transcript(self, hypothesis: Transcript) -> WerReport:
        models = self.models if self.has_earlier_days else None
        if self.is_hearing and len(self.tracks) > 1:
            # The speakers talk over each other, so each one's words are aligned apart.
            reference, hypothesis = (
                replace(
                    each, elements=tuple(map(_remove_times, sorted(each.turns, key=_get_speaker)))
                )
                for each in (self.reference, hypothesis)
            )
            return compute_wer(reference, hypothesis, "whisper", models)
        return compute_wer(self.reference, hypothesis, "whisper", models)


_get_speaker = attrgetter("speaker")


def _remove_times(turn: Turn) -> Turn:
    return create_turn(turn.speaker, turn.role, turn.text)


def prepare_recording(name: str, data_directory: Path, work_directory: Path) -> BenchmarkRecording:
    directories = (data_directory / kind / name for kind in ("recordings", "real-hearings"))
    directory = next(filter(Path.exists, directories), work_directory / "recordings" / name)
    if not (directory / "reference.json").exists():
        _assemble_recording(data_directory / "real-speech" / name, directory)
    case_name, day_count = EARLIER_DAYS.get(name, UNRELATED_TRAINING_DAYS)
    text_directory, model_name = data_directory / case_name, f"{case_name}-{day_count}"
    if (directory / "earlier").exists():
        text_directory, model_name, day_count = directory / "earlier", name, None
    model_directory = work_directory / "models" / model_name
    if not (model_directory / MANIFEST_FILE).exists():
        speakers_path = text_directory / "speakers.csv"
        speakers = read_speakers(speakers_path) if speakers_path.exists() else None
        files = sorted(set(text_directory.iterdir()) - {speakers_path})[:day_count]
        train([read_transcript(file, speakers) for file in files], model_directory)
    return BenchmarkRecording(name, directory, model_directory)


def read_tracks(paths: list[Path]) -> Samples:
    return np.concatenate(list(Recording(paths).read_blocks(600)), 1)


def _assemble_recording(source_directory: Path, output_directory: Path) -> None:
    """A call keeps its two tracks. Other sets become one track with 1 s between utterances."""
    with (source_directory / "refs.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    audio = {
        name: read_tracks([source_directory / name])[0] for name in {row["file"] for row in rows}
    }
    turns = []
    if source_directory.name == "bank-call":
        assignments = {"caller.wav": ("CALLER", 0.0), "agent.wav": ("AGENT", _AGENT_OFFSET_SECONDS)}
        tracks = [
            np.pad(audio[name], (round(assignments[name][1] * SAMPLE_RATE), 0))
            for name in assignments
        ]
        for row in rows:
            speaker, offset_seconds = assignments[row["file"]]
            times = (float(row["start"]) + offset_seconds, float(row["end"]) + offset_seconds)
            if row["text"] != "[noise]":
                turns.append(create_turn(speaker, Role.OTHER, row["text"], *times))
        speakers = [speaker for speaker, _ in assignments.values()]
    else:
        parts, start_time = [], 0.0
        for row in rows:
            start_sample, end_sample = (
                float(row.get(column, default)) * SAMPLE_RATE
                for column, default in (("start", 0), ("end", 1e6))
            )
            speech = audio[row["file"]][round(start_sample) : math.ceil(end_sample)]
            end = start_time + len(speech) / SAMPLE_RATE
            turns.append(create_turn("SPEAKER", Role.OTHER, row["text"], start_time, end))
            parts += [speech, np.zeros(SAMPLE_RATE, np.float32)]
            start_time = end + 1
        tracks, speakers = [np.concatenate(parts)], ["SPEAKER"]
    output_directory.mkdir(parents=True, exist_ok=True)
    for track_number, track in enumerate(tracks, 1):
        _write_wav(output_directory / f"track{track_number}.wav", track)
    speaker_rows = "".join(
        f"{track_number},{name},other\n" for track_number, name in enumerate(speakers, 1)
    )
    (output_directory / "speakers.csv").write_text("track,speaker,role\n" + speaker_rows)
    turns.sort(key=lambda turn: turn.start or 0)
    write_transcript(
        Transcript(source_directory.name, tuple(turns)), output_directory / "reference.json"
    )


def _write_wav(path: Path, samples: Samples) -> None:
    with av.open(str(path), "w") as container:
        stream = container.add_stream("pcm_s16le", SAMPLE_RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate = SAMPLE_RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])
