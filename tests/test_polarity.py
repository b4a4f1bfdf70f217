import pytest
from builders import build_dialogue

from courtscribe.eval.wer import compute_wer
from courtscribe.text.normalise import normalise
from courtscribe.text.polarity import get_answer_polarity, has_polarity, is_negation


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        *((text, True) for text in ("Yes.", "Uh-huh.", "Mm-hm.", "Mm-hmm.", "Um-hum.")),
        *((text, False) for text in ("No.", "Never.", "Huh-uh.", "Uh-uh.", "Mm-mm.")),
        *((text, None) for text in ("Ever.", "Uh.", "Know")),
    ],
)
def test_an_answer_has_its_polarity(written, expected):
    (word,) = normalise(written)
    assert get_answer_polarity(word) is expected
    assert has_polarity(word) == (expected is not None)


def test_contractions_are_negations():
    assert (
        sum(map(is_negation, normalise("I didn\u2019t, can't, cannot and never would. Not I.")))
        == 5
    )
    assert sum(map(is_negation, normalise("I want a knot."))) == 0


def test_wer_counts_a_reversed_hum():
    assert (
        compute_wer(build_dialogue("W: Mm-hm."), build_dialogue("W: Mm-mm.")).reversed_answers == 1
    )
