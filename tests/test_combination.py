"""The choice between two engines' hypotheses, with scripted scores and the fitted weights."""

import pytest
from builders import build_dialogue
from hypothesis import given
from hypothesis import strategies as st

from courtscribe.asr.combination.choice import Combiner
from courtscribe.asr.combination.confidence import combine_hypotheses
from courtscribe.asr.packing import drop_leading_context
from courtscribe.asr.scorer import Fusion, Scorer, create_fusion_scorer
from courtscribe.case.train import train
from courtscribe.lm.lexicon import Lexicon
from courtscribe.review.error_candidates import find_error_candidates
from courtscribe.runtime.fitted import get_fitted
from courtscribe.text.normalise import normalise
from courtscribe.transcript.alternatives import is_polarity_unsettled
from courtscribe.transcript.model import NO_TEXT, Role, create_turn
from courtscribe.transcript.tokens import Word


def make_words(text, confidence=0.9, start=0.0):
    return [
        Word(word, start + 0.3 * index, start + 0.3 * index + 0.25, confidence)
        for index, word in enumerate(text.split())
    ]


def join_text(words):
    return " ".join(word.text for word in words)


def create_rescorer(scores):
    """Scores a whole segment's text by `scores`, and any other text at -30."""
    by_words = {tuple(normalise(text)): score for text, score in scores.items()}

    def score_texts(context, texts):
        before, after = map(join_text, context)
        return [by_words.get(tuple(normalise(f"{before} {text} {after}")), -30) for text in texts]

    return score_texts


def combine(*engine_scores, scorer=None):
    """Each engine outputs the first text of its scores."""
    weights = get_fitted("combination")["transducer" + "+granite" * (len(engine_scores) - 1)]
    hypotheses = [make_words(next(iter(scores))) for scores in engine_scores]
    rescorers = list(map(create_rescorer, engine_scores))
    return Combiner(weights).combine(hypotheses, rescorers, scorer or Scorer())


@pytest.mark.parametrize(
    ("first_margin", "second_margin", "expected"),
    [(-1, -15, "He paid the fine, I think."), (-15, -1, "He played the fine, I think.")],
)
def test_engine_that_rejects_the_other_text_more_strongly_wins(
    first_margin, second_margin, expected
):
    first, second = "He played the fine, I think.", "He paid the fine I think"
    words = combine({first: 0, second: first_margin}, {second: 0, first: second_margin})
    assert join_text(words) == expected
    assert [other.text for other in words[1].alternatives] in (["paid"], ["played"])
    assert words[1].confidence <= 1 - words[1].alternatives[0].probability + 1e-6


@pytest.mark.parametrize(
    ("spoken", "tidied"),
    [
        ("I I went to the the store.", "I went to the store."),
        ("They're not here.", "They are not here."),
        ("It was in two thousand and one.", "It was in 200 one."),
    ],
)
def test_second_engine_does_not_tidy_the_first(spoken, tidied):
    assert join_text(combine({spoken: 0, tidied: -4}, {tidied: 0, spoken: -15})) == spoken


def test_case_model_decides_a_name_but_never_a_negation(tmp_path):
    models = train([build_dialogue(*["W: I did see Szabo there."] * 100)], tmp_path)
    scorer = create_fusion_scorer(models, models["combined"], Fusion(0.3, 0.7, 0))
    for first, second, expected in (
        ("I did see sabot there.", "I did see Szabo there.", "I did see Szabo there."),
        ("I didn't see Szabo there.", "I did see Szabo there.", "I didn't see Szabo there."),
    ):
        words = combine({first: 0, second: -4}, {second: 0, first: -4}, scorer=scorer)
        assert join_text(words) == expected


@pytest.mark.parametrize(
    ("engine_scores", "is_unsettled"),
    [
        ([{"Ever.": 0, "Never.": -1}], True),
        ([{"Yeah.": 0, "No.": -1}], True),
        ([{"Yeah.": 0, "No.": -12}], False),
        ([{"I was there.": 0, "I wasn't there.": -1}] * 2, True),
        ([{"I was there.": 0}] * 2, False),
        ([{"I was there.": 0}, {"I was not there.": 0, "I was there.": -1}], True),
        ([{"No, no, I left.": 0}, {"No, I left.": 0}], False),
    ],
)
def test_possible_reversal_is_unsettled(engine_scores, is_unsettled):
    assert any(map(is_polarity_unsettled, combine(*engine_scores))) == is_unsettled


def test_unsettled_negation_leads_the_error_candidates():
    words = combine({"Szabo was there.": 0}, {"Szabo was not there.": 0})
    turn = create_turn("W", Role.WITNESS, "", 0, 2, flags=(NO_TEXT,)).replace_words(words)
    first = max(find_error_candidates(turn, [], Lexicon({})), key=lambda each: each.urgency)
    assert (first.text, first.alternatives[0].text) == ("was", "was not")


@pytest.mark.parametrize("second_text", ["I am gonna sign", "I am going to sign"])
def test_second_pass_cannot_remove_a_negation(second_text):
    first = make_words("I am not going to sign", confidence=0.2)
    words = combine_hypotheses(first, make_words(second_text, confidence=1), Scorer())
    assert join_text(words) == "I am not going to sign"
    assert any(map(is_polarity_unsettled, words))


@given(st.lists(st.lists(st.sampled_from("the a not cat sat".split()), max_size=8), min_size=2))
def test_combination_keeps_times_in_order_and_probabilities_in_range(sentences):
    first, second = (" ".join(words) for words in sentences[:2])
    words = combine({first: 0, second: -1}, {second: 0, first: -9})
    assert [word.start for word in words] == sorted(word.start for word in words)
    assert all(0 < word.confidence <= 1 for word in words)
    assert set(join_text(words).split()) <= set(f"{first} {second}".split())


@pytest.mark.parametrize("jitter", [-0.12, 0, 0.12])
def test_windows_are_joined_without_a_lost_or_doubled_word(jitter):
    previous = make_words("no no I said", start=10)
    words = make_words("I said said no", start=10.6 + jitter)
    assert join_text(drop_leading_context(words, previous, 11.15)) == "said no"
