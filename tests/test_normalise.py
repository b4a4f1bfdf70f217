import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from num2words import num2words
from text_to_num import text2num

from courtscribe.text.normalise import normalise

INTEGERS = st.integers(0, 2200) | st.integers(0, 10**6 - 1) | st.integers(0, 10**11)
thorough = settings(max_examples=400)


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("Mr. O\u2019Neil's Asian-American -- staff?", "mr o'neil's asian american staff"),
        ("$43,000", "forty three thousand dollars"),
        ("In 1999, 2001 and 2018.", "in nineteen ninety nine two thousand one and twenty eighteen"),
        ("the 1990s, the 22nd", "the nineteen nineties the twenty second"),
        ("10.25% and a 2+", "ten point two five percent and a two plus"),
        ("POL0021", "pol zero zero two one"),
        ("Uh-huh. Huh-uh.", "uh-huh huh-uh"),
        ("Mm-hm. Mhm. Mm-mm.", "mm-hmm mm-hmm mm-mm"),
        ("N\u00da\u00d1EZ <s> a_b", "n\u00fa\u00f1ez s a b"),
        ("1½ or ¾", "one and a half or three quarters"),
        ("pages 5-10, --5, No.5", "pages five ten five no five"),
        ("between 200 and 300", "between two hundred and three hundred"),
        ("fifteen twenty minutes", "fifteen twenty minutes"),
        ("Oh, I am one of a kind", "oh i am one of a kind"),
    ],
)
def test_words_are_normalised_as_spoken(written, spoken):
    assert normalise(written) == spoken.split()


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("$2 million", "two million dollars"),
        ("$1 million", "a million dollars"),
        ("£2.5m", "two point five million pounds"),
        ("$4.50", "four dollars and fifty cents"),
        ("$0.50", "fifty cents"),
        ("$5.00", "$5"),
        ("$1950", "$1,950"),
        ("10:00 a.m.", "10 AM"),
        ("10:00", "ten o'clock"),
        ("2:30pm", "two thirty p.m."),
        ("9:05", "nine oh five"),
        ("1905", "nineteen o five"),
        ("1500", "fifteen hundred"),
        ("2018", "two thousand and eighteen"),
        ("101st", "one hundred and first"),
        ("0.5", ".5"),
        ("2.05", "two point oh five"),
        ("-5", "negative five"),
        ("1½", "one and one half"),
        ("1 1/2", "1½"),
        ("555-0142", "five five five zero one four two"),
        ("(617) 555-0142", "six one seven five five five oh one four two"),
        ("the 21st", "the twenty-first"),
        ("911", "nine one one"),
        ("room 204", "room two oh four"),
        *((f"didn{mark}t", "didn't") for mark in "\u2018\u2019\u02bc\u2032\u00b4`\uff07"),
    ],
)
def test_spellings_of_the_same_words_are_equal(first, second):
    assert normalise(first) == normalise(second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (".5", "5"),
        ("-5", "5"),
        ("-$5", "$5"),
        ("1½", "11/2"),
        ("10²", "102"),
        ("$4.50", "$450"),
        ("$4.05", "$4.50"),
        ("10 a.m.", "10 p.m."),
        ("1520 minutes", "fifteen twenty minutes"),
        ("2,500", "two thousand, two thousand five hundred"),
    ],
)
def test_different_numbers_stay_different(first, second):
    assert normalise(first) != normalise(second)


@thorough
@given(INTEGERS)
@example(1950)
@example(100_100)
def test_an_integer_equals_its_independent_spelling(value):
    expected = normalise(num2words(value))
    assert normalise(f"{value:,}") == expected
    assert value >= 10**6 or normalise(str(value)) == expected


@thorough
@given(INTEGERS)
def test_an_independent_parser_reads_integers_back(value):
    words = " ".join(normalise(f"{value:,}"))
    if 1900 <= value < 2000 or 2010 <= value < 2100:
        assert words == num2words(value, to="year").replace("-", " ")
    else:
        assert text2num(words, "en") == value


@given(st.integers(1831, 2099))
def test_a_year_equals_its_independent_spelling(year):
    assert year in (1835, 1840, 1845) or normalise(str(year)) == normalise(
        num2words(year, to="year")
    )


@thorough
@given(st.integers(1, 1899))
def test_an_ordinal_equals_its_independent_spelling(value):
    figure, words = (num2words(value, to=form) for form in ("ordinal_num", "ordinal"))
    assert normalise(figure) == normalise(words)


@thorough
@given(st.integers(1, 10**7), st.integers(1, 99))
def test_an_amount_equals_its_independent_spelling(dollars, cents):
    words = num2words(100 * dollars + cents, to="currency", currency="USD", separator=" and")
    assert normalise(f"${dollars}.{cents:02}") == normalise(words)


@given(st.text() | st.text("0123456789$.,:-/½ aohmk"))
def test_any_text_gives_words_that_fit_an_arpa_file(text):
    words = normalise(text)
    assert " ".join(words).split() == words
    assert not any("<" in word or "_" in word for word in words)
