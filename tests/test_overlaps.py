"""Audio on one track while another track's speaker talks. The voices are synthetic."""

import numpy as np
import pytest
import torch
from builders import load_demo_speech, simulate_recording, write_wav

from courtscribe.asr.decoding import Decoder
from courtscribe.asr.engine import Traits
from courtscribe.asr.model_selector import ModelSelector
from courtscribe.asr.scorer import Fusion
from courtscribe.asr.second_pass import SecondPass
from courtscribe.asr.turn_builder import TurnBuilder
from courtscribe.audio import SAMPLE_RATE
from courtscribe.audio.recording import Recording
from courtscribe.audio.segmenter import Segmenter
from courtscribe.case.transcribe import TranscribeOptions, recognise_segments
from courtscribe.case.transcription_job import TranscriptionJob
from courtscribe.transcript.model import NO_TEXT
from courtscribe.transcript.tokens import Word


class ScriptedEngine:
    """Outputs `short_text` for each short segment, or `isolated_text` when it is decoded alone."""

    name, batch_size, traits = "scripted", 1, Traits(Fusion(0, 0, 0), window_seconds=60)

    def __init__(self, short_text, confidence, isolated_text=""):
        self.short_text, self.confidence, self.isolated_text = short_text, confidence, isolated_text

    def encode(self, windows):
        return [torch.tensor(len(window) / SAMPLE_RATE) for window in windows]

    def reader(self, seconds, beam):
        def decode_segment(start, end, scorer):
            if end - start > 2.5:
                return [
                    Word("and", time, time + 0.3, 1) for time in np.arange(start, end - 0.3, 0.3)
                ]
            text = (self.isolated_text or self.short_text) if seconds < 2.5 else self.short_text
            return [Word(text, start + 0.2, end - 0.2, self.confidence)] if text else []

        return decode_segment


def decode_witness_turns(audio, first_engine, second_engine=None):
    segmenter = Segmenter(audio)
    options = TranscribeOptions(engine=first_engine, detect_language=False)
    job = TranscriptionJob(segmenter, None, options)
    if second_engine:
        decoder = Decoder([second_engine], [second_engine.traits.fusion], 1)
        job.second_pass = SecondPass(decoder, ModelSelector(), 0)
    turn_builder = TurnBuilder(segmenter.channel_map)
    for hypothesis in recognise_segments(segmenter.iter_segments(), job):
        turn_builder.add_hypothesis(hypothesis)
    turns = job.build_transcript(turn_builder.get_turns()).turns
    return [turn for turn in turns if turn.track == 3]


@pytest.fixture(scope="module")
def speech(demo_case):
    by_length = sorted(load_demo_speech(demo_case).values(), key=len)
    return by_length[0], np.concatenate(by_length[-3:])


@pytest.fixture
def overlapped_answer(speech, tmp_path):
    answer, question = speech
    return simulate_recording(tmp_path, (2, 1, question), (3, 5, answer))


def test_impulse_noise_during_crosstalk_yields_no_turns(speech, tmp_path):
    tracks = next(Recording(simulate_recording(tmp_path, (2, 1, speech[1]))).read_blocks(600))
    knock = np.random.default_rng(0).normal(0, 8, 1600) * np.exp(-np.arange(1600) / 400)
    knock *= tracks[2].std()
    for second in range(3, len(speech[1]) // SAMPLE_RATE, 3):
        tracks[2, second * SAMPLE_RATE :][: len(knock)] += knock
    audio = [write_wav(tmp_path / "knocks.wav", tracks)]
    assert any(segment.track == 3 for segment in Segmenter(audio).iter_segments())
    assert decode_witness_turns(audio, ScriptedEngine("Okay.", 0.95)) == []


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (("No.", 0.4), None, "No."),
        (("Yeah.", 0.95), ("No.", 0.6), "No."),
        (("Yeah.", 0.95), ("Yeah.", 0.6), "Yeah."),
        (("Yeah.", 0.95), ("", 0), ""),
        (("", 0.8, "Yeah."), None, ""),
        (("", 0), ("Never.", 0.8), "Never."),
        (("", 0), ("Thanks.", 0.8), ""),
    ],
)
def test_overlapped_answer_is_transcribed_or_flagged(overlapped_answer, first, second, expected):
    engines = (ScriptedEngine(*script) for script in (first, second) if script)
    (turn,) = decode_witness_turns(overlapped_answer, *engines)
    assert (turn.text, NO_TEXT in turn.flags) == (expected, not expected)


@pytest.mark.parametrize(("text", "is_marked"), [("Yeah.", True), ("Ever.", True), ("Yes.", False)])
def test_overlapped_filler_is_marked_as_unsettled(overlapped_answer, text, is_marked):
    (turn,) = decode_witness_turns(overlapped_answer, ScriptedEngine(text, 0.95))
    assert (turn.text, "Check the yes, no or not" in turn.remark) == (text, is_marked)
