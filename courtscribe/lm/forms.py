"""The case's written forms of words: capitalisation, hyphens and spelling."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from itertools import pairwise

from courtscribe.lm.lexicon import load_english_lexicon
from courtscribe.text.normalise import normalise, normalise_word
from courtscribe.text.punctuation import split_punctuation

MAX_FORM_WORDS = 3
# British endings that never make another word, as those of "cheque" and "storey" do.
_REGULAR_VARIANTS = (("is", "iz"), ("ys", "yz"), ("our", "or"))
_MIN_VARIANT_COUNT = 3


@dataclass(frozen=True)
class WrittenForms:
    written: dict[str, str] = field(default_factory=dict)
    """Normalised words -> their usual written form, where that differs."""
    codes: dict[str, int] = field(default_factory=dict)
    """A document code's letter prefix -> its most common number of digits."""


def learn_forms(texts: Iterable[str], terms: Iterable[str] = ()) -> WrittenForms:
    terms = list(terms)
    pairs: Counter[tuple[str, str]] = Counter()
    for text in texts:
        pairs.update(pairwise(text.split()))
    split_words = {
        word: split_punctuation(word) for word in {word for pair in pairs for word in pair}
    }
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    bigram_counts: Counter[str] = Counter()
    for (first, second), count in pairs.items():
        left, right = normalise_word(first), normalise_word(second)
        if not left or not right:
            continue
        bigram_counts[f"{left[-1]} {right[0]}"] += count
        # Skip sentence-initial words, which are capitalised by position.
        is_initial = set(split_words[first][2]) & set(".?:") or split_words[second][0]
        if not is_initial and len(right) <= MAX_FORM_WORDS:
            spellings[" ".join(right)][split_words[second][1]] += count
    written = {}
    for key, counts in spellings.items():
        form, count = counts.most_common(1)[0]
        alternative_count = (
            counts.total() - count + (bigram_counts[" ".join(key.split()[:2])] if " " in key else 0)
        )
        # A word that is only mostly capitalised, as "Court" is, is decided by its context.
        min_ratio = 1.5 if " " in key else 20 if form == key.capitalize() else 3
        if (
            form != key
            and count > min_ratio * alternative_count
            and not re.search(r"[\d/%&+]", form)
        ):
            written[key] = form
    codes = _learn_code_lengths([*(word for _, word, _ in split_words.values()), *terms])
    variants = {key: written.get(form, form) for key, form in _learn_variants(spellings).items()}
    return WrittenForms(written | variants | _extract_term_forms(terms, spellings), codes)


def _learn_variants(spellings: Mapping[str, Counter[str]]) -> dict[str, str]:
    """British spellings for American ones, or the reverse, where the case all but always does."""

    def is_preferred(preferred: Iterable[str], other: Iterable[str]) -> bool:
        count, other_count = (
            sum(spellings[word].total() for word in words if word in spellings)
            for words in (preferred, other)
        )
        return count >= _MIN_VARIANT_COUNT + 10 * other_count

    content = files("whisper_normalizer").joinpath("normalizers/english.json").read_bytes()
    american = {uk: us for uk, us in json.loads(content).items() if (uk + us).isalpha()}
    regular = {
        uk: us
        for uk, us in american.items()
        if any(us == uk.replace(*endings) for endings in _REGULAR_VARIANTS)
    }
    variants: dict[str, str] = {}
    for direction in (1, -1):
        pairs, regular_pairs = ([p[::direction] for p in d.items()] for d in (american, regular))
        variants |= {old: new for old, new in pairs if is_preferred([new], [old])}
        if is_preferred((new for _, new in regular_pairs), (old for old, _ in regular_pairs)):
            variants |= {old: new for old, new in regular_pairs if old not in spellings}
    return variants


def _learn_code_lengths(words: Iterable[str]) -> dict[str, int]:
    matches = (re.fullmatch(r"([A-Z]{2,5})([0-9]{2,12})", word) for word in words)
    shapes = Counter((match[1], len(match[2])) for match in matches if match)
    codes: dict[str, int] = {}
    for prefix, length in sorted(shapes, key=lambda shape: (-shapes[shape], shape)):
        codes.setdefault(prefix, length)
    return codes


def _extract_term_forms(terms: Iterable[str], spellings: dict[str, Counter[str]]) -> dict[str, str]:
    """Written forms of `terms`. Common words are skipped: "Rose Hill" must not affect "rose"."""
    forms = {}
    for term in terms:
        for word in term.split():
            key = " ".join(normalise(word))
            if key and key not in spellings and load_english_lexicon().get_frequency(key) < 1e-5:
                forms[key] = split_punctuation(word)[1]
        forms[" ".join(normalise(term))] = term
    return {
        key: form
        for key, form in forms.items()
        if key != form and load_english_lexicon().get_frequency(key) < 1e-5
    }
