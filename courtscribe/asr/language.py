"""Detecting non-English speech, so that an engine's translation is never taken for testimony."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby, pairwise
from statistics import fmean

from courtscribe.asr.hypothesis import SegmentHypothesis
from courtscribe.asr.packing import normalise_level
from courtscribe.asr.rejection import VAD_HIGH_THRESHOLD, get_voice_probability
from courtscribe.asr.whisper import WhisperEngine
from courtscribe.audio.segments import Segment
from courtscribe.lm.lexicon import load_english_lexicon
from courtscribe.runtime.pretrained import LANGUAGE_ID_MODEL, WHISPER_FILES, locate_model
from courtscribe.transcript.tokens import Word
from courtscribe.transcript.words import get_texts, normalise_words

# The transducer's languages for which wordfreq has a word list.
_TEXT_LANGUAGES = "bg cs da de el es fi fr hu it lt lv nl pl pt ro ru sk sl sv uk".split()
_RARE_WORD_FREQUENCY = 1e-5
_OOV_FREQUENCY = 1e-7
# Log-likelihood ratios against English, in nats, per segment and per word. A foreign name alone
# stays under `_MIN_LOG_RATIO`.
_MIN_LOG_RATIO, _MIN_LOG_RATIO_PER_WORD = 9.0, 1.0
_ENGLISH_CONFIDENCE_THRESHOLD = 0.65
_MIN_SEGMENT_SECONDS = 1.5
_ENGLISH_PROBABILITY_THRESHOLD = 0.3


def tag_text_languages(hypotheses: Iterable[SegmentHypothesis]) -> Iterator[SegmentHypothesis]:
    """Split off the sentences that a multilingual engine wrote in another language."""
    for hypothesis in hypotheses:
        for part in _split_by_language(hypothesis):
            # The case's language models are English, and may have distorted the words.
            yield replace(part, requests=(part.segment,)) if part.language else part


def _split_by_language(hypothesis: SegmentHypothesis) -> Iterator[SegmentHypothesis]:
    words, segment = hypothesis.words, hypothesis.segment
    ends = [
        index for index, word in enumerate(words[:-1], 1) if word.text.endswith((".", "?", "!"))
    ]
    sentences = [words[start:stop] for start, stop in pairwise([0, *ends, len(words)])]
    runs = [
        (language, [word for sentence in run for word in sentence])
        for language, run in groupby(sentences, _detect_text_language)
    ]
    # A sentence can be too short to identify, when the whole segment is not.
    whole_language = _detect_text_language(words)
    has_english = any(
        not language and not _has_many_rare_words(normalise_words(run)) for language, run in runs
    )
    if len(runs) == 1 or (whole_language and not has_english):
        yield replace(hypothesis, language=runs[0][0] or whole_language)
        return
    cuts = [(left[-1].end + right[0].start) / 2 for (_, left), (_, right) in pairwise(runs)]
    for (language, run), span in zip(
        runs, pairwise([segment.start, *cuts, segment.end]), strict=True
    ):
        part = segment.slice_time(*span)
        yield replace(hypothesis, segment=part, words=run, language=language)


def _detect_text_language(words: Sequence[Word]) -> str | None:
    """Return the non-English language of `words`, if any, for a multilingual engine."""
    normalised = normalise_words(words)
    if not _has_many_rare_words(normalised):
        return None
    from wordfreq import word_frequency

    def compute_log_likelihood(language: str) -> float:
        return sum(
            math.log(word_frequency(word, language, "small", _OOV_FREQUENCY)) for word in normalised
        )

    best_language = max(_TEXT_LANGUAGES, key=compute_log_likelihood)
    english_log_likelihood = sum(
        math.log(max(load_english_lexicon().get_frequency(word), _OOV_FREQUENCY))
        for word in normalised
    )
    threshold = max(_MIN_LOG_RATIO, _MIN_LOG_RATIO_PER_WORD * len(normalised))
    return (
        best_language
        if compute_log_likelihood(best_language) - english_log_likelihood > threshold
        else None
    )


class LanguageDetector:
    """Whisper misidentifies strong accents, so a confident English hypothesis overrides it."""

    def __init__(self, larger_engine: WhisperEngine | None = None) -> None:
        # Locate the model now, so that a download never interrupts a transcription.
        locate_model(LANGUAGE_ID_MODEL, WHISPER_FILES)
        self._load_identifier = cache(lambda: WhisperEngine(LANGUAGE_ID_MODEL))
        self._larger_engine = larger_engine
        self._non_english_tracks: set[int] = set()
        self._diverted: deque[SegmentHypothesis] = deque()

    def tag_audio_languages(
        self, hypotheses: Iterable[SegmentHypothesis]
    ) -> Iterator[SegmentHypothesis]:
        """Remove the words of speech in a language that the engine could not transcribe."""
        for hypothesis in hypotheses:
            if not hypothesis.language and (
                language := self._detect_audio_language(hypothesis.segment, hypothesis.words)
            ):
                unverified = " ".join(get_texts(hypothesis.words)) or None
                hypothesis = replace(hypothesis, words=[], language=language, unverified=unverified)
            yield hypothesis

    def divert_non_english(self, segments: Iterable[Segment]) -> Iterator[Segment]:
        """Hold back the speech that Whisper would translate, confidently and in any window."""
        for segment in segments:
            language = self._detect_audio_language(segment, ())
            if language and get_voice_probability(segment) > VAD_HIGH_THRESHOLD:
                self._diverted.append(SegmentHypothesis(segment, [], language=language))
            else:
                yield segment

    def merge_diverted(
        self, hypotheses: Iterable[SegmentHypothesis]
    ) -> Iterator[SegmentHypothesis]:
        for hypothesis in hypotheses:
            while self._diverted and self._diverted[0].segment.start < hypothesis.segment.start:
                yield self._diverted.popleft()
            yield hypothesis
        while self._diverted:
            yield self._diverted.popleft()

    def _detect_audio_language(self, segment: Segment, words: Sequence[Word]) -> str | None:
        is_confident = (
            words and fmean(word.confidence for word in words) > _ENGLISH_CONFIDENCE_THRESHOLD
        )
        if segment.seconds < _MIN_SEGMENT_SECONDS or is_confident:
            return None
        identifiers = [self._load_identifier()]
        if self._larger_engine and segment.track not in self._non_english_tracks:
            identifiers.append(self._larger_engine)
        for identifier in identifiers:
            probabilities = identifier.predict_languages(normalise_level(segment.samples))
            if probabilities.pop("en", 1.0) > _ENGLISH_PROBABILITY_THRESHOLD:
                self._non_english_tracks.discard(segment.track)
                return None
        self._non_english_tracks.add(segment.track)
        return max(probabilities, key=probabilities.__getitem__)


def _has_many_rare_words(normalised: Sequence[str]) -> bool:
    rare_count = sum(
        load_english_lexicon().get_frequency(word) < _RARE_WORD_FREQUENCY for word in normalised
    )
    return rare_count > len(normalised) / 3
