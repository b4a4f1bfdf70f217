"""A study's inputs, and the workspace that caches its results."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from courtscribe import __version__
from courtscribe.case.train import train
from courtscribe.errors import CourtscribeError
from courtscribe.lm.estimate import NgramOptions
from courtscribe.lm.folder import MANIFEST_FILE, CaseModels
from courtscribe.runtime.files import require_file, write_csv, write_text
from courtscribe.transcript.formats import read_transcript
from courtscribe.transcript.model import RedactedTranscript
from courtscribe.transcript.speakers import read_speakers

Row = dict[str, Any]


@dataclass(frozen=True)
class Session:
    """A directory with the tracks, `speakers.csv` and `reference.json`, as `simulate` writes it."""

    directory: Path
    earlier_days: int
    """The number of the study's days before this session. Only those train its models."""

    @property
    def tracks(self) -> list[Path]:
        track_paths = sorted(
            self.directory.glob("track*"), key=lambda path: (len(path.name), path.name)
        )
        if not track_paths:
            raise CourtscribeError(f"{self.directory} has no files named track1, track2 and so on.")
        return track_paths

    @property
    def files(self) -> list[Path]:
        return [*self.tracks, self.directory / "speakers.csv", self.directory / "reference.json"]


@dataclass(frozen=True)
class Study:
    days: Sequence[Path]
    """Transcripts, oldest first."""
    speakers: Path | None = None
    training_days: int = 10
    test_days: int = 2
    experts: Sequence[str] = ()
    """Expert witnesses, as the transcripts and the recordings name them."""
    test: Session | None = None
    """The recording on which word errors are reported."""
    tune: Session | None = None
    """The recording on which settings are swept."""


class Workspace:
    """Caches every model and result under a digest of its inputs, so that a rerun skips them."""

    def __init__(self, study: Study, output_directory: Path) -> None:
        if len(study.days) < study.training_days + study.test_days:
            raise CourtscribeError(
                f"The study needs {study.training_days + study.test_days} transcripts and found "
                f"{len(study.days)}. Check the data directory, or lower training_days."
            )
        self.study = study
        self.output_directory = output_directory
        self._model_cache: dict[Path, CaseModels] = {}
        self._transcript_cache: dict[int, RedactedTranscript] = {}

    def read_days(self, start: int, end: int) -> list[RedactedTranscript]:
        speakers = read_speakers(self.study.speakers) if self.study.speakers else None
        for index in set(range(start, end)) - self._transcript_cache.keys():
            self._transcript_cache[index] = read_transcript(self.study.days[index], speakers)
        return [self._transcript_cache[index] for index in range(start, end)]

    @property
    def training_transcripts(self) -> list[RedactedTranscript]:
        return self.read_days(0, self.study.training_days)

    @property
    def test_transcripts(self) -> list[RedactedTranscript]:
        return self.read_days(
            self.study.training_days, self.study.training_days + self.study.test_days
        )

    def get_models(self, day_count: int, options: NgramOptions = NgramOptions()) -> CaseModels:
        path = self._cache_directory / "-".join(
            map(str, ["models", day_count, *vars(options).values()])
        )
        if not (path / MANIFEST_FILE).exists():
            train(self.read_days(0, day_count), path, options=options)
        # Keep only the most recently used models loaded: each set takes tens of megabytes.
        self._model_cache = {path: self._model_cache.get(path) or CaseModels(path)}
        return self._model_cache[path]

    def get_or_compute(self, key: Sequence[object], compute: Callable[[], Any]) -> Any:
        path = self._cache_directory / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.json"
        if not path.exists():
            write_text(path, json.dumps(compute()))
        return json.loads(path.read_bytes())

    def write_table(self, name: str, rows: Sequence[Row]) -> str:
        """Write `name`.csv, and return the same table in Markdown."""
        header = list(dict.fromkeys(column for row in rows for column in row))
        cells = [[row.get(column) for column in header] for row in rows]
        write_csv(self.output_directory / f"{name}.csv", [header, *cells])
        formatted_rows = ([*map(_format_cell, row)] for row in cells)
        return "\n".join(
            f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *formatted_rows)
        )

    @cached_property
    def _cache_directory(self) -> Path:
        study = self.study
        sessions = [session for session in (study.test, study.tune) if session]
        day_counts = (
            study.training_days,
            study.test_days,
            [session.earlier_days for session in sessions],
        )
        digest = hashlib.sha256(repr((__version__, day_counts, study.experts)).encode())
        files = [
            *study.days,
            study.speakers,
            *(file for session in sessions for file in session.files),
        ]
        for path in filter(None, files):
            require_file(path)
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return self.output_directory / "kept" / digest.hexdigest()[:12]


def _format_cell(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.2f}" if abs(cell) < 10 else f"{cell:.1f}"
    return "" if cell is None else str(cell).replace("|", "\\|").replace("<", "\\<")
