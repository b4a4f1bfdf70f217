"""The recovery stage: it decodes the audio that earlier stages requested."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from courtscribe.asr.decoding import Decoder, decode_requests
from courtscribe.asr.hypothesis import SegmentHypothesis
from courtscribe.asr.model_selector import ModelSelector
from courtscribe.asr.rejection import (
    MEDIUM_CONFIDENCE,
    VAD_HIGH_THRESHOLD,
    exceeds_confidence,
    get_voice_probability,
    is_filler_hypothesis,
)
from courtscribe.audio.segments import Segment
from courtscribe.transcript.tokens import Word


def serve_requests(
    hypotheses: Iterable[SegmentHypothesis], decoder: Decoder
) -> Iterator[SegmentHypothesis]:
    """An engine that skipped speech in a window often transcribes it when it hears it alone."""
    decoder = replace(decoder, journal=decoder.journal.select_pass("recovery"))
    for hypothesis in hypotheses:
        results = [_decode_alone(request, decoder) for request in hypothesis.requests]
        words = [word for result in results for word in result]
        hypothesis = replace(hypothesis, requests=())
        if not results:
            yield hypothesis
        elif hypothesis.language:
            yield replace(hypothesis, words=words or hypothesis.words)
        elif hypothesis.words:
            merged = sorted([*hypothesis.words, *words], key=lambda word: word.start)
            yield replace(hypothesis, words=merged, has_missing_text=not all(results))
        else:
            words = [] if is_filler_hypothesis(words) else words
            if (
                exceeds_confidence(words, MEDIUM_CONFIDENCE)
                or get_voice_probability(hypothesis.segment) > VAD_HIGH_THRESHOLD
            ):
                yield replace(hypothesis, words=words, has_missing_text=not words)


def _decode_alone(segment: Segment, decoder: Decoder) -> list[Word]:
    results = decode_requests([segment], decoder, ModelSelector())
    return [word for result in results for word in result.words]
