"""The last recognition stage: joining one speaker's successive segments into a turn."""

from dataclasses import replace

from courtscribe.asr.hypothesis import SegmentHypothesis
from courtscribe.audio.channel_map import ChannelMap
from courtscribe.audio.segments import Segment
from courtscribe.transcript.model import NO_TEXT, NOT_ENGLISH, Speaker, Turn
from courtscribe.transcript.roles import RoleEvidence
from courtscribe.transcript.tokens import convert_words

MAX_PAUSE_SECONDS = 3.0


class SpeakerIdentifier:
    """The diarizer's speaker, or else the listed one, or else one numbered after the track."""

    def __init__(self, channel_map: ChannelMap) -> None:
        self._channel_map = channel_map
        self._role_evidence = RoleEvidence()
        self._numbered_labels: set[str] = set()

    def identify_speaker(self, segment: Segment) -> Speaker:
        if segment.speaker:
            return segment.speaker
        if assignment := self._channel_map.find_assignment(segment):
            return Speaker(assignment.speaker, assignment.role)
        self._numbered_labels.add(label := f"SPEAKER {segment.track}")
        return Speaker(label, self._role_evidence.infer_role(label))

    def update_role(self, speaker: Speaker) -> Speaker:
        if speaker.label not in self._numbered_labels:
            return speaker
        return Speaker(speaker.label, self._role_evidence.infer_role(speaker.label))

    def add_turn(self, label: str, text: str) -> None:
        """Record evidence for the roles of numbered speakers."""
        self._role_evidence.add_turn(label, text)


class TurnBuilder:
    def __init__(self, channel_map: ChannelMap) -> None:
        self._identifier = SpeakerIdentifier(channel_map)
        self._turns: list[Turn] = []

    def add_hypothesis(self, hypothesis: SegmentHypothesis) -> None:
        turns = self._turns
        turn = _create_turn(hypothesis, self._identifier.identify_speaker(hypothesis.segment))
        if turns and _continues_turn(turn, turns):
            tokens, flags = turns[-1].tokens + turn.tokens, turns[-1].flags or turn.flags
            turns[-1] = replace(turns[-1], tokens=tokens, end=turn.end, flags=flags)
        else:
            turns.append(turn)
        if _is_english_text(turn):
            self._identifier.add_turn(turn.speaker, turn.text)

    def get_turns(self) -> list[Turn]:
        """Return the turns so far. The last may be incomplete."""
        update_role = self._identifier.update_role
        return [replace(turn, person=update_role(turn.person)) for turn in self._turns]


def _create_turn(hypothesis: SegmentHypothesis, speaker: Speaker) -> Turn:
    has_missing_text = hypothesis.has_missing_text or not hypothesis.words
    return Turn(
        speaker,
        convert_words(hypothesis.words),
        hypothesis.segment.start,
        hypothesis.segment.end,
        track=hypothesis.segment.track,
        flags=(NOT_ENGLISH,) if hypothesis.language else (NO_TEXT,) * has_missing_text,
        language=hypothesis.language,
        unverified=hypothesis.unverified,
        **hypothesis.selection._asdict(),
    )


def _is_english_text(turn: Turn) -> bool:
    return bool(turn.tokens) and not turn.language


def _continues_turn(part: Turn, turns: list[Turn]) -> bool:
    """Whether the pause is short and has no word of the turn before, which may overlap it."""
    last = turns[-1]
    if last.speaker != part.speaker or not (_is_english_text(last) and _is_english_text(part)):
        return False
    pause_start, pause_end = last.end or 0, part.start or 0
    earlier_words = (word for turn in turns[-2:-1] for word in turn.words)
    is_interrupted = any(pause_start < word.start < pause_end for word in earlier_words)
    return pause_end - pause_start < MAX_PAUSE_SECONDS and not is_interrupted
