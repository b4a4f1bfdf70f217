"""The MODELS directory, which `train` writes and the other commands read."""

import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from courtscribe.errors import CourtscribeError
from courtscribe.lm.forms import WrittenForms
from courtscribe.lm.lexicon import Lexicon
from courtscribe.lm.ngram import NgramModel
from courtscribe.lm.phrases import PhraseModel
from courtscribe.runtime.files import parse_versioned_json
from courtscribe.runtime.validation import parse_json, validate_value
from courtscribe.transcript.speakers import get_speaker_key

FORMAT_VERSION = 1
MANIFEST_FILE = "models.json"
WORDS_FILE = "words.json"
STYLE_FILE = "style.safetensors"
EARLIER_DAYS_FILE = "earlier-days.json"
ADAPTED_GPT2_FILE = "gpt2-adapted.safetensors"
USUAL_PASSAGES_FILE = "usual-passages.safetensors"
MAIN_MODELS = ("combined", "lawyer", "witness")
RETRAIN_FIX = "Run `courtscribe train` again."


@dataclass(frozen=True)
class Manifest:
    speakers: dict[str, str] = field(default_factory=dict)
    """Speaker key -> the name of that speaker's model."""
    has_recent: bool = False
    phrases: list[str] = field(default_factory=list)
    baseline: float | None = None
    """The combined model's perplexity on held-out earlier days."""
    novelty: float = 0.1
    """The expected fraction of a new day's words that are unseen in the case."""
    gate: dict[str, Any] | None = None
    """The fitted weights of the adaptive mixture."""

    def write(self, directory: Path) -> None:
        (directory / MANIFEST_FILE).write_text(
            json.dumps({"format_version": FORMAT_VERSION, **asdict(self)})
        )


@dataclass(frozen=True)
class _WordData:
    counts: dict[str, int | float] = field(default_factory=dict)
    forms: WrittenForms = field(default_factory=WrittenForms)


def read_lexicon(models_directory: Path) -> Lexicon:
    """It needs no n-gram file, and is empty if the directory has no word counts either."""
    if not (path := models_directory / WORDS_FILE).exists():
        return Lexicon({})
    return Lexicon(parse_json(path.read_bytes(), _WordData, path, RETRAIN_FIX).counts)


class CaseModels:
    """A models directory, or one ARPA or KenLM file that is used for every model.

    Models are loaded on first use.
    """

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self._loaded_models: dict[str, NgramModel | PhraseModel] = {}
        self.manifest = Manifest()
        if self.path.is_file():
            return
        self._require_file(manifest_path := self.path / MANIFEST_FILE)
        stored = parse_versioned_json(
            manifest_path.read_bytes(), FORMAT_VERSION, manifest_path, RETRAIN_FIX
        )
        self.manifest = validate_value(stored, Manifest, manifest_path, RETRAIN_FIX)
        recent = ["recent"] * self.manifest.has_recent
        for name in (*MAIN_MODELS, *recent, *self.manifest.speakers.values()):
            self._require_file(self._get_model_path(name))
        self._require_file(self.path / WORDS_FILE)

    def __getitem__(self, name: str) -> NgramModel | PhraseModel:
        if name not in self._loaded_models:
            if name != "combined" and self.path.is_file():
                return self["combined"]
            model, phrases = NgramModel(self._get_model_path(name)), self.manifest.phrases
            self._loaded_models[name] = PhraseModel(model, phrases) if phrases else model
        return self._loaded_models[name]

    def get_speaker_model(self, speaker: str) -> NgramModel | PhraseModel | None:
        name = self.manifest.speakers.get(get_speaker_key(speaker))
        return self[name] if name else None

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(self._word_data.counts)

    @cached_property
    def forms(self) -> WrittenForms:
        return self._word_data.forms

    @cached_property
    def _word_data(self) -> _WordData:
        return _WordData() if self.path.is_file() else self.read_json(WORDS_FILE, _WordData)

    def read_json[Value](self, name: str, expected_type: type[Value]) -> Value:
        self._require_file(path := self.path / name)
        return parse_json(path.read_bytes(), expected_type, path, RETRAIN_FIX)

    def _get_model_path(self, name: str) -> Path:
        if self.path.is_file():
            return self.path
        binary = self.path / f"{name}.bin"
        return binary if binary.exists() else self.path / f"{name}.arpa"

    def _require_file(self, path: Path) -> None:
        if not path.is_file():
            raise CourtscribeError(
                f"{path} is missing, so {self.path} is not a complete models directory. "
                f"Create it with `courtscribe train TRANSCRIPT... -o {self.path}`."
            )
