import json

import jiwer
import meeteval
import pytest
from builders import build_dialogue
from hypothesis import given
from hypothesis import strategies as st

from courtscribe.case.train import train
from courtscribe.eval.alignment import format_error_lines
from courtscribe.eval.significance import compute_confidence_interval, run_paired_test
from courtscribe.eval.wer import ErrorCounts, compute_wer
from courtscribe.transcript.formats import write_transcript


def generate_days(speakers):
    text = st.lists(st.sampled_from("abcd"), min_size=1, max_size=6).map(" ".join)
    lines = st.tuples(st.sampled_from(speakers), text).map(": ".join)
    return st.lists(lines, min_size=1, max_size=6).map(
        lambda turn_lines: build_dialogue(*turn_lines)
    )


def group_text_by_speaker(day):
    names = {turn.speaker for turn in day.turns}
    return {
        name: " ".join(turn.text for turn in day.turns if turn.speaker == name) for name in names
    }


@given(generate_days("LWJ"), generate_days("XYZ"))
def test_error_counts_match_jiwer_and_meeteval(reference, hypothesis):
    report = compute_wer(reference, hypothesis)
    texts = [" ".join(turn.text for turn in day.turns) for day in (reference, hypothesis)]
    oracle = jiwer.process_words(*texts)
    assert report.total == ErrorCounts(
        len(texts[0].split()), oracle.substitutions, oracle.deletions, oracle.insertions
    )
    assert report.total.errors == meeteval.wer.siso_word_error_rate(*texts).errors
    permuted = meeteval.wer.cp_word_error_rate(
        group_text_by_speaker(reference), group_text_by_speaker(hypothesis)
    )
    assert report.speaker_attributed.errors == permuted.errors
    assert (
        sum(report.roles.values(), ErrorCounts())
        == sum(report.speakers.values(), ErrorCounts())
        == report.total
    )


def test_wrong_speaker_is_counted_when_the_words_are_correct():
    report = compute_wer(
        build_dialogue("L: Were you there?", "W: No."), build_dialogue("L: Were you there? No.")
    )
    assert (report.total.errors, report.speaker_attributed.errors, report.wrong_speaker_words) == (
        0,
        2,
        1,
    )


def test_insertion_is_assigned_to_the_turn_that_contains_it():
    report = compute_wer(
        build_dialogue("L: were you", "W: no"), build_dialogue("L: were you", "W: well no")
    )
    assert (report.roles["witness"].insertions, report.roles["lawyer"].insertions) == (1, 0)


@pytest.mark.parametrize("normaliser", ["verbatim", "whisper"])
def test_reversed_answers_are_counted_with_every_normaliser(normaliser):
    reference = build_dialogue("L: first", "W: Uh-huh.", "L: then", "W: No.", "L: last", "W: Yes.")
    hypothesis = build_dialogue(
        "L: first", "W: Huh-uh.", "L: then", "W: Yes, sir.", "L: last", "W: Yeah."
    )
    assert compute_wer(reference, hypothesis, normaliser).reversed_answers == 2
    assert (
        compute_wer(
            build_dialogue("W: Never."), build_dialogue("W: Yep."), normaliser
        ).reversed_answers
        == 1
    )


def test_case_terms_are_rare_words_of_earlier_days(tmp_path):
    models = train([build_dialogue("L: the subpostmaster and Okonkwo")], tmp_path)
    reference = build_dialogue("W: the subpostmaster Okonkwo Szabo")
    hypothesis = build_dialogue("W: a subpostmaster oh go")
    report = compute_wer(reference, hypothesis, models=models)
    assert (report.term_errors.words, report.term_errors.errors) == (2, 1)
    assert next(format_error_lines(reference, report.pairs)) == "W: [the -> a] subpostmaster"


def test_wer_command_accepts_empty_reference_or_hypothesis(run_command, tmp_path):
    write_transcript(build_dialogue("W: one more word"), tmp_path / "full.json")
    (tmp_path / "none.json").write_text("[]")
    (tmp_path / "blank.txt").write_text("")
    for names, expected in (
        (("full.json", "none.json"), (1, 3, 0)),
        (("blank.txt", "full.json"), (3, 0, 3)),
        (("none.json", "blank.txt"), (0, 0, 0)),
    ):
        report = json.loads(
            run_command("wer", *(tmp_path / name for name in names), "--json").stdout
        )
        assert (report["wer"], report["deletions"], report["insertions"]) == expected


def test_confidence_interval_matches_the_binomial_for_one_word_turns():
    low, high = compute_confidence_interval([1] * 100 + [0] * 900, [1] * 1000)
    half_width = 1.96 * (0.1 * 0.9 / 1000) ** 0.5
    assert (low, high) == pytest.approx((0.1 - half_width, 0.1 + half_width), abs=0.003)


def test_paired_test_distinguishes_a_consistent_gain_from_an_outlier():
    baseline_errors, word_counts = [5, 0, 9, 2] * 10, [20] * 40
    assert (
        run_paired_test(
            baseline_errors, [errors + 1 for errors in baseline_errors], word_counts
        ).p_value
        < 0.01
    )
    assert run_paired_test(baseline_errors, [45, *baseline_errors[1:]], word_counts).p_value > 0.3
    assert run_paired_test(baseline_errors, baseline_errors, word_counts).p_value == 1
