"""The disputes that the engines have on a recording, with each candidate's word errors."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein
from recordings import BenchmarkRecording

from courtscribe.asr.combination.choice import Combiner
from courtscribe.asr.combination.features import ScoredDispute
from courtscribe.asr.decoding import decode_requests
from courtscribe.asr.packing import pack_segments
from courtscribe.case.transcribe import TranscribeOptions
from courtscribe.case.transcription_job import TranscriptionJob
from courtscribe.eval.alignment import normalise_like_whisper
from courtscribe.inference.threads import limit_torch_threads
from courtscribe.transcript.tokens import Word

_ANCHOR_WORDS = 3


@dataclass(frozen=True)
class Example:
    features: list[dict[str, float]]
    missed: list[int]
    """For each candidate, the substitutions and deletions near it."""
    added: list[int]


class _DecodedSegment(NamedTuple):
    first: list[Word]
    disputes: list[ScoredDispute]


class _RecordingCombiner(Combiner):
    def __init__(self, weights: Mapping[str, float]) -> None:
        super().__init__(weights)
        self.segments: list[_DecodedSegment] = []

    def resolve_disputes(self, first: list[Word], disputes: list[ScoredDispute]) -> list[Word]:
        self.segments.append(_DecodedSegment(first, disputes))
        return super().resolve_disputes(first, disputes)


def collect_examples(recording: BenchmarkRecording, options: TranscribeOptions) -> list[Example]:
    job = TranscriptionJob(recording.segmenter, recording.models, options)
    combiner = _RecordingCombiner(job.decoder.combiner.weights)
    decoder = replace(job.decoder, combiner=combiner)
    segments = recording.segmenter.iter_segments()
    with limit_torch_threads():
        list(decode_requests(segments, decoder, job.selector))
    placements = (
        placement
        for window in pack_segments(segments, decoder.engines[0].traits)
        for placement in zip(window.segments, window.offsets, strict=False)
    )
    segments_by_track = defaultdict(list)
    for (segment, offset), decoded in zip(placements, combiner.segments, strict=True):
        # The first engine's output for noise is not an error: a later stage rejects it.
        if recording.has_speech(segment):
            trimmed = _remove_context(decoded, offset, offset + segment.seconds)
            segments_by_track[segment.track].append(trimmed)
    return [
        example
        for track, segments in segments_by_track.items()
        for example in _label_disputes(segments, recording.get_track_text(track))
    ]


def _remove_context(segment: _DecodedSegment, start: float, end: float) -> _DecodedSegment:
    """Drop the words outside `start` to `end`, which the adjacent windows also hold."""
    first, last = (sum(word.start < time - 0.01 for word in segment.first) for time in (start, end))
    disputes = [
        dispute._replace(span=slice(dispute.span.start - first, dispute.span.stop - first))
        for dispute in segment.disputes
        if (dispute.span.start > first or not first)
        and (dispute.span.stop < last or last == len(segment.first))
    ]
    return _DecodedSegment(segment.first[first:last], disputes)


def _label_disputes(segments: list[_DecodedSegment], reference_text: str) -> list[Example]:
    """Count each candidate's errors between the nearest correct words on each side of it."""
    reference = normalise_like_whisper(reference_text)
    texts = [word.text for segment in segments for word in segment.first]
    parts = [(index, part) for index, t in enumerate(texts) for part in normalise_like_whisper(t)]
    anchors = {
        parts[block.b + offset][0]: block.a + offset
        for block in Levenshtein.opcodes(reference, [p for _, p in parts]).as_matching_blocks()
        for offset in range(block.size)
        if texts[parts[block.b + offset][0]].isalpha()
    }
    examples, offset = [], 0
    for first, disputes in segments:
        for dispute in (dispute for dispute in disputes if len(dispute.candidates) > 1):
            start, stop = offset + dispute.span.start, offset + dispute.span.stop
            left = max((i for i in anchors if i <= start - _ANCHOR_WORDS), default=-1)
            right = min((i for i in anchors if i >= stop + _ANCHOR_WORDS), default=len(texts))
            expected = reference[anchors.get(left, -1) + 1 : anchors.get(right)]
            candidates = [" ".join(word.text for word in words) for words in dispute.candidates]
            edits = [
                Levenshtein.editops(
                    expected,
                    normalise_like_whisper(
                        " ".join([*texts[left + 1 : start], candidate, *texts[stop:right]])
                    ),
                )
                for candidate in candidates
            ]
            added = [sum(edit.tag == "insert" for edit in each) for each in edits]
            missed = [len(each) - count for each, count in zip(edits, added, strict=True)]
            examples.append(Example(dispute.features, missed, added))
        offset += len(first)
    return examples
