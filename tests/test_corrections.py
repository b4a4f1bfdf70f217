import re

import pytest
from builders import build_dialogue, create_case_with_days, write_wav
from case_helpers import ApiClient
from click.testing import CliRunner
from style_builders import build_timed_turns, build_words

from courtscribe.case.folder import Case
from courtscribe.case.redact import redact_passage
from courtscribe.case.storage.history import create_edit
from courtscribe.case.suggestions import read_corrections
from courtscribe.case.train import train
from courtscribe.cli.main import main
from courtscribe.lm.lexicon import Lexicon
from courtscribe.postprocessing.corrections import CorrectionMemory, extract_corrections
from courtscribe.postprocessing.formatting import postprocess_turns
from courtscribe.review.editing import rewrite_words
from courtscribe.review.server import create_app
from courtscribe.transcript.formats import write_transcript
from courtscribe.transcript.model import Status, Transcript
from courtscribe.transcript.structure import complete_transcript

_HEARD = (
    "L: Did Officer McCann/0.7 show you Exhibit C 121?",
    "W: He paid 15/0.4 for the coat/0.4 and said yes/0.3 to Smith.",
)
_CORRECTED = (
    "L: Did Officer McFadden show you Exhibit P121?",
    "W: He paid 50 for the goat and said no to Wojciechowski.",
)


def build_draft(*lines):
    return complete_transcript(
        Transcript("day", tuple(build_timed_turns(*lines)), status=Status.DRAFT)
    )


@pytest.fixture(scope="module")
def corrections():
    return list(extract_corrections(build_draft(*_HEARD), build_dialogue(*_CORRECTED)))


@pytest.mark.parametrize(
    ("heard", "expected", "alternative"),
    [
        ("Ask McCann/0.8 now.", "Ask McFadden now.", "McCann"),
        ("Ask Mick/0.6 Can/0.6 now.", "Ask McFadden now.", "Mick Can"),
        ("It was Officer McCann.", None, "McFadden."),
        ("Officer McPhaddon/0.7 show it.", "Officer McFadden show it.", "McPhaddon"),
        ("Officer Kowalski/0.7 show it.", None, None),
        ("See C 121, please.", "See P121, please.", "C 121,"),
        ("See C 122, please.", None, None),
        ("He paid 15/0.4 for it.", None, "50"),
        ("He said yes/0.3 to her.", None, "no"),
        ("It is the coat/0.4 and hat.", "It is the goat and hat.", "coat"),
        ("It is the coat and hat.", None, "goat"),
        ("A coat/0.4 is warm.", None, None),
        ("He spoke to Smith.", None, None),
    ],
)
def test_a_correction_is_repeated_unless_the_speech_is_clear(
    corrections, heard, expected, alternative
):
    words = build_words(heard)
    result = CorrectionMemory(corrections, Lexicon({})).apply_corrections(words)
    assert [word.text for word in result] == (expected or " ".join(w.text for w in words)).split()
    offered = [each.text for word in result for each in word.alternatives]
    assert offered == ([alternative] if alternative else [])


def test_a_name_that_the_case_also_has_needs_the_same_context(corrections):
    memory = CorrectionMemory(corrections, Lexicon({"mccann": 20}))
    assert memory.apply_corrections(build_words("Ask McCann/0.7 now"))[1].text == "McCann"
    assert memory.apply_corrections(build_words("Officer McCann/0.7 show"))[1].text == "McFadden"


@pytest.fixture
def corrected_day(tmp_path):
    directory = create_case_with_days(tmp_path / "case")
    write_wav(directory / "days/day1.wav", [0.0] * 1600)
    day = Case(directory).day("day1")
    write_transcript(build_draft(_HEARD[0], "W: Yes, McCann/0.7 did."), day.draft_path)
    text = day.transcript()
    edit = create_edit("rewrite", text, rewrite_words(text, 0, 2, 3, "McFadden"))
    day.save_edit(edit, day.compute_text_digest())
    return day


def test_a_correction_reaches_the_next_day_through_the_models(corrected_day, tmp_path):
    text = corrected_day.transcript()
    models = train([text], tmp_path / "models", corrections=read_corrections(corrected_day, text))
    (turn,) = postprocess_turns(build_timed_turns("W: I met McCann/0.7 there."), models, True)
    assert turn.text == "I met McFadden there."


def test_a_correction_is_suggested_in_the_rest_of_its_day(corrected_day):
    arguments = ["suggestions", str(corrected_day.case.path), "day1"]
    listing = CliRunner().invoke(main, arguments).stdout
    assert 'McFadden\n    instead of "McCann"' in listing
    assert corrected_day.transcript().turns[1].text == "Yes, McCann did."
    assert (
        CliRunner()
        .invoke(main, [*arguments, "--accept", re.search(r"word-\d+", listing)[0]])
        .exit_code
        == 0
    )
    assert corrected_day.transcript().turns[1].text == "Yes, McFadden did."


def test_the_review_page_accepts_a_suggestion_and_undoes_it(corrected_day):
    client = ApiClient(create_app(corrected_day.case.path, "secret"), "day1")
    items = client.send_request("/suggestions").json["places"]
    (item,) = (each for each in items if each["text"] == "McFadden")
    assert (item["turn"], item["word"]) == (1, 1)
    client.post_edit("accept", "/suggestions", id=item["id"])
    assert corrected_day.transcript().turns[1].text == "Yes, McFadden did."
    assert client.post_edit("accept", "/suggestions", id=item["id"]).status_code == 400
    client.post_edit("undo")
    assert corrected_day.transcript().turns[1].text == "Yes, McCann did."


def test_a_sealed_correction_is_forgotten(corrected_day):
    redact_passage(corrected_day.case, "McFadden")
    day = Case(corrected_day.case.path).day("day1")
    assert read_corrections(day, day.transcript()) == []
