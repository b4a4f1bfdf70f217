"""HTTP endpoints that modify a day."""

from flask import Blueprint
from msgspec import Struct

from courtscribe.case.storage.history import create_edit, create_undo_edit
from courtscribe.errors import CourtscribeError
from courtscribe.review import editing
from courtscribe.review.open_day import OpenDay
from courtscribe.review.reading_api import Json, build_summary
from courtscribe.review.session import (
    ReviewSession,
    parse_request_body,
    require_current_version,
    require_turn_index,
)
from courtscribe.runtime.settings import parse_choice
from courtscribe.transcript.model import Role, Transcript
from courtscribe.transcript.tokens import SEALED

_ACTIONS = ("rewrite", "confirm", "split", "join", "speaker", "parenthetical", "replace", "undo")


class _ActionBody(Struct, frozen=True):
    action: str


class _ReplaceBody(Struct, frozen=True):
    old: str
    new: str


class _TurnBody(Struct, frozen=True):
    turn: int


class _ParentheticalBody(_TurnBody, frozen=True):
    text: str


class _SpeakerBody(_TurnBody, frozen=True):
    speaker: str
    role: str
    onward: bool = False


class _WordBody(_TurnBody, frozen=True):
    word: int


class _SpanBody(_WordBody, frozen=True):
    length: int = 1


class _RewriteBody(_SpanBody, frozen=True, kw_only=True):
    text: str


def create_editing_api(session: ReviewSession) -> Blueprint:
    blueprint = Blueprint("editing", __name__)

    @blueprint.post("/days/<day_name>/edits")
    def post_edit(day_name: str) -> Json:
        action = parse_choice(
            parse_request_body(_ActionBody).action, _ACTIONS, "edit action", "The request"
        )
        with session.lock_day(day_name) as open_day:
            require_current_version(open_day)
            edit = (
                create_undo_edit(open_day.day.stored.read_edits())
                if action == "undo"
                else create_edit(action, open_day.unmasked, _apply_action(action, open_day))
            )
            if edit is None:
                raise CourtscribeError("There is nothing to undo.")
            open_day.save_edit(edit)
            # Add the new name to the case's terms only if it occurs outside redactions, because
            # the language models are trained on the terms.
            if action == "replace":
                term = parse_request_body(_ReplaceBody).new
                if any(term in turn.text for turn in open_day.turns):
                    open_day.day.case.add_term(term)
            session.export_refresher.schedule_refresh(open_day.day.name, len(open_day.turns))
            notes = [
                "The day is certified, so a change is an erratum"
            ] * open_day.day.is_certified()
            turn_index = edit.changes[0].index if edit.changes else 0
            return build_summary(open_day) | {"turn": turn_index, "notes": notes}

    return blueprint


def _parse_turn_body[Body: _TurnBody](body_type: type[Body], open_day: OpenDay) -> Body:
    body = parse_request_body(body_type)
    require_turn_index(open_day, body.turn)
    return body


def _apply_action(action: str, open_day: OpenDay) -> Transcript:
    transcript = open_day.unmasked
    if action == "replace":
        replacement = parse_request_body(_ReplaceBody)
        return editing.replace_everywhere(transcript, replacement.old, replacement.new)
    if action == "split":
        position = _parse_turn_body(_WordBody, open_day)
        return editing.split_turn(transcript, position.turn, position.word)
    if action == "join":
        return editing.join_turns(transcript, _parse_turn_body(_TurnBody, open_day).turn)
    if action == "parenthetical":
        parenthetical = _parse_turn_body(_ParentheticalBody, open_day)
        if SEALED in parenthetical.text:
            raise CourtscribeError("This parenthetical has sealed words. Lift the seal to edit it.")
        return editing.set_parenthetical(transcript, parenthetical.turn, parenthetical.text)
    if action == "speaker":
        body = _parse_turn_body(_SpeakerBody, open_day)
        role = Role(parse_choice(body.role, list(map(str, Role)), "role", "The request"))
        # The page knows a speaker with a sealed name only by the masked name.
        names = {
            m.speaker: t.speaker for m, t in zip(open_day.turns, transcript.turns, strict=True)
        }
        speaker = names.get(body.speaker, body.speaker)
        return editing.reassign_speaker(transcript, body.turn, speaker, role, body.onward)
    span = _parse_turn_body(_SpanBody, open_day)
    start, stop = span.word, span.word + span.length
    if action == "confirm":
        return editing.confirm_words(transcript, span.turn, start, stop)
    if SEALED in open_day.turns[span.turn].text.split()[start:stop]:
        raise CourtscribeError("Sealed words cannot be edited. Select only unsealed words.")
    text = parse_request_body(_RewriteBody).text
    return editing.rewrite_words(transcript, span.turn, start, stop, text)
