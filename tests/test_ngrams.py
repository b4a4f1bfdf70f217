import kenlm
import pytest
from builders import build_dialogue, build_random_day
from hypothesis import given
from hypothesis import strategies as st

from courtscribe.case.train import train
from courtscribe.errors import CourtscribeError
from courtscribe.lm.cache import Cache, count_turn_followers
from courtscribe.lm.estimate import NgramOptions
from courtscribe.lm.folder import MAIN_MODELS, CaseModels
from courtscribe.lm.model import END, UNKNOWN

word_lists = st.lists(st.sampled_from(["a", "b", "c", "d"]), max_size=9)


def sum_probabilities(models, name, history):
    return sum(map(models[name].predict(tuple(history)), [*models.lexicon.counts, END, UNKNOWN]))


def test_kneser_ney_matches_manual_calculation(tmp_path):
    """Left contexts: a 1, b 2, </s> 1. Too few to fit discounts, so they are 0.5, 1 and 1.5.

    Unigram discounts are 2 of 4, over 4 words: a = 0.5/4 + 1/8, b = 1/4 + 1/8, <unk> = 1/8.
    The bigram counts are 1, 2, 2 and 3, so their discounts are 0.2, 1.7 and 3.
    After <s>, "a" occurs twice and "b" once, so the discounted mass is 1.9 of 3.
    """
    train([build_dialogue("L: a b", "L: a b", "L: b")], tmp_path, options=NgramOptions(2))
    model = kenlm.Model(str(tmp_path / "combined.arpa"))
    assert 10 ** model.score("b", bos=False, eos=False) == pytest.approx(3 / 8, rel=1e-5)
    assert 10 ** model.score("a", eos=False) == pytest.approx(0.3 / 3 + 1.9 / 3 / 4, rel=1e-5)
    assert 10 ** model.score("new", eos=False) == pytest.approx(1.9 / 3 / 8, rel=1e-5)
    # "b" always ended the turn, three times.
    end_probability = 10 ** (model.score("b") - model.score("b", eos=False))
    assert end_probability == pytest.approx(0 / 3 + 3 / 3 / 4, rel=1e-5)


def test_linear_backoff_matches_manual_calculation(tmp_path):
    """1 of 8 bigram tokens occurs once, so its lambda is 1/8. No unigram does, so 0.01."""
    models = train(
        [build_dialogue("L: a b", "L: a b", "L: b")], tmp_path, [], NgramOptions(2, "linear")
    )
    after_a = models["combined"].predict(("a",))
    assert after_a("b") == pytest.approx(7 / 8, rel=1e-5)
    assert after_a("a") == pytest.approx(1 / 8 * (0.99 * 2 / 8) / (1 - 0.99 * 3 / 8), rel=1e-5)


@given(
    turns=st.lists(
        st.tuples(st.sampled_from("LWJ"), word_lists.filter(bool)), min_size=1, max_size=30
    ),
    history=word_lists,
    options=st.sampled_from(
        [NgramOptions(n, s) for n in (2, 3, 5) for s in ("kneser-ney", "linear")]
        + [NgramOptions(2, s, phrases=8) for s in ("kneser-ney", "linear")]
    ),
    terms=st.sampled_from([[], ["c e f", "a"]]),
)
def test_every_context_sums_to_one(tmp_path_factory, turns, history, options, terms):
    day = build_dialogue(*(f"{speaker}: {' '.join(turn_words)}" for speaker, turn_words in turns))
    models = train([day], tmp_path_factory.mktemp("sum"), terms, options)
    for name in MAIN_MODELS:
        assert sum_probabilities(models, name, history) == pytest.approx(1, abs=1e-4)


def test_estimated_discounts_sum_to_one_too(tmp_path):
    models = train([build_random_day(0)], tmp_path)
    for history in ([], ["bax"], ["bax", "bex", "bax"], ["unheard"]):
        assert sum_probabilities(models, "witness", history) == pytest.approx(1, abs=1e-4)


def test_a_role_with_no_text_shares_the_vocabulary(tmp_path):
    models = train([build_dialogue("L: a b c")], tmp_path)
    assert models["witness"].predict(())("b") == pytest.approx(1 / 5, rel=1e-5)


def test_terms_alone_give_models_and_spellings(tmp_path):
    models = train([], tmp_path, ["Ada Okonkwo", "PinICL", "Rose Hill"])
    combined = models["combined"]
    assert combined.predict(("ada",))("okonkwo") > 2 * combined.predict(("rose",))("okonkwo")
    assert models.forms.written["pinicl"] == "PinICL"
    assert "hill" not in models.forms.written


def test_retraining_replaces_only_model_files(tmp_path):
    train([build_random_day(0), build_random_day(1)], tmp_path)
    assert (tmp_path / "speaker-1.arpa").exists()
    (tmp_path / "notes.txt").write_text("mine")
    train([build_dialogue("L: other words")], tmp_path)
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert not any(b"bax" in file.read_bytes() for file in tmp_path.iterdir())


def test_a_single_arpa_file_serves_as_every_model(tmp_path):
    (tmp_path / "x.arpa").write_text(
        "\\data\\\nngram 1=4\nngram 2=1\n\n\\1-grams:\n-1\t<unk>\t0\n-99\t<s>\t0\n-1\t</s>\t0\n"
        "-0.5\tTHE\t0\n\n\\2-grams:\n-0.25\t<s> THE\n\n\\end\\\n"
    )
    assert CaseModels(tmp_path / "x.arpa")["witness"].predict(())("the") == pytest.approx(10**-0.25)
    (tmp_path / "x.arpa").write_text("nonsense\n")
    with pytest.raises(CourtscribeError, match=r"x\.arpa"):
        CaseModels(tmp_path / "x.arpa")["combined"]


def test_cache_counts_decay_by_half_life_across_rescaling():
    cache = Cache(2, half_life=2)
    cache.add(["filler"] * 2000 + ["old", "x", "new"])
    counts = next(cache.lookup(())).counts
    assert counts["old"] / counts["new"] == pytest.approx(0.5)


@given(word_lists)
def test_the_turn_cache_counts_followers_of_each_context(history):
    for length, followers in enumerate(count_turn_followers(tuple(history))):
        context = history[len(history) - length :]
        expected = [
            history[index]
            for index in range(length, len(history))
            if history[index - length : index] == context
        ]
        assert followers.counts == {word: expected.count(word) for word in expected}
