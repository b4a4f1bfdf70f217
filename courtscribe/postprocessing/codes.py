"""Formatting document codes and fractions, which are read out piece by piece."""

from collections.abc import Mapping, Sequence
from string import ascii_uppercase

from courtscribe.text.numbers import DIGITS
from courtscribe.text.phonetics import get_phonetic_key
from courtscribe.text.punctuation import split_punctuation
from courtscribe.transcript.tokens import Word
from courtscribe.transcript.words import merge_words

_ZERO_HOMOPHONES = {"oh": "0", "o": "0"}
_HOMOPHONES = _ZERO_HOMOPHONES | {"won": "1", "to": "2", "too": "2", "for": "4", "ate": "8"}
_MIN_PADDED_DIGITS = 3
_MAX_PREFIX_WORDS = 4
# Unrelated numbers after a prefix can add up to this many digits by chance: "DX 1 to 5".
_MAX_SHORT_CODE_DIGITS = 5


def format_codes(words: Sequence[Word], digit_counts: Mapping[str, int]) -> list[Word]:
    """`digit_counts` maps each of the case's prefixes to its usual number of digits.

    Digits are only joined. None is added, dropped or changed to fit a code.
    """
    result: list[Word] = []
    index = 0
    while index < len(words):
        match = _match_code(words, index, digit_counts) or _match_fraction(words, index)
        end, text = match or (index + 1, "")
        lead = split_punctuation(words[index].text)[0]
        trail = split_punctuation(words[end - 1].text)[2]
        result.append(merge_words(words[index:end], lead + text + trail) if text else words[index])
        index = end
    return result


def _match_code(
    words: Sequence[Word], start: int, digit_counts: Mapping[str, int]
) -> tuple[int, str] | None:
    letters = ""
    for index in range(start, min(start + _MAX_PREFIX_WORDS, len(words))):
        _, text, trail = split_punctuation(words[index].text)
        attached = text.lstrip(ascii_uppercase)
        attached = attached if attached.isdigit() and attached != text else ""
        letters += text.removesuffix(attached).replace("-", "").replace(".", "")
        if trail or not letters.isalpha():
            break
        if not (attached or (index + 1 < len(words) and _get_digits(words[index + 1]))):
            continue
        for prefix, digit_count in digit_counts.items():
            is_spelled = prefix == letters.upper()
            is_homophone = get_phonetic_key(prefix.lower()) == get_phonetic_key(letters.lower())
            if not (is_spelled or (index == start and is_homophone)):
                continue
            is_long = digit_count > _MAX_SHORT_CODE_DIGITS
            homophones = _HOMOPHONES if is_long else _ZERO_HOMOPHONES
            end, digits = _read_digits(words, index + 1, digit_count - len(attached), homophones)
            # A short code is one figure, or is read digit by digit: "DX 12 three times" is not.
            is_one_number = not attached and end - index - 1 in (1, len(digits))
            has_full_length = len(attached + digits) == digit_count
            is_padded = (attached + digits).startswith("0") and len(digits) >= _MIN_PADDED_DIGITS
            if digits and (
                (has_full_length and (is_long or (letters.isupper() and is_one_number)))
                or (is_padded and is_spelled)
            ):
                return end, prefix + attached + digits
    return None


def _read_digits(
    words: Sequence[Word], start: int, digit_count: int, homophones: Mapping[str, str]
) -> tuple[int, str]:
    """Up to `digit_count` digits. A homophone counts only inside a code that it completes."""
    digits, without_homophones, has_homophone = "", (start, ""), False
    for end, word in enumerate(words[start : start + digit_count], start + 1):
        _, text, trail = split_punctuation(word.text.lower())
        word_digits = _get_digits(word)
        if not word_digits and text not in homophones:
            break
        digits += word_digits or homophones[text]
        has_homophone |= not word_digits
        if word_digits and len(digits) == digit_count:
            return end, digits
        without_homophones = without_homophones if has_homophone else (end, digits)
        if trail.strip(","):
            break
    return without_homophones


def _get_digits(word: Word) -> str:
    parts = split_punctuation(word.text.lower())[1].replace(",", "").split("-")
    digits = "".join(DIGITS.get(part, part) for part in parts)
    return digits if digits.isdigit() else ""


def _match_fraction(words: Sequence[Word], start: int) -> tuple[int, str] | None:
    run = words[start : start + 3]
    if len(run) == 3 and run[1].text == "slash" and run[0].text.isalnum():
        numerator, denominator = _get_digits(run[0]), _get_digits(run[2])
        return (start + 3, f"{numerator}/{denominator}") if numerator and denominator else None
    return None
