"""Inputs that break other transcribers, spoken by espeak-ng. All of them are synthetic."""

import re
import shutil
import subprocess
from itertools import pairwise

import numpy as np
import pytest
from builders import build_dialogue, simulate_recording, write_wav
from scipy import signal

from courtscribe.audio import SAMPLE_RATE
from courtscribe.audio.recording import Recording
from courtscribe.case.train import train
from courtscribe.case.transcribe import TranscribeOptions, transcribe
from courtscribe.eval.wer import compute_wer
from courtscribe.text.normalise import normalise
from courtscribe.transcript.formats import write_transcript
from courtscribe.transcript.model import NOT_ENGLISH
from courtscribe.transcript.speakers import read_speakers

pytestmark = pytest.mark.skipif(not shutil.which("espeak-ng"), reason="espeak-ng is not installed")

ANSWER_TEXT = "I did not see the red car that night, because I was at home."


@pytest.fixture
def synthesise(tmp_path):
    def synthesise_speech(text, voice="en-us", speed="150"):
        path = tmp_path / "speech.wav"
        subprocess.run(["espeak-ng", "-v", voice, "-s", speed, "-w", path, text], check=True)
        samples = next(Recording([path]).read_blocks(600))[0]
        audible_indices = np.flatnonzero(np.abs(samples) > 0.005)
        return samples[audible_indices[0] : audible_indices[-1]] / 2

    return synthesise_speech


@pytest.fixture(scope="module")
def whisper():
    from courtscribe.asr.whisper import WhisperEngine

    return WhisperEngine("openai/whisper-base")


def transcribe_turns(audio, engine, models=None):
    return transcribe(audio, None, models, TranscribeOptions("fast", engine)).turns


def get_track_texts(turns):
    return [(turn.track, " ".join(normalise(turn.text))) for turn in turns]


@pytest.mark.parametrize("engine", ["transducer", "whisper"])
def test_spoken_thanks_and_repetitions_are_not_rejected(request, synthesise, tmp_path, engine):
    lines = [(2, "Did you see the car?"), (3, "No, no, no."), (2, "Thank you.")]
    audio = simulate_recording(
        tmp_path,
        *((track, 1 + 4 * index, synthesise(text)) for index, (track, text) in enumerate(lines)),
    )
    assert get_track_texts(transcribe_turns(audio, request.getfixturevalue(engine))) == [
        (track, " ".join(normalise(text))) for track, text in lines
    ]


@pytest.mark.parametrize("engine", ["transducer", "ctc"])
def test_spoken_numbers_keep_their_value(synthesise, tmp_path, engine):
    patterns = {
        "At one point two officers came in.": r"one point,? (two|2) officers",
        "He was about twenty thirty feet away.": r"(twenty|20)[, -]+(thirty|30) feet",
        "It took maybe twenty twenty-five minutes.": r"(twenty|20)[, -]+(twenty.five|25) minutes",
        "It was the twenty first of May.": r"the 21st of May",
        "The house was built in nineteen oh five.": r"in 1905",
    }
    speech = (
        (1 + index % 2, 1 + 5 * index, synthesise(text)) for index, text in enumerate(patterns)
    )
    turns = transcribe_turns(simulate_recording(tmp_path, *speech), engine)
    for turn, pattern in zip(turns, patterns.values(), strict=True):
        assert re.search(pattern, turn.text), turn.text


def test_short_answers_are_neither_duplicated_nor_merged_with_next_question(
    synthesise, transducer, tmp_path
):
    questions = ["Do you own a car?", "Is the car red?", "Do you know him?", "Are you sure?"] * 2
    answers = ["Yes.", "No.", "No.", "Yes.", "No.", "Yes.", "Yes.", "No."]
    lines = [
        line
        for question, answer in zip(questions, answers, strict=True)
        for line in ((2, question), (3, answer))
    ]
    audio = simulate_recording(
        tmp_path,
        *((track, 2.5 * index + 1, synthesise(text)) for index, (track, text) in enumerate(lines)),
    )
    assert get_track_texts(transcribe_turns(audio, transducer)) == [
        (track, " ".join(normalise(text))) for track, text in lines
    ]


@pytest.mark.parametrize("engine", ["transducer", "whisper"])
def test_non_english_speech_is_flagged_and_never_translated(
    request, synthesise, demo_models, tmp_path, engine
):
    audio = simulate_recording(
        tmp_path,
        (
            3,
            1,
            synthesise(
                "Yo no vi el coche rojo esa noche, porque estaba en casa con mi hermana.", "es"
            ),
        ),
        (2, 8, synthesise(ANSWER_TEXT)),
        (3, 14, synthesise("Tôi không nhìn thấy chiếc xe màu đỏ đêm đó vì tôi ở nhà", "vi")),
    )
    options = TranscribeOptions("fast", request.getfixturevalue(engine))
    transcript = transcribe(audio, None, demo_models, options)
    spanish, interpreter, vietnamese = transcript.turns
    assert [NOT_ENGLISH in turn.flags for turn in transcript.turns] == [True, False, True]
    assert spanish.language == "es" and vietnamese.text == ""
    assert "coche rojo" in spanish.text if engine == "transducer" else spanish.text == ""
    assert interpreter.text.startswith("I did not see the red")
    write_transcript(transcript, tmp_path / "out.rtf")
    assert (tmp_path / "out.rtf").read_text().count("(Speaking") == 2


def test_quiet_telephone_speech_is_transcribed(synthesise, transducer, tmp_path):
    bandpass = signal.butter(4, (300, 3400), "bandpass", fs=SAMPLE_RATE, output="sos")
    telephone = (
        signal.sosfilt(bandpass, np.pad(synthesise(ANSWER_TEXT), (4 * SAMPLE_RATE, 9000)))[::2] / 30
    )
    telephone += np.random.default_rng(0).normal(0, 1e-4, len(telephone))
    lawyer = np.pad(synthesise("Did you see the car?"), 8000)
    audio = [
        write_wav(tmp_path / "room.wav", lawyer),
        write_wav(tmp_path / "line.wav", telephone, 8000),
    ]
    track, text = get_track_texts(transcribe_turns(audio, transducer))[1]
    assert track == 2 and text.startswith("i did not see the red car") and text.endswith("home")


@pytest.mark.parametrize("sign", [1, -1])
def test_duplicate_channels_are_one_track(synthesise, transducer, tmp_path, sign):
    speech = np.pad(synthesise(ANSWER_TEXT), 8000)
    audio = [write_wav(tmp_path / "stereo.wav", [speech, sign * speech])]
    transcript = transcribe(audio, options=TranscribeOptions(engine=transducer))
    assert get_track_texts(transcript.turns) == [(1, " ".join(normalise(ANSWER_TEXT)))]
    assert transcript.record["notes"][0] == "track 2 only repeats others and was left out"


def test_timestamps_of_distant_turns_amounts_and_codes(synthesise, transducer, tmp_path):
    lead_in, amount_speech, code = (
        synthesise("The total was"),
        synthesise("forty three thousand dollars"),
        synthesise("D X 12"),
    )
    first_speech = np.concatenate([lead_in, np.zeros(2400), amount_speech])
    audio = simulate_recording(
        tmp_path, (3, 2, first_speech), (2, 20, synthesise("Please look at exhibit")), (2, 40, code)
    )
    total_turn, request_turn, exhibit_turn = transcribe_turns(audio, transducer)
    amount, start = total_turn.words[-1], 2.15 + len(lead_in) / SAMPLE_RATE
    assert amount.text == "$43,000."
    assert (amount.start, amount.end) == pytest.approx(
        (start, 2 + len(first_speech) / SAMPLE_RATE), abs=0.4
    )
    assert (request_turn.words[0].start, exhibit_turn.words[0].start) == pytest.approx(
        (20, 40), abs=0.3
    )
    assert exhibit_turn.words[-1].end == pytest.approx(40 + len(code) / SAMPLE_RATE, abs=0.4)


def test_acoustic_evidence_outweighs_earlier_testimony(synthesise, transducer, tmp_path):
    yesterday = ["L: Did you sign it?", "W: Yes, I did sign it. I paid fifteen dollars."] * 200
    models = train([build_dialogue(*yesterday)], tmp_path / "models")
    answer = "No, I did not sign it. I paid fifty dollars."
    audio = simulate_recording(
        tmp_path, (2, 1, synthesise("Did you sign it?")), (3, 4, synthesise(answer))
    )
    assert get_track_texts(transcribe_turns(audio, transducer, models))[1] == (
        3,
        " ".join(normalise(answer)),
    )


def test_five_minutes_of_continuous_speech_and_rare_surname_are_transcribed(
    synthesise, transducer, tmp_path
):
    people = "doctor driver teacher farmer manager brother officer student sister woman pilot"
    things = "letter window garden kitchen morning river station market picture house"
    reference_text = " ".join(
        f"then the {person} talked about the {thing} for a while"
        for person in people.split()
        for thing in things.split()
    )
    long_speech = synthesise(reference_text)
    surname_speech = synthesise("I spoke to Mister Kowalchick about it.")
    audio = simulate_recording(
        tmp_path, (3, 1, long_speech), (2, len(long_speech) / SAMPLE_RATE + 3, surname_speech)
    )
    models = train([], tmp_path / "models", ["Mr. Kowalczyk"])
    *testimony, last = transcribe_turns(audio, transducer, models)
    hypothesis_text = " ".join(turn.text for turn in testimony)
    errors = compute_wer(
        build_dialogue(f"W: {reference_text}"), build_dialogue(f"W: {hypothesis_text}")
    ).total
    assert len(long_speech) > 300 * SAMPLE_RATE
    assert errors.deletions == 0 and errors.insertions < errors.words / 100
    assert all(left != right for left, right in pairwise(normalise(hypothesis_text)))
    assert "Kowalczyk" in last.text


def test_inspect_writes_a_speakers_file_template(synthesise, run_command, tmp_path):
    audio = simulate_recording(
        tmp_path, (2, 1, synthesise("Did you see the car?")), (3, 4, synthesise(ANSWER_TEXT))
    )
    result = run_command("inspect", *audio, "-o", tmp_path / "speakers.csv")
    assert "room.wav, channel 3" in result.stdout and "I did not see the red car" in result.stdout
    assert result.stdout.count("no speech") == 1
    assignments = read_speakers(tmp_path / "speakers.csv").assignments
    assert [(assignment.track, assignment.role) for assignment in assignments] == [
        (1, "other"),
        (2, "lawyer"),
        (3, "witness"),
    ]
    (tmp_path / "speakers.csv").write_text("mine")
    run_command(
        "inspect", write_wav(tmp_path / "0.wav", np.zeros(800)), "-o", tmp_path / "speakers.csv"
    )
    assert (tmp_path / "speakers.csv").read_text() == "mine"
