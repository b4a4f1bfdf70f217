"""Finding what else a seal of some chosen words should cover."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from courtscribe.case.day import Day
from courtscribe.case.folder import Case
from courtscribe.case.redact import create_span, synchronise_days
from courtscribe.case.storage.phrases import (
    find_near_matches,
    find_occurrences,
    is_distinctive,
    parse_phrase,
)
from courtscribe.case.storage.redactions import Redaction, Span
from courtscribe.transcript.model import locate_token
from courtscribe.transcript.tokens import Token, join_tokens

_CONTEXT_TOKENS = 5


class SealMatch(NamedTuple):
    key: str
    day_name: str
    location: str
    context: str
    is_exact: bool
    span: Span


def find_seal_matches(case: Case, day: Day, chosen: Sequence[Token]) -> Iterator[SealMatch]:
    """The other occurrences and near matches of `chosen` that are still public, in every day."""
    phrase = parse_phrase(join_tokens(chosen))
    for other in synchronise_days(case.days) if is_distinctive(phrase) else ():
        elements = other.read_masked_text().elements
        chosen_ids = {token.id for token in chosen} if other.id == day.id else set()
        exact, near = find_occurrences(elements, phrase), find_near_matches(elements, phrase)
        locations = (
            {t.id: (e, i) for e in elements for i, t in enumerate(e.tokens)}
            if exact or near
            else {}
        )
        for index, tokens in enumerate([*exact, *near]):
            if tokens[0].id <= 0 or chosen_ids.intersection(token.id for token in tokens):
                continue
            element, start = locations.get(tokens[0].id, (None, 0))
            stop = start + len(tokens) + _CONTEXT_TOKENS
            context = element.tokens[max(start - _CONTEXT_TOKENS, 0) : stop] if element else tokens
            yield SealMatch(
                f"{other.id}-{tokens[0].id}",
                other.name,
                locate_token(element, tokens[0]) if element else "",
                join_tokens(context),
                index < len(exact),
                create_span(other, tokens),
            )


def build_redaction(
    case: Case, day: Day, chosen: Sequence[Token], declined_keys: Collection[str]
) -> Redaction:
    """A seal of `chosen`, and of each of its matches that is not declined."""
    own = create_span(day, chosen)
    if not is_distinctive(own.words):
        return Redaction(day_id=day.id, spans=(own,))
    matches = list(find_seal_matches(case, day, chosen))
    return Redaction(
        phrase=own.words,
        spans=(own, *(match.span for match in matches if match.key not in declined_keys)),
        declined=tuple(match.span for match in matches if match.key in declined_keys),
    )
