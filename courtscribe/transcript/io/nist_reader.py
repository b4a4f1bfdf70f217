"""Reading STM and CTM, with their alternations and optional words."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import product
from math import prod
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import structs

from courtscribe.errors import CourtscribeError
from courtscribe.runtime.files import read_text
from courtscribe.text.normalise import normalise
from courtscribe.transcript.io.nist import (
    HAS_ALTERNATIONS,
    IGNORED_IN_SCORING,
    MAX_SECONDS,
    TURN_COMMENT,
    TurnComment,
    format_name,
    normalise_tokens,
    normalise_with_indices,
)
from courtscribe.transcript.model import (
    DRAFT_NOTICE,
    ReadReport,
    Role,
    Speaker,
    Status,
    Transcript,
    Turn,
)
from courtscribe.transcript.parsing.notes import is_note, mark_notes
from courtscribe.transcript.roles import infer_roles
from courtscribe.transcript.tokens import Alternative, Token, join_tokens, tokenise

_HESITATIONS = ("uh", "um", "er", "erm", "ah", "eh", "hm", "hmm", "mm")
_CTM_ALTERNATION = {"<ALT_BEGIN>": "{", "<ALT>": "/", "<ALT_END>": "}"}
_MAX_ALTERNATIVES = 64
_MAX_ALTERNATION_DEPTH = 8
# Pauses, in seconds, that end a CTM turn: if another channel spoke in them, and in any case.
_MAX_INTERRUPTED_PAUSE = 0.5
_MAX_PAUSE = 2.0


class _Record(NamedTuple):
    """A line of STM, or a word or alternation of CTM."""

    channel: str
    speaker: str
    start: float
    end: float
    tokens: tuple[Token, ...]
    is_ignored: bool = False


def read_stm(path: Path) -> Transcript:
    return _read_file(path, _parse_stm_line, list, "file channel speaker start end words")


def read_ctm(path: Path) -> Transcript:
    """Without our comments, CTM names no speakers, so each channel stands for one."""
    return _read_file(path, _CtmParser(), _group_words, "file channel start duration word")


def _read_file(
    path: Path,
    parse_line: Callable[[list[str]], _Record | None],
    group_records: Callable[[list[_Record]], list[_Record]],
    form: str,
) -> Transcript:
    groups: list[tuple[TurnComment | None, list[_Record]]] = [(None, [])]
    sessions: set[str] = set()
    line_counts, status = Counter[str](), Status.SUPPLIED
    for number, line in enumerate(map(str.strip, read_text(path).splitlines()), 1):
        if line.startswith(";"):
            line_counts["page furniture"] += 1
            if line.lstrip("; \t").upper() == DRAFT_NOTICE:
                status = Status.DRAFT
            elif comment := _parse_comment(line):
                groups.append((comment, []))
        elif fields := line.split():
            line_counts["speech"] += 1
            sessions.add(fields[0])
            try:
                groups[-1][1].extend(filter(None, [parse_line(fields)]))
            except (IndexError, ValueError) as error:
                problem = error if isinstance(error, ValueError) else "a field is missing"
                raise CourtscribeError(
                    f"{path}, line {number}: {problem}. Write it as `{form}`."
                ) from error
            if len(sessions) > 1:
                raise CourtscribeError(
                    f"{path} holds several recordings (line {number}). Give each its own file."
                )
    if isinstance(parse_line, _CtmParser) and parse_line.alternation:
        raise CourtscribeError(f"{path} ends inside an alternation. Add its <ALT_END> line.")
    turns = _build_turns(groups, group_records)
    session = next(iter(sessions), path.stem)
    return Transcript(session, turns, status=status, report=ReadReport(line_counts))


def _parse_comment(line: str) -> TurnComment | None:
    """None for other programs' comments, which can hold anything."""
    if not line.startswith(TURN_COMMENT):
        return None
    try:
        comment = msgspec.json.decode(line.removeprefix(TURN_COMMENT), type=TurnComment)
    except (msgspec.DecodeError, RecursionError):
        return None
    return comment if 0 <= comment.start <= comment.end <= MAX_SECONDS else None


def _parse_seconds(text: str) -> float:
    if not re.fullmatch(r"\+?(\d++\.?\d*|\.\d+)([eE][-+]?\d+)?", text) or (
        float(text) > MAX_SECONDS
    ):
        raise ValueError(f"{text[:20]!r} is not a time from 0 to {MAX_SECONDS:,} seconds")
    return float(text)


def _parse_stm_line(fields: list[str]) -> _Record:
    start, end = _parse_seconds(fields[3]), _parse_seconds(fields[4])
    if end < start:
        raise ValueError("the segment ends before it starts")
    text = re.sub(r"^<[^ >]*+>(?= |$)", "", " ".join(fields[5:]))
    text, ignored_count = re.subn("ignore_time_segment_in_scoring", "", text, flags=re.I)
    if "{" in text and "/" in text:
        text = re.sub("[{}]", r" \g<0> ", text)
    tokens = _parse_conventions(tokenise(text))
    return _Record(fields[1], fields[2], start, end, tokens, ignored_count > 0)


class _CtmParser:
    """Parses lines, and holds those of an alternation until its end."""

    def __init__(self) -> None:
        self.alternation: list[Token] = []
        self._depth = 0

    def __call__(self, fields: list[str]) -> _Record | None:
        if marker := _CTM_ALTERNATION.get(fields[4].upper()):
            self._depth += {"{": 1, "/": 0, "}": -1}[marker]
            if self._depth < (marker == "/"):
                raise ValueError(f"{fields[4]} has no <ALT_BEGIN> before it")
            self.alternation.append(Token(marker))
        else:
            start = _parse_seconds(fields[2])
            end = round(start + _parse_seconds(fields[3]), 6)
            # Some engines write a log probability or "NA" here.
            score = fields[5] if fields[5:] and re.fullmatch(r"0?\.\d+|0", fields[5]) else "1"
            self.alternation.append(Token(fields[4], start=start, end=end, confidence=float(score)))
        if self._depth:
            return None
        tokens, self.alternation = _parse_conventions(self.alternation), []
        if not tokens:
            return None
        speaker = fields[7] if fields[7:] else fields[1]
        return _Record(fields[1], speaker, tokens[0].start or 0, tokens[-1].end or 0, tokens)


def _parse_conventions(tokens: Sequence[Token]) -> tuple[Token, ...]:
    """Turn `{ it's / it is }`, `(uh)` and `%hesitation` into tokens with `alternatives`."""
    # For each open alternation, its branches, each a sequence of choices between token tuples.
    stack: list[list[list[list[tuple[Token, ...]]]]] = [[[]]]
    for token in tokens:
        is_in_alternation = len(stack) > 1
        if token.text == "{":
            if len(stack) > _MAX_ALTERNATION_DEPTH:
                raise ValueError(f"alternations are nested over {_MAX_ALTERNATION_DEPTH} deep")
            stack.append([[]])
        elif token.text == "/" and is_in_alternation:
            stack[-1].append([])
        elif token.text == "}" and is_in_alternation:
            branches = stack.pop()
            stack[-1][-1].append(_expand_branches(branches))
        elif token.text != "@":
            stack[-1][-1].append(_list_word_options(token))
    if len(stack) > 1:
        raise ValueError("an alternation has no closing `}`")
    return tuple([token for options in stack[0][0] for token in _attach_alternatives(options)])


def _expand_branches(branches: list[list[list[tuple[Token, ...]]]]) -> list[tuple[Token, ...]]:
    # More than this many factors of 2 or more exceed the limit, so the product stays small.
    factors = ([len(o) for o in branch if len(o) > 1][:_MAX_ALTERNATIVES] for branch in branches)
    if sum(map(prod, factors)) > _MAX_ALTERNATIVES:
        raise ValueError(f"an alternation has over {_MAX_ALTERNATIVES} alternatives")
    choices = (choice for branch in branches for choice in product(*branch))
    return [tuple([token for part in choice for token in part]) for choice in choices]


def _list_word_options(token: Token) -> list[tuple[Token, ...]]:
    is_optional = token.text[0] + token.text[-1] == "()" and len(token.text) > 2
    text = token.text[1:-1] if is_optional else token.text
    if text.lower() == "%hesitation":
        fillers = [(structs.replace(token, text=filler),) for filler in _HESITATIONS]
        return [(structs.replace(token, is_spoken=False),), *fillers]
    if is_optional and not is_note(token.text, follows_sentence=False):
        return [(structs.replace(token, text=text),), ()]
    return [(token,)]


def _attach_alternatives(options: list[tuple[Token, ...]]) -> tuple[Token, ...]:
    """The first option that has tokens. Its first token lists the other options."""
    tokens = next(filter(None, options), ())
    if len(options) == 1 or not tokens:
        return tokens
    replaces = " ".join(normalise_tokens(tokens))
    texts = (join_tokens(t for t in each if t.is_spoken) for each in options if each is not tokens)
    alternatives = tuple([Alternative(text, replaces, 1 / len(options)) for text in texts])
    return (structs.replace(tokens[0], alternatives=alternatives), *tokens[1:])


def _group_words(words: list[_Record]) -> list[_Record]:
    """Join words into turns, which stay whole where speakers overlap."""
    runs: list[list[_Record]] = []
    open_runs: dict[str, list[_Record]] = {}
    previous_speaker = None
    for word in sorted(words, key=lambda word: word.start):
        run = open_runs.get(word.speaker)
        max_pause = _MAX_PAUSE if word.speaker == previous_speaker else _MAX_INTERRUPTED_PAUSE
        if not run or word.start - run[-1].end > max_pause:
            run = open_runs[word.speaker] = []
            runs.append(run)
        run.append(word)
        previous_speaker = word.speaker
    return [
        run[0]._replace(end=run[-1].end, tokens=tuple([t for word in run for t in word.tokens]))
        for run in runs
    ]


def _build_turns(
    groups: list[tuple[TurnComment | None, list[_Record]]],
    group_records: Callable[[list[_Record]], list[_Record]],
) -> tuple[Turn, ...]:
    """A comment's text holds only while its records agree, since a person may have edited them."""
    restored: list[tuple[int, Turn]] = []
    other_records: list[_Record] = []
    people: dict[tuple[str, str], Speaker] = {}
    for comment, records in groups:
        if comment:
            # An STM record has its own speaker field, and a CTM record has only its channel.
            keys = [(comment.channel, name) for name in (comment.channel, format_name(comment))]
            people |= dict.fromkeys(keys, Speaker(comment.speaker, comment.role))
            words = [token.text for record in records for token in record.tokens]
            if words == normalise(comment.text) and all(record[:2] in keys for record in records):
                restored.append((comment.index, _restore_turn(comment, records)))
                continue
        other_records += records
    turns = [turn for _, turn in sorted(restored, key=lambda entry: entry[0])]
    if not other_records:
        return tuple(turns)
    for record in group_records(other_records):
        unknown = Speaker(record.speaker.replace("_", " ").strip() or record.speaker, Role.OTHER)
        flags = (IGNORED_IN_SCORING,) * record.is_ignored
        flags += (HAS_ALTERNATIONS,) * any(token.alternatives for token in record.tokens)
        person = people.get((record.channel, record.speaker), unknown)
        turns.append(Turn(person, mark_notes(record.tokens), record.start, record.end, flags=flags))
    turns.sort(key=lambda turn: turn.start or 0)
    known = set(people.values())
    pairs = zip(turns, infer_roles(turns), strict=True)
    return tuple([turn if turn.person in known else inferred for turn, inferred in pairs])


def _restore_turn(comment: TurnComment, records: list[_Record]) -> Turn:
    person, tokens = Speaker(comment.speaker, comment.role), tokenise(comment.text)
    words = [token for record in records for token in record.tokens]
    if not records:
        return Turn(person, tokens, comment.start, comment.end)
    if not words or any(word.start is None for word in words):
        return Turn(person, tokens, records[0].start, records[-1].end)
    parts: defaultdict[int, list[Token]] = defaultdict(list)
    for (_, index), word in zip(normalise_with_indices(comment.text), words, strict=True):
        parts[index].append(word)
    timed_tokens: list[Token] = []
    for index, token in enumerate(tokens):
        # Punctuation such as "--" has no record, and gets no duration.
        time = timed_tokens[-1].end if index else words[0].start
        part = parts.get(index) or [Token("", start=time, end=time)]
        timed_tokens.append(structs.replace(part[0], text=token.text, end=part[-1].end))
    start, end = min(comment.start, records[0].start), max(comment.end, records[-1].end)
    return Turn(person, tuple(timed_tokens), start, end)
