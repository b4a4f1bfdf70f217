"""Deciding whether a turn is a question, an answer or colloquy, from its words and its context."""

import re

from courtscribe.transcript.model import Role, Turn, TurnKind
from courtscribe.transcript.speakers import get_speaker_key

# Only the edges of a turn are searched, so that a long day is classified quickly after each edit.
_EDGE_LENGTH = 120
_OBJECTION = re.compile(
    r"\W*((your honou?r|judge|i'm sorry|excuse me)\W+)?((same|no) )?(objection|i object"
    r"|we object|i'm (objecting|going to object)|move to strike|asked and answered)"
)
_BENCH_ADDRESS = re.compile(
    r"(?<!\bto )(?<!\bfor )(?<!\btell )\byour honou?r\b|\bmy l(ord|ady)\b|(^|[,.] )judge[,.?]"
)
_PROCEDURE = re.compile(
    r"\b((may|can|could) (i|we) (approach|proceed|inquire|have (a|one|just a) (moment|minute))"
    r"|(no|any) (further |more |other )?questions|nothing further|pass the witness"
    r"|(offer|move|admit)\b.{0,50}\binto evidence|move to admit|offers? (exhibit|\w{1,2}-?\d)"
    r"|good (time|place) (to|for)|take a break|side-? ?bar|that's all i have)"
)
_DISPLAY_REQUEST = re.compile(
    r"\b((can|could) (we|you)|we can|you can|please)\b.{0,30}"
    r"\b(pull|blow|zoom|display|publish|scroll|take (it|that|this) down|(bring|put)( \w+)? up)\b"
)
_DISPLAY_WORDS = re.compile(
    r"\b((can|could|if) we|we can|let's|pull|blow|zoom|display|publish|scroll|highlight|play"
    r"|(bring|put)( \w+)? up|take \w+ down|the (witness|jury|parties)|every(one|body)|monitors)\b"
)
_COURTESY = re.compile(r"(\W*(thank you|thanks|very much|so much|yes|no|sure|understood))+\W*")
_WITNESS_ADDRESS = re.compile(r"\b((show|hand)(ing)? you|your attention|(do|did) you)\b")
_LEAVE_TO_ANSWER = re.compile(r"overruled|(can|may) answer|allow it")


class KindTracker:
    """Call `infer_kind` where the kind is open, and `add_turn` for every turn, in order."""

    def __init__(self) -> None:
        self.examiner: str | None = None
        """The key of the speaker who last asked a question, or whom a by-line named."""
        self._previous: Turn | None = None
        self._is_question_open = self._has_bench_spoken = False

    def add_turn(self, turn: Turn) -> None:
        if turn.kind is TurnKind.QUESTION:
            self.examiner, self._has_bench_spoken = get_speaker_key(turn.speaker), False
        if turn.kind is TurnKind.QUESTION or turn.role is Role.WITNESS:
            self._is_question_open = turn.kind is TurnKind.QUESTION
        self._has_bench_spoken |= turn.role is Role.JUDGE
        self._previous = turn

    def infer_kind(self, turn: Turn, next_turn: Turn | None) -> TurnKind:
        if turn.role is Role.WITNESS and self._is_answer():
            return TurnKind.ANSWER
        if turn.role is Role.LAWYER and self._is_question(turn, next_turn):
            return TurnKind.QUESTION
        return TurnKind.COLLOQUY

    def _is_examining(self) -> bool:
        return self._previous is not None and self._previous.kind is not TurnKind.COLLOQUY

    def _is_answer(self) -> bool:
        if (previous := self._previous) is None or self.examiner is None:
            return False
        if previous.kind is not TurnKind.COLLOQUY:
            return True
        text = _get_edges(previous)
        if previous.role is Role.JUDGE:
            return self._is_question_open and bool(_LEAVE_TO_ANSWER.search(text))
        if previous.role is not Role.LAWYER or self._has_bench_spoken:
            return False
        if get_speaker_key(previous.speaker) == self.examiner:
            return not (_is_for_bench(text) or _COURTESY.fullmatch(text))
        return self._is_question_open and len(previous.tokens) < 8

    def _is_question(self, turn: Turn, next_turn: Turn | None) -> bool:
        text, previous = _get_edges(turn), self._previous
        asks, follows_bench = "?" in text, previous is not None and previous.role is Role.JUDGE
        is_reply = previous is not None and follows_bench and previous.text.endswith("?")
        is_examiner = get_speaker_key(turn.speaker) == self.examiner
        if _OBJECTION.match(text):
            return False
        if next_turn and next_turn.role is Role.WITNESS:
            is_interjection = not (is_examiner or follows_bench) and self._is_examining()
            return asks or not (is_reply or is_interjection or _is_for_bench(text))
        if _is_for_bench(text) or is_reply:
            return False
        continues = next_turn is not None and next_turn.speaker == turn.speaker
        if next_turn and not continues and _OBJECTION.match(next_text := _get_edges(next_turn)):
            return (is_examiner or asks) and not next_text.startswith("no ")
        if previous is None or not is_examiner:
            return False
        # A request to whoever shows the exhibits is set apart from the question after it.
        if (_DISPLAY_WORDS if continues else _DISPLAY_REQUEST).search(text):
            return bool(_WITNESS_ADDRESS.search(text))
        if previous.kind is not TurnKind.COLLOQUY:
            return continues or not _COURTESY.fullmatch(text)
        if follows_bench:
            return len(previous.tokens) < 4 and asks and " you" in text
        return previous.speaker == turn.speaker and (
            text.endswith("--") or (asks and " you" in text)
        )


def _get_edges(turn: Turn) -> str:
    text = turn.text
    is_long = len(text) > 2 * _EDGE_LENGTH
    return (f"{text[:_EDGE_LENGTH]} {text[-_EDGE_LENGTH:]}" if is_long else text).lower()


def _is_for_bench(text: str) -> bool:
    return bool(_BENCH_ADDRESS.search(text) or _PROCEDURE.search(text))
