"""Finding a sealed phrase, whatever its capitals, punctuation, possessives and fillers."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from rapidfuzz import fuzz, process

from courtscribe.case.storage.redactions import Phrase
from courtscribe.lm.lexicon import load_english_lexicon
from courtscribe.text.normalise import FILLERS, normalise_word
from courtscribe.text.numbers import CARDINAL_WORDS
from courtscribe.text.phonetics import get_phonetic_key
from courtscribe.transcript.model import Element, Turn
from courtscribe.transcript.structure import get_label
from courtscribe.transcript.tokens import Token

_MAX_RARE_FREQUENCY = 1e-5
_MIN_DISTINCTIVE_WORDS = 3
_MAX_NEAR_MATCH_WORDS = 8
_MIN_SOUND_SIMILARITY, _MIN_SPELLING_SIMILARITY = 85, 70


@lru_cache(maxsize=2**17)
def get_match_words(text: str) -> Phrase:
    """One written word, normalised."""
    words = (word.removesuffix("'s") for word in normalise_word(text))
    return tuple(word for word in words if word not in FILLERS)


def parse_phrase(text: str) -> Phrase:
    return tuple(word for written in text.split() for word in get_match_words(written))


def find_phrase(texts: Sequence[str], phrase: Phrase) -> Iterator[range]:
    """The indices of `texts`, which are written words, at each occurrence of `phrase`."""
    # A family is named in the plural, as in "the Smiths' house".
    plurals = {
        word + ending: word for word in phrase[-1:] if len(word) > 3 for ending in ("s", "es")
    }

    def get_words(text: str) -> Phrase:
        if len(phrase) == 1 and plurals and "@" in text and phrase[0] in text.lower():
            return phrase  # A name inside an e-mail address.
        words = get_match_words(text)
        if words and words[-1] in plurals and words[-1] not in phrase and not text.islower():
            return (*words[:-1], plurals[words[-1]])
        return words

    for start in (
        [i for i, text in enumerate(texts) if phrase[0] in get_words(text)] if phrase else ()
    ):
        words: list[str] = []
        offsets = [
            offset for offset, word in enumerate(get_words(texts[start])) if word == phrase[0]
        ]
        for index in range(start, len(texts)):
            words += get_words(texts[index])
            offsets = [
                o for o in offsets if tuple(words[o : o + len(phrase)]) == phrase[: len(words) - o]
            ]
            if not offsets or len(words) - offsets[0] >= len(phrase):
                break
        if offsets and len(words) - offsets[0] >= len(phrase):
            yield range(start, index + 1)


def list_token_sequences(elements: Iterable[Element]) -> tuple[list[Token], list[Token]]:
    """The speech, which runs on across notes and turns, and all other tokens."""
    spoken, unspoken = list[Token](), list[Token]()
    for element in elements:
        if isinstance(element, Turn):
            spoken += element.spoken_tokens
            unspoken += get_label(element)
            if len(element.spoken_tokens) < len(element.tokens):
                unspoken += (token for token in element.tokens if not token.is_spoken)
        else:
            unspoken += element.tokens
    return spoken, unspoken


def find_occurrences(elements: Iterable[Element], phrase: Phrase) -> list[Sequence[Token]]:
    return [
        tokens[indices.start : indices.stop]
        for tokens in list_token_sequences(elements)
        for indices in find_phrase([token.text for token in tokens], phrase)
    ]


def find_near_matches(elements: Iterable[Element], phrase: Phrase) -> list[Sequence[Token]]:
    """Speech that sounds and is spelled nearly as `phrase`, as a misheard name would be."""
    if len(phrase) > _MAX_NEAR_MATCH_WORDS:
        return []
    tokens, letters = list_token_sequences(elements)[0], "".join(phrase)
    texts = ["".join(get_match_words(token.text)) for token in tokens]
    sounds = list(map(get_phonetic_key, texts))
    scored = []
    for length in range(1, len(phrase) + 2):
        windows = [
            "".join(sounds[start : start + length]) for start in range(len(tokens) - length + 1)
        ]
        key = "".join(map(get_phonetic_key, phrase))
        for _, _, start in process.extract_iter(
            key, windows, scorer=fuzz.ratio, score_cutoff=_MIN_SOUND_SIMILARITY
        ):
            spelling = fuzz.ratio("".join(texts[start : start + length]), letters)
            scored += [(-spelling, length, start)] * (spelling >= _MIN_SPELLING_SIMILARITY)
    used = {index for indices in find_phrase([t.text for t in tokens], phrase) for index in indices}
    matches = []
    for _, length, start in sorted(scored):
        if used.isdisjoint(range(start, start + length)):
            used.update(range(start, start + length))
            matches.append((start, tokens[start : start + length]))
    return [match for _, match in sorted(matches, key=lambda entry: entry[0])]


def mask_text(text: str, phrases: Iterable[Phrase]) -> str:
    """For names, running heads and other text without tokens. Its width stays the same."""
    parts = re.split(r"(\s+)", text)
    for indices in [found for phrase in phrases for found in find_phrase(parts[::2], phrase)]:
        for index in indices:
            parts[2 * index] = "*" * len(parts[2 * index])
    return "".join(parts)


def is_rare(word: str) -> bool:
    return load_english_lexicon().get_frequency(word) < _MAX_RARE_FREQUENCY


def is_distinctive(phrase: Phrase) -> bool:
    """False for a phrase such as "No.", whose other occurrences have nothing to do with it."""
    has_number = len(phrase) > 1 and not CARDINAL_WORDS.isdisjoint(phrase)
    return len(phrase) >= _MIN_DISTINCTIVE_WORDS or has_number or any(map(is_rare, phrase))
