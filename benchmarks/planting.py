"""Held-out days with injected model-written anomalies, and garbled turns as decoys."""

import random
import string
from dataclasses import dataclass, replace
from pathlib import Path

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from wordfreq import top_n_list

from courtscribe.transcript.formats import read_transcript
from courtscribe.transcript.model import Role, Transcript, Turn, create_turn
from courtscribe.transcript.speakers import read_speakers
from courtscribe.transcript.tokens import tokenise

# The day after a case's training days is for tuning, and the one after that for testing.
TRAINING_DAYS_BY_CASE = {"harvard-trial": 11, "post-office-inquiry": 10}
_GARBLED_FRACTION = 0.25


@dataclass(frozen=True)
class InjectedDay:
    transcript: Transcript
    anomalies: list[tuple[str, slice]]
    """Each anomaly's category, and its range of indices among the day's words."""
    decoys: list[slice]


def read_days(data_directory: Path, case: str, day_range: slice) -> list[Transcript]:
    speakers_path = data_directory / case / "speakers.csv"
    speakers = read_speakers(speakers_path) if speakers_path.exists() else None
    return [
        read_transcript(path, speakers)
        for path in sorted(set(speakers_path.parent.iterdir()) - {speakers_path})[day_range]
    ]


def build_injected_day(data_directory: Path, case: str, split: str) -> InjectedDay:
    day_index = TRAINING_DAYS_BY_CASE[case] + (split == "test")
    (day,) = read_days(data_directory, case, slice(day_index, day_index + 1))
    lines = Path(__file__).with_name("plants").joinpath(f"{split}.txt").read_text().splitlines()
    scripts = [line.split(" | ") for line in lines if not line.startswith("#")]
    scripts = scripts[list(TRAINING_DAYS_BY_CASE).index(case) :: len(TRAINING_DAYS_BY_CASE)]
    generator = random.Random(f"{case} {split}")
    eligible_indices = [i for i, turn in enumerate(day.turns) if 12 <= len(turn.text.split()) <= 60]
    sampled_indices = generator.sample(eligible_indices, 2 * len(scripts))
    scripts_by_index = dict(zip(sampled_indices[::2], scripts, strict=True))
    garbled_indices = sampled_indices[1::2]
    speakers = {turn.role: turn.speaker for turn in day.turns}
    turns, anomalies, decoys, word_offset = [], [], [], 0

    def append_turns(new_turns: list[Turn]) -> slice:
        nonlocal word_offset
        start, word_offset = (
            word_offset,
            word_offset + sum(len(turn.text.split()) for turn in new_turns),
        )
        turns.extend(new_turns)
        return slice(start, word_offset)

    for index, turn in enumerate(day.turns):
        speakers[turn.role] = turn.speaker
        if index in scripts_by_index:
            category, *script_lines = scripts_by_index[index]
            parts = (line.split(": ", 1) for line in script_lines)
            new_turns = [
                create_turn(speakers.get(Role(role), "THE CLERK"), Role(role), text)
                for role, text in parts
            ]
            anomalies.append((category, append_turns(new_turns)))
        if index in garbled_indices:
            corrupt_word = (_substitute_word, _misspell_word)[garbled_indices.index(index) % 2]
            words = turn.text.split()
            alphabetic_indices = [
                i for i, word in enumerate(words) if word.isalpha() and len(word) > 2
            ]
            for i in generator.sample(
                alphabetic_indices,
                min(len(alphabetic_indices), round(_GARBLED_FRACTION * len(words))),
            ):
                words[i] = corrupt_word(words[i], generator)
            decoys.append(append_turns([replace(turn, tokens=tokenise(" ".join(words)))]))
        else:
            append_turns([turn])
    return InjectedDay(replace(day, elements=tuple(turns)), anomalies, decoys)


def _substitute_word(word: str, generator: random.Random) -> str:
    """A real word at a small edit distance from `word`, to simulate a recognition error."""
    neighbours = process.extract(word.lower(), top_n_list("en", 20000), scorer=Levenshtein.distance)
    return generator.choice([neighbour for neighbour, distance, _ in neighbours if distance])


def _misspell_word(word: str, generator: random.Random) -> str:
    index = generator.randrange(1, len(word) - 1)
    swapped = word[:index] + word[index + 1] + word[index] + word[index + 2 :]
    letter = generator.choice(string.ascii_lowercase)
    return generator.choice(
        [swapped, word[:index] + word[index + 1 :], word[:index] + letter + word[index:]]
    )
