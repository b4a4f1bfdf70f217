import json
import math
from pathlib import Path

import kenlm
import pytest
from builders import build_dialogue, build_random_day

from courtscribe.case.train import train
from courtscribe.eval.perplexity import compute_perplexity, score_day
from courtscribe.lm.estimate import NgramOptions, Utterance, extract_utterances
from courtscribe.lm.model import END, UNKNOWN
from courtscribe.switching.monitor import Monitor, MonitorSettings
from courtscribe.switching.registry import STRATEGIES
from courtscribe.switching.strategies import ExpertsAsLawyers
from courtscribe.transcript.formats import write_transcript
from courtscribe.transcript.model import Role


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return train([build_random_day(seed) for seed in range(4)], tmp_path_factory.mktemp("models"))


class FixedProbabilityModel:
    def predict(self, history):
        return {"easy": 1 / 100, "hard": 1 / 400, "new": 0}.get


def test_monitor_matches_the_paper():
    monitor = Monitor(FixedProbabilityModel(), 100, MonitorSettings())
    monitor.add_words(("hard",) * 599 + ("new",) * 50)
    assert not monitor.is_exceeded
    monitor.add_words(("easy",) * 601)
    assert [position for position, _ in monitor.curve] == list(range(600, 1201, 60))
    assert monitor.curve[-1][1] == pytest.approx(100)
    # 100 * 4 ** (n / 600) exceeds 112 between n = 49 and n = 50, but the window's step is 60.
    monitor.add_words(("hard",) * 49 + ("easy",) * 11)
    assert not monitor.is_exceeded
    monitor.add_words(("hard",) + ("easy",) * 58)
    assert not monitor.is_exceeded
    monitor.add_words(("easy",))
    assert monitor.is_exceeded


def test_hybrid_switches_to_role_model_and_back(models):
    hybrid = STRATEGIES["hybrid"](models, MonitorSettings(window=20))
    names = []
    for word in ("bax", "mox", "bax"):
        hybrid.hear(Utterance("L", Role.LAWYER, (word,) * 20))
        names.append([hybrid.choose("X", role).name for role in (Role.WITNESS, Role.JUDGE)])
    assert names == [["combined"] * 2, ["witness", "lawyer"], ["combined"] * 2]


def test_experts_use_the_lawyer_model(models):
    strategy = ExpertsAsLawyers(models, MonitorSettings(), ["Dr. Card"])
    assert [strategy.choose(speaker, Role.WITNESS).name for speaker in ("DR CARD", "W")] == [
        "lawyer",
        "witness",
    ]


def test_mixture_is_normalised_under_and_above_threshold(models):
    vocabulary = [*models.lexicon.counts, "novel", END, UNKNOWN]
    for baseline, name in ((1e9, "mixture-under"), (1.0, "mixture-above")):
        adaptive = STRATEGIES["adaptive"](models, MonitorSettings(50, baseline=baseline))
        for utterance in [
            *extract_utterances(build_random_day(9, 30)),
            Utterance("L", Role.LAWYER, ("novel",)),
        ]:
            adaptive.hear(utterance)
        choice = adaptive.choose("W", Role.WITNESS)
        assert choice.name == name
        for history in ((), ("novel",), ("bax", "bex", "bax", "bex")):
            assert sum(map(choice.model.predict(history), vocabulary)) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("name", [*STRATEGIES, "phrases"])
def test_no_score_depends_on_a_later_word(models, tmp_path, name):
    if name == "phrases":
        models, name = (
            train([build_random_day(0)], tmp_path, [], NgramOptions(2, phrases=20)),
            "hybrid",
        )
    day = extract_utterances(build_random_day(9, 60))
    longest = max(day[30:], key=lambda utterance: len(utterance.words))
    index = day.index(longest)
    modified_day = [
        *day[:index],
        longest._replace(words=(*longest.words[:4], "mox", "mox")),
        *day[:9],
    ]

    def compute_scores(turns):
        strategy = STRATEGIES[name](models, MonitorSettings(window=40))
        return [log for turn in score_day(turns, strategy) for log in turn.log_probabilities]

    prefix_length = sum(len(utterance.words) for utterance in day[:index]) + 4
    assert compute_scores(day)[:prefix_length] == compute_scores(modified_day)[:prefix_length]
    assert compute_scores(day)[prefix_length] != compute_scores(modified_day)[prefix_length]


def test_perplexity_matches_kenlm_and_scores_the_same_words(models):
    day = build_dialogue("L: bax novel bex bix", "W: novel bax", *["L: cax bax dex"] * 3)
    reports = compute_perplexity([day], models)
    oracle = kenlm.Model(str(models.path / "combined.arpa"))
    scores = (score for turn in day.turns for score in oracle.full_scores(turn.text, eos=False))
    log_probabilities = [log for log, _, is_oov in scores if not is_oov]
    assert reports["combined"].total.perplexity == pytest.approx(
        10 ** (-math.fsum(log_probabilities) / 13)
    )
    assert {(report.total.word_count, report.total.oov_rate) for report in reports.values()} == {
        (13, 2 / 15)
    }


def test_adaptive_reduces_perplexity_on_a_new_topic(models):
    reports = compute_perplexity([build_random_day(9)], models)
    assert reports["adaptive"].total.perplexity < 0.8 * reports["combined"].total.perplexity


def test_perplexity_command_loads_strategy_file_and_writes_plot(models, run_command, tmp_path):
    write_transcript(build_random_day(9), tmp_path / "day.json")
    strategy_spec = f"{Path(__file__).parents[1] / 'examples/own_strategy.py'}:HalfAndHalf"
    result = run_command(
        "perplexity", tmp_path / "day.json", "--models", models.path, "--json",
        "--strategy", strategy_spec, "--strategy", "role", "--plot", tmp_path / "plot.svg",
    )  # fmt: skip
    report = json.loads(result.stdout)
    assert set(report[strategy_spec]["model_shares"]) == {"combined+lawyer", "combined+witness"}
    assert report[strategy_spec]["words"] == report["role"]["words"]
    assert "threshold" in (tmp_path / "plot.svg").read_text()
