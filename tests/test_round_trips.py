"""What survives writing a transcript and reading it again."""

from dataclasses import replace
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transcript_strategies import draw_edited_transcript, draw_transcript

from courtscribe.transcript.formats import WRITABLE_SUFFIXES, read_transcript, write_transcript
from courtscribe.transcript.layout.style import LAYOUTS, Layout, Style
from courtscribe.transcript.model import BlockKind, Role, Status, Transcript, Turn, create_turn
from courtscribe.transcript.speakers import read_speakers
from courtscribe.transcript.steps import apply_steps, compute_steps, invert_steps
from courtscribe.transcript.structure import get_label, infer_structure
from courtscribe.transcript.tokens import join_tokens

PAGED_SUFFIXES = [".txt", ".pdf", ".docx", ".json"]
TIMED_DIALOGUE = (
    create_turn("MS. LEE", Role.LAWYER, "Were you there?", 1.0, 2.0),
    create_turn("THE WITNESS", Role.WITNESS, "No, never.", 3.0, 4.0),
)


def convert_transcript(transcript, path, layout=Layout()):
    write_transcript(transcript, path, Style(layout))
    return read_transcript(path)


def describe_tokens(tokens):
    return [(token.text, token.is_spoken, token.starts_paragraph) for token in tokens]


def describe_proceedings(transcript):
    """Every element but the covers, certificates and opening heading that a layout may add."""
    return [
        (element.kind, element.speaker, element.role, describe_tokens(element.tokens))
        if isinstance(element, Turn)
        else (element.kind, element.text, element.speaker, element.examination, element.exhibit)
        for element in transcript.elements
        if element.kind is not BlockKind.VERBATIM
        and join_tokens(element.tokens) != "P R O C E E D I N G S"
    ]


def list_verbatim_texts(transcript):
    return [element.text for element in transcript.elements if element.kind is BlockKind.VERBATIM]


def list_citations(transcript):
    return [
        (token.text, token.position.page, token.position.line)
        for element in transcript.elements
        for token in (*get_label(element), *element.tokens)
    ]


@pytest.mark.parametrize(
    ("suffix", "layout"),
    [
        *((".txt", name) for name in ("federal", "new-york", "amicus", "plain")),
        *((suffix, "utah") for suffix in (".pdf", ".docx", ".rtf")),
    ],
)
@settings(max_examples=15)
@given(transcript=draw_transcript())
def test_documents_keep_every_element(tmp_path_factory, suffix, layout, transcript):
    path = tmp_path_factory.getbasetemp() / f"day{suffix}"
    actual = convert_transcript(transcript, path, LAYOUTS[layout])
    assert describe_proceedings(actual) == describe_proceedings(transcript)
    assert all(text in list_verbatim_texts(actual) for text in list_verbatim_texts(transcript))
    assert actual.is_draft == transcript.is_draft
    assert not actual.report.warnings
    if suffix == ".rtf":
        assert [turn.start for turn in actual.turns] == [turn.start for turn in transcript.turns]


@pytest.mark.parametrize("suffix", [".srt", ".vtt", ".stm", ".ctm"])
@settings(max_examples=15)
@given(transcript=draw_transcript())
def test_timed_formats_keep_speakers_words_and_times(tmp_path_factory, suffix, transcript):
    actual = convert_transcript(transcript, tmp_path_factory.getbasetemp() / f"day{suffix}")
    actual_words, expected_words = (
        [(turn.speaker, word) for turn in each.turns for word in turn.text.split()]
        for each in (actual, transcript)
    )
    assert actual_words == expected_words
    assert actual.turns[0].start == transcript.turns[0].start
    assert {turn.start for turn in actual.turns} <= {turn.start for turn in transcript.turns}
    assert actual.is_draft == transcript.is_draft


@settings(max_examples=20)
@given(transcript=draw_transcript())
def test_json_keeps_everything(tmp_path_factory, transcript):
    assert convert_transcript(transcript, tmp_path_factory.getbasetemp() / "day.json") == transcript


@settings(max_examples=12)
@given(transcript=draw_transcript(), suffixes=st.permutations(PAGED_SUFFIXES))
def test_source_pages_and_lines_are_kept(tmp_path_factory, transcript, suffixes):
    directory = tmp_path_factory.getbasetemp()
    actual = source = convert_transcript(transcript, directory / "a.txt", Layout(12, 45))
    for suffix in suffixes:
        actual = convert_transcript(actual, directory / f"b{suffix}")
        assert list_citations(actual) == list_citations(source), suffix
        assert describe_proceedings(actual) == describe_proceedings(source), suffix


@pytest.mark.parametrize(
    "name",
    [
        "harvard-trial/day02.pdf",
        "new-york-trial/2024-04-22.txt",
        "transcript-layouts/texas-argument-only.txt",
    ],
)
def test_real_pages_and_lines_are_kept(shared_data_directory, tmp_path, name):
    source = read_transcript(shared_data_directory / name)
    for suffix in PAGED_SUFFIXES:
        actual = convert_transcript(source, tmp_path / f"day{suffix}")
        assert list_citations(actual) == list_citations(source), suffix
    condensed = convert_transcript(source, tmp_path / "condensed.pdf", Layout(condensed=True))
    assert describe_proceedings(condensed) == describe_proceedings(source)


def test_real_inquiry_days_gain_no_speakers_as_pages(shared_data_directory, tmp_path):
    directory = shared_data_directory / "post-office-inquiry"
    for path in sorted(directory.glob("2*.txt"))[::25]:
        source = read_transcript(path, read_speakers(directory / "speakers.csv"))
        actual = convert_transcript(source, tmp_path / "day.txt")
        assert [(turn.speaker, turn.text) for turn in actual.turns] == [
            (turn.speaker, turn.text) for turn in source.turns
        ]


@pytest.mark.parametrize("status", [Status.DRAFT, Status.SUPPLIED])
def test_every_pair_of_formats_keeps_the_draft_status(tmp_path, status):
    transcript = Transcript("day", TIMED_DIALOGUE, status=status)
    sources = {
        suffix: convert_transcript(transcript, tmp_path / f"a{suffix}")
        for suffix in WRITABLE_SUFFIXES
    }
    for first, second in product(WRITABLE_SUFFIXES, repeat=2):
        # Pages hold no times, and the timed formats require them.
        source = sources[first]
        elements = (
            replace(e, start=1.0, end=2.0) if isinstance(e, Turn) else e for e in source.elements
        )
        if source.turns[0].start is None:
            source = replace(source, elements=tuple(elements))
        actual = convert_transcript(source, tmp_path / f"b{second}")
        assert actual.is_draft == transcript.is_draft, (first, second)


@settings(max_examples=60)
@given(st.data())
def test_steps_give_the_new_transcript_and_their_inverses_the_old(data):
    old = data.draw(draw_transcript())
    new = data.draw(draw_edited_transcript(old))
    steps = compute_steps(old, new)
    assert infer_structure(apply_steps(old, steps)) == new
    assert infer_structure(apply_steps(new, invert_steps(steps))) == old


def test_convert_backs_up_only_a_file_that_a_person_wrote(run_command, tmp_path):
    source, output = tmp_path / "day.json", tmp_path / "day.txt"
    write_transcript(Transcript("day", TIMED_DIALOGUE), source)

    def convert_and_list_backups():
        result = run_command("convert", source, "-o", output)
        assert result.exit_code == 0, result.output
        return ".bak" in result.output, [p.read_text() for p in sorted(tmp_path.glob("*.bak"))]

    output.write_text("My notes")
    assert convert_and_list_backups() == (True, ["My notes"])
    assert convert_and_list_backups() == (False, ["My notes"])
    output.write_text(corrected := output.read_text().replace("never", "not once"))
    assert convert_and_list_backups() == (True, ["My notes", corrected])
    assert "never" in output.read_text()
