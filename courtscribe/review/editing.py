"""What a reporter can do to a day. Each function returns the edited transcript."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from msgspec import structs

from courtscribe.errors import CourtscribeError
from courtscribe.text.punctuation import split_punctuation
from courtscribe.transcript.model import NO_TEXT, Block, Element, Role, Speaker, Transcript, Turn
from courtscribe.transcript.parsing.notes import parse_note
from courtscribe.transcript.rewriting import mark_checked, rewrite_tokens
from courtscribe.transcript.speakers import is_numbered_speaker
from courtscribe.transcript.structure import iterate_notes
from courtscribe.transcript.tokens import Token, join_tokens


def rewrite_words(
    transcript: Transcript, turn_index: int, start: int, stop: int, text: str
) -> Transcript:
    """Replace words `start:stop` with `text`. A turn left with no tokens is deleted."""
    turn, texts = transcript.turns[turn_index], text.split()
    word_count = len(turn.spoken_tokens)
    if not 0 <= start <= stop <= word_count:
        raise CourtscribeError(
            f"Word range {start}:{stop} is invalid. It must lie within 0:{word_count}."
        )
    tokens = rewrite_tokens(turn.tokens, texts, slice(start, stop), (turn.start, turn.end))
    tokens = _mark_range_checked(tokens, start, start + len(texts))
    edited = replace(turn, tokens=tokens, flags=turn.flags if word_count else ())
    return _replace_elements(transcript, {turn.id: [edited] if tokens else []})


def confirm_words(transcript: Transcript, turn_index: int, start: int, stop: int) -> Transcript:
    """Mark words `start:stop` as checked. An empty range clears the turn's `NO_TEXT` flag."""
    turn = transcript.turns[turn_index]
    flags = tuple(flag for flag in turn.flags if flag != NO_TEXT or start != stop)
    edited = replace(turn, tokens=_mark_range_checked(turn.tokens, start, stop), flags=flags)
    return _replace_elements(transcript, {turn.id: [edited] if turn.tokens or flags else []})


def split_turn(transcript: Transcript, turn_index: int, word_index: int) -> Transcript:
    turn = transcript.turns[turn_index]
    if not 0 < word_index < len(turn.spoken_tokens):
        raise CourtscribeError(
            f"Cannot split the turn at word index {word_index}. Select a word after its first."
        )
    previous, first = turn.spoken_tokens[word_index - 1 : word_index + 1]
    index = turn.tokens.index(first)
    head = replace(turn, tokens=turn.tokens[:index], end=previous.end or turn.end)
    tail = replace(
        _reset_label(turn),
        tokens=(structs.replace(first, starts_paragraph=False), *turn.tokens[index + 1 :]),
        id=0,
        start=turn.start if first.start is None else first.start,
        flags=(),
    )
    if first.position:
        tail = replace(tail, page=first.position.page, line=first.position.line)
    return _replace_elements(transcript, {turn.id: [head, tail]})


def join_turns(transcript: Transcript, turn_index: int) -> Transcript:
    """Append the turn at `turn_index` to the previous turn."""
    if turn_index == 0:
        raise CourtscribeError("The first turn has no previous turn to join. Select a later turn.")
    first, second = transcript.turns[turn_index - 1 : turn_index + 1]
    joined = replace(
        first,
        tokens=first.tokens + second.tokens,
        end=max(filter(None, (first.end, second.end)), default=first.end),
        flags=tuple(dict.fromkeys(first.flags + second.flags)),
    )
    return _replace_elements(transcript, {first.id: [joined], second.id: []})


def reassign_speaker(
    transcript: Transcript, turn_index: int, label: str, role: Role, onward: bool
) -> Transcript:
    if not label:
        raise CourtscribeError("The speaker name is empty. Enter a name.")
    known = (each for each in transcript.speakers if (each.label, each.role) == (label, role))
    person = next(known, Speaker(label, role))
    selected = transcript.turns[turn_index]
    if is_numbered_speaker(selected.speaker) and all(s.label != label for s in transcript.speakers):
        return _name_speaker(transcript, selected, person)
    turns = transcript.turns[turn_index : None if onward else turn_index + 1]
    replacements = {
        turn.id: [replace(_reset_label(turn), person=person, speaker_alternative=None)]
        for turn in turns
        if turn.speaker == turns[0].speaker
    }
    return _replace_elements(transcript, replacements)


def set_parenthetical(transcript: Transcript, turn_index: int, note: str) -> Transcript:
    """Add, replace or, with an empty `note`, delete the parenthetical after the turn."""
    turn, existing = list(iterate_notes(transcript.elements))[turn_index]
    text = note.removeprefix("(").removesuffix(")").strip()
    if existing is None:
        return _replace_elements(transcript, {turn.id: [turn, parse_note(text)]} if text else {})
    block = parse_note(text)
    tokens = rewrite_tokens(existing.tokens, block.text.split())
    edited = replace(block, id=existing.id, tokens=tokens)
    return _replace_elements(transcript, {existing.id: [edited] if text else []})


def replace_everywhere(transcript: Transcript, old: str, new: str) -> Transcript:
    """Replace the whole word `old` with `new` in all text and speaker labels, ignoring case.

    Adjacent punctuation and "'s" are preserved.
    """
    if not (old and new):
        raise CourtscribeError("Enter both the old name and the new name.")
    pattern = re.compile(rf"(?<!\w){re.escape(old)}(?!\w)", re.I)

    def replace_in_speech(text: str) -> str:
        return pattern.sub(lambda _: new, text)

    def replace_in_name(text: str) -> str:
        return pattern.sub(lambda match: new.upper() if match[0].isupper() else new, text)

    def edit_element(element: Element) -> Element:
        if isinstance(element, Block):
            tokens = _substitute_tokens(element.tokens, replace_in_name)
            return replace(
                element, tokens=tokens, speaker=element.speaker and replace_in_name(element.speaker)
            )
        label, full_name = element.speaker, element.person.full_name
        person = Speaker(
            replace_in_name(label), element.role, full_name and replace_in_name(full_name)
        )
        tokens = _substitute_tokens(element.tokens, replace_in_speech)
        return replace(
            element,
            person=person,
            tokens=tokens,
            label=_substitute_tokens(element.label, replace_in_name),
        )

    edited = ((element, edit_element(element)) for element in transcript.elements)
    replacements = {before.id: [after] for before, after in edited if after != before}
    if not replacements:
        raise CourtscribeError(f"{old!r} was not found in this day. Check its spelling.")
    return _replace_elements(transcript, replacements)


def transfer_punctuation(old: Sequence[str], new: str) -> str:
    """Return `new` with the leading and trailing punctuation of `old`."""
    new_text = " ".join(new.split())
    prefix, word, suffix = split_punctuation(new_text)
    old_suffix = split_punctuation(old[-1])[2]
    return (
        split_punctuation(old[0])[0] + word + old_suffix.removeprefix("." * word.endswith("."))
        if word
        else prefix + suffix
    )


def _name_speaker(transcript: Transcript, selected: Turn, person: Speaker) -> Transcript:
    """A number stands for one voice, so its name holds for all of its turns."""

    def rename_turn(turn: Turn) -> Turn:
        if turn.speaker == selected.speaker:
            turn = replace(_reset_label(turn), person=person)
        alternative = turn.speaker_alternative
        if alternative and alternative.speaker.label == selected.speaker:
            alternative = replace(alternative, speaker=person)
        is_settled = turn.id == selected.id or (
            alternative and alternative.speaker.label == turn.speaker
        )
        alternative = None if is_settled else alternative
        return (
            turn
            if alternative is turn.speaker_alternative
            else replace(turn, speaker_alternative=alternative)
        )

    return _replace_elements(
        transcript, {turn.id: [rename_turn(turn)] for turn in transcript.turns}
    )


def _replace_elements(
    transcript: Transcript, replacements: Mapping[int, Sequence[Element]]
) -> Transcript:
    elements = (new for old in transcript.elements for new in replacements.get(old.id, (old,)))
    return replace(transcript, elements=tuple(elements))


def _reset_label(turn: Turn) -> Turn:
    """The typed label no longer applies, so the kind and the label are inferred again."""
    return replace(turn, label=(), is_kind_fixed=False)


def _substitute_tokens(
    tokens: tuple[Token, ...], substitute: Callable[[str], str]
) -> tuple[Token, ...]:
    text = join_tokens(token for token in tokens if token.is_spoken)
    return tokens if (new := substitute(text)) == text else rewrite_tokens(tokens, new.split())


def _mark_range_checked(tokens: tuple[Token, ...], start: int, stop: int) -> tuple[Token, ...]:
    """`start` and `stop` count spoken tokens."""
    indices = [index for index, token in enumerate(tokens) if token.is_spoken]
    selected = set(indices[max(start, 0) : max(stop, 0)])
    return tuple(mark_checked(t) if index in selected else t for index, t in enumerate(tokens))
