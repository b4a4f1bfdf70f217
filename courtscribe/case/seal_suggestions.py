"""Seals that Rule 5.2 may call for. None is made until the reporter accepts it."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from courtscribe.case.day import Day
from courtscribe.case.folder import Case
from courtscribe.case.identifiers import MINOR_NAME, find_identifiers, find_name_tokens
from courtscribe.case.redact import add_redaction, create_span, synchronise_days
from courtscribe.case.storage.phrases import is_distinctive, parse_phrase
from courtscribe.case.storage.redactions import Redaction
from courtscribe.errors import CourtscribeError
from courtscribe.transcript.layout.locations import Citation, PageLocator
from courtscribe.transcript.layout.typeset import typeset_pages
from courtscribe.transcript.tokens import Token, join_tokens

ALL_SUGGESTIONS = "all"


class SealSuggestion(NamedTuple):
    key: str
    """It stays the same while other suggestions are accepted, and the day is edited."""
    day: Day
    citation: Citation | None
    kind: str
    tokens: Sequence[Token]


def list_seal_suggestions(day: Day) -> Iterator[SealSuggestion]:
    """Those that are still public."""
    text = day.read_masked_text()
    identifiers = list(find_identifiers(text.turns))
    locator = PageLocator(typeset_pages(text, day.get_style()) if identifiers else ())
    for kind, turn, tokens in identifiers:
        citation = locator.locate_token(turn.id, turn.tokens.index(tokens[0]))
        yield SealSuggestion(f"{day.name}/{tokens[0].id}", day, citation, kind, tokens)


def list_case_suggestions(case: Case, day_name: str | None) -> list[SealSuggestion]:
    days = synchronise_days([case.day(day_name)] if day_name else case.days)
    return [suggestion for day in days for suggestion in list_seal_suggestions(day)]


def accept_suggestions(case: Case, keys: Collection[str], day_name: str | None) -> list[Redaction]:
    """Each becomes a seal of its own. Nothing is sealed if any of `keys` is unknown."""
    with case.lock_exclusively() as case:
        suggestions = {each.key: each for each in list_case_suggestions(case, day_name)}
        if unknown := sorted(set(keys) - {*suggestions, ALL_SUGGESTIONS}):
            raise CourtscribeError(
                f"{unknown[0]} is no suggestion. `courtscribe seal CASE --suggest` lists them."
            )
        redactions = []
        for key in suggestions if ALL_SUGGESTIONS in keys else keys:
            day, tokens = suggestions[key].day, suggestions[key].tokens
            sealed = day.get_masker().find_sealed_ids(day.stored.read_text().elements)
            # An earlier one of `keys` may have been the same words.
            if not sealed >= {token.id for token in tokens}:
                redactions.append(add_redaction(case, _build_redaction(suggestions[key])))
        return redactions


def _build_redaction(suggestion: SealSuggestion) -> Redaction:
    """A name that is also a common word, such as "Will", is sealed only where it has a capital."""
    day, tokens = suggestion.day, suggestion.tokens
    phrase = parse_phrase(join_tokens(tokens))
    if suggestion.kind == MINOR_NAME:
        tokens = find_name_tokens(day.stored.read_text().turns, tokens)
    spans = (create_span(day, tokens, phrase),)
    if is_distinctive(phrase):
        return Redaction(phrase=phrase, spans=spans)
    return Redaction(day_id=day.id, spans=spans)
