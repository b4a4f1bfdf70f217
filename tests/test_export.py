import random
import re
from dataclasses import replace

import pypdfium2
import pytest
from builders import build_dialogue
from docx import Document

from courtscribe.errors import CourtscribeError
from courtscribe.transcript.formats import read_transcript, write_transcript
from courtscribe.transcript.layout.style import LAYOUTS, Caption, Layout, Style, find_layout
from courtscribe.transcript.model import Role, Status, Transcript, create_turn
from courtscribe.transcript.structure import complete_transcript
from courtscribe.transcript.tokens import Word, convert_words

AMBIGUOUS_WORDS = [
    "Q.", "A.", "A", "Q", "THE", "COURT:", "BY", "MR.", "LEE:", "CERTIFICATE", "Smith:", "12", "1",
    "10:15", "--", "-->", "<b>", "&amp;", "{\\an8}", "\\par", "}", "=1+1", "$43,000", "(b)", "No.",
    "Nguy\u1ec5n", "\u0418\u0432\u0430\u043d", "\u5f20\u4f1f", "\U00020bb7", "\u0930\u093e\u092e",
]  # fmt: skip
SPEAKERS = [
    ("MS. N\u00da\u00d1EZ", Role.LAWYER),
    ("ANN O'NEIL", Role.LAWYER),
    ("\u5f20\u4f1f", Role.LAWYER),
    ("THE COURT", Role.JUDGE),
    ("SPEAKER 4", Role.OTHER),
    ("JO PARK", Role.WITNESS),
    ("\u0418\u0412\u0410\u041d \u041b\u0418", Role.WITNESS),
    ("THE WITNESS", Role.WITNESS),
]
PLAIN_WORDS = "the car was not on my road when we saw its well-known lights".split()


def generate_days(count=25):
    for seed in range(count):
        generator = random.Random(seed)
        yield [
            (
                generator.choice(SPEAKERS),
                " ".join(
                    generator.choices(PLAIN_WORDS * 6 + AMBIGUOUS_WORDS, k=generator.randint(1, 40))
                ),
            )
            for _ in range(generator.randint(1, 14))
        ]


STYLES = {name: Style(layout) for name, layout in LAYOUTS.items()}
STYLES["times"] = Style(Layout(margin_times=True), Caption("A Court", "State v. Roe", "1", "May 2"))
STYLES["condensed"] = Style(Layout(condensed=True, margin_times=True))


def build_timed_draft(utterances):
    turns = (
        create_turn(*speaker, text, 9.0 * index, 9.0 * index + 8)
        for index, (speaker, text) in enumerate(utterances)
    )
    return Transcript("day", tuple(turns), status=Status.DRAFT)


@pytest.fixture(scope="module")
def long_day():
    lines = [
        line
        for index in range(60)
        for line in (
            f"L: Did you see the car number {index} " + "far " * index + "off?",
            f"W: Not {index}.",
        )
    ]
    day = build_dialogue(*lines)
    return build_timed_draft(((turn.speaker, turn.role), turn.text) for turn in day.turns)


@pytest.mark.parametrize(
    ("suffix", "style"),
    [
        *((".txt", name) for name in (*LAYOUTS, "times")),
        *((".pdf", name) for name in ("federal", "times", "condensed")),
        *((suffix, "utah") for suffix in (".docx", ".rtf", ".srt", ".vtt", ".stm", ".json")),
    ],
)
def test_each_format_round_trips_speakers_and_text(tmp_path, suffix, style):
    for utterances in generate_days():
        write_transcript(build_timed_draft(utterances), tmp_path / f"a{suffix}", STYLES[style])
        actual = read_transcript(tmp_path / f"a{suffix}").turns
        assert [(turn.speaker, turn.text) for turn in actual] == [
            (speaker[0], t) for speaker, t in utterances
        ]


def test_ctm_reads_back_word_by_word(tmp_path):
    for utterances in generate_days():
        write_transcript(build_timed_draft(utterances), tmp_path / "a.ctm")
        turns = read_transcript(tmp_path / "a.ctm").turns
        actual = [(turn.speaker, word) for turn in turns for word in turn.text.split()]
        assert actual == [
            (speaker[0], word) for speaker, text in utterances for word in text.split()
        ]


def parse_numbered_rows(rows):
    matches = (re.fullmatch(r" {0,2}(\d\d?)(?: +(.*))?", row.rstrip()) for row in rows)
    return [(int(m[1]), (m[2] or "").split()) for m in matches if m]


def test_a_page_and_line_hold_the_same_words_in_every_format(long_day, tmp_path):
    for name in ("a.txt", "a.pdf", "a.docx"):
        write_transcript(long_day, tmp_path / name)
    write_transcript(long_day, tmp_path / "amicus.txt", STYLES["amicus"])
    write_transcript(long_day, tmp_path / "condensed.pdf", STYLES["condensed"])
    text = parse_numbered_rows((tmp_path / "a.txt").read_text().splitlines())
    pdf = (
        page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(tmp_path / "a.pdf")
    )
    amicus = (tmp_path / "amicus.txt").read_text().splitlines()
    assert len(text) > 250 and len(text) % 25 == 0
    assert parse_numbered_rows(row for page in pdf for row in page.splitlines()) == text
    assert parse_numbered_rows(p.text for p in Document(tmp_path / "a.docx").paragraphs) == text
    assert parse_numbered_rows(amicus) == text
    assert amicus[26] == "0002" and all(0 < len(row) <= 78 for row in amicus)
    positions = [
        [(turn.page, turn.line) for turn in read_transcript(tmp_path / name).turns]
        for name in ("a.txt", "condensed.pdf")
    ]
    assert positions[0] == positions[1]
    *_, last = pypdfium2.PdfDocument(tmp_path / "condensed.pdf")
    index = last.get_textpage().get_text_range()
    assert "car {}:{} ".format(*positions[0][0]) in index and "\nthe " not in index


def test_utahs_columns_and_by_lines(tmp_path):
    objection = ["RAY: Objection.", "J: Overruled."]
    day = build_dialogue(
        "LEE: " + "Was it red? " * 6, "W: No.", *objection, "LEE: Blue?", "W: Yes."
    )
    write_transcript(day, tmp_path / "a.txt", STYLES["utah"])
    page = (tmp_path / "a.txt").read_text().split("\f")[2].split("\n\n")
    assert [row[4:] for row in page[3:12]] == [
        "BY LEE:",
        "    Q.   Was it red? Was it red? Was it red? Was it red? Was it",
        "red? Was it red?",
        "    A.   No.",
        "         RAY:  Objection.",
        "         J:  Overruled.",
        "BY LEE:",
        "    Q.   Blue?",
        "    A.   Yes.",
    ]
    assert "DRAFT" not in "".join(page)


@pytest.mark.parametrize("suffix", [".txt", ".rtf", ".srt", ".vtt", ".stm", ".ctm"])
def test_machine_output_says_that_it_is_a_draft(long_day, tmp_path, suffix):
    write_transcript(long_day, tmp_path / f"a{suffix}")
    assert "uncertified draft" in (tmp_path / f"a{suffix}").read_text().lower()


def test_house_style_and_interruptions_change_only_printed_formats(tmp_path):
    day = build_timed_draft(
        [
            (SPEAKERS[1], "Um, did -- did you, uh, see the the wh- white car,"),
            (SPEAKERS[5], "Uh-huh. I I had had no, no idea, um."),
        ]
    )
    day = replace(day, elements=(replace(day.turns[0], end=9.5), day.turns[1]))
    (tmp_path / "firm.toml").write_text(
        'Based_On = "Plain"\nfillers = false\nlawyers-false-starts = false\n'
    )
    style = Style(find_layout(str(tmp_path / "firm.toml")))
    for name in ("a.txt", "a.json"):
        write_transcript(day, tmp_path / name, style)
    assert [turn.text for turn in read_transcript(tmp_path / "a.txt").turns] == [
        "Did you, see the white car --",
        "Uh-huh. I I had had no, no idea.",
    ]
    assert read_transcript(tmp_path / "a.json").turns == complete_transcript(day).turns


@pytest.mark.parametrize(
    ("line", "message"),
    [("widht = 60", "nearest is 'width'"), ('lines = "25"', "whole number"), ("width = 9", "40")],
)
def test_a_bad_layout_file_is_explained(tmp_path, line, message):
    (tmp_path / "firm.toml").write_text(line)
    with pytest.raises(CourtscribeError, match=rf"firm\.toml.*{message}"):
        find_layout(str(tmp_path / "firm.toml"))


def test_times_and_markup_in_the_timed_formats(tmp_path):
    from meeteval.io import CTM, STM

    words = (Word("<b>$43,000", 3661.5, 3662.0, 0.5), Word("}No.", 3662.0, 3662.25, 1))
    turn = create_turn("A <B>", Role.OTHER, "", 3661.0, 3663.0)
    day = Transcript("day 1", (replace(turn, tokens=convert_words(words)),))
    for suffix in ("srt", "vtt", "rtf", "stm", "ctm"):
        write_transcript(day, tmp_path / f"a.{suffix}")
    assert "01:01:01,500 --> 01:01:02,250" in (tmp_path / "a.srt").read_text()
    assert "<v A &lt;B&gt;>&lt;b&gt;$43,000" in (tmp_path / "a.vtt").read_text()
    assert r"{\*\cxt 01:01:02:00}\}No." in (tmp_path / "a.rtf").read_text()
    assert STM.load(tmp_path / "a.stm").lines[0].begin_time == 3661
    # The spoken words of "$43,000" share its duration.
    *durations, last_duration = (float(x.duration) for x in CTM.load(tmp_path / "a.ctm").lines)
    assert [sum(durations), last_duration] == pytest.approx([0.5, 0.25])
    with pytest.raises(CourtscribeError, match="needs times"):
        write_transcript(build_dialogue("W: No."), tmp_path / "b.srt")
