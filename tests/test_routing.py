from dataclasses import replace

import numpy as np

from courtscribe.asr.combination.routing import select_uncertain_segments
from courtscribe.asr.hypothesis import SegmentHypothesis
from courtscribe.asr.packing import pack_segments
from courtscribe.asr.whisper import WhisperEngine
from courtscribe.audio import SAMPLE_RATE
from courtscribe.audio.segments import Segment
from courtscribe.transcript.tokens import Alternative, Word

TRAITS = WhisperEngine.traits


def make_hypothesis(start, confidence, word_count=12, track=1, language=None):
    """Build a four-second hypothesis. Its first word has `confidence`, and the others have 1."""
    segment = Segment(
        track, start, np.zeros(4 * SAMPLE_RATE, "f4"), np.ones(200, "f4"), np.zeros(200, bool)
    )
    times = np.linspace(start, start + 4, word_count + 1)
    words = [
        Word("word", times[index], times[index + 1], 1 if index else confidence)
        for index in range(word_count)
    ]
    return SegmentHypothesis(segment, words, language=language)


def get_selected_starts(batch, speech_fraction=0.12):
    return [segment.start for segment in select_uncertain_segments(batch, speech_fraction, TRAITS)]


def test_least_confident_segments_fill_whole_windows():
    batch = [make_hypothesis(5 * index, 0.9 - index / 200) for index in range(120)]
    selected = select_uncertain_segments(batch, 0.12, TRAITS)
    assert [segment.start for segment in selected] == [5 * index for index in range(108, 120)]
    assert len(list(pack_segments(selected, TRAITS))) == 2


def test_untranscribed_speech_is_routed_regardless_of_budget():
    batch = [
        SegmentHypothesis(make_hypothesis(5 * index, 1).segment, [], has_missing_text=True)
        for index in range(60)
    ]
    assert len(get_selected_starts(batch)) == 60


def test_uncertain_short_answer_is_routed_with_its_question():
    assert get_selected_starts(
        [
            make_hypothesis(0, 1),
            make_hypothesis(5, 1),
            make_hypothesis(10, 0.8, 1, track=2),
            make_hypothesis(15, 1),
        ]
    ) == [5, 10]


def test_non_english_track_is_never_routed_to_whisper():
    batch = [
        make_hypothesis(0, 0.5, language="es"),
        make_hypothesis(5, 0.5),
        make_hypothesis(10, 0.5, track=2),
    ]
    assert get_selected_starts(batch) == [10]


def test_negating_alternative_is_routed_before_low_confidence_words():
    batch = [make_hypothesis(5 * index, 0.5) for index in range(120)]
    for index, alternative in ((3, "wasn't"), (7, "were")):
        confident_word = batch[index].words[1]
        batch[index].words[0] = replace(
            confident_word, text="was", alternatives=(Alternative(alternative, "was", 0.1),)
        )
    assert 15 in get_selected_starts(batch) and 35 not in get_selected_starts(batch)


def test_without_a_budget_only_doubtful_answers_and_their_questions_are_routed():
    batch = [make_hypothesis(5 * index, 0.3) for index in range(6)]
    batch[2], batch[5] = make_hypothesis(10, 0.5, 1, 2), make_hypothesis(25, 0.95, 1, 2)
    assert get_selected_starts(batch, 0) == [5, 10]
