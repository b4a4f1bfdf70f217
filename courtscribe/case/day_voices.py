"""The voices of a case's recorded days, from which later days get their speakers' names."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from courtscribe.audio.recording import Recording
from courtscribe.case.day import Day
from courtscribe.case.storage.stored_day import SourceKind
from courtscribe.diarization.profiles import (
    VoiceProfile,
    VoiceSpan,
    build_profiles,
    read_voice_spans,
    write_voice_spans,
)
from courtscribe.errors import CourtscribeError
from courtscribe.transcript.speakers import get_speaker_key

# More would raise the chance that a stranger matches one of them.
_MAX_PROFILES_PER_SPEAKER = 4


def get_day_voices_path(day: Day) -> Path:
    """Voices identify people, so they are in the sealed store."""
    return day.case.path / "sealed" / "voices" / f"{day.id}.voices"


@contextmanager
def replace_voices(day: Day, recording: Recording) -> Iterator[None]:
    """Wrap a transcription. Of the old voices, only those of its skipped sittings are kept."""
    path = get_day_voices_path(day)
    skipped = [recording.sittings[index].record for index in recording.skipped_sittings]
    old_spans = _read_day_spans(day) if skipped else []
    kept = [s for s in old_spans if any(0 <= s.start - r.start < r.seconds for r in skipped)]
    path.unlink(missing_ok=True)
    try:
        yield
    finally:
        if kept:
            write_voice_spans([*kept, *_read_day_spans(day)], path)


def list_profiles(days: Iterable[Day], cache: dict[str, list[VoiceProfile]]) -> list[VoiceProfile]:
    """The latest profiles of each speaker who is named in `days`, which are oldest first."""
    by_speaker = defaultdict(list)
    for day in days:
        if (digest := day.compute_text_digest()) not in cache:
            cache[digest] = _build_day_profiles(day)
        for profile in cache[digest]:
            by_speaker[get_speaker_key(profile.speaker.label)].append(profile)
    return [p for each in by_speaker.values() for p in each[-_MAX_PROFILES_PER_SPEAKER:]]


def _build_day_profiles(day: Day) -> list[VoiceProfile]:
    spans, draft_source = _read_day_spans(day), day.stored.find_last_source(SourceKind.DRAFT)
    if not (spans and draft_source):
        return []
    # Only times are taken from the unmasked draft. Names come from the masked text.
    draft = day.stored.read_text(day.stored.get_revision(draft_source.id))
    return build_profiles(spans, day.read_masked_text().turns, draft.turns)


def _read_day_spans(day: Day) -> list[VoiceSpan]:
    try:
        return read_voice_spans(path) if (path := get_day_voices_path(day)).exists() else []
    except CourtscribeError as error:
        day.case.notes.append(f"The voices of {day.name} are not used. {error}")
        return []
