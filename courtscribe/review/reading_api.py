"""HTTP endpoints that read a day."""

from dataclasses import asdict
from io import BytesIO
from itertools import islice
from statistics import median_low
from typing import Any

from flask import Blueprint, Response, abort, request, send_file
from msgspec import Struct, to_builtins

from courtscribe.case.exports import stage_export
from courtscribe.case.storage.day_index import TRANSCRIPT_SUFFIXES
from courtscribe.case.storage.history import list_passages, serialise_passage
from courtscribe.review.open_day import OpenDay
from courtscribe.review.search import SearchHit, find_phonetic_matches, search_text
from courtscribe.review.session import ReviewSession, parse_request_body, require_turn_index
from courtscribe.transcript.layout.page import Row
from courtscribe.transcript.sittings import read_sittings

Json = dict[str, Any]
_MAX_LIST_ITEMS = 200
_MAX_AUDIO_RESPONSE_BYTES = 2**18


class _SearchBody(Struct, frozen=True):
    text: str


class _SimilarBody(Struct, frozen=True):
    turn: int
    word: int
    heard: str
    said: str


def create_read_api(session: ReviewSession) -> Blueprint:
    blueprint = Blueprint("reading", __name__)

    @blueprint.get("/case")
    def get_case() -> Json:
        case = session.load_case()
        title = case.settings.caption.title or case.path.name
        days = [day.name for day in case.days if day.has_text()]
        return {
            "title": title,
            "days": days,
            "formats": [suffix[1:] for suffix in TRANSCRIPT_SUFFIXES],
        }

    @blueprint.get("/days/<day_name>")
    def get_day(day_name: str) -> Json:
        with session.lock_day(day_name) as open_day:
            streamer = open_day.audio_streamer if open_day.day.audio else None
            return build_summary(open_day) | {
                "tracks": streamer.track_count if streamer else 0,
                "seconds": streamer.seconds if streamer else 0,
                "sittings": to_builtins(read_sittings(open_day.transcript)),
            }

    @blueprint.get("/days/<day_name>/pages/<int:page_number>")
    def get_page(day_name: str, page_number: int) -> Json:
        with session.lock_day(day_name) as open_day:
            if not 1 <= page_number <= (page_count := len(open_day.pages)):
                abort(404, f"Page {page_number} does not exist: the day has {page_count}.")
            lines = [_serialise_row(open_day, row) for row in open_day.pages[page_number - 1].rows]
            return {"version": open_day.version, "lines": lines}

    @blueprint.get("/days/<day_name>/turns/<int:turn_index>")
    def get_turn(day_name: str, turn_index: int) -> Json:
        with session.lock_day(day_name) as open_day:
            if turn_index >= len(open_day.turns):
                abort(404, f"Turn {turn_index} does not exist: the day has {len(open_day.turns)}.")
            passage = list_passages(open_day.transcript.elements)[turn_index]
            return {"version": open_day.version, **serialise_passage(passage)}

    @blueprint.get("/days/<day_name>/place")
    def get_position(day_name: str) -> Json:
        with session.lock_day(day_name) as open_day:
            if not open_day.turns:
                abort(404, "The day has no turns.")
            if (seconds := request.args.get("seconds", type=float)) is not None:
                return serialise_position(open_day, *open_day.find_word_at(seconds))
            turn_index, word_index = (
                request.args.get(parameter, 0, int) for parameter in ("turn", "word")
            )
            return serialise_position(
                open_day, min(max(turn_index, 0), len(open_day.turns) - 1), word_index
            )

    @blueprint.get("/days/<day_name>/doubts")
    def get_error_candidates(day_name: str) -> Json:
        with session.lock_day(day_name) as open_day:
            candidates = open_day.rank_error_candidates()
            limit = request.args.get("limit", _MAX_LIST_ITEMS, int)
            items = [
                asdict(candidate)
                | serialise_position(open_day, turn_index, candidate.word or 0)
                | {"length": int(candidate.word is not None)}
                for turn_index, candidate in candidates[:limit]
            ]
            return {"version": open_day.version, "count": len(candidates), "places": items}

    @blueprint.post("/days/<day_name>/search")
    def search_day(day_name: str) -> Json:
        with session.lock_day(day_name) as open_day:
            return _serialise_hits(
                open_day, list(search_text(open_day.turns, parse_request_body(_SearchBody).text))
            )

    @blueprint.post("/days/<day_name>/similar")
    def search_similar(day_name: str) -> Json:
        with session.lock_day(day_name) as open_day:
            body = parse_request_body(_SimilarBody)
            require_turn_index(open_day, body.turn)
            after = body.turn, body.word
            hits = find_phonetic_matches(open_day.turns, after, body.heard, body.said)
            return _serialise_hits(open_day, hits)

    @blueprint.get("/days/<day_name>/timeline")
    def get_timeline(day_name: str) -> Json:
        with session.lock_day(day_name) as open_day:
            timed_turns = [turn for turn in open_day.turns if turn.start is not None]
        return {
            "turns": [(turn.speaker, turn.start, turn.end) for turn in timed_turns],
            "perplexity": [(turn.start, *turn.monitor) for turn in timed_turns if turn.monitor],
        }

    @blueprint.get("/days/<day_name>/history")
    def get_history(day_name: str) -> Json:
        with session.lock_day(day_name) as open_day:
            return {"edits": open_day.day.read_history()}

    @blueprint.get("/days/<day_name>/audio/<int:track>.wav")
    def get_audio(day_name: str, track: int) -> Response:
        with session.lock_day(day_name) as open_day:
            streamer = open_day.audio_streamer
        byte_range = (
            request.range.range_for_length(streamer.byte_count)
            if request.range
            else (0, streamer.byte_count)
        )
        if byte_range is None:
            abort(416)
        start, stop = byte_range[0], min(byte_range[1], byte_range[0] + _MAX_AUDIO_RESPONSE_BYTES)
        headers = {
            "Accept-Ranges": "bytes",
            "Content-Range": f"bytes {start}-{stop - 1}/{streamer.byte_count}",
        }
        return Response(streamer.read_bytes(track, start, stop), 206, headers, "audio/wav")

    @blueprint.get("/days/<day_name>/export.<extension>")
    def export_day(day_name: str, extension: str) -> Response:
        if f".{extension}" not in TRANSCRIPT_SUFFIXES:
            abort(
                404, f"Unknown format {extension!r}. Use one of {', '.join(TRANSCRIPT_SUFFIXES)}."
            )
        (day := session.load_case().day(day_name)).synchronise()
        with day.case.create_temporary_directory() as temporary_directory:
            stage_export(day, path := temporary_directory / f"{day.name}.{extension}")
            return send_file(
                BytesIO(path.read_bytes()), as_attachment=True, download_name=path.name
            )

    return blueprint


def build_summary(open_day: OpenDay) -> Json:
    numbered = [page for page in open_day.pages if page.has_line_numbers] or open_day.pages
    return {
        "version": open_day.version,
        "pages": len(open_day.pages),
        "page_numbers": [page.number for page in open_day.pages],
        "lines": median_low(len(page.rows) for page in numbered),
        "width": median_low(page.width for page in numbered),
        "turns": len(open_day.turns),
        "speakers": {turn.speaker: turn.role for turn in open_day.turns},
    }


def serialise_position(open_day: OpenDay, turn_index: int, word_index: int) -> Json:
    page, line = open_day.get_page_and_line(turn_index, word_index)
    return {"turn": turn_index, "word": word_index, "page": page, "line": line}


def _serialise_hits(open_day: OpenDay, hits: list[SearchHit]) -> Json:
    items = [
        asdict(hit) | serialise_position(open_day, hit.turn, hit.word)
        for hit in islice(hits, _MAX_LIST_ITEMS)
    ]
    return {"version": open_day.version, "count": len(hits), "places": items}


def _serialise_row(open_day: OpenDay, row: Row) -> Json:
    # Only text that cannot be selected carries its spacing, as in the columns of an index.
    words = [
        (
            " " * (word.spaces - 1 if index and word.position is None else 0) + word.text,
            word.start,
            word.end,
            word.position,
        )
        for index, word in enumerate(row.line.words)
    ]
    turn_index = open_day.get_turn_index(row.line)
    return {"turn": turn_index, "number": row.number, "lead": row.line.lead, "words": words}
