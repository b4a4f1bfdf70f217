"""Assigning the rows of subtitle cues to speakers, turns and blocks."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from courtscribe.text.timecodes import TIMECODE
from courtscribe.transcript.io.subtitle_cues import (
    ESCAPE,
    MAX_CONTIGUOUS_GAP,
    Cue,
    CueRow,
    CueWord,
    is_bracketed,
)
from courtscribe.transcript.model import (
    Block,
    BlockKind,
    Element,
    ReadWarning,
    Role,
    Speaker,
    Turn,
)
from courtscribe.transcript.parsing.labels import (
    Label,
    find_speaker_names,
    is_capitals,
    is_courtroom_label,
    match_label,
    resembles_name,
)
from courtscribe.transcript.parsing.lines import ends_sentence
from courtscribe.transcript.parsing.markers import OATH, QUESTION_OR_ANSWER
from courtscribe.transcript.parsing.notes import (
    create_parenthetical,
    mark_notes,
)
from courtscribe.transcript.roles import infer_roles
from courtscribe.transcript.speakers import get_speaker_key
from courtscribe.transcript.tokens import Token, tokenise

_BRACKETED_NAME = re.compile(r"\[([^\]]{1,200})\]:|\[((?i:speaker)[ _]?\d{1,9})\]")
_DISPLAY_NAME = re.compile(r"(.{1,120}?):(?= |$)")
_TIMESTAMP = re.compile(rf"\[{TIMECODE}\](?= |$)")
_SPEAKER_CHANGE = re.compile(r">>+ ?|[-\u2013\u2014](?: |(?=[^\W\d]|[\[(\"']))")
_MAX_NAME_WORDS = 4


@dataclass
class _Utterance:
    """Consecutive rows of one cue that have one speaker."""

    rows: list[CueRow]
    label: Label | None = None
    changes_speaker: bool = False
    resumes_turn: bool = False
    is_escaped: bool = False


@dataclass
class _OpenTurn:
    speaker: str
    note: str
    start: float
    end: float
    tokens: list[Token] = field(default_factory=list)


class CueParser:
    """Assigns the rows of cues to turns and blocks."""

    def __init__(self, cues: list[Cue]) -> None:
        self.line_kinds: dict[int, str] = {}
        self.warnings: list[ReadWarning] = []
        self._cues = cues
        self._elements: list[_OpenTurn | Block] = []
        self._last_turns: dict[str, _OpenTurn] = {}
        self._current_turn: _OpenTurn | None = None
        self._speaker = ""
        self._unnamed_count = 0
        self._was_single_word = False
        self._names = _find_names(cues)
        rows = [row for cue in cues for row in cue.rows]
        self._voices = {row.voice for row in rows}
        self._unnamed_prefix = "UNIDENTIFIED " if self._names or any(self._voices) else ""
        self._has_speaker_changes = any(_SPEAKER_CHANGE.match(row.text) for row in rows)

    def add_verbatim_line(self, line_number: int, text: str) -> None:
        self._elements.append(Block(BlockKind.VERBATIM, tokenise(text)))
        self.line_kinds[line_number] = "verbatim"
        self.warnings.append(ReadWarning(f"line {line_number}", "is outside any cue", text))

    def parse(self) -> tuple[Element, ...]:
        for cue in self._cues:
            utterances = list(self._split_cue(cue))
            words = [word for each in utterances for row in each.rows for word in row.words]
            tokens = iter(_assign_times(words, cue.start, cue.end))
            for utterance in utterances:
                own_tokens = [next(tokens) for row in utterance.rows for _ in row.words]
                self._add_utterance(utterance, own_tokens, cue)
        open_turns = [element for element in self._elements if isinstance(element, _OpenTurn)]
        turns = iter(infer_roles(list(map(_create_turn, open_turns))))
        return tuple([e if isinstance(e, Block) else next(turns) for e in self._elements])

    def _split_cue(self, cue: Cue) -> Iterator[_Utterance]:
        utterance: _Utterance | None = None
        previous_text = ""
        for original in cue.rows:
            row, has_marker = _remove_markers(original)
            # A dash can also punctuate a sentence that is wrapped just before it.
            is_punctuation = (
                utterance is not None
                and not (utterance.changes_speaker or ends_sentence(previous_text))
                and not original.text.startswith(">>")
                and row.text[:1].islower()
            )
            if has_marker and is_punctuation:
                row, has_marker = original, False
            previous_text = original.text
            changes_speaker = has_marker and not (row.voice and row.starts_voice)
            if changes_speaker:
                row = row._replace(voice="")
            label = self._match_speaker(row, has_marker or utterance is None)
            resumes_turn = cue.resumes_turn
            if label:
                resumes_turn |= row.text.startswith(ESCAPE, label.end)
                row = _remove_timestamp(row.remove_prefix(label.end))
                self.line_kinds[row.line_number] = "speech"
            self._warn_of_label(row, label is None)
            row = row._replace(words=_remove_escapes(row.words))
            if utterance and not (label or has_marker or row.starts_voice):
                utterance.rows.append(row)
                continue
            if utterance:
                yield utterance
            is_escaped = original.text.startswith(ESCAPE)
            utterance = _Utterance([row], label, changes_speaker, resumes_turn, is_escaped)
        if utterance:
            yield utterance

    def _match_speaker(self, row: CueRow, starts_utterance: bool) -> Label | None:
        text = row.text
        if row.voice:
            # noScribe repeats the name of the voice as a label.
            label = match_label(text)
            is_voice = label and get_speaker_key(label.name) == get_speaker_key(row.voice)
            return label if is_voice else None
        if match := _BRACKETED_NAME.match(text):
            return Label(match[1] or match[2], "", match.end())
        for label in _list_labels(text):
            is_evident = is_capitals(label.name) and is_courtroom_label(label.name)
            if label.name in self._names or (
                is_evident and not starts_utterance and resembles_name(label.name)
            ):
                return label
        return None

    def _warn_of_label(self, row: CueRow, checks_start: bool) -> None:
        text = row.text
        if text.startswith(ESCAPE):
            return
        is_suspect = checks_start and any(resembles_name(each.name) for each in _list_labels(text))
        for stop, word in enumerate(row.words, 1):
            if word.text.endswith(":"):
                texts = [each.text for each in row.words[max(stop - _MAX_NAME_WORDS, 0) : stop]]
                names = (" ".join(texts[index:])[:-1] for index in range(len(texts)))
                is_suspect |= any(n and (n in self._names or n in self._voices) for n in names)
        if is_suspect:
            problem = "may have a speaker's label, but was read as speech"
            self.warnings.append(ReadWarning(f"line {row.line_number}", problem, text))

    def _add_utterance(self, utterance: _Utterance, tokens: list[Token], cue: Cue) -> None:
        label, first_row = utterance.label, utterance.rows[0]
        name = first_row.voice or (label.name.replace(ESCAPE, "") if label else "")
        text = " ".join([token.text for token in tokens])
        is_block = not name and not utterance.is_escaped and is_bracketed(text)
        for row in utterance.rows:
            if row.words:
                self.line_kinds.setdefault(row.line_number, "structure" if is_block else "speech")
        if is_block:
            self._elements.append(_create_block(text))
            self._current_turn = None
            return
        if not (tokens or label or utterance.changes_speaker):
            return
        if not name and (utterance.changes_speaker or not self._speaker):
            self._speaker = self._name_speaker(first_row)
            turn = None
        else:
            self._speaker = name or self._speaker
            turn = self._find_continued_turn(utterance, bool(name), len(tokens), cue)
        start = (tokens[0].start or cue.start) if tokens else cue.start
        end = (tokens[-1].end or cue.end) if tokens else cue.end
        if turn is None:
            turn = _OpenTurn(self._speaker, label.note if label else "", start, end)
            self._elements.append(turn)
            self._last_turns[self._speaker] = turn
        self._current_turn = turn
        turn.tokens += tokens
        turn.end = max(turn.end, end)
        self._was_single_word = len(tokens) == 1 and not ends_sentence(text)

    def _find_continued_turn(
        self, utterance: _Utterance, is_named: bool, word_count: int, cue: Cue
    ) -> _OpenTurn | None:
        turn = self._last_turns.get(self._speaker)
        if turn is None or utterance.resumes_turn:
            return turn
        if turn is not self._current_turn or (utterance.label and utterance.label.note):
            return None
        is_next_word = (
            self._was_single_word and word_count == 1 and cue.start - turn.end <= MAX_CONTIGUOUS_GAP
        )
        # noScribe gives a turn's label and its words separate cues with the same times.
        has_same_times = (turn.start, turn.end) == (cue.start, cue.end) and not utterance.label
        is_continued = not is_named or cue.repeats_previous or is_next_word or has_same_times
        return turn if is_continued else None

    def _name_speaker(self, row: CueRow) -> str:
        """A marker says only that the speaker changed, so two unnamed speakers alternate."""
        if not self._has_speaker_changes:
            return f"{self._unnamed_prefix}SPEAKER"
        if not self._unnamed_count:
            problem = "names no speaker, so two unnamed speakers alternate from here"
            self.warnings.append(ReadWarning(f"line {row.line_number}", problem, row.text))
        self._unnamed_count += 1
        return f"{self._unnamed_prefix}SPEAKER {2 - self._unnamed_count % 2}"


def _remove_markers(row: CueRow) -> tuple[CueRow, bool]:
    """`row` without a leading timestamp, dash or `>>`, and whether it had a dash or `>>`."""
    row = _remove_timestamp(row)
    marker = _SPEAKER_CHANGE.match(row.text)
    return (row.remove_prefix(marker.end()), True) if marker else (row, False)


def _remove_timestamp(row: CueRow) -> CueRow:
    timestamp = _TIMESTAMP.match(row.text)
    return row.remove_prefix(timestamp.end()) if timestamp else row


def _remove_escapes(words: list[CueWord]) -> list[CueWord]:
    return [CueWord(text, word.start) for word in words if (text := word.text.replace(ESCAPE, ""))]


def _list_labels(text: str) -> list[Label]:
    """The ways in which the start of `text` can be read as a label, the best first."""
    if text.startswith(ESCAPE):
        return []
    if marker := QUESTION_OR_ANSWER.match(text):
        return [Label(marker[1], "", marker.end())]
    labels = [label] if (label := match_label(text)) else []
    if match := _DISPLAY_NAME.match(text):
        labels.append(Label(match[1], "", match.end()))
    return labels


def _find_names(cues: list[Cue]) -> set[str]:
    """The labels that name speakers, judged by the rows where a speaker can start."""
    texts = []
    for cue in cues:
        for index, (row, has_marker) in enumerate(map(_remove_markers, cue.rows)):
            if has_marker or not (index or row.voice):
                texts.append(row.text)
    names = set(find_speaker_names(texts))
    counts = Counter(labels[0].name for labels in map(_list_labels, texts) if labels)
    if counts["Q"] and counts["A"]:
        names |= {"Q", "A"}
    # Meeting software labels every cue, with whatever name a participant typed.
    if counts.total() > len(texts) * 0.6 and names:
        is_always_labelled = counts.total() == len(texts)
        names |= {name for name, count in counts.items() if count > 1 or is_always_labelled}
    return names


def _assign_times(words: list[CueWord], start: float, end: float) -> list[Token]:
    """Spread the words that have no time of their own evenly between those that have."""
    anchors = [(0, start)]
    for index, word in enumerate(words):
        if word.start is not None:
            anchors.append((index, min(max(word.start, anchors[-1][1]), end)))
    starts = [
        round(time + (next_time - time) * offset / (next_index - index), 3)
        for (index, time), (next_index, next_time) in pairwise([*anchors, (len(words), end)])
        for offset in range(next_index - index)
    ]
    spans = zip(words, pairwise([*starts, end]), strict=True)
    return [Token(word.text, start=span[0], end=span[1]) for word, span in spans]


def _create_block(text: str) -> Block:
    if text[0] + text[-1] == "[]" and (oath := OATH.match(text[1:-1])):
        return Block(BlockKind.SWORN, tokenise(text[1:-1]), speaker=oath[1].strip())
    return create_parenthetical(tokenise(text))


def _create_turn(turn: _OpenTurn) -> Turn:
    return Turn(
        Speaker(turn.speaker, Role.OTHER),
        mark_notes(turn.tokens),
        turn.start,
        turn.end,
        # Printing the turn as `Q.` or `A.` would leave no room for its label's note.
        is_kind_fixed=bool(turn.note),
        label=tokenise(f"{turn.speaker} {turn.note}:") if turn.note else (),
    )
