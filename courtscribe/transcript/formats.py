"""Reading and writing transcripts, in the format that the file's extension names."""

from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

from courtscribe.errors import CourtscribeError
from courtscribe.runtime import limits
from courtscribe.runtime.files import require_distinct_output, require_file
from courtscribe.transcript.layout.style import Style
from courtscribe.transcript.model import RedactedTranscript, Transcript, Turn
from courtscribe.transcript.speakers import Speakers
from courtscribe.transcript.structure import complete_transcript

# By name, so that a format's library loads only when that format is used.
READERS = {
    ".json": "seglst:read",
    ".txt": "text:read",
    ".asc": "text:read",
    ".ami": "text:read",
    ".pdf": "pdf_reader:read",
    ".docx": "docx_reader:read",
    ".rtf": "rtf_reader:read",
    ".srt": "subtitle_reader:read",
    ".vtt": "subtitle_reader:read",
    ".stm": "nist_reader:read_stm",
    ".ctm": "nist_reader:read_ctm",
}
WRITABLE_SUFFIXES = (".json", ".txt", ".pdf", ".docx", ".rtf", ".srt", ".vtt", ".stm", ".ctm")
"""The formats that hold the words, so that they can be read back."""
OUTPUT_SUFFIXES = (*WRITABLE_SUFFIXES, ".rttm")
TIMED_SUFFIXES = (".srt", ".vtt", ".stm", ".ctm", ".rttm")


def read_transcript(
    path: Path | str, speakers: Speakers | None = None, *, allow_empty: bool = False
) -> RedactedTranscript:
    """Read `path`. Where `speakers` lists a speaker, its spelling and role hold."""
    path = Path(path)
    size = path.stat().st_size if path.is_file() else None
    if allow_empty and size is not None and size < 100 and not path.read_bytes().strip():
        return RedactedTranscript(Transcript(path.stem, ()))
    require_file(path)
    limits.require_within_limit(path, (size or 0) / 2**20, limits.MAX_DOCUMENT_MEGABYTES, "MB")
    transcript: Transcript = resolve_name(
        f"{__package__}.io.{READERS[_require_suffix(path, READERS, 'read')]}"
    )(path)
    if not transcript.turns and not (
        allow_empty and path.suffix.lower() in (".json", *TIMED_SUFFIXES)
    ):
        raise CourtscribeError(
            f"{path} has no speakers. Start each turn with `Q.`, `A.` or a label like `MR. LEE:`."
        )
    if speakers:
        elements = (
            speakers.apply_to_turn(e) if isinstance(e, Turn) else e for e in transcript.elements
        )
        transcript = replace(transcript, elements=tuple(elements))
    return RedactedTranscript(complete_transcript(transcript))


def write_transcript(
    transcript: RedactedTranscript, path: Path | str, style: Style = Style()
) -> None:
    path = Path(path)
    write = _load_writer(_require_suffix(path, OUTPUT_SUFFIXES, "write"))
    if path.suffix.lower() in TIMED_SUFFIXES and any(
        turn.start is None for turn in transcript.turns
    ):
        raise CourtscribeError(
            f"{path} needs times, and {transcript.session} has none. Choose another format."
        )
    write(RedactedTranscript(complete_transcript(transcript)), path, style)


def list_output_paths(path: Path) -> list[Path]:
    """The files that `write_transcript` writes for `path`."""
    return [path, path.with_suffix(".meta.json")] if path.suffix.lower() == ".json" else [path]


def require_writable(path: Path, inputs: tuple[Path, ...] = ()) -> None:
    """Fail now, rather than after an hour of transcribing."""
    _require_suffix(path, OUTPUT_SUFFIXES, "write")
    require_distinct_output(path, inputs)
    path.parent.mkdir(parents=True, exist_ok=True)


def _require_suffix(path: Path, suffixes: Collection[str], verb: str) -> str:
    if path.suffix.lower() not in suffixes:
        raise CourtscribeError(f"{path}: cannot {verb} this format. Use {', '.join(suffixes)}.")
    return path.suffix.lower()


def _load_writer(suffix: str) -> Callable[[RedactedTranscript, Path, Style], None]:
    """By import, not by name, so that mypy checks each writer against `RedactedTranscript`."""
    match suffix:
        case ".pdf":
            from courtscribe.transcript.io import pdf_writer

            return pdf_writer.write
        case ".docx":
            from courtscribe.transcript.io import docx_writer

            return docx_writer.write
        case ".rttm":
            from courtscribe.transcript.io import rttm_writer

            return rttm_writer.write
    from courtscribe.transcript.io import nist_writer, rtf_writer, seglst, subtitle_writer, text

    return {
        ".json": seglst.write,
        ".txt": text.write,
        ".rtf": rtf_writer.write,
        ".srt": subtitle_writer.write_srt,
        ".vtt": subtitle_writer.write_vtt,
        ".stm": nist_writer.write_stm,
        ".ctm": nist_writer.write_ctm,
    }[suffix]
