"""Naming a numbered speaker, and settling a doubt about who spoke."""

from dataclasses import replace

from builders import build_dialogue

from courtscribe.case.storage.masking import Masker
from courtscribe.case.storage.redactions import Redaction
from courtscribe.review.editing import reassign_speaker
from courtscribe.transcript.layout.style import Layout
from courtscribe.transcript.model import Role, SpeakerAlternative
from courtscribe.transcript.structure import complete_transcript


def build_doubtful_day():
    """The second turn may be SPEAKER 2's."""
    first, second, third = build_dialogue("SPEAKER 2: One.", "J: Two.", "SPEAKER 2: Three.").turns
    second = replace(second, speaker_alternative=SpeakerAlternative(first.person, 0.4, "alike"))
    return complete_transcript(replace(build_dialogue(), elements=(first, second, third)))


def test_a_numbered_speaker_is_named_in_every_turn_and_alternative():
    day = reassign_speaker(build_doubtful_day(), 2, "MS. VORN", Role.LAWYER, onward=False)
    assert [turn.speaker for turn in day.turns] == ["MS. VORN", "J", "MS. VORN"]
    assert day.turns[1].speaker_alternative.speaker.label == "MS. VORN"
    masked = Masker([Redaction(phrase=("vorn",))], "day").mask_transcript(day, Layout())
    assert "VORN" not in repr(masked)


def test_choosing_the_same_speaker_settles_the_doubt():
    day = reassign_speaker(build_doubtful_day(), 1, "J", Role.JUDGE, onward=False)
    assert (day.turns[1].speaker, day.turns[1].speaker_alternative) == ("J", None)
