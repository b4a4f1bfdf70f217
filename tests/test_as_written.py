import json

import jiwer
import pytest
from builders import build_dialogue
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from courtscribe.cli.main import main
from courtscribe.eval.as_written import count_written_edits


def count_by_kind(reference, hypothesis):
    report = count_written_edits(*(build_dialogue(f"W: {t}") for t in (reference, hypothesis)))
    return {kind: count for kind, count in report.counts.items() if count}


@pytest.mark.parametrize(
    ("reference", "hypothesis", "expected"),
    [
        ("No, Your Honor.", "No. Your Honor.", {"punctuation": 1}),
        ("if the Court permits", "if the court permits", {"capitals": 1}),
        ("about 3 percent", "about three percent", {"numbers": 1}),
        ("about 3 percent of it", "about 3% of it", {"numbers": 2}),
        ("in 2004, when", "in 2004 when", {"punctuation": 1}),
        ("I was -- it was", "I was it was", {"dashes": 1}),
        ("an Asian-American girl", "an Asian American girl", {"punctuation": 2}),
        ("the red door", "a red", {"words": 2}),
        ("it\u2019s \u201cred\u201d\u2014or blue", 'it\'s "red" -- or blue', {}),
        ("", "one two", {"words": 2}),
    ],
)
def test_each_edit_has_its_kind(reference, hypothesis, expected):
    assert count_by_kind(reference, hypothesis) == expected


_TEXTS = st.lists(st.sampled_from(["a", "A", "a,", "b.", "--", "3", "three"]), min_size=1)


@settings(max_examples=60)
@given(_TEXTS.map(" ".join), _TEXTS.map(" ".join))
def test_kinds_add_up_to_jiwer_on_unnormalised_text(reference, hypothesis):
    oracle = jiwer.process_words(reference, hypothesis)
    expected = oracle.substitutions + oracle.deletions + oracle.insertions
    assert sum(count_by_kind(reference, hypothesis).values()) == expected


def test_the_command_counts_structure_even_beside_a_misheard_word(tmp_path):
    official, draft = tmp_path / "official.txt", tmp_path / "draft.txt"
    opening = "BY MR. LEE:\nQ. Did you go?\nA. Yes.\n"
    official.write_text(opening + "Q. And then --\nTHE COURT: Slow down.\n")
    draft.write_text(opening + "MR. LEE: End then --\nTHE COURT: Slow down.\n")
    result = CliRunner().invoke(main, ["wer", str(official), str(draft), "--as-written", "--json"])
    report = json.loads(result.stdout)
    assert (report["corrections"], report["tokens"]) == (2, 9)
    assert (report["kinds"]["words"], report["kinds"]["structure"]) == (1, 1)
    assert report["kinds"]["paragraphs"] is None
