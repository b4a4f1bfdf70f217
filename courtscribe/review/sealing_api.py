"""HTTP endpoints that seal words."""

from flask import Blueprint
from msgspec import Struct

from courtscribe.case.redact import add_redaction
from courtscribe.case.seal_matches import build_redaction, find_seal_matches
from courtscribe.errors import CourtscribeError
from courtscribe.review.open_day import OpenDay
from courtscribe.review.reading_api import Json, build_summary
from courtscribe.review.session import (
    ReviewSession,
    parse_request_body,
    require_current_version,
    require_turn_index,
)
from courtscribe.transcript.tokens import Token


class _SealBody(Struct, frozen=True):
    turn: int
    word: int
    last_turn: int
    last_word: int
    declined: frozenset[str] = frozenset()


def create_sealing_api(session: ReviewSession) -> Blueprint:
    blueprint = Blueprint("sealing", __name__)

    @blueprint.post("/days/<day_name>/seals/matches")
    def list_seal_matches(day_name: str) -> Json:
        with session.lock_day(day_name) as open_day:
            matches = find_seal_matches(session.load_case(), open_day.day, _select_tokens(open_day))
            fields = ("key", "day", "location", "text", "exact")
            return {"matches": [dict(zip(fields, match, strict=False)) for match in matches]}

    @blueprint.post("/days/<day_name>/seals")
    def post_redaction(day_name: str) -> Json:
        with session.load_case().lock_exclusively() as case, session.lock_day(day_name) as open_day:
            tokens, declined = _select_tokens(open_day), parse_request_body(_SealBody).declined
            redaction = add_redaction(
                case, build_redaction(case, case.day(day_name), tokens, declined)
            )
        with session.lock_day(day_name) as open_day:
            notes = [*case.take_notes(), *case.open_file_messages]
            return build_summary(open_day) | {"seal": redaction.number, "notes": notes}

    return blueprint


def _select_tokens(open_day: OpenDay) -> list[Token]:
    """From the first word to the last, with the notes between them."""
    require_current_version(open_day)
    body = parse_request_body(_SealBody)
    require_turn_index(open_day, body.turn)
    require_turn_index(open_day, body.last_turn, "last_turn")
    turns, first, last = (
        open_day.unmasked.turns,
        (body.turn, body.word),
        (body.last_turn, body.last_word),
    )
    spoken_ids = [
        token.id
        for turn_index in range(body.turn, body.last_turn + 1)
        for word_index, token in enumerate(turns[turn_index].spoken_tokens)
        if first <= (turn_index, word_index) <= last
    ]
    if not spoken_ids:
        raise CourtscribeError("No words are selected. Select the words to seal.")
    tokens = [token for e in open_day.unmasked.elements for token in e.tokens if token.id > 0]
    ids = [token.id for token in tokens]
    return tokens[ids.index(spoken_ids[0]) : ids.index(spoken_ids[-1]) + 1]
