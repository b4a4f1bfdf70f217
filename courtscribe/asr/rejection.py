"""The rejection stage: it drops words that an engine hallucinated from noise or crosstalk."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from courtscribe.asr.engine import Traits
from courtscribe.asr.hypothesis import SegmentHypothesis
from courtscribe.asr.packing import normalise_level
from courtscribe.audio.segments import AUDIBLE_THRESHOLD, Segment
from courtscribe.audio.spectra import FRAMES_PER_SECOND
from courtscribe.inference.vad import compute_voice_probabilities
from courtscribe.transcript.alternatives import add_alternative, spread_words
from courtscribe.transcript.tokens import Word
from courtscribe.transcript.words import normalise_words

# Silero's default threshold of 0.5 drops quiet speech.
VAD_LOW_THRESHOLD, VAD_HIGH_THRESHOLD = 0.15, 0.5
LOW_CONFIDENCE, MEDIUM_CONFIDENCE, HIGH_CONFIDENCE = 0.3, 0.6, 0.9
# Engines output these, with high confidence, for a cough or rustling paper.
_NOISE_HALLUCINATIONS = ("thank you", "thanks", "thank you very much")
# Engines output these for an unintelligible short word, even "No."
_FILLER_HYPOTHESES = ("yeah", "yep", "okay", "oh yeah")


def reject_non_speech(
    hypotheses: Iterable[SegmentHypothesis], traits: Traits
) -> Iterator[SegmentHypothesis]:
    """Also requests each voiced part of a segment for which the engines output no word."""
    for hypothesis in hypotheses:
        segment, words = hypothesis.segment, hypothesis.words
        if is_overlapped(segment) and is_filler_hypothesis(words):
            words = [replace(w, confidence=min(w.confidence, LOW_CONFIDENCE)) for w in words]
        words = mark_doubtful_answer(words)
        if _is_speech(segment, words, traits.generates_freely):
            gaps = find_untranscribed_gaps(segment, words)
            voiced_gaps = (gap for gap in gaps if get_voice_probability(gap) > VAD_HIGH_THRESHOLD)
            yield replace(
                hypothesis, words=words, requests=(*voiced_gaps,) if words else (segment,)
            )


def mark_doubtful_answer(words: list[Word]) -> list[Word]:
    """Make a negation a likely alternative to an answer that is often a misheard one."""
    words = list(words)
    if normalise_words(words) == ("ever",):
        add_alternative(words, slice(0, 1), spread_words("Never.", words), LOW_CONFIDENCE)
    elif is_filler_hypothesis(words) and not exceeds_confidence(words, MEDIUM_CONFIDENCE):
        add_alternative(words, slice(0, len(words)), spread_words("No.", words), LOW_CONFIDENCE)
    return words


def _is_speech(segment: Segment, words: list[Word], generates_freely: bool) -> bool:
    """False only if both the engine's confidence and the VAD probability are low."""
    if _is_crosstalk_only(segment, words):
        return False
    if not generates_freely and exceeds_confidence(words, HIGH_CONFIDENCE):
        return True
    is_plausible = exceeds_confidence(words, MEDIUM_CONFIDENCE) or not words
    threshold = VAD_LOW_THRESHOLD if is_plausible else VAD_HIGH_THRESHOLD
    return get_voice_probability(segment) >= threshold


def get_voice_probability(segment: Segment) -> float:
    """Return the peak VAD probability of `segment`, with other speakers masked."""
    return float(
        compute_voice_probabilities(normalise_level(segment.mute_other_speakers().samples)).max()
    )


def exceeds_confidence(words: list[Word], threshold: float) -> bool:
    text = " ".join(normalise_words(words))
    return text not in _NOISE_HALLUCINATIONS and any(word.confidence > threshold for word in words)


def is_filler_hypothesis(words: list[Word]) -> bool:
    return " ".join(normalise_words(words)) in _FILLER_HYPOTHESES


def is_overlapped(segment: Segment) -> bool:
    return bool(segment.overlap_mask.mean() > 0.5)


def _is_crosstalk_only(segment: Segment, words: list[Word]) -> bool:
    """Whether `words` transcribe another speaker, in a segment that only a noise triggered."""
    is_uncertain = min((word.confidence for word in words), default=0) < HIGH_CONFIDENCE
    return (
        is_uncertain
        and is_overlapped(segment)
        and get_voice_probability(segment) < VAD_HIGH_THRESHOLD
    )


def find_untranscribed_gaps(segment: Segment, words: list[Word]) -> Iterator[Segment]:
    """Yield the gaps between `words` that contain a second or more of the speaker's audio."""
    gap_starts = [segment.start, *(word.end + 0.08 for word in words)]
    gap_ends = [*(word.start - 0.08 for word in words), segment.end]
    for start, end in zip(gap_starts, gap_ends, strict=True):
        if (
            end - start > 1
            and ((gap := segment.slice_time(start, end)).speech_activity > AUDIBLE_THRESHOLD).sum()
            > FRAMES_PER_SECOND
        ):
            yield gap
