"""In-memory state of a day under review: its current text, pages and error candidates."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property

from courtscribe.case.audit import compute_digest
from courtscribe.case.day import Day
from courtscribe.case.day_sittings import open_transcribed_recording
from courtscribe.case.storage.history import Edit
from courtscribe.errors import CourtscribeError
from courtscribe.lm.folder import read_lexicon
from courtscribe.lm.lexicon import Lexicon
from courtscribe.review.audio_streamer import AudioStreamer
from courtscribe.review.error_candidates import ErrorCandidate, find_error_candidates
from courtscribe.transcript.layout.page import PageLine
from courtscribe.transcript.layout.style import Layout
from courtscribe.transcript.layout.typeset import typeset_pages
from courtscribe.transcript.layout.wrapping import wrap_element
from courtscribe.transcript.model import Element, Turn


def compute_version(day: Day) -> str:
    """Hash the text and style. Edits send this version, so tabs cannot overwrite each other."""
    return compute_digest([day.compute_text_digest(), day.get_style()])[:16]


class _IdentityCache[Value]:
    """Caches a value for some elements, until an edit replaces one of them."""

    def __init__(self) -> None:
        self._previous: dict[tuple[int, ...], tuple[Sequence[object], Value]] = {}
        self._current: dict[tuple[int, ...], tuple[Sequence[object], Value]] = {}

    def get_value(self, elements: Sequence[object], compute_value: Callable[[], Value]) -> Value:
        key = tuple(map(id, elements))
        # The entry references the elements, so that their ids cannot be reused.
        self._current[key] = self._previous.get(key) or (elements, compute_value())
        return self._current[key][1]

    def evict_unused(self) -> None:
        self._previous, self._current = self._current, {}


class OpenDay:
    def __init__(self, day: Day) -> None:
        self.day, self.style = day, day.get_style()
        self._line_cache = _IdentityCache[list[PageLine]]()
        self._candidate_cache = _IdentityCache[list[ErrorCandidate]]()
        self._load_text()

    @property
    def turns(self) -> tuple[Turn, ...]:
        return self.transcript.turns

    def save_edit(self, edit: Edit) -> None:
        self.day.save_edit(edit, self._text_digest)
        self._load_text()

    def get_turn_index(self, line: PageLine) -> int | None:
        """None for a line that belongs to no turn."""
        return self._turn_indices.get(line.element_id)

    def get_page_and_line(self, turn_index: int, word_index: int) -> tuple[int, int]:
        """Return the page's ordinal and the line of the word, or of the last one before it."""
        rows = self._rows_by_element[self.turns[turn_index].id] or [(1, 1, PageLine())]
        page, line_number, _ = rows[0]
        for row_page, row_number, line in rows:
            if any(
                word.position is not None and word.position <= word_index for word in line.words
            ):
                page, line_number = row_page, row_number
        return page, line_number

    def find_word_at(self, seconds: float) -> tuple[int, int]:
        """Return (turn index, word index) of the last word to start at or before `seconds`."""
        started_indices = (
            i
            for i, turn in enumerate(self.turns)
            if turn.start is not None and turn.start <= seconds
        )
        index = max(started_indices, default=0)
        return index, max(0, sum(word.start <= seconds for word in self.turns[index].words) - 1)

    def rank_error_candidates(self) -> list[tuple[int, ErrorCandidate]]:
        """Return (turn index, candidate) pairs by descending urgency."""
        turns = self.turns

        def find_turn_candidates(index: int) -> list[ErrorCandidate]:
            context_turns = turns[max(0, index - 1) : index + 2]
            return self._candidate_cache.get_value(
                (turns[index], *context_turns),
                lambda: list(find_error_candidates(turns[index], context_turns, self._lexicon)),
            )

        by_turn = list(map(find_turn_candidates, range(len(turns))))
        self._candidate_cache.evict_unused()
        indexed_candidates = (
            (index, candidate)
            for index, candidates in enumerate(by_turn)
            for candidate in candidates
        )
        return sorted(indexed_candidates, key=lambda entry: -entry[1].urgency)

    @cached_property
    def audio_streamer(self) -> AudioStreamer:
        if not self.day.audio:
            raise CourtscribeError(
                f"{self.day.name} has no recording. Add one to the days directory."
            )
        last_end = max((turn.end or 0 for turn in self.turns), default=0)
        return AudioStreamer(
            open_transcribed_recording(self.day), self.day.find_track_speakers(), last_end
        )

    @cached_property
    def _lexicon(self) -> Lexicon:
        return read_lexicon(self.day.models_directory)

    def _load_text(self) -> None:
        # One transaction, so that another process cannot change the day between these reads.
        with self.day.case.database.begin_transaction():
            self._text_digest, self.version = (
                self.day.compute_text_digest(),
                compute_version(self.day),
            )
            self.transcript, self.unmasked = (
                self.day.read_masked_text(),
                self.day.stored.read_text(),
            )
        self._typeset_pages()

    def _typeset_pages(self) -> None:
        def wrap_cached(element: Element, next_turn: Turn | None, layout: Layout) -> list[PageLine]:
            return self._line_cache.get_value(
                (element, next_turn), lambda: wrap_element(element, next_turn, layout)
            )

        self.pages = typeset_pages(self.transcript, self.style, wrap_cached)
        self._line_cache.evict_unused()
        self._turn_indices = {turn.id: index for index, turn in enumerate(self.turns)}
        self._rows_by_element = defaultdict[int, list[tuple[int, int, PageLine]]](list)
        for ordinal, page in enumerate(self.pages, 1):
            line_number = 1
            for row in page.rows:
                line_number = row.number or line_number
                self._rows_by_element[row.line.element_id].append((ordinal, line_number, row.line))
