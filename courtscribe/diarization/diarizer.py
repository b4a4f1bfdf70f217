"""The diarization stage: cutting segments at speaker changes, and labelling the finished turns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from courtscribe.audio.channel_map import ChannelMap
from courtscribe.audio.segments import Segment
from courtscribe.diarization import attribution
from courtscribe.diarization.embedding import GraniteEmbedder, VoiceEmbedder
from courtscribe.diarization.foreign_voices import flag_foreign_voices
from courtscribe.diarization.naming import VoiceName, infer_voice_roles, name_voices
from courtscribe.diarization.profiles import VoiceProfile, VoiceSpan
from courtscribe.diarization.tracker import Piece, VoiceTracker
from courtscribe.diarization.words import DraftSegment, EmbeddedWord, embed_words
from courtscribe.errors import CourtscribeError
from courtscribe.lm.folder import CaseModels
from courtscribe.transcript.model import Speaker, Turn
from courtscribe.transcript.roles import RoleEvidence

_BLOCK_SECONDS = 600


class Diarizer:
    """It buffers `_BLOCK_SECONDS` of speech, and then keeps one embedding for each piece."""

    def __init__(
        self,
        channel_map: ChannelMap,
        models: CaseModels | None = None,
        profiles: Sequence[VoiceProfile] = (),
        speaker_count: int | None = None,
        embedder: VoiceEmbedder = GraniteEmbedder(),
    ) -> None:
        """`speaker_count` is the number of people on each diarized track, if it is known."""
        self._channel_map, self._profiles, self._embedder = channel_map, profiles, embedder
        self.has_diarized_tracks = bool(channel_map.list_diarized_tracks())
        if speaker_count and not self.has_diarized_tracks:
            raise CourtscribeError(
                "A speaker count is given, but the speaker list has one speaker for every track. "
                "Leave the count out, or list everyone who shares a track."
            )
        self._tracker = VoiceTracker(channel_map, models, speaker_count)
        self._role_evidence = RoleEvidence()
        self._span_texts: list[str] = []
        self.notes: list[str] = []
        """For the transcript's record. `relabel_turns` fills it."""

    @property
    def spans(self) -> list[VoiceSpan]:
        return self._tracker.spans

    def split_segments(
        self, drafts: Iterable[DraftSegment], is_live: bool = False
    ) -> Iterator[list[Segment]]:
        """Yield each draft's consecutive pieces. With `is_live`, later calls bring more drafts."""
        block: list[tuple[Segment, list[EmbeddedWord]]] = []
        seconds = 0.0
        for draft in drafts:
            if block and (seconds >= _BLOCK_SECONDS or not self.has_diarized_tracks):
                yield from self._split_block(block, is_last=False)
                block, seconds = [], 0.0
            block.append((draft.segment, embed_words(draft, self._embedder.embed_frames(draft))))
            seconds += draft.segment.seconds
        yield from self._split_block(block, is_last=not is_live)

    def relabel_turns(self, turns: Sequence[Turn]) -> list[Turn]:
        """Merge the voices of the whole recording, and set each turn's final speaker."""
        self._tracker.merge_voices()
        voices = self._tracker.voices
        turn_spans = [
            [self.spans[index] for index in indices]
            for indices in attribution.find_turn_spans(turns, self.spans)
        ]
        turn_voices = list(map(attribution.find_main_voice, turn_spans))
        evidence = RoleEvidence()
        # A cut can take the question mark from a turn's words, so the drafts' text is used.
        self._add_role_evidence(evidence, map(Piece, self.spans, self._span_texts))
        names = self._name_voices(evidence)
        first_turns = {voice: index for index, voice in reversed(list(enumerate(turn_voices)))}
        labelled = [
            turn
            if voices[voice].speaker
            else attribution.attribute_turn(turn, spans, names, first_turns[voice] == index)
            for index, (turn, voice, spans) in enumerate(
                zip(turns, turn_voices, turn_spans, strict=True)
            )
        ]
        known_speakers = [profile.speaker for profile in self._profiles]
        known_speakers += (Speaker(a.speaker, a.role) for a in self._channel_map.assignments)
        attribution.add_name_suggestions(labelled, known_speakers)
        self.notes = flag_foreign_voices(labelled, turn_spans, voices, names)
        tracks = self._channel_map.list_diarized_tracks()
        return list(attribution.split_lone_answers(labelled, tracks))

    def _split_block(
        self, block: list[tuple[Segment, list[EmbeddedWord]]], is_last: bool
    ) -> Iterator[list[Segment]]:
        pieces_by_segment = self._tracker.add_block(block, is_last)
        if not self.has_diarized_tracks:
            for (segment, _), ((span, _),) in zip(block, pieces_by_segment, strict=True):
                yield [replace(segment, speaker=self._tracker.voices[span.voice].speaker)]
            return
        pieces = [piece for pieces in pieces_by_segment for piece in pieces]
        self._span_texts += (piece.text for piece in pieces)
        self._add_role_evidence(self._role_evidence, pieces)
        names = self._name_voices(self._role_evidence)
        for (segment, _), pieces in zip(block, pieces_by_segment, strict=True):
            yield [
                replace(segment.slice_time(span.start, span.end), speaker=names[span.voice].speaker)
                for span, _ in pieces
            ]

    def _add_role_evidence(self, evidence: RoleEvidence, pieces: Iterable[Piece]) -> None:
        spoken = sorted((piece for piece in pieces if piece.text), key=lambda p: p.span.start)
        for voice, turn in groupby(spoken, key=lambda piece: piece.span.voice):
            evidence.add_turn(self._get_role_key(voice), " ".join(piece.text for piece in turn))

    def _get_role_key(self, voice: int) -> str:
        """`RoleEvidence` reads a listed speaker's label, such as "THE COURT"."""
        speaker = self._tracker.voices[voice].speaker
        return speaker.label if speaker else str(voice)

    def _name_voices(self, evidence: RoleEvidence) -> list[VoiceName]:
        voices = self._tracker.voices
        roles = [evidence.infer_role(self._get_role_key(index)) for index in range(len(voices))]
        return name_voices(
            voices,
            infer_voice_roles(voices, roles),
            self._channel_map,
            self._profiles,
            self._tracker.quoted_voices,
        )
