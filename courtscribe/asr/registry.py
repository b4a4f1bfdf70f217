"""Engines by name."""

from collections.abc import Callable
from functools import lru_cache

from courtscribe.asr.engine import Engine
from courtscribe.asr.granite import GraniteEngine
from courtscribe.asr.parakeet import CtcEngine, TransducerEngine
from courtscribe.asr.whisper import WhisperEngine
from courtscribe.inference.compute_type import choose_compute_type
from courtscribe.runtime.plugins import load_plugin

ENGINES: dict[str, Callable[..., Engine]] = {
    "whisper": WhisperEngine,
    "ctc": CtcEngine,
    "granite": GraniteEngine,
    "transducer": TransducerEngine,
}


def load_engine(name: str, weights: str | None = None) -> Engine:
    """`weights` is a directory or a Hugging Face name. None selects the engine's default model."""
    if name in ENGINES and not weights:
        return _load_default_engine(name, choose_compute_type().name)
    factory = ENGINES.get(name) or load_plugin(name, "engine", ENGINES)
    return factory(weights) if weights else factory()


@lru_cache(maxsize=3)
def _load_default_engine(name: str, _compute_type: str) -> Engine:
    """Cached, so that a preset's engines stay loaded for the next recording."""
    return ENGINES[name]()
