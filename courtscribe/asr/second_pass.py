"""The second-pass stage: Whisper decodes the spans that the first engines left uncertain."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from courtscribe.asr.combination.confidence import combine_hypotheses
from courtscribe.asr.combination.routing import select_uncertain_segments
from courtscribe.asr.decoding import Decoder, decode_requests
from courtscribe.asr.hypothesis import SegmentHypothesis
from courtscribe.asr.model_selector import ModelSelector
from courtscribe.asr.rejection import (
    MEDIUM_CONFIDENCE,
    exceeds_confidence,
    find_untranscribed_gaps,
    is_filler_hypothesis,
    is_overlapped,
    mark_doubtful_answer,
)
from courtscribe.asr.scorer import Scorer
from courtscribe.audio.segments import Segment
from courtscribe.transcript.words import normalise_words

_BATCH_SECONDS = 600


@dataclass(frozen=True)
class SecondPass:
    decoder: Decoder
    selector: ModelSelector
    """Not the first pass's, whose caches would bias the second engine towards its words."""
    speech_fraction: float


def run_second_pass(
    first_pass: Iterable[SegmentHypothesis], second_pass: SecondPass
) -> Iterator[SegmentHypothesis]:
    decoder, selector = second_pass.decoder, second_pass.selector
    decoder = replace(decoder, journal=decoder.journal.select_pass("second"))
    for batch in _batch_hypotheses(first_pass):
        requests = select_uncertain_segments(
            batch, second_pass.speech_fraction, decoder.engines[0].traits
        )
        results = deque(decode_requests(requests, decoder, selector))
        for hypothesis in batch:
            while results and _is_part_of(results[0].segment, hypothesis.segment):
                scorer = selector.create_static_scorer(decoder.fusions[0])
                hypothesis = _revise_hypothesis(hypothesis, results.popleft(), scorer)
            yield hypothesis


def _is_part_of(part: Segment, segment: Segment) -> bool:
    return part.track == segment.track and part.start < segment.end - 0.01


def _batch_hypotheses(hypotheses: Iterable[SegmentHypothesis]) -> Iterator[list[SegmentHypothesis]]:
    batch, seconds = [], 0.0
    for hypothesis in hypotheses:
        batch.append(hypothesis)
        seconds += hypothesis.segment.seconds
        if seconds > _BATCH_SECONDS:
            yield batch
            batch, seconds = [], 0.0
    yield batch


def _revise_hypothesis(
    hypothesis: SegmentHypothesis, second: SegmentHypothesis, scorer: Scorer
) -> SegmentHypothesis:
    segment, second_words = second.segment, second.words
    midpoints = [(word.start + word.end) / 2 for word in hypothesis.words]
    start_index, end_index = (
        sum(midpoint < time for midpoint in midpoints) for time in (segment.start, segment.end)
    )
    scorer = Scorer(scorer.context, normalise_words(hypothesis.words[:start_index]))
    if not second_words:
        is_unconfirmed = is_overlapped(hypothesis.segment) and is_filler_hypothesis(
            hypothesis.words
        )
        return (
            replace(hypothesis, words=[], has_missing_text=True) if is_unconfirmed else hypothesis
        )
    if hypothesis.words:
        truncated = (start_index > 0, end_index < len(midpoints))
        chosen = combine_hypotheses(
            hypothesis.words[start_index:end_index], second_words, scorer, truncated
        )
    else:
        chosen = second_words if exceeds_confidence(second_words, MEDIUM_CONFIDENCE) else []
    words = [*hypothesis.words[:start_index], *chosen, *hypothesis.words[end_index:]]
    words = mark_doubtful_answer(words)
    has_missing_text = hypothesis.has_missing_text and (
        not words or any(find_untranscribed_gaps(hypothesis.segment, words))
    )
    return replace(hypothesis, words=words, has_missing_text=has_missing_text)
