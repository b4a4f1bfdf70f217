import gc
import weakref
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyannote.database.util import load_rttm
from voice_builders import build_drafts, create_diarizer, diarize_lines

from courtscribe.diarization import diarizer as diarizer_module
from courtscribe.diarization.addresses import suggest_names
from courtscribe.diarization.draft_turns import build_draft_turns
from courtscribe.diarization.hmm import compute_posteriors
from courtscribe.diarization.profiles import build_profiles, read_voice_spans, write_voice_spans
from courtscribe.errors import CourtscribeError
from courtscribe.transcript.formats import write_transcript
from courtscribe.transcript.model import Role, Speaker, Transcript, create_turn
from courtscribe.transcript.tokens import Word

QUESTION = "Where were you on the night of the fire, and who else was there?"
ANSWER = "I was at home with my sister and we stayed in all night."
RULING = "Sustained. The jury will disregard the last remark of the witness."
EXAMINATION = [f"L: {QUESTION}", f"W: {ANSWER}"] * 3
TWO_LAWYERS = [f"L: {QUESTION}", f"W: {ANSWER}", f"M: {QUESTION}", f"W: {ANSWER}"] * 2


def get_speakers(turns):
    return [turn.speaker for turn in turns]


def name_turns(turns, *names):
    """Give SPEAKER 1 the first of `names`, and so on."""
    return [replace(t, person=Speaker(names[int(t.speaker[-1]) - 1], t.role)) for t in turns]


def test_posteriors_equal_a_sum_over_every_path():
    rng = np.random.default_rng(0)
    likelihoods, changes = rng.random((5, 3)), rng.random(5)
    expected = np.zeros((5, 3))
    for path in product(range(3), repeat=5):
        steps = zip(pairwise(path), changes[1:], strict=True)
        prior = np.prod([1 - change if a == b else change / 2 for (a, b), change in steps])
        expected[range(5), path] += prior * likelihoods[range(5), path].prod()
    expected /= expected.sum(1, keepdims=True)
    assert compute_posteriors(likelihoods, changes) == pytest.approx(expected)


def test_voices_are_counted_numbered_and_given_roles():
    lines = [*EXAMINATION, f"J: {RULING}", *EXAMINATION[:2]]
    turns = diarize_lines(lines)
    people = {
        "L": ("SPEAKER 1", "lawyer"),
        "W": ("SPEAKER 2", "witness"),
        "J": ("SPEAKER 3", "judge"),
    }
    assert [(t.speaker, t.role, t.text) for t in turns] == [(*people[s[0]], s[3:]) for s in lines]
    assert not any(turn.speaker_alternative for turn in turns)


def test_roles_hold_where_the_final_words_lack_question_marks():
    diarizer = create_diarizer()
    turns = [turn.slice_words(0, -1) for turn in diarize_lines(EXAMINATION[:4], diarizer)]
    assert [turn.role for turn in diarizer.relabel_turns(turns)] == ["lawyer", "witness"] * 2


def test_one_person_is_not_split():
    assert set(get_speakers(diarize_lines([f"W: {ANSWER}", f"W: {RULING}"] * 20))) == {"SPEAKER 1"}


@pytest.mark.parametrize("speaker_count", [1, 2, 3])
def test_a_given_speaker_count_holds(speaker_count):
    turns = diarize_lines(TWO_LAWYERS, create_diarizer(speaker_count=speaker_count))
    assert len(set(get_speakers(turns))) == speaker_count


def test_a_speaker_count_without_a_shared_track_is_an_error(tmp_path):
    with pytest.raises(CourtscribeError, match="list everyone who shares"):
        create_diarizer(tmp_path, ["1,A,judge"], speaker_count=2)


@pytest.mark.parametrize("context", [EXAMINATION, []])
def test_a_lone_answer_goes_to_the_witness_even_in_the_lawyers_voice(context):
    turns = diarize_lines([*context, f"L: {QUESTION}", "L: No.", f"L: {QUESTION}"])
    assert [(turn.speaker, turn.text) for turn in turns[-3:]] == [
        ("SPEAKER 1", QUESTION),
        ("SPEAKER 2", "No."),
        ("SPEAKER 1", QUESTION),
    ]
    assert turns[-2].role is Role.WITNESS
    assert turns[-2].speaker_alternative.speaker == turns[-1].person


def test_an_answer_that_only_the_final_words_have_goes_to_the_witness():
    diarizer = create_diarizer()
    *turns, last = diarize_lines([*EXAMINATION, f"L: {QUESTION} Okay. Are you sure?"], diarizer)
    words = [replace(word, text=word.text.replace("Okay", "No")) for word in last.words]
    turns = diarizer.relabel_turns([*turns, last.replace_words(words)])
    assert [(turn.role, turn.text) for turn in turns[-3:]] == [
        ("lawyer", QUESTION),
        ("witness", "No."),
        ("lawyer", "Are you sure?"),
    ]


def test_a_lawyers_okay_stays_the_lawyers():
    turns = diarize_lines([*EXAMINATION, f"L: {QUESTION}", "L: Okay.", f"L: {QUESTION}"])
    assert turns[-1].text == f"{QUESTION} Okay. {QUESTION}"


@pytest.mark.parametrize("is_live", [False, True])
def test_voices_keep_their_labels_across_blocks(monkeypatch, is_live):
    monkeypatch.setattr(diarizer_module, "_BLOCK_SECONDS", 10)
    diarizer, drafts = create_diarizer(), list(build_drafts(TWO_LAWYERS * 3))
    calls = [[draft] for draft in drafts] if is_live else [drafts]
    pieces = [p for call in calls for each in diarizer.split_segments(call, is_live) for p in each]
    assert [int(piece.speaker.label[-1]) for piece in pieces] == [1, 2, 3, 2] * 6


def test_audio_of_earlier_blocks_is_released(monkeypatch):
    monkeypatch.setattr(diarizer_module, "_BLOCK_SECONDS", 30)
    references = []

    def record_drafts():
        for draft in build_drafts(EXAMINATION * 10):
            references.extend(map(weakref.ref, (draft.segment.samples, draft.features)))
            yield draft

    pieces = create_diarizer().split_segments(record_drafts())
    for _ in range(19):
        next(pieces)
    gc.collect()
    assert len(references) == 40 and not any(ref() is not None for ref in references[:30])


@given(st.lists(st.floats(-1, 6), max_size=12), st.integers(1, 50), st.sampled_from([None, 1, 4]))
def test_pieces_tile_any_segment(word_times, frame_count, speaker_count):
    (draft,) = build_drafts(["L: Did you see it?", "W: Yes.", "L: And did you tell them then?"])
    segment = draft.segment.slice_frames(0, 4 * frame_count)
    words = [Word("what?", time, time + 0.2, 1) for time in sorted(word_times)]
    draft = replace(draft, segment=segment, words=words, features=draft.features[:frame_count])
    (pieces,) = create_diarizer(speaker_count=speaker_count).split_segments([draft])
    assert all(piece.seconds and piece.speaker for piece in pieces)
    assert sum(len(piece.samples) for piece in pieces) == len(segment.samples)
    assert [p.start for p in pieces] == pytest.approx([0, *(p.end for p in pieces[:-1])])


def test_unlisted_tracks_keep_their_numbers():
    lines = [line.replace("L:", "L@3:").replace("M:", "M@3:") for line in TWO_LAWYERS]
    turns = diarize_lines(lines, create_diarizer(track_count=3), lines_per_segment=1)
    assert [int(label[-1]) for label in get_speakers(turns)] == [3, 1, 4, 1] * 2


def test_another_voice_on_a_listed_track_is_flagged_and_not_relabelled(tmp_path):
    diarizer = create_diarizer(tmp_path, ["1,MS. LEE,lawyer", "2,JO,witness"], 2)
    lines = [f"{voice}: {QUESTION}" for voice in "L W@2 L W@2 M W@2 M W@2 L W@2 W W@2 L".split()]
    turns = diarize_lines(lines, diarizer, lines_per_segment=1)
    assert get_speakers(turns) == ["MS. LEE", "JO"] * 6 + ["MS. LEE"]
    flagged = {i: t.speaker_alternative for i, t in enumerate(turns) if t.speaker_alternative}
    assert {i: each.speaker.label for i, each in flagged.items()} == {4: "SPEAKER 1", 10: "JO"}
    assert len(diarizer.notes) == 1 and "track 1" in diarizer.notes[0]


def test_listed_first_words_name_a_voice_only_in_their_own_recording(tmp_path):
    quotation = "0:00:09 where were you on the night of the fire"
    rows = [f"1,MR. RAY,lawyer,{quotation}", "1,MS. LEE,lawyer", "1,JO,witness"]
    turns = diarize_lines(TWO_LAWYERS, create_diarizer(tmp_path, rows))
    assert get_speakers(turns) == ["MS. LEE", "JO", "MR. RAY", "JO"] * 2
    other_day = [
        line.replace("Where were you on the night", "Do you know the cause") for line in TWO_LAWYERS
    ]
    turns = diarize_lines(other_day, create_diarizer(tmp_path, rows))
    assert get_speakers(turns) == ["SPEAKER 1", "JO", "SPEAKER 3", "JO"] * 2


def test_listed_first_words_keep_similar_voices_apart(tmp_path):
    lines = [f"L+L+L+M: {RULING} {RULING}", f"L: {ANSWER} {ANSWER}"] * 3
    assert set(get_speakers(diarize_lines(lines))) == {"SPEAKER 1"}
    rows = ["1,AL,other,0:00:00 Sustained. The jury will", "1,BO,other,0:00:07 I was at home with"]
    assert get_speakers(diarize_lines(lines, create_diarizer(tmp_path, rows))) == ["AL", "BO"] * 3


def test_stored_voices_name_a_later_recording_and_no_stranger(tmp_path):
    diarizer = create_diarizer()
    draft = diarize_lines(TWO_LAWYERS, diarizer)
    write_voice_spans(diarizer.spans, tmp_path / "day.voices")
    named = name_turns(draft, "MS. LEE", "SPEAKER 2", "MR. RAY")
    # A corrected transcript has no times, so the draft supplies them.
    corrected = [create_turn(turn.speaker, turn.role, turn.text) for turn in named]
    profiles = build_profiles(read_voice_spans(tmp_path / "day.voices"), corrected, draft)
    assert [profile.speaker.label for profile in profiles] == ["MS. LEE", "MR. RAY"]
    lines = [f"{voice}: {QUESTION}" for voice in "MXLMXL"]
    turns = build_draft_turns(build_drafts(lines, 7), create_diarizer(profiles=profiles))
    assert get_speakers(turns) == ["MR. RAY", "SPEAKER 2", "MS. LEE"] * 2


def test_a_voice_between_two_profiles_has_an_alternative():
    diarizer = create_diarizer()
    named = name_turns(diarize_lines(TWO_LAWYERS, diarizer), "MS. LEE", "JO", "MR. RAY")
    profiles = build_profiles(diarizer.spans, named)
    turn = diarize_lines([f"L+M: {QUESTION}"] * 6, create_diarizer(profiles=profiles))[0]
    assert turn.speaker_alternative.speaker.label in {"MS. LEE", "MR. RAY"} - {turn.speaker}


@pytest.mark.parametrize("damage", ["truncated", "version", "embedder", "arrays"])
def test_an_unusable_voices_file_is_named_in_the_error(tmp_path, damage):
    write_voice_spans([], path := tmp_path / "day.voices")
    assert read_voice_spans(path) == []
    old, new = {
        "truncated": (path.read_bytes()[20:], b""),
        "version": (b'version":"1', b'version":"9'),
        "embedder": (b"granite", b"another"),
        "arrays": (b"[0,5]", b"[5,0]"),
    }[damage]
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(CourtscribeError, match=r"day\.voices"):
        read_voice_spans(path)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mr. Lee, your witness.", {2: "MR. LEE"}),
        ("You may proceed, Ms. O'Neil.", {2: "MS. O'NEIL"}),
        ("Thank you, Mr. Ray. Dr. Peña?", {0: "MR. RAY", 2: "DR. PEÑA"}),
        ("Did you see Mr. Lee?", {}),
        ("Mr. Lee's objection is noted.", {}),
    ],
)
def test_an_address_suggests_a_name(text, expected):
    turns = [
        create_turn("SPEAKER 1", Role.LAWYER, "Nothing further."),
        create_turn("THE COURT", Role.JUDGE, text),
        create_turn("SPEAKER 2", Role.LAWYER, "Yes."),
    ]
    assert suggest_names(turns) == expected


def test_a_suggested_name_is_an_alternative_and_not_the_label():
    turns = diarize_lines([f"J: {RULING} Mr. Lee, your witness.", *EXAMINATION])
    assert turns[1].speaker == "SPEAKER 2"
    assert turns[1].speaker_alternative.speaker == Speaker("MR. LEE", Role.LAWYER)


def test_pyannote_reads_the_rttm(tmp_path):
    turns = (
        create_turn("MS. LEE", Role.LAWYER, "Well?", 1.5, 2.25),
        create_turn("JO PARK", Role.WITNESS, "No.", 2, 3),
    )
    write_transcript(Transcript("day 1", turns), tmp_path / "day.rttm")
    tracks = load_rttm(tmp_path / "day.rttm")["day_1"].itertracks(yield_label=True)
    assert [(s.start, s.end, label) for s, _, label in tracks] == [
        (1.5, 2.25, "MS._LEE"),
        (2, 3, "JO_PARK"),
    ]
