"""Following the voices of a recording from one block of speech to the next."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from courtscribe.audio.channel_map import ChannelMap
from courtscribe.audio.segments import Segment
from courtscribe.diarization.clustering import cluster_words, group_voices
from courtscribe.diarization.dialogue import compute_dialogue_evidence, reassign_lone_answers
from courtscribe.diarization.profiles import VoiceSpan
from courtscribe.diarization.quotations import find_quotation
from courtscribe.diarization.statistics import Voice, sum_statistics
from courtscribe.diarization.words import EmbeddedWord
from courtscribe.lm.folder import CaseModels
from courtscribe.transcript.model import Speaker

type Block = Sequence[tuple[Segment, Sequence[EmbeddedWord]]]


class Piece(NamedTuple):
    span: VoiceSpan
    text: str


class VoiceTracker:
    def __init__(
        self, channel_map: ChannelMap, models: CaseModels | None, speaker_count: int | None
    ) -> None:
        self._channel_map, self._models, self._speaker_count = channel_map, models, speaker_count
        self.voices: list[Voice] = []
        self.spans: list[VoiceSpan] = []
        """Each track's are in order of time."""
        self.quoted_voices: dict[Speaker, int] = {}
        """For a speaker on a shared track, the voice that said their listed first words."""

    def add_block(self, block: Block, is_last: bool) -> list[list[Piece]]:
        """Return the pieces of each segment."""
        pieces: dict[int, list[Piece]] = {}
        diarized_indices = defaultdict(list)
        for index, (segment, words) in enumerate(block):
            if assignment := self._channel_map.find_assignment(segment):
                speaker = Speaker(assignment.speaker, assignment.role)
                pieces[index] = [self._add_listed_segment(segment, words, speaker)]
            else:
                diarized_indices[segment.track].append(index)
        is_alone = len({segment.track for segment, _ in block}) == 1
        for track, indices in diarized_indices.items():
            track_block = [block[index] for index in indices]
            track_pieces = self._diarize_track(track, track_block, is_last, is_alone)
            pieces.update(zip(indices, track_pieces, strict=True))
        ordered = [pieces[index] for index in range(len(block))]
        self.spans += (piece.span for segment_pieces in ordered for piece in segment_pieces)
        return ordered

    def merge_voices(self) -> None:
        """Join the voices that earlier blocks had too little speech to recognise as one."""
        targets = list(range(len(self.voices)))
        for track in self._channel_map.list_diarized_tracks():
            indices = self._list_diarized_voices(track)
            candidates = [self.voices[index] for index in indices]
            min_count = self._speaker_count or len(self._list_quoted_speakers(track)) or 1
            for group in group_voices(candidates, min_count, self._speaker_count):
                for member in group:
                    targets[indices[member]] = indices[group[0]]
        new_indices = {target: index for index, target in enumerate(dict.fromkeys(targets))}
        targets = [new_indices[target] for target in targets]
        voices, self.voices = self.voices, []
        for voice, target in zip(voices, targets, strict=True):
            self._add_speech(target, voice)
        self.quoted_voices = {speaker: targets[i] for speaker, i in self.quoted_voices.items()}
        self.spans = [
            replace(
                span,
                voice=targets[span.voice],
                alternative=None if span.alternative is None else targets[span.alternative],
            )
            for span in self.spans
        ]

    def _add_listed_segment(
        self, segment: Segment, words: Sequence[EmbeddedWord], speaker: Speaker
    ) -> Piece:
        statistics = sum_statistics(word.statistics for word in words)
        keys = [(voice.track, voice.speaker) for voice in self.voices]
        index = [*keys, (segment.track, speaker)].index((segment.track, speaker))
        self._add_speech(index, Voice(statistics, track=segment.track, speaker=speaker))
        span = VoiceSpan(segment.track, segment.start, segment.end, index, statistics)
        return Piece(span, _join_words(words))

    def _diarize_track(
        self, track: int, block: Block, is_last: bool, is_alone: bool
    ) -> Iterator[list[Piece]]:
        """`is_alone` is whether no other track has speech, so that the witness must be on this."""
        words = [word for _, segment_words in block for word in segment_words]
        dialogue = compute_dialogue_evidence(words, self._models)
        voice_indices = self._list_diarized_voices(track)
        quotations = self._find_quotations(track, words)
        quoted_count = len(self._list_quoted_speakers(track).union(quotations))
        posteriors = cluster_words(
            words,
            dialogue,
            [self.voices[index] for index in voice_indices],
            self._speaker_count if is_last and self._speaker_count else quoted_count,
            self._speaker_count,
        )
        may_add_voice = is_alone and self._speaker_count is None
        posteriors = reassign_lone_answers(posteriors, dialogue, is_alone, may_add_voice)
        columns = posteriors.argmax(1)
        # New voices are numbered in order of their first word.
        indices_by_column = dict(enumerate(voice_indices))
        for column in dict.fromkeys(columns.tolist()):
            members = np.flatnonzero(columns == column)
            speech = Voice(
                sum_statistics(words[member].statistics for member in members),
                witness_log_odds=float(dialogue.witness_log_odds[members].sum()),
                word_count=len(members),
                lone_answer_count=int(dialogue.is_lone_answer[members].sum()),
                track=track,
            )
            self._add_speech(indices_by_column.setdefault(column, len(self.voices)), speech)
        voice_posteriors = np.zeros((len(words), len(self.voices)))
        voice_posteriors[:, list(indices_by_column.values())] = posteriors[
            :, list(indices_by_column)
        ]
        for speaker, indices in quotations.items():
            self.quoted_voices[speaker] = int(voice_posteriors[indices].sum(0).argmax())
        offset = 0
        for segment, segment_words in block:
            rows = voice_posteriors[offset : (offset := offset + len(segment_words))]
            yield list(_build_pieces(segment, segment_words, rows))

    def _find_quotations(
        self, track: int, words: Sequence[EmbeddedWord]
    ) -> dict[Speaker, list[int]]:
        """The indices in `words` of each listed speaker's first words, if they occur there."""
        return {
            Speaker(each.speaker, each.role): indices
            for each in self._channel_map.list_shared_assignments(track)
            if (
                indices := find_quotation(
                    self._channel_map.first_words.get(each.speaker, ""), words
                )
            )
        }

    def _list_quoted_speakers(self, track: int) -> set[Speaker]:
        """They are known to speak in this recording, so the track has at least as many voices."""
        return {s for s, voice in self.quoted_voices.items() if self.voices[voice].track == track}

    def _list_diarized_voices(self, track: int) -> list[int]:
        return [i for i, v in enumerate(self.voices) if v.track == track and not v.speaker]

    def _add_speech(self, index: int, speech: Voice) -> None:
        if index == len(self.voices):
            self.voices.append(speech)
        else:
            self.voices[index] += speech


def _build_pieces(
    segment: Segment, words: Sequence[EmbeddedWord], posteriors: NDArray[np.float64]
) -> Iterator[Piece]:
    first = 0
    for voice, run in groupby(posteriors.argmax(1).tolist()):
        last = first + len(list(run))
        probabilities = posteriors[first:last].mean(0)
        probabilities[voice] = 0
        span = VoiceSpan(
            segment.track,
            words[first].cut_time,
            words[last].cut_time if last < len(words) else segment.end,
            voice,
            sum_statistics(word.statistics for word in words[first:last]),
            int(probabilities.argmax()),
            float(probabilities.max()),
        )
        yield Piece(span, _join_words(words[first:last]))
        first = last


def _join_words(words: Sequence[EmbeddedWord]) -> str:
    return " ".join(word.text for word in words)
