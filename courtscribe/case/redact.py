"""Sealing words, and lifting seals. Each either happens whole, or changes nothing."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from courtscribe.case.day import Day
from courtscribe.case.exports import refresh_exports
from courtscribe.case.folder import Case
from courtscribe.case.labels import carry_labels
from courtscribe.case.purge import purge_case
from courtscribe.case.storage.phrases import (
    find_occurrences,
    find_phrase,
    is_distinctive,
    list_token_sequences,
    parse_phrase,
)
from courtscribe.case.storage.redactions import Phrase, Redaction, Span
from courtscribe.errors import CourtscribeError
from courtscribe.transcript.model import Transcript, locate_token
from courtscribe.transcript.tokens import Token, join_tokens


class SealResult(NamedTuple):
    number: int
    counts: dict[str, int]
    """The number of occurrences, by day name."""


def redact_passage(
    case: Case, passage: str, day_name: str | None = None, through: str | None = None
) -> SealResult:
    """Seal each occurrence of `passage`, extended to the end of the next `through` if given.

    The same words are also sealed in text that comes later.
    """
    phrase, spans, counts = parse_phrase(passage), list[Span](), dict[str, int]()
    with case.lock_exclusively() as case:
        only_day = case.day(day_name) if day_name else None
        for day in synchronise_days([only_day] if only_day else case.days):
            # Words that an erratum removed are still in the certified copy.
            revisions = [
                day.stored.get_revision(),
                *([day.get_export_baseline().revision] if day.is_certified() else []),
            ]
            passages = [
                tokens
                for revision in dict.fromkeys(revisions)
                for tokens in _find_passages(day.stored.read_text(revision), phrase, through)
            ]
            if through:
                spans += dict.fromkeys(create_span(day, tokens) for tokens in passages)
            elif passages:
                spans.append(create_span(day, [t for tokens in passages for t in tokens], phrase))
            counts |= {day.name: len({tokens[0].id for tokens in passages})} if passages else {}
        if not spans:
            raise CourtscribeError(
                f"The words to seal do not occur in {case.path}. Copy them from the transcript."
            )
        if through:
            phrase = spans[0].words if is_distinctive(spans[0].words) else ()
        day_id = only_day.id if only_day else None if phrase else spans[0].day_id
        redaction = add_redaction(case, Redaction(day_id=day_id, phrase=phrase, spans=tuple(spans)))
    return SealResult(redaction.number, counts)


def add_redaction(case: Case, redaction: Redaction) -> Redaction:
    """The caller holds the case's lock."""
    days = synchronise_days([day for day in case.days if redaction.covers_day(day.id)])
    case.remove_temporary_files()
    with case.database.begin_transaction():
        with ExitStack() as stack:
            for day in days:
                if any(span.day_id == day.id for span in redaction.spans):
                    stack.enter_context(carry_labels(day))
            redaction = case.redactions.add_redaction(redaction)
        _update_terms(case)
        purge_case(case, redaction)
    _publish_days(case, days)
    return redaction


def remove_redaction(case: Case, number: int, day_name: str | None = None) -> Redaction:
    with case.lock_exclusively() as case:
        redactions = (
            case.day(day_name).stored.list_redactions()
            if day_name
            else case.redactions.list_redactions()
        )
        if (
            redaction := next((each for each in redactions if each.number == number), None)
        ) is None:
            raise CourtscribeError(
                f"{day_name or case.path} has no seal {number}. "
                "`courtscribe seal CASE --list` shows them."
            )
        with case.database.begin_transaction():
            case.redactions.lift_redaction(number)
            _update_terms(case)
        _publish_days(
            case, [day for day in case.days if redaction.covers_day(day.id) and day.has_text()]
        )
    return redaction


def describe_redaction(case: Case, redaction: Redaction) -> str:
    """Its number, date, extent and first location, without its words."""
    names = {day.id: day for day in case.days}
    parts: dict[str, str] = {}
    for span in redaction.spans:
        if (day := names.get(span.day_id)) is None:
            parts["a day that is no longer in days"] = ""
            continue
        elements = day.stored.read_text().elements
        locations = (
            locate_token(e, t) for e in elements for t in e.tokens if t.id in span.token_ids
        )
        parts.setdefault(day.name, next(filter(None, locations), ""))
    word_count = max(map(len, redaction.list_phrases()), default=0)
    scope = ", and wherever else the same text occurs" * redaction.is_case_wide
    days = "; ".join(
        f"{name} at {location}" if location else name for name, location in parts.items()
    )
    extent = f"{word_count} word{'s' * (word_count != 1)} in {days}"
    return f"Seal {redaction.number} of {redaction.time[:10]}: {extent}{scope}"


def synchronise_days(days: Sequence[Day]) -> list[Day]:
    """Those of `days` that have text."""
    with_text = [day for day in days if day.has_text()]
    for day in with_text:
        try:
            day.synchronise()
        except CourtscribeError as error:
            raise CourtscribeError(
                f"Nothing is sealed, since {day.name} cannot be read. {error}"
            ) from error
    return with_text


def create_span(day: Day, tokens: Sequence[Token], words: Phrase = ()) -> Span:
    ids = frozenset(token.id for token in tokens)
    return Span(
        day.id, day.stored.get_revision().source_id, ids, words or parse_phrase(join_tokens(tokens))
    )


def _find_passages(
    text: Transcript, first: Phrase, through: str | None
) -> Iterator[Sequence[Token]]:
    if not through:
        yield from find_occurrences(text.elements, first)
        return
    tokens, last = list_token_sequences(text.elements)[0], parse_phrase(through)
    texts = [token.text for token in tokens]
    stops = [indices.stop for indices in find_phrase(texts, last)]
    for indices in find_phrase(texts, first):
        if stop := next((stop for stop in stops if stop >= indices.stop), None):
            yield tokens[indices.start : stop]


def _update_terms(case: Case) -> None:
    phrases = {
        phrase for each in case.redactions.list_redactions() for phrase in each.list_phrases()
    }

    def is_sealed(term: str) -> bool:
        words = parse_phrase(term)
        return any(any(find_phrase(words, p)) or any(find_phrase(p, words)) for p in phrases)

    case.terms_file.update_added_terms(is_sealed)


def _publish_days(case: Case, days: Sequence[Day]) -> None:
    case.finish_file_operations()
    for day in days:
        try:
            day.synchronise()
            refresh_exports(day)
        except CourtscribeError as error:
            case.notes.append(str(error))
