"""Turns of the drafts' own words, for uses that need speakers but no search."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from courtscribe.diarization.diarizer import Diarizer
from courtscribe.diarization.words import DraftSegment
from courtscribe.transcript.model import Turn
from courtscribe.transcript.tokens import Word, convert_words

_MAX_PAUSE_SECONDS = 3.0


def build_draft_turns(drafts: Iterable[DraftSegment], diarizer: Diarizer) -> list[Turn]:
    """Successive pieces of one speaker are joined."""
    pending_words: deque[list[Word]] = deque()

    def record_words() -> Iterator[DraftSegment]:
        for draft in drafts:
            pending_words.append(draft.words)
            yield draft

    turns: list[Turn] = []
    for pieces in diarizer.split_segments(record_words()):
        words = pending_words.popleft()
        for piece in pieces:
            # Word times and cuts are both on the 80 ms grid, up to rounding errors.
            tokens = convert_words(w for w in words if piece.start <= w.start + 0.01 < piece.end)
            if tokens and (speaker := piece.speaker):
                _append_turn(
                    turns, Turn(speaker, tokens, piece.start, piece.end, track=piece.track)
                )
    return diarizer.relabel_turns(turns)


def _append_turn(turns: list[Turn], turn: Turn) -> None:
    is_same_speaker = turns and (turns[-1].speaker, turns[-1].track) == (turn.speaker, turn.track)
    if is_same_speaker and (turn.start or 0) - (turns[-1].end or 0) < _MAX_PAUSE_SECONDS:
        turns[-1] = replace(turns[-1], tokens=turns[-1].tokens + turn.tokens, end=turn.end)
    else:
        turns.append(turn)
