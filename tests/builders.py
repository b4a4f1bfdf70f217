"""Builders of test data."""

import json
import random
import wave

import numpy as np

from courtscribe.audio import SAMPLE_RATE
from courtscribe.audio.recording import Recording
from courtscribe.audio.simulate import RoomSettings, mix_tracks
from courtscribe.transcript.model import Role, Transcript, create_turn


def build_dialogue(*lines):
    """Each line is `SPEAKER: words`. W is the witness, J the judge, and others are lawyers."""
    roles = {"W": Role.WITNESS, "J": Role.JUDGE}
    parts = (line.partition(":") for line in lines)
    turns = (
        create_turn(name, roles.get(name, Role.LAWYER), text.strip()) for name, _, text in parts
    )
    return Transcript("day", tuple(turns))


def build_random_day(seed, turn_count=400, vocabulary_size=60):
    """A day of synthetic words, with a Zipf-like distribution and three topic words."""
    generator = random.Random(seed)
    words = [a + b + "x" for a in "bcdfghjklm" for b in "aeiouy"][:vocabulary_size]
    weights = [1 / rank for rank in range(1, vocabulary_size + 1)]
    topic_words = generator.sample(words, 3)
    lines = []
    for index in range(turn_count):
        turn_words = generator.choices(words, weights, k=generator.randint(1, 12))
        lines.append(f"{'LW'[index % 2]}: {' '.join(turn_words + topic_words * (index % 3 == 0))}")
    return build_dialogue(*lines)


def write_wav(path, tracks, sample_rate=SAMPLE_RATE):
    tracks = np.atleast_2d(tracks)
    with wave.open(str(path), "wb") as file:
        file.setparams((len(tracks), 2, sample_rate, 0, "NONE", ""))
        file.writeframes((np.clip(tracks.T, -1, 1) * 32767).astype("<i2").tobytes())
    return path


def simulate_recording(directory, *utterances):
    """Three microphones in a simulated room. Each of `utterances` is (track, start, samples)."""
    turns = [
        (create_turn("", Role.OTHER, "", start, track=track), dry)
        for track, start, dry in utterances
    ]
    return [write_wav(directory / "room.wav", mix_tracks(turns, 3, RoomSettings(snr=25)))]


def load_demo_speech(demo_case):
    """The demo's turns, as {text: the samples of its speaker's own microphone}."""
    day_directory = demo_case / "days/day3"
    tracks = next(Recording(sorted(day_directory.glob("*.opus"))).read_blocks(600))
    return {
        turn["words"]: tracks[
            turn["track"] - 1,
            round(turn["start_time"] * SAMPLE_RATE) : round(turn["end_time"] * SAMPLE_RATE),
        ]
        for turn in json.loads((demo_case / "reference.json").read_bytes())
    }


def create_case_with_days(directory, settings="", **days):
    """A case that ranks no anomalies, with a text file for each of `days`."""
    (directory / "days").mkdir(parents=True)
    (directory / "case.toml").write_text(f"anomalies = false\n{settings}")
    for name, text in days.items():
        (directory / "days" / f"{name}.txt").write_text(text)
    return directory
