"""The transcript: typed elements of tokens, which every reader makes and every writer prints."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple, NewType

from courtscribe.text.timecodes import format_timecode
from courtscribe.transcript.alternatives import is_polarity_unsettled
from courtscribe.transcript.tokens import Token, Word, convert_words, join_tokens, tokenise

NO_TEXT = "speech-without-text"
NOT_ENGLISH = "not-english"
UNSETTLED_POLARITY = "unsettled-yes-or-no"
DRAFT_NOTICE = "UNCERTIFIED DRAFT"
_MAX_LISTED_LOCATIONS = 5


class Role(StrEnum):
    LAWYER = "lawyer"
    WITNESS = "witness"
    JUDGE = "judge"
    OTHER = "other"

    @property
    def model(self) -> str:
        """The role model that serves this role. As in the paper, judges count as lawyers."""
        return "witness" if self is Role.WITNESS else "lawyer"


class Status(StrEnum):
    DRAFT = "draft"
    EDITED = "edited"
    CERTIFIED = "certified"
    SUPPLIED = "supplied"


class TurnKind(StrEnum):
    QUESTION = "question"
    ANSWER = "answer"
    COLLOQUY = "colloquy"


class BlockKind(StrEnum):
    PARENTHETICAL = "parenthetical"
    HEADING = "heading"
    BY_LINE = "by-line"
    SWORN = "sworn"
    VERBATIM = "verbatim"
    """Covers, indexes, certificates, and lines that a parser did not understand."""


@dataclass(frozen=True, slots=True)
class Speaker:
    label: str
    role: Role
    full_name: str | None = None


@dataclass(frozen=True, slots=True)
class SpeakerAlternative:
    """Another speaker to whom a turn may belong."""

    speaker: Speaker
    probability: float
    reason: str
    """In the reporter's words, such as "the voice is also like this speaker's"."""


class MonitorReading(NamedTuple):
    """The local-perplexity monitor's state when a turn began."""

    local_perplexity: float
    threshold: float
    is_exceeded: bool


@dataclass(frozen=True)
class Turn:
    person: Speaker
    """Its entry in `Transcript.speakers`."""
    tokens: tuple[Token, ...] = ()
    start: float | None = None
    end: float | None = None
    id: int = 0
    kind: TurnKind = TurnKind.COLLOQUY
    is_kind_fixed: bool = False
    """Whether a person set `kind`. If not, it is inferred from the turns around it."""
    label: tuple[Token, ...] = ()
    """Such as "Q." or "MR. LEE (via Zoom):", as typed. If empty, `kind` and `person` give it."""
    page: int | None = None
    line: int | None = None
    track: int | None = None
    model: str | None = None
    """The language model in force while this turn was decoded."""
    reason: str | None = None
    """Why that model was in force."""
    monitor: MonitorReading | None = None
    flags: tuple[str, ...] = ()
    language: str | None = None
    """The most probable language, as a code, of a turn that is not English."""
    unverified: str | None = None
    """The engine's output for such a turn. It is not testimony."""
    speaker_alternative: SpeakerAlternative | None = None

    @property
    def speaker(self) -> str:
        return self.person.label

    @property
    def role(self) -> Role:
        return self.person.role

    @cached_property
    def spoken_tokens(self) -> tuple[Token, ...]:
        return tuple([token for token in self.tokens if token.is_spoken])

    @cached_property
    def text(self) -> str:
        """What was said. Splitting it at spaces gives one word for each of `spoken_tokens`."""
        if len(self.spoken_tokens) == len(self.tokens):
            return join_tokens(self.tokens)
        texts: list[str] = []
        for token in self.tokens:
            if token.is_spoken:
                texts.append(token.text)
            elif texts and texts[-1][-1].isalnum() and token.text[-2:-1] in (")", "]"):
                # In "the lease (indicating)?", the question mark ends the sentence.
                texts[-1] += token.text[-1].strip(")]")
        return " ".join(texts)

    @cached_property
    def words(self) -> tuple[Word, ...]:
        """`spoken_tokens` as timed words. Empty unless all of them have times."""
        words = [
            Word(t.text, t.start, t.end, t.confidence, t.alternatives, t.checked, t.second_text)
            for t in self.spoken_tokens
            if t.start is not None and t.end is not None
        ]
        return tuple(words) if len(words) == len(self.spoken_tokens) else ()

    def replace_words(self, words: Iterable[Word]) -> "Turn":
        return replace(self, tokens=convert_words(words))

    def slice_words(self, start: int, stop: int | None) -> "Turn":
        """A range of `spoken_tokens`, with their own times where those are known."""
        part = replace(self, tokens=self.spoken_tokens[start:stop])
        if not part.words:
            return part
        return replace(part, start=part.words[0].start, end=part.words[-1].end)

    @property
    def remark(self) -> str:
        """The parenthetical that tells a reader what the tokens leave out."""
        location = f" at {self.location}" if self.flags and self.location else ""
        remarks = []
        if NOT_ENGLISH in self.flags:
            remarks.append(f"(Speaking a language other than English{location}.)")
        elif NO_TEXT in self.flags:
            remarks.append(f"(Speech not transcribed{location}.)")
        if word := self.find_unsettled_word():
            remarks.append(f"(Check the yes, no or not at {format_timecode(word.start)}.)")
        return " ".join(remarks)

    def find_unsettled_word(self) -> Word | None:
        """The first unchecked word whose opposite may have been said."""
        words = self.words if UNSETTLED_POLARITY in self.flags else ()
        return next(filter(is_polarity_unsettled, words), None)

    @property
    def location(self) -> str:
        return format_location(self.start, self.page, self.line)


@dataclass(frozen=True)
class Block:
    """An element that nobody spoke. The optional fields hold its meaning, where that is known."""

    kind: BlockKind
    tokens: tuple[Token, ...] = ()
    id: int = 0
    speaker: str | None = None
    """The witness of a sworn line or heading, or the examiner of a by-line."""
    examination: str | None = None
    """Such as "direct" or "cross"."""
    exhibit: str | None = None
    clock_time: str | None = None
    is_generated: bool = False
    """Whether it follows from the inferred kind of the next turn, and is replaced with it."""
    source_ids: tuple[int, ...] | None = None
    """For a certified day's title, certificate and index: the tokens that it repeats, if any."""

    @property
    def text(self) -> str:
        return join_tokens(self.tokens)


type Element = Turn | Block


class SourceRow(NamedTuple):
    number: int | None
    indent: int = 0
    margin_time: str = ""


@dataclass(frozen=True)
class SourcePage:
    """A page that was read, without its text: each token's `position` points to one of `rows`."""

    number: int
    rows: tuple[SourceRow, ...]
    width: int
    header: tuple[str, ...] = ()
    """The page furniture above `rows`: stamps, running heads and the page number."""
    footer: tuple[str, ...] = ()


class ReadWarning(NamedTuple):
    location: str
    problem: str
    text: str


@dataclass(frozen=True)
class ReadReport:
    """What became of the lines of a file."""

    line_counts: Mapping[str, int] = field(default_factory=dict)
    """The keys are "speech", "structure", "page furniture" and "verbatim"."""
    warnings: tuple[ReadWarning, ...] = ()

    def summarise_warnings(self, source: object) -> list[str]:
        """At most one message, which gives locations and quotes no testimony."""
        locations = "; ".join(warning.location for warning in self.warnings[:_MAX_LISTED_LOCATIONS])
        message = (
            f"{source}: the speaker is uncertain at {locations}"
            f"{' and elsewhere' * (len(self.warnings) > _MAX_LISTED_LOCATIONS)}. "
            "`courtscribe convert` shows the lines."
        )
        return [message] if self.warnings else []


@dataclass(frozen=True)
class Transcript:
    session: str
    elements: tuple[Element, ...]
    record: Mapping[str, Any] = field(default_factory=dict)
    """How a machine transcript was made, and notes on its audio."""
    status: Status = Status.SUPPLIED
    pages: tuple[SourcePage, ...] = ()
    """Empty unless it was read from pages."""
    last_id: int = field(default=0, compare=False)
    """The highest ID ever assigned, so that a deleted token's ID is not used again."""
    report: ReadReport = field(default=ReadReport(), compare=False, repr=False)

    @cached_property
    def turns(self) -> tuple[Turn, ...]:
        return tuple([element for element in self.elements if isinstance(element, Turn)])

    @cached_property
    def speakers(self) -> tuple[Speaker, ...]:
        """The speaker table, in order of first turn."""
        return tuple(dict.fromkeys(turn.person for turn in self.turns))

    @property
    def is_draft(self) -> bool:
        return self.status in (Status.DRAFT, Status.EDITED)


RedactedTranscript = NewType("RedactedTranscript", Transcript)
"""Text that may be output: a user's own file, or a case's day with its sealed words masked."""


def create_turn(
    speaker: str,
    role: Role,
    text: str = "",
    start: float | None = None,
    end: float | None = None,
    **fields: Any,
) -> Turn:
    return Turn(Speaker(speaker, role), tokenise(text), start, end, **fields)


def is_derived(element: Element) -> bool:
    """Whether it is a line that typesetting generated, and certifying stored."""
    return isinstance(element, Block) and element.source_ids is not None


def list_notices(draft: Transcript) -> list[str]:
    """Where the reporter must listen."""
    notices = list(draft.record.get("notes", ()))
    if locations := [turn.location for turn in draft.turns if NO_TEXT in turn.flags]:
        notices.append(f"speech yielded no text at {', '.join(locations)}. Listen there.")
    if locations := [turn.location for turn in draft.turns if NOT_ENGLISH in turn.flags]:
        notices.append(f"speech that is not English at {', '.join(locations)}.")
    return notices


def locate_token(element: Element, token: Token) -> str:
    """Its own time or line or, without those, its turn's."""
    page, line = (token.position.page, token.position.line) if token.position else (None, None)
    return format_location(token.start, page, line) or (
        element.location if isinstance(element, Turn) else ""
    )


def format_location(start: float | None, page: int | None, line: int | None) -> str:
    """A time or, without one, a page and line."""
    if start is not None:
        return format_timecode(start)
    return f"page {page}, line {line}" if page is not None else ""
