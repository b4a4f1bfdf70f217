"""Finding pretrained weights: in a directory, in the download cache, or on Hugging Face."""

import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import platformdirs

from courtscribe.errors import CourtscribeError
from courtscribe.runtime.files import write_atomically
from courtscribe.runtime.validation import parse_json

WEIGHTS = "model.safetensors"
MODEL_FILES = ("config.json", "tokenizer.json", WEIGHTS)
WHISPER_FILES = ("config.json", "generation_config.json", "tokenizer.json", WEIGHTS)
TRANSDUCER = "nvidia/parakeet-tdt-0.6b-v3"
GRANITE = "ibm-granite/granite-speech-5.0-470m-turboctc"
CTC = "nvidia/parakeet-ctc-0.6b"
WHISPER = "openai/whisper-large-v3-turbo"
LANGUAGE_ID_MODEL = "openai/whisper-tiny"
GPT2 = "openai-community/gpt2"
SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_MAX_TIMEOUT_SECONDS = 1500


def locate_model(name: str, files: Sequence[str], allow_download: bool = True) -> Path:
    """Return a directory containing `files` of the model `name` (a path or Hugging Face name).

    The network is accessed only when the model is not on disk.
    """
    model_directory = Path(name)
    if not model_directory.exists() and (root := os.environ.get("COURTSCRIBE_WEIGHTS")):
        model_directory = Path(root) / model_directory.name
    elif not model_directory.exists():
        model_directory = _download(name, files, allow_download)
    if missing := [file for file in files if not (model_directory / file).is_file()]:
        raise CourtscribeError(
            f"{model_directory} lacks {', '.join(missing)}. Copy the model's whole directory there."
        )
    return model_directory


def locate_engine_model(name: str, model_type: str) -> tuple[Path, dict[str, Any]]:
    """Return the directory and the configuration of the model `name`, which is a `model_type`."""
    model_directory = locate_model(name, MODEL_FILES)
    config = read_json(model_directory / "config.json")
    if config.get("model_type") != model_type:
        raise CourtscribeError(
            f"{name} is not a {model_type} model. Choose its engine with --engine."
        )
    return model_directory, config


def get_cache_directory() -> Path:
    """The directory for files that are derived from pretrained weights, and hold no testimony."""
    return platformdirs.user_cache_path("courtscribe", appauthor=False)


def fetch_models(output_directory: Path) -> Iterator[Path]:
    """Copy every default model into `output_directory`, for use as COURTSCRIBE_WEIGHTS."""
    for name in (GRANITE, TRANSDUCER, LANGUAGE_ID_MODEL, WHISPER, CTC, GPT2, SENTENCE_ENCODER):
        files = WHISPER_FILES if name in (WHISPER, LANGUAGE_ID_MODEL) else MODEL_FILES
        model_directory = output_directory / Path(name).name
        for file in (file for file in files if not (model_directory / file).exists()):
            with write_atomically(model_directory / file) as temporary_path:
                shutil.copyfile(_download(name, [file], True) / file, temporary_path)
        yield model_directory


def read_json(path: Path) -> dict[str, Any]:
    return parse_json(path.read_bytes(), dict[str, Any], path, "Copy or download it again.")


def _download(name: str, files: Sequence[str], allow_download: bool) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    # huggingface_hub raises OverflowError for a timeout of more than about two million seconds.
    if int(os.environ.get("HF_HUB_ETAG_TIMEOUT", 0)) > _MAX_TIMEOUT_SECONDS:
        os.environ["HF_HUB_ETAG_TIMEOUT"] = str(_MAX_TIMEOUT_SECONDS)
    import huggingface_hub

    try:
        for file in files:
            path = huggingface_hub.try_to_load_from_cache(name, file)
            if not isinstance(path, str):
                path = huggingface_hub.hf_hub_download(
                    name, file, local_files_only=not allow_download
                )
    # The hub's errors share no base class narrower than this.
    except Exception as error:
        raise CourtscribeError(
            f"{name} is not a directory and could not be downloaded ({type(error).__name__}). "
            "Check the name and the connection, or run `courtscribe fetch` on another machine "
            "and point COURTSCRIBE_WEIGHTS at its output directory."
        ) from error
    return Path(str(path)).parents[files[-1].count("/")]
