"""The final speaker of each turn, with an alternative where a reporter should listen."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from courtscribe.diarization.addresses import suggest_names
from courtscribe.diarization.dialogue import LONE_ANSWER_PROBABILITY, compute_dialogue_evidence
from courtscribe.diarization.naming import VoiceName
from courtscribe.diarization.profiles import VoiceSpan
from courtscribe.transcript.model import Role, Speaker, SpeakerAlternative, Turn
from courtscribe.transcript.speakers import get_speaker_key

_MIN_ALTERNATIVE_PROBABILITY = 0.1
_UNCERTAIN_REASON = "the speaker is uncertain"
_NAME_PROBABILITY = 0.5
"""It is not fitted, and only ranks the error candidates."""


def find_turn_spans(turns: Sequence[Turn], spans: Sequence[VoiceSpan]) -> Iterator[list[int]]:
    """For each turn, the indices of the spans that lie in it, or else of the one around it."""
    indices_by_track = defaultdict(list)
    for index, span in enumerate(spans):
        indices_by_track[span.track].append(index)
    for turn in turns:
        indices, start, end = indices_by_track[turn.track or 0], turn.start or 0, turn.end or 0
        first, last = (
            bisect_left(indices, time, key=lambda i: (spans[i].start + spans[i].end) / 2)
            for time in (start, end)
        )
        around = bisect_left(indices, (start + end) / 2, key=lambda i: spans[i].end)
        yield indices[first:last] or indices[around : around + 1]


def attribute_turn(
    turn: Turn, spans: Sequence[VoiceSpan], names: Sequence[VoiceName], is_first_turn: bool
) -> Turn:
    """Set a diarized turn's speaker. A doubt about a voice's name goes on its first turn only."""
    name = names[find_main_voice(spans)]
    seconds = sum(span.statistics.seconds for span in spans)
    probabilities: defaultdict[Speaker, float] = defaultdict(float)
    for span in spans:
        if span.alternative is not None and names[span.alternative].speaker != name.speaker:
            weight = span.statistics.seconds / seconds
            probabilities[names[span.alternative].speaker] += weight * span.alternative_probability
    other = max(probabilities, key=probabilities.__getitem__, default=None)
    alternative = None
    if is_first_turn and name.alternative:
        alternative = SpeakerAlternative(
            name.alternative, _NAME_PROBABILITY, "the name of this voice is uncertain"
        )
    elif other and probabilities[other] >= _MIN_ALTERNATIVE_PROBABILITY:
        alternative = SpeakerAlternative(other, probabilities[other], _UNCERTAIN_REASON)
    return replace(turn, person=name.speaker, speaker_alternative=alternative)


def find_main_voice(spans: Sequence[VoiceSpan]) -> int:
    return max(spans, key=lambda span: span.statistics.seconds).voice


def add_name_suggestions(turns: list[Turn], known_speakers: Sequence[Speaker]) -> None:
    speakers_by_key = {get_speaker_key(speaker.label): speaker for speaker in known_speakers}
    for index, name in suggest_names(turns).items():
        speaker = speakers_by_key.get(get_speaker_key(name), Speaker(name, turns[index].role))
        alternative = SpeakerAlternative(
            speaker, _NAME_PROBABILITY, "another speaker addresses them by name"
        )
        turns[index] = replace(turns[index], speaker_alternative=alternative)


def split_lone_answers(turns: Sequence[Turn], tracks: Sequence[int]) -> Iterator[Turn]:
    """Give a witness on the same track each lone answer that is still inside a lawyer's turn.

    Another engine may have recognised an answer or a question mark that Granite's draft lacked.
    """
    witnesses = {t.track: t.person for t in reversed(turns) if t.role is Role.WITNESS}
    for turn in turns:
        if turn.role is Role.WITNESS:
            witnesses[turn.track] = turn.person
        first = 0
        if (
            turn.role is Role.LAWYER
            and turn.track in tracks
            and turn.track in witnesses
            and turn.words
        ):
            is_lone_answer = compute_dialogue_evidence(turn.words, None).is_lone_answer
            doubt = SpeakerAlternative(turn.person, 1 - LONE_ANSWER_PROBABILITY, _UNCERTAIN_REASON)
            for index in is_lone_answer.nonzero()[0].tolist():
                yield turn.slice_words(first, index)
                answer, first = turn.slice_words(index, index + 1), index + 1
                yield replace(answer, person=witnesses[turn.track], speaker_alternative=doubt)
        yield turn.slice_words(first, None) if first else turn
