"""The words that decide whether testimony means yes or no. All functions take normalised words."""

from collections.abc import Sequence

AFFIRMATIVE_ANSWERS = frozenset({"yes", "yeah", "yep", "yup", "uh-huh", "mm-hmm"})
NEGATIVE_ANSWERS = frozenset({"no", "nope", "nah", "huh-uh", "uh-uh", "mm-mm"})
ANSWERS = AFFIRMATIVE_ANSWERS | NEGATIVE_ANSWERS
"""Words that are nothing but an answer. "Never" is not one, since it is also an adverb."""

ANSWER_SPELLINGS = {
    **dict.fromkeys(("mm-hm", "mhm", "mmhm", "mmhmm", "um-hum", "um-hmm", "uh-hum"), "mm-hmm"),
    **dict.fromkeys(("hm-mm", "hmm-mm"), "mm-mm"),
    "nuh-uh": "huh-uh",
}
"""Variant spelling -> the spelling that the normaliser outputs."""

_NEGATIONS = NEGATIVE_ANSWERS | set(
    "not never cannot nobody nothing none neither nor nowhere".split()
)
_AUXILIARIES = "is are was were do does did has have had could would should".split()
_NEGATED_FORMS = {word: f"{word}n't" for word in _AUXILIARIES} | {"can": "can't", "ever": "never"}
_OPPOSITES = _NEGATED_FORMS | {negated: word for word, negated in _NEGATED_FORMS.items()}
_OPPOSITES["not"] = ""
# Engines output these for a short word that they cannot make out.
_UNINTELLIGIBLE_ANSWERS = frozenset({"okay", "oh", "well", "so", "now", "know"})
MAX_SHORT_ANSWER_WORDS = 3


def is_negation(word: str) -> bool:
    return word in _NEGATIONS or word.endswith("n't")


def has_polarity(word: str) -> bool:
    """Whether adding or dropping `word` can reverse what a speaker meant."""
    return word in AFFIRMATIVE_ANSWERS or is_negation(word)


def get_answer_polarity(word: str) -> bool | None:
    """True if `word` alone answers yes, False if it answers no, and None if it is no answer."""
    return word in AFFIRMATIVE_ANSWERS if word in ANSWERS or word == "never" else None


def list_opposites(word: str, is_short_answer: bool) -> list[str]:
    """The texts of opposite sense that sound like `word`, or that could be the same answer."""
    opposites = [_OPPOSITES[word]] if word in _OPPOSITES else []
    if is_short_answer and word in _UNINTELLIGIBLE_ANSWERS | ANSWERS:
        opposites += ["Yes", "Yeah"] if word in NEGATIVE_ANSWERS else ["No"]
    return opposites


def is_reversal(first: Sequence[str], second: Sequence[str]) -> bool:
    """Whether only one of two readings of the same speech has a negation."""
    return any(map(is_negation, first)) != any(map(is_negation, second))
