import random
import re
import shutil
import subprocess
from dataclasses import replace
from itertools import product

import pytest
from rapidfuzz.distance import Levenshtein

from courtscribe.errors import CourtscribeError
from courtscribe.eval.wer import compute_wer
from courtscribe.transcript.formats import read_transcript, write_transcript
from courtscribe.transcript.model import Role, Status, Transcript, create_turn
from courtscribe.transcript.parsing.notes import mark_notes, parse_note
from courtscribe.transcript.tokens import Word, tokenise

requires_sctk = pytest.mark.skipif(not shutil.which("sctk"), reason="sctk is not installed")
WORDS = "Yes, it's the well-known car; No. -- $43,000 10:15 Mr. { / } @ (b) <b> ;; 1998".split()


def generate_day(seed, speaker_count=14):
    """Turns overlap, even those of one speaker, and some have no duration."""
    generator, turns, start = random.Random(seed), [], 30_000.0 * (seed % 2)
    for _ in range(60):
        text = " ".join(generator.choices(WORDS, k=generator.randint(1, 25)))
        start += generator.choice([0, 0.4, 3, 9])
        end = start + generator.choice([0, 1, 8])
        name = f"Ms. N\u00fa\u00f1ez_{generator.randrange(speaker_count)}"
        turns.append(create_turn(name, Role.LAWYER, text, start, end))
    return Transcript("day 1", tuple(turns), status=Status.DRAFT)


def read_source(directory, name, source):
    (directory / name).write_text(source)
    return read_transcript(directory / name)


def format_ctm(text):
    return "".join(f"day 1 {index}.2 0.3 {word}\n" for index, word in enumerate(text.split()))


def count_errors(reference, hypothesis):
    return compute_wer(reference, hypothesis).total.errors


def run_sctk(*arguments):
    return subprocess.run(["sctk", *arguments], capture_output=True, text=True, check=True).stdout


def score_with_both(directory, reference, hypothesis):
    """The numbers of words and errors, from sclite and from `compute_wer`."""
    stm, ctm = directory / "a.stm", directory / "a.ctm"
    write_transcript(reference, stm)
    write_transcript(hypothesis, ctm)
    run_sctk("stmValidator", "-i", stm)
    run_sctk("ctmValidator", "-i", ctm)
    output = run_sctk("sclite", "-r", stm, "stm", "-h", ctm, "ctm", "-o", "rsum", "stdout")
    counts = re.search(r"\| Sum .*", output)[0].replace("|", " ").split()
    total = compute_wer(read_transcript(stm), read_transcript(ctm)).total
    return (int(counts[2]), int(counts[7])), (total.words, total.errors)


@requires_sctk
@pytest.mark.parametrize("seed", range(4))
def test_sclite_agrees_with_wer_on_one_wrong_word(tmp_path, seed):
    reference = generate_day(seed)
    index = next(i for i, turn in enumerate(reference.turns) if "car;" in turn.text)
    turns = list(reference.turns)
    text = turns[index].text.replace("car;", "van", 1).upper()
    turns[index] = replace(turns[index], tokens=tokenise(text))
    actual, expected = score_with_both(tmp_path, reference, replace(reference, elements=turns))
    assert actual == expected and actual[1] == 1


@requires_sctk
@pytest.mark.parametrize("missing_index", range(4))
def test_sclite_agrees_with_wer_if_the_hypothesis_lacks_a_speaker(tmp_path, missing_index):
    texts = ["It cost $20.", "No, never.", "Objection.", "On May 3rd."]
    spoken = ["it cost twenty dollars", "no never", "objection", "on may third"]
    reference, hypothesis = (
        [create_turn(f"S{i}", Role.OTHER, text, i, i + 2) for i, text in enumerate(each)]
        for each in (texts, spoken)
    )
    del hypothesis[missing_index]
    transcripts = (Transcript("day", tuple(turns)) for turns in (reference, hypothesis))
    actual, expected = score_with_both(tmp_path, *transcripts)
    assert actual == expected == (10, len(spoken[missing_index].split()))


@pytest.mark.parametrize(("suffix", "time_column"), [(".stm", 3), (".ctm", 2)])
def test_files_are_sorted_and_read_back(tmp_path, suffix, time_column):
    for seed in range(10):
        day, path = generate_day(seed), tmp_path / f"a{suffix}"
        write_transcript(day, path)
        rows = [line.split() for line in path.read_text().splitlines() if line[0] != ";"]
        assert rows == sorted(rows, key=lambda row: (row[1], float(row[time_column])))
        actual = read_transcript(path)
        assert actual.status is Status.DRAFT
        assert [(t.person, t.text) for t in actual.turns] == [(t.person, t.text) for t in day.turns]


def test_ctm_keeps_word_times_and_confidences(tmp_path):
    words = (Word("$20", 1.0, 1.5, 0.5), Word("each.", 2.0, 2.25, 1.0))
    turn = create_turn("JO", Role.WITNESS, "", 0.5, 3).replace_words(words)
    write_transcript(Transcript("day", (turn,)), tmp_path / "a.ctm")
    (actual,) = read_transcript(tmp_path / "a.ctm").turns
    assert (actual.words, actual.start, actual.end) == (words, 0.5, 3)


@pytest.mark.parametrize("suffix", [".stm", ".ctm"])
def test_only_speech_is_written_and_an_edited_record_overrides_its_comment(tmp_path, suffix):
    turn = create_turn("Jo Park", Role.WITNESS, "That car (indicating).", 1, 2)
    elements = (replace(turn, tokens=mark_notes(turn.tokens)), parse_note("Recess."))
    write_transcript(Transcript("day", elements), tmp_path / f"a{suffix}")
    source = (tmp_path / f"a{suffix}").read_text()
    assert not re.search("indicating|recess", source, re.I)
    (actual,) = read_source(tmp_path, f"a{suffix}", source.replace("car\n", "van\n")).turns
    assert (actual.person, actual.text) == (turn.person, "that van")


def test_nist_conventions_are_not_errors(tmp_path):
    reference = read_source(
        tmp_path,
        "a.stm",
        "day 1 RAY 0 3 <O> (uh) { it's / it is } late\n"
        "day 1 RAY 3 5 <O> IGNORE_TIME_SEGMENT_IN_SCORING\n"
        "day 1 PARK 5 9 <O> (%hesitation) {@ / oh { yes / yeah }} quite\n",
    )
    for text, error_count in [
        ("it is late other talk quite", 0),
        ("uh it's late other talk um oh yeah quite", 0),
        ("it is early other talk quite so", 2),
    ]:
        hypothesis = read_source(tmp_path, "a.ctm", format_ctm(text))
        assert count_errors(reference, hypothesis) == error_count


def test_the_chosen_alternatives_have_the_fewest_errors(tmp_path):
    for seed in range(100):
        generator = random.Random(seed)
        slots = [
            [generator.choices("bcd", k=generator.randint(0, 2)) for _ in range(2)]
            for _ in range(5)
        ]
        words = generator.choices("bcd", k=generator.randint(1, 9))
        text = " ".join("{ " + " / ".join(" ".join(o) or "@" for o in s) + " }" for s in slots)
        reference = read_source(tmp_path, "a.stm", f"day 1 A 0 9 {text}")
        hypothesis = read_source(tmp_path, "a.ctm", format_ctm(" ".join(words)))
        paths = ([word for option in path for word in option] for path in product(*slots))
        expected = min(Levenshtein.distance(path, words) for path in paths)
        assert count_errors(reference, hypothesis) == expected, seed


def test_ctm_alternations_and_overlapping_channels(tmp_path):
    source = (
        "d A 1 .4 was\nd A * * <ALT_BEGIN>\nd A 1.5 .4 it\nd A * * <ALT>\nd A 1.5 .4 that\n"
        "d A * * <ALT_END>\nd A 2 .4 red -6.7\nd B 1.7 .2 no NA\n"
    )
    turns = read_source(tmp_path, "a.ctm", source).turns
    assert [(turn.speaker, turn.text) for turn in turns] == [("A", "was it red"), ("B", "no")]


@pytest.mark.parametrize("time", ["nan", "inf", "-1", "1e400", "1e12", "soon"])
@pytest.mark.parametrize(
    ("name", "line"),
    [("a.stm", "d 1 A {} 9 no"), ("a.stm", "d 1 A 0 {} no"), ("a.ctm", "d 1 1 {} no")],
)
def test_a_bad_time_is_refused_with_its_line(tmp_path, time, name, line):
    with pytest.raises(CourtscribeError, match=f"line 2: '{time}' is not a time"):
        read_source(tmp_path, name, f";; comment\n{line.format(time)}\n")


@pytest.mark.parametrize("text", ["{ a / b", "{ " * 99, "{ " + "(a) " * 99 + "/ b }"])
def test_a_bad_alternation_is_refused_with_its_line(tmp_path, text):
    with pytest.raises(CourtscribeError, match=r"line 1: .*alternation"):
        read_source(tmp_path, "a.stm", f"d 1 A 0 1 {text}\n")
