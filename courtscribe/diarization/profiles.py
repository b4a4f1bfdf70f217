"""A recording's voice embeddings on disk, and named voice profiles from them.

The file holds no names. They come from the current transcript, with its corrections and seals.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from courtscribe.diarization.embedding import EMBEDDER_NAME
from courtscribe.diarization.statistics import VoiceStatistics, sum_statistics
from courtscribe.errors import CourtscribeError
from courtscribe.runtime.arrays import open_arrays
from courtscribe.runtime.files import write_atomically
from courtscribe.text.alignment import align_words
from courtscribe.transcript.formats import read_transcript
from courtscribe.transcript.model import Speaker, Turn
from courtscribe.transcript.speakers import is_numbered_speaker

FORMAT_VERSION = "1"
_MIN_PROFILE_SECONDS = 2.0
"""Weighted by speech activity, so it takes a turn of three or four seconds."""
_MIN_SPEAKER_FRACTION = 0.8


@dataclass(frozen=True, slots=True)
class VoiceSpan:
    """A stretch of one track in which one voice speaks."""

    track: int
    start: float
    end: float
    voice: int
    """An index that is unique within the recording."""
    statistics: VoiceStatistics
    alternative: int | None = None
    """The second most probable voice. It is not stored."""
    alternative_probability: float = 0.0


@dataclass(frozen=True)
class VoiceProfile:
    speaker: Speaker
    statistics: VoiceStatistics


def get_voices_path(transcript_path: Path) -> Path:
    return transcript_path.with_suffix(".voices")


def write_voice_spans(spans: Sequence[VoiceSpan], path: Path) -> None:
    rows = [(s.track, s.start, s.end, s.voice, s.statistics.seconds) for s in spans]
    arrays: dict[str, np.ndarray] = {
        "spans": np.array(rows, np.float64).reshape(-1, 5),
        "embeddings": np.array([span.statistics.mean for span in spans], np.float16),
    }
    with write_atomically(path) as temporary_path:
        temporary_path.touch(0o600)
        temporary_path.write_bytes(
            save(arrays, {"format_version": FORMAT_VERSION, "embedder": EMBEDDER_NAME})
        )


def read_voice_spans(path: Path) -> list[VoiceSpan]:
    fix = "transcribe its recording again"
    with open_arrays(path, FORMAT_VERSION, fix) as file:
        if file.metadata().get("embedder") != EMBEDDER_NAME:
            raise CourtscribeError(f"{path} was made with another voice model. To use it, {fix}.")
        rows, means = file.get_tensor("spans"), file.get_tensor("embeddings")
    is_valid = rows.shape == (*means.shape[:1], 5) and np.isfinite(rows).all() and rows[:, 4].all()
    if not (is_valid and np.isfinite(means).all()):
        raise CourtscribeError(f"{path} is damaged. Delete it, and {fix}.")
    return [
        VoiceSpan(int(track), start, end, int(voice), VoiceStatistics(mean * seconds, seconds))
        for (track, start, end, voice, seconds), mean in zip(
            rows.tolist(), means.astype(np.float32), strict=True
        )
    ]


def read_profiles(transcript_path: Path | str) -> list[VoiceProfile]:
    """The named speakers of a transcript, whose voices are in the `.voices` file beside it."""
    turns, path = read_transcript(transcript_path).turns, get_voices_path(Path(transcript_path))
    if not path.exists():
        raise CourtscribeError(f"{path} is missing. Transcribe its recording with --save-voices.")
    if profiles := build_profiles(read_voice_spans(path), turns):
        return profiles
    raise CourtscribeError(
        f"{transcript_path} has no named speaker with word times and a few "
        "seconds of speech. Give the .json that `transcribe` wrote, with names for its numbers."
    )


def build_profiles(
    spans: Sequence[VoiceSpan], turns: Sequence[Turn], timed_turns: Sequence[Turn] = ()
) -> list[VoiceProfile]:
    """One profile for each named speaker and voice, since "THE WITNESS" may be several people.

    If `turns` have no word times, `timed_turns` is the recording's draft, which supplies them.
    """
    words_by_track: defaultdict[int | None, list[tuple[float, Speaker]]] = defaultdict(list)
    for track, time, speaker in _iterate_timed_speakers(turns, timed_turns or turns):
        words_by_track[track].append((time, speaker))
    for words in words_by_track.values():
        words.sort(key=lambda word: word[0])
    groups: defaultdict[tuple[Speaker, int], list[VoiceStatistics]] = defaultdict(list)
    for span in spans:
        words = words_by_track[span.track]
        first, last = (bisect_right(words, t, key=lambda w: w[0]) for t in (span.start, span.end))
        speakers = [speaker for _, speaker in words[first:last]]
        for speaker in dict.fromkeys(speakers):
            if speakers.count(speaker) >= _MIN_SPEAKER_FRACTION * len(speakers):
                groups[speaker, span.voice].append(span.statistics)
    profiles = (VoiceProfile(s, sum_statistics(group)) for (s, _), group in groups.items())
    return [
        profile
        for profile in profiles
        if profile.statistics.seconds >= _MIN_PROFILE_SECONDS
        and not is_numbered_speaker(profile.speaker.label)
        # A sealed name is masked with asterisks.
        and "*" not in profile.speaker.label
    ]


def _iterate_timed_speakers(
    turns: Sequence[Turn], timed_turns: Sequence[Turn]
) -> Iterator[tuple[int | None, float, Speaker]]:
    """The track, midpoint and speaker of each word of `turns` that `timed_turns` also has."""
    words = [(token.text, turn) for turn in turns for token in turn.spoken_tokens]
    timed = [(token, turn.track) for turn in timed_turns for token in turn.spoken_tokens]
    for region in align_words((text for text, _ in words), (token.text for token, _ in timed)):
        pairs = zip(words[region.first], timed[region.second], strict=False)
        for (_, turn), (token, track) in pairs if region.is_equal else ():
            if token.start is not None and token.end is not None:
                yield track, (token.start + token.end) / 2, turn.person
