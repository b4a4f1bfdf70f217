"""Writing NIST's RTTM, which says who spoke when, for diarization scorers."""

import re
from pathlib import Path

from courtscribe.runtime.files import write_text
from courtscribe.transcript.layout.style import Style
from courtscribe.transcript.model import Transcript


def write(transcript: Transcript, path: Path, style: Style) -> None:
    """One record for each turn. There is no draft notice: some scorers reject comment lines."""
    session = _format_field(transcript.session)
    records = []
    for turn in sorted(transcript.turns, key=lambda turn: turn.start or 0):
        start = max(turn.start or 0, 0)
        if (duration := (turn.end or 0) - start) > 0:
            records.append(
                f"SPEAKER {session} 1 {start:.3f} {duration:.3f} <NA> <NA> "
                f"{_format_field(turn.speaker)} <NA> <NA>\n"
            )
    write_text(path, "".join(records))


def _format_field(text: str) -> str:
    """Spaces separate fields, and a semicolon starts a comment."""
    return re.sub(r"[\s;]+", "_", text) or "_"
