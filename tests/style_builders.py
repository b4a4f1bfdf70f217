"""Builders for the tests of postprocessing. All text is model-written."""

from courtscribe.postprocessing.formatting import postprocess_turns
from courtscribe.transcript.model import Role, create_turn
from courtscribe.transcript.tokens import Word


def build_words(text, start=0.0):
    """`|` is a pause of 0.6 s, and `word/0.4` has that confidence."""
    words = []
    for part in text.split():
        written, _, confidence = part.partition("/0.")
        duration = 0.6 if part == "|" else 0.06 * (len(written) + 1)
        if part != "|":
            words.append(Word(written, start, start + duration, float(f"0.{confidence or 99}")))
        start += duration
    return words


def build_timed_turns(*lines):
    """As `build_dialogue`, with an engine's times and confidences."""
    turns, start = [], 0.0
    for speaker, _, text in (line.partition(":") for line in lines):
        words = build_words(text, start)
        role = {"W": Role.WITNESS, "J": Role.JUDGE}.get(speaker, Role.LAWYER)
        turns.append(create_turn(speaker, role, "", start, words[-1].end).replace_words(words))
        start = words[-1].end + 0.5
    return turns


def format_lines(*lines, models=None, punctuates=True):
    turns = postprocess_turns(build_timed_turns(*lines), models, punctuates)
    return [turn.text for turn in turns]
