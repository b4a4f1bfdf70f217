"""Replacing sealed words with masks. All text leaves the case's storage through here."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import replace
from itertools import takewhile
from typing import Any

from msgspec import structs

from courtscribe.case.storage.phrases import find_occurrences, is_rare, mask_text, parse_phrase
from courtscribe.case.storage.redactions import Phrase, Redaction
from courtscribe.transcript.layout.paragraphs import pair_with_next_turns
from courtscribe.transcript.layout.style import Caption, Layout
from courtscribe.transcript.layout.wrapping import wrap_element
from courtscribe.transcript.model import (
    Block,
    BlockKind,
    Element,
    RedactedTranscript,
    Speaker,
    SpeakerAlternative,
    Transcript,
    Turn,
    is_derived,
)
from courtscribe.transcript.structure import get_label
from courtscribe.transcript.tokens import SEALED, Hyphenation, Token


class Masker:
    """Applies `redactions` to the text of the day `day_id`. `sealed_ids` are sealed as well."""

    def __init__(
        self, redactions: Iterable[Redaction], day_id: str, sealed_ids: Iterable[int] = ()
    ) -> None:
        self._sealed_ids = frozenset(sealed_ids)
        own = [redaction for redaction in redactions if redaction.covers_day(day_id)]
        self._day_id, self._is_empty = day_id, not own
        self._rules = [r for r in own if r.phrase and r.day_id in (None, day_id)]
        self._spans = [span for r in own for span in r.spans if span.day_id == day_id]
        self.phrases = [rule.phrase for rule in self._rules]
        self._masked_texts: dict[str, str] = {}
        self._phrase_words = {word for phrase in self.phrases for word in phrase}

    def find_sealed_ids(self, elements: Sequence[Element]) -> set[int]:
        sealed = {token_id for span in self._spans for token_id in span.token_ids}
        sealed |= self._sealed_ids
        for rule in self._rules:
            declined = {
                i for span in rule.declined if span.day_id == self._day_id for i in span.token_ids
            }
            for tokens in find_occurrences(elements, rule.phrase):
                ids = {token.id for token in tokens}
                sealed |= ids if not ids <= declined else set()
        verbatim = [
            element
            for element in elements
            if element.kind is BlockKind.VERBATIM and not is_derived(element)
        ]
        for phrase in self._list_index_phrases() if verbatim else ():
            sealed.update(t.id for tokens in find_occurrences(verbatim, phrase) for t in tokens)
        for block in (element for element in elements if isinstance(element, Block)):
            if block.source_ids and not sealed.isdisjoint(block.source_ids):
                # An index entry keeps its dots and page numbers.
                entry = takewhile(lambda token: not token.text.startswith("..."), block.tokens)
                sealed.update(token.id for token in entry)
        return sealed

    def find_caption_ids(self, elements: Sequence[Element], caption: Caption) -> set[int]:
        """On a stored title page, a second column can stand between the words of a phrase."""
        words = " ".join([*map(str, vars(caption).values()), *caption.appearances]).split()
        masked = self.mask_text(" ".join(words)).split()
        hidden = set(
            parse_phrase(" ".join(w for w, m in zip(words, masked, strict=True) if w != m))
        )
        tokens = (token for element in elements if is_derived(element) for token in element.tokens)
        return {token.id for token in tokens if not hidden.isdisjoint(parse_phrase(token.text))}

    def mask_transcript(self, transcript: Transcript, layout: Layout) -> RedactedTranscript:
        """Each mask keeps its word's width and line under `layout`, so that no line moves."""
        if self._is_empty:
            return RedactedTranscript(transcript)
        sealed = self.find_sealed_ids(transcript.elements)
        elements = tuple(
            self.mask_element(_record_lines(element, next_turn, sealed, layout), sealed)
            for element, next_turn in pair_with_next_turns(transcript.elements)
        )
        phrases = self._list_index_phrases() if transcript.pages else []
        pages = tuple(
            replace(
                page,
                header=_mask_strings(page.header, phrases),
                footer=_mask_strings(page.footer, phrases),
            )
            for page in transcript.pages
        )
        record = _mask_strings(transcript.record, self.phrases)
        masked = replace(transcript, elements=elements, pages=pages, record=record)
        return RedactedTranscript(
            _remove_word_index(masked) if elements != transcript.elements else masked
        )

    def mask_element(self, element: Element, sealed: Set[int]) -> Element:
        """Returns `element` itself if it holds nothing that is sealed."""
        has_sealed = not sealed.isdisjoint([token.id for token in element.tokens])
        tokens = tuple(
            [
                self._mask_token(token, sealed, has_sealed)
                if has_sealed or token.alternatives
                else token
                for token in element.tokens
            ]
        )
        if isinstance(element, Block):
            fields = {name: getattr(element, name) for name in ("speaker", "exhibit", "clock_time")}
            masked_fields = dict.fromkeys(fields) if has_sealed else self.mask_value(fields)
            is_unchanged = not has_sealed and masked_fields == fields
            return element if is_unchanged else replace(element, tokens=tokens, **masked_fields)
        person, alternative = element.person, element.speaker_alternative
        if alternative and (has_sealed or self._has_sealed_name(alternative)):
            alternative = None
        masked = replace(
            element,
            tokens=tokens,
            person=Speaker(
                self.mask_text(person.label),
                person.role,
                person.full_name and self.mask_text(person.full_name),
            ),
            label=tuple(_mask_label_token(t) if t.id in sealed else t for t in get_label(element)),
            speaker_alternative=alternative,
            model=element.model and self.mask_text(element.model),
            reason=element.reason and self.mask_text(element.reason),
            unverified=None
            if has_sealed
            else element.unverified and self.mask_text(element.unverified),
        )
        return element if masked == element else masked

    def mask_text(self, text: str) -> str:
        # The same few names recur in every turn.
        if text not in self._masked_texts:
            self._masked_texts[text] = mask_text(text, self.phrases)
        return self._masked_texts[text]

    def mask_value[Value](self, value: Value) -> Value:
        """Mask every string in `value`, which may be a nested list or dictionary."""
        return _mask_strings(value, self.phrases)

    def _has_sealed_name(self, alternative: SpeakerAlternative) -> bool:
        texts = (alternative.speaker.label, alternative.speaker.full_name or "", alternative.reason)
        return any(self.mask_text(text) != text for text in texts)

    def _mask_token(self, token: Token, sealed: Set[int], is_beside_seal: bool) -> Token:
        if token.id in sealed:
            halves = token.hyphenation
            return structs.replace(
                token,
                text=SEALED,
                alternatives=(),
                second_text="",
                mask_width=len(token.text) if token.mask_width is None else token.mask_width,
                hyphenation=halves
                and Hyphenation(
                    "*" * len(halves.head), "*" * len(halves.tail), halves.tail_position
                ),
            )
        # An alternative may quote an adjacent sealed word, or be the sealed name itself.
        words = (
            word
            for other in token.alternatives
            for word in parse_phrase(f"{other.text} {other.replaces}")
        )
        if token.alternatives and (is_beside_seal or not self._phrase_words.isdisjoint(words)):
            return structs.replace(token, alternatives=())
        return token

    def _list_index_phrases(self) -> list[Phrase]:
        """Covers, indexes and running heads quote single names, so each rare word counts there."""
        passages = [*self.phrases, *(span.words for span in self._spans)]
        rare_words = {(word,) for passage in passages for word in passage if is_rare(word)}
        return [*self.phrases, *rare_words]


def _mask_label_token(token: Token) -> Token:
    name = token.text.rstrip(":")
    return structs.replace(token, text="*" * len(name) + token.text[len(name) :])


def _mask_strings[Value](value: Value, phrases: Sequence[Phrase]) -> Value:
    masked: Any = value
    if isinstance(value, str):
        masked = mask_text(value, phrases)
    elif isinstance(value, dict):
        masked = {key: _mask_strings(item, phrases) for key, item in value.items()}
    elif isinstance(value, list | tuple):
        masked = type(value)(_mask_strings(item, phrases) for item in value)
    result: Value = masked
    return result


def _record_lines(
    element: Element, next_turn: Turn | None, sealed: Set[int], layout: Layout
) -> Element:
    """Set `element` with its true words, and note its line breaks and the widths to be masked."""
    if sealed.isdisjoint([token.id for token in element.tokens]):
        return element
    lines = wrap_element(element, next_turn, layout)
    line_starts = {line.words[0].token_index for line in lines if line.words}
    widths = {word.token_index: len(word.text) for line in lines for word in line.words}
    tokens = tuple(
        structs.replace(
            token,
            starts_line=index in line_starts,
            # On the pages that it was read from, a word is printed as it stands.
            mask_width=widths.get(index, 0) if token.id in sealed and not token.position else None,
        )
        for index, token in enumerate(element.tokens)
    )
    return replace(element, tokens=tokens)


def _remove_word_index(transcript: Transcript) -> Transcript:
    """Unnumbered pages at the end list each word with its line, from which a passage is rebuilt."""
    positions = (token.position for turn in transcript.turns[-1:] for token in turn.tokens)
    minimum = 1 + max((position.page_index for position in positions if position), default=0)
    pages = list(transcript.pages)
    while len(pages) > minimum and not any(row.number for row in pages[-1].rows):
        pages.pop()
    if len(pages) == len(transcript.pages):
        return transcript
    elements = tuple(
        element
        for element in transcript.elements
        if not any(t.position and t.position.page_index >= len(pages) for t in element.tokens)
    )
    return replace(transcript, elements=elements, pages=tuple(pages))
