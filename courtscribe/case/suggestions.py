"""A day's corrections, and the suggestions that follow from them and from what was said."""

from collections.abc import Sequence

from courtscribe.case.day import Day
from courtscribe.case.storage.history import Edit, create_edit
from courtscribe.case.storage.stored_day import Revision, SourceKind
from courtscribe.errors import CourtscribeError
from courtscribe.lm.folder import read_lexicon
from courtscribe.postprocessing.corrections import Correction, CorrectionMemory, extract_corrections
from courtscribe.postprocessing.suggestions import Suggestion, accept_suggestion, find_suggestions
from courtscribe.transcript.model import Block, RedactedTranscript, Transcript

_EXAMPLE_DAY_COUNT = 2


def read_corrections(day: Day, text: RedactedTranscript) -> list[Correction]:
    """What differs between the day's draft and its `text`, however the reporter changed it."""
    draft = day.stored.find_last_source(SourceKind.DRAFT)
    if draft is None or day.stored.get_revision() == (unedited := Revision(draft.id, draft.id)):
        return []
    return list(extract_corrections(day.stored.read_text(unedited), text))


def read_example_blocks(case_days: Sequence[Day], day: Day) -> list[Block]:
    """The blocks of the latest days before `day`, which show the reporter's wording."""
    earlier = case_days[: [each.id for each in case_days].index(day.id)]
    days = [each for each in earlier if each.has_text()][-_EXAMPLE_DAY_COUNT:]
    return [e for each in days for e in each.transcript().elements if isinstance(e, Block)]


def list_suggestions(
    day: Day, text: RedactedTranscript, examples: Sequence[Block]
) -> list[Suggestion]:
    memory = CorrectionMemory(read_corrections(day, text), read_lexicon(day.models_directory))
    return find_suggestions(text, memory, examples)


def create_acceptance(
    unmasked: Transcript, suggestions: Sequence[Suggestion], accepted_ids: Sequence[str]
) -> Edit:
    by_id = {suggestion.id: suggestion for suggestion in suggestions}
    if unknown_ids := [each for each in accepted_ids if each not in by_id]:
        raise CourtscribeError(
            f"There is no suggestion {unknown_ids[0]}. It may be accepted already. List them again."
        )
    edited = unmasked
    # From the last, so that a replacement does not shift the words of another.
    for suggestion in reversed(suggestions):
        edited = accept_suggestion(edited, suggestion) if suggestion.id in accepted_ids else edited
    return create_edit("suggestion", unmasked, edited)
