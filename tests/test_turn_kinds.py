"""Each line is `KIND SPEAKER: words`, where the kind is Q, A or C for colloquy. Model-written."""

import pytest
from builders import build_dialogue

from courtscribe.transcript.structure import complete_transcript

_OPENING = ("Q L: Were you there?", "A W: Yes.")


@pytest.mark.parametrize(
    "lines",
    [
        ("Q L: And after that you --", "C J: Slow down, please.", "Q L: You left?", "A W: I did."),
        (
            "Q L: Turn to the second page.",
            "C J: Which binder?",
            "C L: The red one.",
            "C W: Got it.",
        ),
        ("Q L: Who said so?", "C M: Objection.", "C J: Overruled.", "A W: My brother."),
        (
            "Q L: Who said so?",
            "C M: Objection.",
            "C J: Sustained.",
            "Q L: You knew.",
            "C M: I object.",
        ),
        ("C J: How far away were you?", "C W: Ten feet.", "Q L: Go on.", "A W: I ran."),
        ("C L: May I approach, Your Honor?", "C J: You may."),
        ("C L: We offer Exhibit 4.", "C M: No objection.", "C J: Admitted."),
        ("C L: Can we zoom in on the top?", "Q L: Is that your name?", "A W: It is."),
        ("C M: We'll stipulate.", "C W: Thank you."),
        ("C L: Nothing further.", "C J: Cross.", "Q M: Good morning.", "A W: Good morning."),
    ],
)
def test_kinds_follow_from_the_words_and_the_context(lines):
    lines = (*_OPENING, *lines)
    turns = complete_transcript(build_dialogue(*(line[2:] for line in lines))).turns
    assert [f"{turn.kind[0].upper()} {turn.speaker}: {turn.text}" for turn in turns] == list(lines)
