import random
from dataclasses import replace

import pytest

from courtscribe.errors import CourtscribeError
from courtscribe.text.timecodes import format_millisecond_timecode
from courtscribe.transcript.formats import read_transcript, write_transcript
from courtscribe.transcript.model import (
    Block,
    BlockKind,
    Role,
    Status,
    Transcript,
    Turn,
    create_turn,
)
from courtscribe.transcript.parsing.notes import mark_notes, parse_note
from courtscribe.transcript.structure import is_generated
from courtscribe.transcript.tokens import join_tokens, tokenise


def read_source(directory, source, suffix=".vtt"):
    (directory / f"a{suffix}").write_text(source)
    transcript = read_transcript(directory / f"a{suffix}")
    line_count = sum(bool(line.strip()) for line in source.splitlines())
    assert sum(transcript.report.line_counts.values()) == line_count
    return transcript


def read_cues(directory, *cues, suffix=".srt"):
    """Each cue is (start, end, text), or a text that lasts for one second."""
    blocks = ["WEBVTT\n"] * (suffix == ".vtt")
    for index, cue in enumerate(cues):
        *times, text = (index, index + 1, cue) if isinstance(cue, str) else cue
        timing = " --> ".join(map(format_millisecond_timecode, times))
        blocks.append(f"{index + 1}\n{timing}\n{text}\n")
    return read_source(directory, "\n".join(blocks), suffix)


def list_elements(transcript):
    return [
        (element.speaker if isinstance(element, Turn) else None, join_tokens(element.tokens))
        for element in transcript.elements
        if not is_generated(element)
    ]


def list_warning_locations(transcript):
    return [warning.location for warning in transcript.report.warnings]


@pytest.mark.parametrize(
    "timing",
    [
        "0:0:1.5 --> 0:1:2.25",
        "00:01.500-->01:02.250 align:start",
        "00:00:01,500000 --> 00:01:02,250000",
        "00:00:01:500 --> 00:01:02:250",
        "00:00:01,500 \u2014> 00:01:02,250",
        "1.5 --> 62.25",
    ],
)
def test_times_of_any_precision(tmp_path, timing):
    (turn,) = read_source(tmp_path, f"WEBVTT\n\n{timing}\n \n<v Jo Park>No.</v>\n").turns
    assert (turn.speaker, turn.text, turn.start, turn.end) == ("Jo Park", "No.", 1.5, 62.25)


@pytest.mark.parametrize("start", ["nan", "inf", "-00:00:01,000", "99999:00:00,000", "1e999", ""])
def test_a_bad_time_is_refused_with_its_line(tmp_path, start):
    source = f"1\n0:01 --> 0:02\nLEE: Who?\n\n2\n{start} --> 00:00:03,000\nPARK: Me.\n"
    with pytest.raises(CourtscribeError, match="line 6"):
        read_source(tmp_path, source, ".srt")


def test_every_line_is_accounted_for(tmp_path):
    source = (
        "WEBVTT\nKind: captions\n\nDay two\n\nfirst\n0:01 --> 0:02\n<v Jo>It was\n\n1998\n\n"
        "NOTE checked\nby Tom\n\nsecond\n0:02 --> 0:03\n(door slams)\n"
    )
    transcript = read_source(tmp_path, source)
    assert list_elements(transcript) == [
        (None, "Day two"),
        ("Jo", "It was 1998"),
        (None, "(door slams)"),
    ]
    expected = {"speech": 2, "structure": 1, "verbatim": 1, "page furniture": 8}
    assert transcript.report.line_counts == expected
    assert list_warning_locations(transcript) == ["line 4"]


def test_rolling_captions_give_each_word_once_and_keep_a_real_repeat(tmp_path):
    cues, previous = [], " "
    for index, line in enumerate(["was it red", "no", "no", "was it red"]):
        tagged = line.replace(" it", f"<00:00:0{3 * index}.500><c> it</c>")
        cues.append((3 * index, 3 * index + 2.99, f"{previous}\n{tagged}"))
        cues.append((3 * index + 2.99, 3 * index + 3, f"{line}\n "))
        previous = line
    for variant in (cues, cues[::2]):
        (turn,) = read_cues(tmp_path, *variant, suffix=".vtt").turns
        assert turn.text == "was it red no no was it red"
        starts = [word.start for word in turn.words]
        assert starts[:2] + starts[3:7] == [0, 0.5, 3, 6, 9, 9.5]


@pytest.mark.parametrize("tags", ["<u>{}</u>", '<font color="#00ff00">{}</font>'])
def test_highlighted_words_give_each_sentence_once(tmp_path, tags):
    utterances = [("A", "Who locked it?"), ("A", "Who locked it?"), ("B", "No."), ("B", "No.")]
    cues = []
    for speaker, text in utterances:
        words = text.split()
        for index, word in enumerate(words):
            cues += [f"[{speaker}]: {text}"] * (index == 2)
            cues.append(f"[{speaker}]: {text.replace(word, tags.format(word))}")
    transcript = read_cues(tmp_path, *cues)
    assert list_elements(transcript) == utterances
    assert [word.start for word in transcript.turns[1].words] == [4, 5, 7]


@pytest.mark.parametrize(
    "cues",
    [
        ["LEE: Who", "LEE: Who locked", "LEE: Who locked it?", "PARK: No.", "PARK: No."],
        ["LEE: Who", "LEE: locked", "LEE: it?", "PARK: No.", "PARK: No."],
    ],
)
def test_word_by_word_cues(tmp_path, cues):
    transcript = read_cues(tmp_path, *cues)
    assert list_elements(transcript) == [("LEE", "Who locked it?"), *[("PARK", "No.")] * 2]
    assert [word.start for word in transcript.turns[0].words] == [0, 1, 2]


def test_repeats_in_ordinary_cues_survive(tmp_path):
    texts = ["No.", "No.", "No. I did not.", "Why?", "Why?", "Why?"]
    assert read_cues(tmp_path, *texts).turns[0].text == " ".join(texts)


def test_labels_and_timestamps_in_cues_of_their_own(tmp_path):
    cues = [(0, 5, "<v >(5 seconds pause)")]
    for start, name, text in ((5, "S00", "Whose gate&#x27;s that?"), (9, "S01", "Mine.")):
        parts = (f"{name}: ", f"[00:00:0{start}]", text)
        cues += [(start, start + 3, f"<v {name}>{part}") for part in parts]
    assert list_elements(read_cues(tmp_path, *cues, suffix=".vtt")) == [
        (None, "(5 seconds pause)"),
        ("S00", "Whose gate's that?"),
        ("S01", "Mine."),
    ]


@pytest.mark.parametrize(
    "cues",
    [
        [">> Was it", "red?", ">> No.", ">>Blue?"],
        ["Was it red? &gt;&gt; No. &gt;&gt; Blue?"],
        ["- Was it red?\n- No.", "-Blue?"],
        ["Was it red?\n\u2013 No.", "- Blue?"],
    ],
)
def test_unnamed_speakers_alternate(tmp_path, cues):
    transcript = read_cues(tmp_path, *cues)
    expected = [("SPEAKER 1", "Was it red?"), ("SPEAKER 2", "No."), ("SPEAKER 1", "Blue?")]
    assert list_elements(transcript) == expected
    assert list_warning_locations(transcript) == ["line 3"]


def test_a_dash_within_a_sentence_is_speech(tmp_path):
    transcript = read_cues(tmp_path, "MR. LEE: It was\n- or seemed - red, at\n-5 degrees.")
    assert list_elements(transcript) == [("MR. LEE", "It was - or seemed - red, at -5 degrees.")]


@pytest.mark.parametrize(
    "name",
    [
        "jo.park@example.com",
        "jo's iPad",
        "Park, Jo",
        "+1 555 010 0199",
        "(555) 010-0199",
        "iPhone (2)",
        "[Ext] Jo Park",
        "\U0001f642 Jo",
        "Phone",
        "Jo Park | Park, Ray and Holt LLP | New York Office",
    ],
)
def test_meeting_display_names(tmp_path, name):
    transcript = read_cues(tmp_path, "Tom Ray: Who?", f"{name}: Me.", "Tom Ray: Why?")
    assert [turn.speaker for turn in transcript.turns] == ["Tom Ray", name, "Tom Ray"]


def test_questions_and_answers(tmp_path):
    transcript = read_cues(tmp_path, "Q. Who?", "A. Me.", "Q. Why?\nA. It was late.")
    assert [turn.speaker for turn in transcript.turns] == ["Q", "A", "Q", "A"]


@pytest.mark.parametrize("text", ["Yes.\nJo Park: No.", "Yes.\nYes. MR. LEE: No."])
def test_a_possible_label_is_reported_with_its_line(tmp_path, text):
    transcript = read_cues(tmp_path, "MR. LEE: He said: go.", f"MS. RAY: {text}")
    assert len(transcript.turns) == 2
    assert list_warning_locations(transcript) == ["line 8"]


@pytest.mark.parametrize("suffix", [".srt", ".vtt"])
def test_notes_and_blocks_read_back(tmp_path, suffix):
    answer = create_turn("JO PARK", Role.WITNESS, "That one (indicating).", 9, 11)
    elements = (
        Block(BlockKind.VERBATIM, tokenise("COVER")),
        Block(BlockKind.SWORN, tokenise("JO PARK, having been sworn, testified as follows:")),
        Block(BlockKind.HEADING, tokenise("DIRECT EXAMINATION")),
        create_turn("MR. LEE", Role.LAWYER, "Which?", 5, 8, label=tokenise("MR. LEE (via Zoom):")),
        replace(answer, tokens=mark_notes(answer.tokens)),
        parse_note("Exhibit 4 was marked."),
    )
    write_transcript(Transcript("day", elements, status=Status.DRAFT), tmp_path / f"a{suffix}")
    actual = read_transcript(tmp_path / f"a{suffix}")
    assert list_elements(actual) == list_elements(Transcript("day", elements[1:2] + elements[3:]))
    assert (actual.elements[0].kind, actual.elements[-1].exhibit) == (BlockKind.SWORN, "4")
    assert join_tokens(actual.turns[0].label) == "MR. LEE (via Zoom):"
    assert actual.turns[1].text == "That one."
    assert (actual.status, actual.report.warnings) == (Status.DRAFT, ())


WORDS = (
    "no. no. no. far far far - -- >> >>No Q. A. A: LEE: (b) [sic] (indicating) [0:01] 12 --> <u> "
    "&amp; {\\an8} NOTE WEBVTT 0:01 [A]: (yes no)"
).split()
NAMES = ["LEE", "MS. RAY", "1", "FOR THE STATE", "A B C", "#4 <B>", "J " + "LONG " * 9 + "NAME"]


@pytest.mark.parametrize("suffix", [".srt", ".vtt"])
def test_random_overlapping_transcripts_read_back(tmp_path, suffix):
    for seed in range(150):
        generator, elements, start, ends = random.Random(seed), [], 0.0, {}
        vocabulary = generator.sample(WORDS, generator.choice([1, 3, len(WORDS)]))
        for _ in range(generator.randint(1, 8)):
            text = " ".join(generator.choices(vocabulary, k=generator.randint(1, 30))) + "."
            name = generator.choice(NAMES)
            start = max(start + generator.uniform(1, 12), ends.get(name, 0))
            ends[name] = start + generator.uniform(0, 20)
            elements.append(create_turn(name, Role.OTHER, text, start, ends[name]))
            elements += [parse_note("Recess.")] * generator.choice([0, 0, 1, 2])
        transcript = Transcript("day", tuple(elements))
        write_transcript(transcript, tmp_path / f"a{suffix}")
        actual = read_transcript(tmp_path / f"a{suffix}")
        assert list_elements(actual) == list_elements(transcript), seed
