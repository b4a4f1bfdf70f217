"""Flagging a different voice on a track for which one speaker is listed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from courtscribe.diarization.attribution import find_main_voice
from courtscribe.diarization.naming import VoiceName
from courtscribe.diarization.profiles import VoiceSpan
from courtscribe.diarization.statistics import Voice, VoiceStatistics, sum_statistics
from courtscribe.text.timecodes import format_timecode
from courtscribe.transcript.model import Speaker, SpeakerAlternative, Turn
from courtscribe.transcript.speakers import format_numbered_speaker

_MIN_DISTANCE = 1.5
_MIN_SECONDS = 1.5
_REFERENCE_SPAN_COUNT = 40
_PROBABILITY = 0.8
"""It is not fitted, and only ranks the error candidates."""
_MAX_LISTED_TIMES = 5
_REASON = "a different voice uses this microphone"


def flag_foreign_voices(
    turns: list[Turn],
    turn_spans: Sequence[Sequence[VoiceSpan]],
    voices: Sequence[Voice],
    names: Sequence[VoiceName],
) -> list[str]:
    """Set `speaker_alternative` in `turns`, and return a note for each such track."""
    spans_by_voice = defaultdict[int, list[tuple[int, VoiceSpan]]](list)
    for index, spans in enumerate(turn_spans):
        if voices[voice := find_main_voice(spans)].speaker and turns[index].text:
            spans_by_voice[voice] += [
                (index, s) for s in spans if s.statistics.seconds >= _MIN_SECONDS
            ]
    labels = {turn.speaker for turn in turns}
    spare_label = next(s for s in map(format_numbered_speaker, count(1)) if s not in labels)
    notes = []
    for voice, indexed_spans in spans_by_voice.items():
        times = []
        for position in _find_voice_changes([span.statistics for _, span in indexed_spans]):
            index, span = indexed_spans[position]
            others = (
                name.speaker
                for other, name in zip(voices, names, strict=True)
                if name.speaker != turns[index].person
                and span.statistics.measure_distance(other.statistics) < 1
            )
            speaker = next(others, Speaker(spare_label, turns[index].role))
            alternative = SpeakerAlternative(speaker, _PROBABILITY, _REASON)
            turns[index] = replace(turns[index], speaker_alternative=alternative)
            times.append(format_timecode(span.start))
        if times:
            notes.append(
                f"track {voices[voice].track} has a voice unlike its listed speaker's at "
                f"{', '.join(times[:_MAX_LISTED_TIMES])}"
                f"{' and later' * (len(times) > _MAX_LISTED_TIMES)}. Listen there."
            )
    return notes


def _find_voice_changes(spans: Sequence[VoiceStatistics]) -> Iterator[int]:
    """The first index of each run of spans that are far from the most frequent voice.

    The rest of a run is not flagged, since a new witness may testify for hours.
    """
    sample = spans[:: len(spans) // _REFERENCE_SPAN_COUNT + 1]
    groups = [sum_statistics(b for b in sample if a.measure_distance(b) < 1) for a in sample]
    reference = max(groups, key=lambda group: group.seconds, default=None)
    is_in_run = False
    for index, span in enumerate(spans):
        distance = span.measure_distance(reference or span)
        if distance > _MIN_DISTANCE and not is_in_run:
            yield index
        is_in_run = distance > (1 if is_in_run else _MIN_DISTANCE)
