"""HTTP endpoints that list and accept a day's suggestions."""

from flask import Blueprint
from msgspec import Struct

from courtscribe.case.suggestions import create_acceptance, list_suggestions, read_example_blocks
from courtscribe.postprocessing.suggestions import Suggestion
from courtscribe.review.open_day import OpenDay
from courtscribe.review.reading_api import Json, build_summary, serialise_position
from courtscribe.review.session import ReviewSession, parse_request_body, require_current_version
from courtscribe.transcript.model import Block


class _AcceptBody(Struct, frozen=True):
    id: str


def create_suggestions_api(session: ReviewSession) -> Blueprint:
    blueprint = Blueprint("suggestions", __name__)
    # The earlier days are slow to read. A seal changes the key, so no sealed word outlasts it.
    examples: dict[tuple[str, int], list[Block]] = {}

    def find_suggestions(open_day: OpenDay) -> list[Suggestion]:
        day = open_day.day
        key = (day.id, len(day.case.redactions.list_redactions(include_lifted=True)))
        if key not in examples:
            examples[key] = read_example_blocks(session.load_case().days, day)
        return list_suggestions(day, open_day.transcript, examples[key])

    @blueprint.get("/days/<day_name>/suggestions")
    def get_suggestions(day_name: str) -> Json:
        with session.lock_day(day_name) as open_day:
            items = [_serialise_suggestion(open_day, each) for each in find_suggestions(open_day)]
            return {"version": open_day.version, "count": len(items), "places": items}

    @blueprint.post("/days/<day_name>/suggestions")
    def post_suggestion(day_name: str) -> Json:
        with session.lock_day(day_name) as open_day:
            require_current_version(open_day)
            accepted_ids = [parse_request_body(_AcceptBody).id]
            found = find_suggestions(open_day)
            open_day.save_edit(create_acceptance(open_day.unmasked, found, accepted_ids))
            session.export_refresher.schedule_refresh(open_day.day.name, len(open_day.turns))
            return build_summary(open_day)

    return blueprint


def _serialise_suggestion(open_day: OpenDay, suggestion: Suggestion) -> Json:
    last_index = max(len(open_day.turns[suggestion.turn_index].spoken_tokens) - 1, 0)
    edge_index = 0 if suggestion.precedes_turn else last_index
    word_index = suggestion.span.start if suggestion.span else edge_index
    fields = {"id": suggestion.id, "text": suggestion.text, "reason": suggestion.reason}
    return fields | serialise_position(open_day, suggestion.turn_index, word_index)
