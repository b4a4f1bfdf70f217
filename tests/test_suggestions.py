import pytest
from builders import build_dialogue

from courtscribe.lm.lexicon import Lexicon
from courtscribe.postprocessing.corrections import CorrectionMemory
from courtscribe.postprocessing.suggestions import accept_suggestion, find_suggestions
from courtscribe.transcript.formats import read_transcript, write_transcript
from courtscribe.transcript.model import Block
from courtscribe.transcript.parsing.notes import parse_note
from courtscribe.transcript.structure import complete_transcript

_MEMORY = CorrectionMemory((), Lexicon({}))
_DAY = (
    "MR. LEE: We call Ada Okonkwo.",
    "J: Raise your right hand. Do you swear to tell the truth?",
    "W: I do.",
    "MR. LEE: Is this your lease?",
    "W: It is.",
    "MR. LEE: Your Honor, we offer P12.",
    "MS. DAY: No objection.",
    "J: It's admitted.",
    "MR. LEE: Nothing further.",
    "J: Let's take a ten-minute break.",
    "MS. DAY: You signed it late?",
    "W: Yes.",
    "MS. DAY: Nothing further.",
    "MR. LEE: Why was that?",
    "W: I was away.",
)


def build_day(*lines):
    day = build_dialogue(*lines)
    return complete_transcript(day)


def list_typed_texts(day):
    return [e.text for e in day.elements if isinstance(e, Block) and not e.is_generated]


def test_events_are_offered_and_enter_the_record_only_when_accepted(tmp_path):
    day = build_day(*_DAY)
    suggestions = find_suggestions(day, _MEMORY)
    assert [(each.turn_index, each.text) for each in suggestions] == [
        (2, "(W duly sworn.)"),
        (3, "DIRECT EXAMINATION BY MR. LEE:"),
        (7, "(Exhibit P12 admitted into evidence.)"),
        (9, "(Recess taken.)"),
        (10, "CROSS-EXAMINATION BY MS. DAY:"),
        (13, "REDIRECT EXAMINATION BY MR. LEE:"),
    ]
    assert list_typed_texts(day) == []
    for index, suggestion in enumerate(suggestions, 1):
        day = complete_transcript(accept_suggestion(day, suggestion))
        assert find_suggestions(day, _MEMORY) == suggestions[index:]
    write_transcript(day, tmp_path / "day.txt")
    assert set(list_typed_texts(day)) <= set(
        list_typed_texts(read_transcript(tmp_path / "day.txt"))
    )


def test_a_parenthetical_takes_the_reporter_s_own_wording():
    examples = [
        parse_note("Plaintiff Exhibit No. P7 received."),
        parse_note("Plaintiff Exhibit No. P8 admitted."),
        parse_note("Defense Exhibit DX3 admitted."),
    ]
    (suggestion,) = find_suggestions(build_day(*_DAY[5:8]), _MEMORY, examples)
    assert suggestion.text == "(Plaintiff Exhibit No. P12 admitted.)"


@pytest.mark.parametrize(
    "lines",
    [
        ("L: We offer P12.", "J: It is not admitted."),
        ("L: We offer P12.", "J: Was that admitted?"),
        ("L: We offer P12.", "W: She is admitted."),
        ("J: Should we take a break?",),
        ("L: Did you raise your right hand?", "L: Strike that."),
    ],
)
def test_words_that_only_mention_an_event_suggest_nothing(lines):
    assert find_suggestions(build_day(*lines), _MEMORY) == []
