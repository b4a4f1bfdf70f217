"""What a reporter should settle before certifying a day."""

from collections.abc import Iterator, Sequence

from courtscribe.case.day import Day
from courtscribe.case.day_styles import list_unsettled_days
from courtscribe.case.seal_suggestions import list_seal_suggestions
from courtscribe.case.suggestions import list_suggestions, read_example_blocks
from courtscribe.review.open_day import OpenDay
from courtscribe.transcript.layout.locations import PageLocator
from courtscribe.transcript.model import NO_TEXT, NOT_ENGLISH
from courtscribe.transcript.speakers import get_speaker_key, is_numbered_speaker
from courtscribe.transcript.structure import ANONYMOUS_WITNESS

_UNNAMED_SPEAKERS = frozenset({"COUNSEL", ANONYMOUS_WITNESS, "UNKNOWN SPEAKER"})
_MAX_LISTED_CITATIONS = 8


def list_open_items(day: Day, case_days: Sequence[Day]) -> Iterator[str]:
    """One sentence for each kind of item, with pages and lines and without testimony."""
    open_day = OpenDay(day)
    turns, locator = open_day.turns, PageLocator(open_day.pages)
    doubts = [
        locator.locate_token(
            turn.id, turn.tokens.index(turn.spoken_tokens[candidate.word]) if candidate.word else 0
        )
        for turn_index, candidate in open_day.rank_error_candidates()
        if not (NO_TEXT in (turn := turns[turn_index]).flags and candidate.word is None)
    ]
    yield from _describe_locations("Unchecked doubts", doubts)
    for description, selected in (
        ("Speech without text", [turn for turn in turns if NO_TEXT in turn.flags]),
        ("Speech that is not English", [turn for turn in turns if NOT_ENGLISH in turn.flags]),
        ("A yes, no or not to check", [turn for turn in turns if turn.find_unsettled_word()]),
    ):
        yield from _describe_locations(description, [locator.locate_token(t.id) for t in selected])
    first_turns = {turn.speaker: turn for turn in reversed(turns)}
    unnamed = [
        f"{speaker.label} from {locator.locate_token(first_turns[speaker.label].id)}"
        for speaker in open_day.transcript.speakers
        if is_numbered_speaker(speaker.label) or get_speaker_key(speaker.label) in _UNNAMED_SPEAKERS
    ]
    yield from _describe_locations("Unnamed speakers", unnamed)
    identifiers = [suggestion.citation for suggestion in list_seal_suggestions(day)]
    for item in _describe_locations("Identifiers that Rule 5.2 may cover", identifiers):
        yield f"{item} `courtscribe seal CASE --suggest` shows them."
    if conflict_count := len(day.baselines.list_conflicts()):
        yield f"Unmerged changes in exports: {conflict_count}. See `courtscribe conflicts`."
    examples = read_example_blocks(case_days, day)
    if suggestions := list_suggestions(day, open_day.transcript, examples):
        yield f"Suggestions not taken: {len(suggestions)}. See `courtscribe suggestions`."
    yield from _describe_untranscribed_files(day)
    yield from (f"On the recording: {note}" for note in open_day.transcript.record.get("notes", ()))
    if open_day.transcript.is_draft or not open_day.transcript.pages:
        yield from _describe_title_page(open_day)


def _describe_untranscribed_files(day: Day) -> Iterator[str]:
    recorded = day.stored.read_text().record.get("sha256", {}).get("audio", ())
    digests = {digest for _, digest in recorded}
    for path, digest in day.compute_input_digests().items() if digests else ():
        if digest not in digests and path not in day.inputs.transcripts:
            yield f"{path.name} is not transcribed yet. Use `courtscribe run` first."


def _describe_title_page(open_day: OpenDay) -> Iterator[str]:
    day, caption = open_day.day, open_day.style.caption
    title = caption.title or caption.plaintiff or caption.defendant
    values = {"court": caption.court, "parties or title": title, "number": caption.number}
    if missing := [name for name, value in values.items() if not value]:
        yield f"The title page has no {', no '.join(missing)}. Fill in [caption] in case.toml."
    if not caption.date:
        yield f'The title page has no date. Add [days."{day.name}"] with a date to case.toml.'
    if names := list_unsettled_days(day.case, day.id):
        yield (
            f"Page numbers run on from {', '.join(names[-_MAX_LISTED_CITATIONS:])}, not yet "
            f"certified. {day.name} will start at page {caption.first_page} even if those change."
        )


def _describe_locations(description: str, locations: Sequence[object]) -> Iterator[str]:
    if locations:
        listed = ", ".join(list(dict.fromkeys(map(str, locations)))[:_MAX_LISTED_CITATIONS])
        others = " and others" * (len(locations) > _MAX_LISTED_CITATIONS)
        yield f"{description}: {len(locations)} ({listed}{others})."
