"""A day's language models, which are kept on disk only while a run is likely to need them."""

import json
from collections.abc import Iterator, Sequence

from courtscribe.case.audit import compute_digest, compute_model_digests
from courtscribe.case.day import Day
from courtscribe.errors import CourtscribeError
from courtscribe.lm.folder import MANIFEST_FILE, WORDS_FILE

MODELS_KEY = "models"
_REMOVED_KEY = "removed models"


def start_training_digest(terms: Sequence[str]) -> str:
    return compute_digest(terms)


def extend_training_digest(digest: str, day: Day) -> str:
    """Each day's digest builds on the last, so that a case's digests take linear time."""
    return compute_digest([digest, day.summarise_text().content_digest])


def iterate_training_digests(
    days: Sequence[Day], terms: Sequence[str]
) -> Iterator[tuple[Day, str]]:
    """Each day, with the digest of what its models would learn from now."""
    digest = start_training_digest(terms)
    for day in days:
        yield day, digest
        try:
            digest = (
                extend_training_digest(digest, day)
                if day.has_text() and day.stored.get_source()
                else digest
            )
        except CourtscribeError:
            continue


def has_models(day: Day) -> bool:
    return (day.models_directory / MANIFEST_FILE).exists()


def schedule_model_removal(day: Day, keeps_word_counts: bool = False) -> None:
    """`verify` then checks the digests that the files had. The caller holds a transaction."""
    remember_model_digests(day)
    paths = sorted(day.models_directory.glob("*"), key=lambda path: path.name != MANIFEST_FILE)
    for path in (
        [p for p in paths if p.name != WORDS_FILE] if keeps_word_counts else [day.models_directory]
    ):
        day.case.file_operations.schedule_deletion(path)


def remember_model_digests(day: Day) -> None:
    """Call this before the models that decoded the day's draft are removed or replaced."""
    if has_models(day) and day.draft_path.exists() and read_removed_digests(day) is None:
        digests = json.dumps(compute_model_digests(day.models_directory))
        day.case.build_state.set_value(day.id, _REMOVED_KEY, digests)


def forget_model_digests(day: Day) -> None:
    day.case.build_state.set_value(day.id, _REMOVED_KEY, None)


def read_removed_digests(day: Day) -> dict[str, str] | None:
    stored = day.case.build_state.get_value(day.id, _REMOVED_KEY)
    digests: dict[str, str] | None = json.loads(stored) if stored else None
    return digests
