"""Remembering what a reporter corrected, and recognising the same mishearing again."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from msgspec import Struct
from rapidfuzz.distance import Levenshtein

from courtscribe.lm.lexicon import Lexicon, load_english_lexicon
from courtscribe.postprocessing.substitution import rewrite_run
from courtscribe.postprocessing.word_table import parse_word
from courtscribe.text.alignment import align_words
from courtscribe.text.normalise import normalise, normalise_word
from courtscribe.text.numbers import NUMBER_WORDS
from courtscribe.text.phonetics import LETTER_NAMES, get_phonetic_key
from courtscribe.text.polarity import has_polarity
from courtscribe.text.punctuation import DASH, split_punctuation
from courtscribe.transcript.alternatives import add_alternative
from courtscribe.transcript.model import Transcript
from courtscribe.transcript.tokens import SEALED, Token, Word
from courtscribe.transcript.words import get_texts

_MAX_WORDS = 4
_MIN_PHONETIC_KEY_LENGTH = 4
_MAX_PHONETIC_DISTANCE = 0.6
_MAX_VARIANT_DISTANCE = 0.4
_MAX_TERM_FREQUENCY = 1e-5
_MIN_ATTESTED_COUNT = 3
_DOUBTFUL_CONFIDENCE = 0.6
_CLEAR_CONFIDENCE = 0.9
# An engine can be sure of a mishearing. Speech is clear if it is surer than it was then, by this.
_CLEAR_MARGIN = 0.05
_ALTERNATIVE_PROBABILITY = 0.3
_CODE = re.compile(r"([A-Z]{1,5})[ -]?\d[\d.]*")


class Correction(Struct, frozen=True):
    heard_key: str
    """A digest of how the draft's words sound. Those words may be sealed later, so are not kept."""
    text: str
    neighbours: tuple[str, str]
    """The normalised words before and after it."""
    confidence: float
    """The engine's, in the words that were corrected."""
    is_term: bool
    """Whether `text` is a name, a rare word or a code."""


class Match(NamedTuple):
    span: slice
    text: str
    """The corrected words, with the punctuation of those in `span`."""
    is_certain: bool


def extract_corrections(draft: Transcript, corrected: Transcript) -> Iterator[Correction]:
    """The short substitutions in `corrected` that can be mishearings. It may hold masks."""
    old, new = (
        [token for turn in each.turns for token in turn.spoken_tokens if token.text != DASH]
        for each in (draft, corrected)
    )
    texts = [token.text for token in new]
    for is_equal, first, second in align_words((token.text for token in old), texts):
        # The letters of an exhibit are corrected together with its number.
        is_prefix = second.stop > second.start and re.fullmatch(
            "[A-Z]{1,4}", texts[second.stop - 1]
        )
        extra = int(bool(is_prefix) and "".join(texts[second.stop : second.stop + 1])[:1].isdigit())
        heard, start, stop = (
            old[first.start : first.stop + extra],
            second.start,
            second.stop + extra,
        )
        if is_equal or not (0 < len(heard) <= _MAX_WORDS and 0 < stop - start <= _MAX_WORDS):
            continue
        window = " ".join(texts[max(start - 1, 0) : stop + 1])
        if SEALED not in window:
            yield from _create_correction(heard, texts, slice(start, stop))


class CorrectionMemory:
    def __init__(
        self, corrections: Iterable[Correction], lexicon: Lexicon, prefixes: Collection[str] = ()
    ) -> None:
        """`lexicon` and the exhibits' `prefixes` tell what else could have been said."""
        self._lexicon, self._prefixes = lexicon, prefixes
        self._by_key = defaultdict[str, list[Correction]](list)
        self._by_neighbours = defaultdict[tuple[str, str], list[Correction]](list)
        self._terms: set[str] = set()
        for correction in corrections:
            self._by_key[correction.heard_key].insert(0, correction)
            self._terms.add(correction.text)
            if correction.is_term:
                self._by_neighbours[correction.neighbours].insert(0, correction)

    def apply_corrections(self, words: Sequence[Word]) -> list[Word]:
        """The losing reading, the engine's or the reporter's, stays as an alternative."""
        result = list(words)
        for span, text, is_certain in reversed(list(self.find_matches(words))):
            heard = list(words[span])
            corrected = [replace(word, alternatives=()) for word in rewrite_run(heard, text)]
            chosen, other = (corrected, heard) if is_certain else (heard, corrected)
            add_alternative(chosen, slice(0, len(chosen)), other, _ALTERNATIVE_PROBABILITY)
            result[span] = chosen
        return result

    def find_matches(self, words: Sequence[Word]) -> Iterator[Match]:
        """In order, and without overlaps. Words that a person has checked never match."""
        texts, start = get_texts(words), 0
        while self._by_key and start < len(words):
            stops = range(min(start + _MAX_WORDS, len(words)), start, -1)
            matches = (self._match_span(words, texts, slice(start, stop)) for stop in stops)
            if match := next(filter(None, matches), None):
                yield match
            start = match.span.stop if match else start + 1

    def _match_span(self, words: Sequence[Word], texts: list[str], span: slice) -> Match | None:
        lead, heard, trail = split_punctuation(" ".join(texts[span]))
        spoken = normalise(heard)
        candidates = self._by_key.get(_compute_key(spoken)) or self._find_variants(texts, span)
        if not candidates or any(
            word.checked or not normalise_word(word.text) for word in words[span]
        ):
            return None
        neighbours = _get_neighbours(texts, span)

        def count_neighbours(correction: Correction) -> int:
            return sum(a == b for a, b in zip(correction.neighbours, neighbours, strict=True))

        correction = max(candidates, key=count_neighbours)
        corrected, context = normalise(correction.text), count_neighbours(correction)
        if heard == correction.text or (corrected == spoken and not correction.is_term):
            return None
        confidence = min(word.confidence for word in words[span])
        is_clear = confidence > max(_CLEAR_CONFIDENCE, correction.confidence + _CLEAR_MARGIN)
        if correction.is_term:
            needed_context = self._count_needed_context(heard, spoken, corrected)
            is_certain = corrected == spoken or (context >= needed_context and not is_clear)
        else:
            needed_context, is_certain = 2, context == 2 and confidence < _DOUBTFUL_CONFIDENCE
        # Today's answer and today's amount may differ from yesterday's.
        if any(map(has_polarity, (*spoken, *corrected))) or (
            _list_numbers(spoken) != _list_numbers(corrected)
            and not _CODE.fullmatch(correction.text)
        ):
            is_certain = False
        is_offered = context + correction.is_term >= needed_context
        text = lead + correction.text + trail.removeprefix("." * correction.text.endswith("."))
        return Match(span, text, is_certain) if is_certain or is_offered else None

    def _find_variants(self, texts: list[str], span: slice) -> list[Correction]:
        """A name is misheard in several ways, so a new word like it in the same context matches."""
        spoken = normalise_word(texts[span.start])
        if span.stop - span.start > 1 or len(spoken) != 1 or not _is_rare(spoken[0]):
            return []
        neighbours = _get_neighbours(texts, span)
        if not all(neighbours) or self._lexicon.counts.get(spoken[0], 0) >= _MIN_ATTESTED_COUNT:
            return []
        return [
            each
            for each in self._by_neighbours.get(neighbours, ())
            if _measure_distance(spoken, normalise(each.text)) <= _MAX_VARIANT_DISTANCE
        ]

    def _count_needed_context(self, heard: str, spoken: list[str], corrected: list[str]) -> int:
        """How many neighbours must be as before: more if `heard` could well have been said."""
        if heard in self._terms or _list_numbers(spoken) != _list_numbers(corrected):
            return 2
        if code := _CODE.fullmatch(heard):
            return 2 if code[1] in self._prefixes else 0
        if all(self._lexicon.counts.get(word, 0) >= _MIN_ATTESTED_COUNT for word in spoken):
            return 2
        return 0 if any(map(_is_rare, spoken)) else 1


def _create_correction(
    heard: Sequence[Token], texts: Sequence[str], span: slice
) -> Iterator[Correction]:
    text = " ".join(parse_word(each).text for each in texts[span])
    spoken, corrected = normalise(" ".join(token.text for token in heard)), normalise(text)
    confidence = min(token.confidence for token in heard)
    distance = _measure_distance(spoken, corrected)
    # A clear word that was replaced by a quite different one was an edit, and no mishearing.
    if (
        spoken
        and corrected
        and (distance <= _MAX_PHONETIC_DISTANCE or confidence < _DOUBTFUL_CONFIDENCE)
    ):
        is_initial = not span.start or parse_word(texts[span.start - 1]).mark.is_terminal
        is_name = bool(re.search(r"[A-Z][A-Za-z]", text[is_initial:]))
        is_term = is_name or bool(_CODE.fullmatch(text)) or any(map(_is_rare, corrected))
        text = text[0].lower() + text[1:] if is_initial and not is_term else text
        neighbours = _get_neighbours(texts, span)
        yield Correction(_compute_key(spoken), text, neighbours, confidence, is_term)


def _get_neighbours(texts: Sequence[str], span: slice) -> tuple[str, str]:
    """Empty beyond the end of a sentence, since the sentences around it vary."""
    before = texts[span.start - 1] if span.start else "."
    after = "." if span.stop == len(texts) else texts[span.stop]
    ends_before, ends_after = (
        parse_word(t).mark.is_terminal for t in (before, texts[span.stop - 1])
    )
    return (
        "" if ends_before else "".join(normalise_word(before)[-1:]),
        "" if ends_after else "".join(normalise_word(after)[:1]),
    )


def _compute_key(spoken: Sequence[str]) -> str:
    sounds = _transcribe_sounds(spoken)
    key = sounds if len(sounds) >= _MIN_PHONETIC_KEY_LENGTH else "".join(spoken)
    return hashlib.blake2b(f"{key} {_list_numbers(spoken)}".encode(), digest_size=6).hexdigest()


def _measure_distance(first: Sequence[str], second: Sequence[str]) -> float:
    return Levenshtein.normalized_distance(_transcribe_sounds(first), _transcribe_sounds(second))


def _transcribe_sounds(spoken: Sequence[str]) -> str:
    words = (LETTER_NAMES.get(word, re.sub("^mc", "mac", word)) for word in spoken)
    return get_phonetic_key("".join(words))


def _list_numbers(spoken: Sequence[str]) -> list[str]:
    return [word for word in spoken if word in NUMBER_WORDS]


def _is_rare(word: str) -> bool:
    return load_english_lexicon().get_frequency(word) < _MAX_TERM_FREQUENCY
