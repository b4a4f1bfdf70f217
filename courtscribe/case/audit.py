"""A transcript's provenance: digests of its inputs, and their verification."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from courtscribe.errors import CourtscribeError
from courtscribe.lm.folder import MANIFEST_FILE, STYLE_FILE, WORDS_FILE
from courtscribe.runtime.files import compute_file_digest
from courtscribe.runtime.pretrained import WEIGHTS, locate_model
from courtscribe.runtime.validation import validate_value
from courtscribe.transcript.model import Transcript, Turn

_LIBRARIES = ("torch", "numpy", "scipy", "av", "wordfreq")


class Check(NamedTuple):
    subject: str
    outcome: str
    """`ok`, `changed` or `missing`."""


class _RecordedDigests(Struct, frozen=True):
    turns: str
    audio: list[tuple[str, str]]
    """Each file's name and digest."""
    models: dict[str, str]
    weights: dict[str, str]


def compute_digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def compute_turns_digest(turns: Iterable[Turn]) -> str:
    return compute_digest([(turn.speaker, turn.text) for turn in turns])


def get_library_versions() -> dict[str, str]:
    return {name: version(name) for name in _LIBRARIES}


def compute_model_digests(path: Path) -> dict[str, str]:
    """Digests, by file name, of the language model files at `path` that affect decoding."""
    files = [
        *path.glob("*.arpa"),
        *path.glob("*.bin"),
        *(path / name for name in (MANIFEST_FILE, WORDS_FILE, STYLE_FILE)),
    ]
    model_files = [path] if path.is_file() else sorted(filter(Path.is_file, files))
    return {file.name: compute_file_digest(file) for file in model_files}


def compute_weights_digests(names: Iterable[str]) -> dict[str, str]:
    """A cached download is named by its SHA-256, which avoids hashing gigabytes on every run."""
    files = {name: file.resolve() for name in names if (file := _find_weights_file(name))}
    return {
        Path(name).name if Path(name).exists() else name: (
            file.name if re.fullmatch("[0-9a-f]{64}", file.name) else compute_file_digest(file)
        )
        for name, file in files.items()
    }


def _find_weights_file(name: str) -> Path | None:
    """Return None if the model `name` has no local weights file."""
    try:
        return (
            Path(name) if Path(name).is_file() else locate_model(name, [WEIGHTS], False) / WEIGHTS
        )
    except CourtscribeError:
        return None


def verify_transcript(
    transcript: Transcript, audio: Sequence[Path], models: Path | dict[str, str] | None
) -> Iterator[Check]:
    """The `audio` files may have been renamed, but must be in their original order.

    `models` is a path, or the digests that its files had when they were removed.
    """
    if not (digests := transcript.record.get("sha256")):
        raise CourtscribeError(
            f"{transcript.session} has no digests. Verify a .json that `transcribe` or `run` "
            "wrote, with its .meta.json beside it."
        )
    source = f"The .meta.json of {transcript.session}"
    recorded = validate_value(
        digests, _RecordedDigests, source, "Restore it from a backup.", "sha256"
    )
    yield _compare_digests(
        "words and speakers", recorded.turns, compute_turns_digest(transcript.turns)
    )
    for index, (name, digest) in enumerate(recorded.audio):
        is_present = index < len(audio) and audio[index].is_file()
        yield _compare_digests(
            name, digest, compute_file_digest(audio[index]) if is_present else None
        )
    yield from (Check(extra_file.name, "changed") for extra_file in audio[len(recorded.audio) :])
    models = models if recorded.models else None
    actual = compute_model_digests(models) if isinstance(models, Path) else models or {}
    for name in sorted({*recorded.models, *actual}):
        yield _compare_digests(name, recorded.models.get(name), actual.get(name))
    for name, digest in recorded.weights.items():
        file = _find_weights_file(name)
        yield _compare_digests(name, digest, compute_file_digest(file) if file else None)


def _compare_digests(subject: str, expected: str | None, actual: str | None) -> Check:
    return Check(
        subject, "missing" if actual is None else "ok" if actual == expected else "changed"
    )
