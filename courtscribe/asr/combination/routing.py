"""Selecting the first-pass spans that benefit most from a second engine."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from courtscribe.asr.engine import Traits
from courtscribe.asr.hypothesis import SegmentHypothesis
from courtscribe.asr.packing import pack_segments
from courtscribe.asr.rejection import is_filler_hypothesis
from courtscribe.audio.segments import Segment
from courtscribe.text.polarity import MAX_SHORT_ANSWER_WORDS
from courtscribe.transcript.alternatives import get_effective_confidence, get_reversal_probability

_MIN_SPAN_SECONDS = 2.5
_MAX_SPAN_SECONDS = 7.0
# In estimated word errors per second. Under `_MIN_ERROR_RATE`, a second pass changes almost
# nothing. Over `_CRITICAL_ERROR_RATE`, the first engine is failing, and accuracy matters more than
# run time.
_MIN_ERROR_RATE = 0.01
_CRITICAL_ERROR_RATE = 0.3
# A reader can infer a wrong word in a sentence from its context, but not a wrong "Yes."
_SHORT_ANSWER_WEIGHT = 3
_MIN_ANSWER_CONFIDENCE = 0.8
# `_REVERSAL_COST` puts even a span of `_MAX_SPAN_SECONDS` over `_CRITICAL_ERROR_RATE`.
_REVERSAL_THRESHOLD, _REVERSAL_COST = 0.03, 2.5

_Span = tuple[int, float, float]
"""A hypothesis's index in the batch, a start time and an end time."""


def select_uncertain_segments(
    batch: Sequence[SegmentHypothesis], speech_fraction: float, traits: Traits
) -> list[Segment]:
    """Return the least certain `speech_fraction` of `batch` and all critical spans, in order.

    The engine's cost is per window, so the budget is rounded to whole windows, which are filled.
    With a `speech_fraction` of 0, only doubtful short answers are returned, with their questions.
    """
    # Language detection misses a word or two of another language, and Whisper would translate them.
    non_english_tracks = {hypothesis.segment.track for hypothesis in batch if hypothesis.language}
    if not speech_fraction:
        answers = [
            (index, hypothesis.segment.start, hypothesis.segment.end)
            for index, hypothesis in enumerate(batch)
            if hypothesis.segment.track not in non_english_tracks
            and _is_doubtful_answer(hypothesis)
        ]
        return _merge_spans(batch, answers)
    scored_spans = (
        (
            _estimate_error_cost(hypothesis, segment) / (segment.seconds + 0.5),
            (index, segment.start, segment.end),
        )
        for index, hypothesis in enumerate(batch)
        if hypothesis.segment.track not in non_english_tracks
        for segment in _split_into_spans(hypothesis)
    )
    ranked = sorted((entry for entry in scored_spans if entry[0] > _MIN_ERROR_RATE), reverse=True)
    spans = [span for _, span in ranked]

    def count_windows(span_count: int) -> int:
        return sum(1 for _ in pack_segments(_merge_spans(batch, spans[:span_count]), traits))

    budget_seconds = speech_fraction * sum(hypothesis.segment.seconds for hypothesis in batch)
    span_count = sum(error_rate > _CRITICAL_ERROR_RATE for error_rate, _ in ranked)
    max_windows = max(1, round(budget_seconds / traits.window_seconds), count_windows(span_count))
    while span_count < len(spans) and (
        speech_fraction >= 1 or count_windows(span_count + 1) <= max_windows
    ):
        span_count += 1
    return _merge_spans(batch, spans[:span_count])


def _is_doubtful_answer(hypothesis: SegmentHypothesis) -> bool:
    """Both of the first engines can be confident of a "Yeah." that was a "No."."""
    words = hypothesis.words
    if len(words) > MAX_SHORT_ANSWER_WORDS or hypothesis.segment.seconds > _MAX_SPAN_SECONDS:
        return False
    confidence = min(map(get_effective_confidence, words), default=0)
    return confidence < _MIN_ANSWER_CONFIDENCE or is_filler_hypothesis(words)


def _merge_spans(batch: Sequence[SegmentHypothesis], spans: list[_Span]) -> list[Segment]:
    # Whisper recognises a short answer better after its question.
    questions = {
        (index - 1, question.start, question.end)
        for index, _, _ in spans
        if index
        and len(batch[index].words) <= MAX_SHORT_ANSWER_WORDS
        and not batch[index - 1].language
        for question in list(_split_into_spans(batch[index - 1]))[-1:]
    }
    merged_spans: list[_Span] = []
    for index, start, end in sorted(questions.union(spans)):
        if merged_spans and merged_spans[-1][0] == index and start - merged_spans[-1][2] < 0.01:
            start = merged_spans.pop()[1]
        merged_spans.append((index, start, end))
    return [batch[index].segment.slice_time(start, end) for index, start, end in merged_spans]


def _split_into_spans(hypothesis: SegmentHypothesis) -> Iterator[Segment]:
    segment = hypothesis.segment
    while segment.seconds > _MAX_SPAN_SECONDS:
        max_seconds = min(_MAX_SPAN_SECONDS, segment.seconds - _MIN_SPAN_SECONDS)
        head, segment = segment.split_at_pause(_MIN_SPAN_SECONDS, max_seconds)
        yield head
    yield segment


def _estimate_error_cost(hypothesis: SegmentHypothesis, segment: Segment) -> float:
    """Estimate the number of word errors in `segment`, weighted by their cost."""
    words = [word for word in hypothesis.words if segment.start <= word.start < segment.end]
    expected_errors = sum(1 - get_effective_confidence(word) for word in words)
    may_reverse = any(get_reversal_probability(word) > _REVERSAL_THRESHOLD for word in words)
    # A skipped word, even "not", does not lower the confidence of adjacent words.
    gaps = (
        segment.slice_time(left.end, right.start)
        for left, right in pairwise(words)
        if left.text[-1].isalnum()
    )
    skipped_seconds = sum(
        gap.seconds for gap in gaps if gap.seconds > 0.2 and gap.speech_activity.mean() > 0.5
    )
    weight = _SHORT_ANSWER_WEIGHT if len(hypothesis.words) <= MAX_SHORT_ANSWER_WORDS else 1
    return (
        weight * expected_errors
        + skipped_seconds
        + 2 * hypothesis.has_missing_text
        + _REVERSAL_COST * may_reverse
    )
