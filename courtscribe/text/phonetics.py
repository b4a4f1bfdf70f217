"""Phonetic keys, for finding words that sound alike."""

import re
from functools import lru_cache
from string import ascii_lowercase

LETTER_NAMES = dict(
    zip(
        ascii_lowercase,
        "ay bee see dee ee eff gee aitch eye jay kay ell em en oh pee cue are ess tee you vee "
        "doubleyou ex why zee".split(),
        strict=True,
    )
)
_SPELLING_VARIANTS = {"cz": "ch", "sz": "sh", "ck": "k", "ph": "f", "y": "i"}
_PHONETIC_RULES = [
    (re.compile(pattern), key)
    for pattern, key in (
        (r"[^a-z]|(?<=[aeiou])gh|(?<=[a-z]{2}[^aeiou])e\b", ""),
        (r"ph|v", "f"),
        (r"[cs]h|cz|ti(?=on)|j", "C"),
        (r"c(?=[eiy])|z", "s"),
        (r"x", "ks"),
        (r"[cgq]", "k"),
        (r"b", "p"),
        (r"d", "t"),
        (r"h", ""),
        (r"[aeiouy][aeiouyw]*", "a"),
        (r"(.)\1+", r"\1"),
    )
]


@lru_cache(maxsize=2**16)
def get_phonetic_key(letters: str) -> str:
    """A coarse key with one vowel, in which voiced and voiceless consonants are equal."""
    for pattern, replacement in _PHONETIC_RULES:
        letters = pattern.sub(replacement, letters)
    return letters


def simplify_spelling(letters: str) -> str:
    """Unify spellings of one sound, so that "Kowalczyk" and "Kowalchick" are equal."""
    for variant, replacement in _SPELLING_VARIANTS.items():
        letters = letters.replace(variant, replacement)
    return letters
