import pytest

from courtscribe.lm.forms import learn_forms
from courtscribe.postprocessing.codes import format_codes
from courtscribe.transcript.tokens import Word


@pytest.mark.parametrize(
    ("spoken", "expected"),
    [
        ("at POL zero zero zero two one four eight five, please", "at POL00021485, please"),
        ("at POL 000 to one four seven six.", "at POL00021476."),
        ("Paul zero zero zero 21476 for now", "POL00021476 for now"),
        ("P O L 0002-1476", "POL00021476"),
        ("POL000 21476", "POL00021476"),
        ("POL zero zero two one for me", "POL0021 for me"),
        ("see DX 123 and DX 12 to 15", "see DX123 and DX 12 to 15"),
        ("DX one two three", "DX123"),
        ("DX 1 to 5", "DX 1 to 5"),
        ("DX 12 three times", "DX 12 three times"),
        ("Paul 21 times", "Paul 21 times"),
        ("it ticks 123 times", "it ticks 123 times"),
        ("nine slash 100 of it, slash it", "9/100 of it, slash it"),
    ],
)
def test_codes_are_written_as_the_case_writes_them(spoken, expected):
    codes = learn_forms(["See POL00011111, POL00011112 and POL123."], ["DX100"]).codes
    words = [Word(text, index, index + 1, 1) for index, text in enumerate(spoken.split())]
    assert " ".join(word.text for word in format_codes(words, codes)) == expected
