"""The engines, beam widths and second-pass budget of each preset."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Preset:
    engines: tuple[str, ...]
    """They all decode every segment. The first gives the punctuation and the times."""
    beam: int
    second_pass_fraction: float | None = None
    """The fraction of the speech that Whisper decodes again. With 0, only doubtful answers."""
    second_pass_beam: int = 0


PRESETS = {
    "fast": Preset(("transducer",), 4),
    "standard": Preset(("transducer", "granite"), 4, 0, 2),
    "thorough": Preset(("transducer", "granite"), 6, 1, 4),
}
