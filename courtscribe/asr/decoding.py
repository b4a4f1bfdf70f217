"""The search stage: each segment is searched in spoken order, so the models know the past."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from courtscribe.asr.combination.choice import Combiner
from courtscribe.asr.encoding import EncodedWindow, encode_windows
from courtscribe.asr.engine import Engine, RescoringEngine
from courtscribe.asr.hypothesis import SegmentHypothesis
from courtscribe.asr.journal import Journal
from courtscribe.asr.model_selector import ModelSelector
from courtscribe.asr.packing import drop_leading_context, pack_segments, shift_words
from courtscribe.asr.scorer import Fusion
from courtscribe.asr.search.respelling import respell_terms
from courtscribe.audio import SAMPLE_RATE
from courtscribe.audio.segments import Segment
from courtscribe.transcript.tokens import Word


@dataclass(frozen=True)
class Decoder:
    """Engines that decode the same windows. The first one's words are the default."""

    engines: Sequence[Engine]
    fusions: Sequence[Fusion]
    beam: int
    combiner: Combiner | None = None
    """Requires that each of `engines` is a `RescoringEngine`."""
    journal: Journal = Journal()
    cache: Path | None = None


def search_windows(
    windows: Iterable[EncodedWindow], decoder: Decoder, selector: ModelSelector
) -> Iterator[SegmentHypothesis]:
    previous_words: list[Word] = []
    for window in windows:
        search = None if window.saved else _WindowSearch(decoder, window, previous_words)
        hypotheses = []
        for index, (segment, _) in enumerate(window.placements):
            selection = selector.start_segment(segment)
            if search:
                previous_words = search.decode_segment(index, selector)
            elif window.saved:
                previous_words = window.saved.words[index]
            selector.add_words(previous_words)
            hypotheses.append(SegmentHypothesis(segment, previous_words, selection=selection))
        if search:
            decoder.journal.add_entry(window.window, [h.words for h in hypotheses], window.drafts)
        yield from hypotheses


def decode_requests(
    segments: Iterable[Segment], decoder: Decoder, selector: ModelSelector
) -> Iterator[SegmentHypothesis]:
    """Decode `segments` anew, for a later stage. One that spans two windows gives two results."""
    windows = pack_segments(segments, decoder.engines[0].traits)
    encoded = encode_windows(windows, decoder.engines, decoder.journal, decoder.cache)
    return search_windows(encoded, decoder, selector)


class _WindowSearch:
    def __init__(self, decoder: Decoder, window: EncodedWindow, previous_words: list[Word]) -> None:
        self._decoder, self._window, self._previous_words = decoder, window, previous_words
        # The encodings may end with one that only the diarizer needed.
        self._encoded_engines = list(zip(decoder.engines, window.encodings, strict=False))
        self._readers = [
            engine.reader(encoded, decoder.beam) for engine, encoded in self._encoded_engines
        ]

    def decode_segment(self, index: int, selector: ModelSelector) -> list[Word]:
        placements, window = self._window.placements, self._window.window
        segment, offset = placements[index]
        trail_seconds = len(window.trail) / SAMPLE_RATE if index == len(placements) - 1 else 0
        span = (offset if index else 0.0, offset + segment.seconds + trail_seconds)
        scorers = list(map(selector.create_scorer, self._decoder.fusions))
        hypotheses = [
            respell_terms(reader(*span, scorer), scorer)
            for reader, scorer in zip(self._readers, scorers, strict=True)
        ]
        words = hypotheses[0]
        if self._decoder.combiner:
            rescorers = [
                engine.create_rescorer(encoded, *span)
                for engine, encoded in self._encoded_engines
                if isinstance(engine, RescoringEngine)
            ]
            words = self._decoder.combiner.combine(hypotheses, rescorers, scorers[0])
        words = shift_words(words, segment, offset)
        if trail_seconds:
            words = [word for word in words if word.start < segment.end - 0.01]
        if offset and not index:
            return drop_leading_context(words, self._previous_words, segment.start)
        return words
