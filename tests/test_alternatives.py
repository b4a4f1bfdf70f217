from courtscribe.lm.lexicon import Lexicon
from courtscribe.review.error_candidates import Suggestion, find_error_candidates
from courtscribe.transcript.alternatives import attach_alternatives
from courtscribe.transcript.model import Role, create_turn
from courtscribe.transcript.tokens import Word


def make_words(text):
    return [Word(word, index, index + 0.9, 1) for index, word in enumerate(text.split())]


def list_suggestions(best, *comparisons):
    words = attach_alternatives(
        make_words(best),
        [(make_words(winner), make_words(loser), 0.5) for winner, loser in comparisons],
    )
    turn = create_turn("W", Role.WITNESS, "", 0, 9).replace_words(tuple(words))
    candidates = sorted(
        find_error_candidates(turn, [], Lexicon({})), key=lambda candidate: -candidate.urgency
    )
    return [
        (candidate.text, *candidate.alternatives)
        for candidate in candidates
        if candidate.alternatives
    ]


def test_a_lost_not_comes_first_and_a_suggestion_keeps_the_punctuation():
    best = "I was there, by the gate."
    assert list_suggestions(
        best, (best, "I was there, by the grate"), ("I was there", "I was not there")
    ) == [
        ("was", Suggestion("was not", 1)),
        ("gate.", Suggestion("grate.", 1)),
    ]


def test_an_extra_word_can_be_dropped():
    assert list_suggestions("So I I did.", ("So I I did", "So I did"))[0][1] in (
        Suggestion("So", 2),
        Suggestion("I", 2),
    )


def test_a_comparison_of_two_pruned_hypotheses_suggests_nothing():
    assert list_suggestions("I was there.", ("I saw there", "I sat there")) == []
