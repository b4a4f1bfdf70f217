import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from num2words import num2words

from courtscribe.lm.forms import WrittenForms
from courtscribe.lm.lexicon import Lexicon
from courtscribe.postprocessing.formatting import postprocess_turns
from courtscribe.postprocessing.inverse_normalisation import inverse_normalise_numbers
from courtscribe.postprocessing.spelling import apply_forms
from courtscribe.review.error_candidates import Suggestion, find_error_candidates
from courtscribe.transcript.model import Role, create_turn
from courtscribe.transcript.tokens import Word
from courtscribe.transcript.words import get_texts


def make_words(text):
    return [Word(word, index / 3, (index + 1) / 3, 1) for index, word in enumerate(text.split())]


def format_numbers(text):
    return " ".join(get_texts(inverse_normalise_numbers(make_words(text))))


@pytest.mark.parametrize(
    ("spoken", "expected"),
    [
        ("in nineteen ninety nine and", "in 1999 and"),
        ("Two thousand and four. Forty-three thousand", "2004. 43,000"),
        ("ten point two, twelve", "10.2, 12"),
        ("the twenty first of May", "the 21st of May"),
        ("on June twenty-second, I left", "on June 22nd, I left"),
        ("born in nineteen oh five.", "born in 1905."),
        ("in June twenty twenty-five we met", "in June 2025 we met"),
        ("in the nineteen nineties", "in the 1990s"),
        ("fifteen hundred people", "1,500 people"),
        ("up by one point two percent", "up by 1.2 percent"),
        ("a twenty five year old man", "a 25 year old man"),
        ("at nine oh five a.m.", "at 9:05 a.m."),
        ("between twenty and thirty", "between 20 and 30"),
        ("in nineteen o five", "in 1905"),
        ("twenty seconds", "20 seconds"),
    ],
)
def test_a_number_with_one_interpretation_becomes_a_figure(spoken, expected):
    assert format_numbers(spoken) == expected


@pytest.mark.parametrize(
    "spoken",
    [
        "At one point two officers came in",
        "at one point twenty five officers came in",
        "about twenty thirty feet away",
        "maybe twenty twenty-five minutes",
        "in twenty thirty minutes",
        "in twenty twenty five cases",
        "it cost about nineteen ninety nine",
        "nineteen oh five",
        "a twenty second delay",
        "the twenty first graders",
        "twenty five dollar bills",
        "twenty five hundredths",
        "two hundred three hundred people",
        "between one hundred and fifty",
        "one or two three",
        "a hundred and five or two million",
        "a hundred and twenty",
        "five five five oh one four two",
        "it was 20 twenty five",
    ],
)
def test_a_number_with_several_interpretations_stays_in_words(spoken):
    assert format_numbers(spoken) == spoken


def test_a_written_form_of_the_case_never_replaces_a_figure():
    forms = WrittenForms({"one two": "one-two"})
    words = apply_forms(make_words("Take 1/2 or one two."), forms)
    assert " ".join(get_texts(words)) == "Take 1/2 or one-two."


def test_a_pause_separates_two_numbers():
    words = [Word("twenty", 0, 0.4, 1), Word("five", 1.4, 1.8, 1)]
    assert get_texts(inverse_normalise_numbers(words)) == ["twenty", "five"]


@pytest.mark.parametrize(
    ("spoken", "suggestion"),
    [
        ("At one point two officers came in.", Suggestion("1.2", 3)),
        ("It says nineteen oh five.", Suggestion("1905.", 3)),
    ],
)
def test_the_review_page_offers_the_figure(spoken, suggestion):
    raw_turn = create_turn("W", Role.WITNESS, "", 0, 9).replace_words(make_words(spoken))
    (turn,) = postprocess_turns([raw_turn], None, True)
    assert turn.text == spoken
    candidates = find_error_candidates(turn, [], Lexicon({}))
    assert [each for candidate in candidates for each in candidate.alternatives] == [suggestion]


@settings(max_examples=400)
@given(st.integers(11, 2200) | st.integers(11, 999_999))
def test_an_independently_spelled_integer_keeps_its_value(value):
    spoken = num2words(value).replace(",", "")
    assert format_numbers(f"I saw {spoken} cars").replace(",", "") == f"I saw {value} cars"


@given(st.integers(1900, 2099))
def test_an_independently_spelled_year_keeps_its_value(year):
    assert format_numbers(f"It was in {num2words(year, to='year')}.") == f"It was in {year}."


@settings(max_examples=200)
@given(st.integers(11, 99), st.integers(10, 99))
def test_two_numbers_before_a_unit_are_never_joined(first, second):
    spoken = f"in {num2words(first)} {num2words(second)} minutes"
    assert format_numbers(spoken) == spoken
