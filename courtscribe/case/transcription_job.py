"""The engines, models and provenance record of one recording's transcription."""

from collections.abc import Sequence
from dataclasses import asdict, astuple, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from courtscribe import __version__
from courtscribe.asr.combination.choice import create_combiner
from courtscribe.asr.decoding import Decoder
from courtscribe.asr.engine import Engine
from courtscribe.asr.granite import GraniteEngine
from courtscribe.asr.journal import Journal
from courtscribe.asr.language import LanguageDetector
from courtscribe.asr.model_selector import ModelSelector
from courtscribe.asr.registry import load_engine
from courtscribe.asr.second_pass import SecondPass
from courtscribe.asr.whisper import WhisperEngine
from courtscribe.audio.channel_map import ChannelMap
from courtscribe.audio.segmenter import Segmenter
from courtscribe.case import audit
from courtscribe.case.presets import PRESETS
from courtscribe.diarization.diarizer import Diarizer
from courtscribe.diarization.embedding import EMBEDDER_NAME
from courtscribe.diarization.profiles import write_voice_spans
from courtscribe.errors import CourtscribeError
from courtscribe.inference.compute_type import choose_compute_type
from courtscribe.inference.threads import limit_torch_threads
from courtscribe.lm.folder import CaseModels
from courtscribe.postprocessing.formatting import postprocess_turns
from courtscribe.runtime.files import compute_file_digest
from courtscribe.switching.registry import find_strategy
from courtscribe.transcript.alternatives import is_polarity_unsettled
from courtscribe.transcript.model import (
    UNSETTLED_POLARITY,
    RedactedTranscript,
    Status,
    Transcript,
    Turn,
)
from courtscribe.transcript.structure import complete_transcript

if TYPE_CHECKING:
    from courtscribe.case.transcribe import TranscribeOptions


class TranscriptionJob:
    def __init__(
        self,
        segmenter: Segmenter,
        models: CaseModels | None,
        options: "TranscribeOptions",
        is_live: bool = False,
    ) -> None:
        self._segmenter, self._options, self.is_live = segmenter, options, is_live
        self._strategy = options.strategy or ("adaptive" if models else "none")
        if self._strategy != "none" and not models:
            raise CourtscribeError(
                f"The strategy {self._strategy} needs the case's models. Add --models."
            )
        self._models = None if self._strategy == "none" else models
        paths, preset = segmenter.recording.paths, PRESETS[options.preset]
        self.session = paths[0].resolve().parent.name if len(paths) > 1 else paths[0].resolve().stem
        self.selector = self._create_selector()
        diarizer = Diarizer(
            segmenter.channel_map, self._models, options.voices, options.speaker_count
        )
        must_diarize = _must_diarize(segmenter.channel_map, options)
        with limit_torch_threads():
            engines = _load_engines(options, must_diarize)
            has_granite = isinstance(engines[-1], GraniteEngine)
            adds_granite = (must_diarize or options.always_diarize) and not has_granite
            self.encoders = [*engines, load_engine("granite")] if adds_granite else engines
        self.diarizer = diarizer if has_granite or adds_granite else None
        self._decoders = [self._create_decoder(engines, preset.beam)]
        if preset.second_pass_fraction is not None and not (options.engine or is_live):
            whisper = load_engine("whisper")
            self._decoders.append(self._create_decoder([whisper], preset.second_pass_beam))
        self._record = None if is_live else self._build_record()
        journal = Journal(None if is_live else options.journal, self._compute_input_digest())
        self.decoder, last = (replace(self._decoders[index], journal=journal) for index in (0, -1))
        self.second_pass = None
        if len(self._decoders) > 1 and preset.second_pass_fraction is not None:
            self.second_pass = SecondPass(
                last, self._create_selector(), preset.second_pass_fraction
            )
        identifier = last.engines[0] if isinstance(last.engines[0], WhisperEngine) else None
        self.language_detector = LanguageDetector(identifier) if options.detect_language else None

    def postprocess_turns(self, turns: list[Turn]) -> list[Turn]:
        punctuates = self.decoder.engines[0].traits.punctuates
        return list(map(_flag_polarity, postprocess_turns(turns, self._models, punctuates)))

    def build_transcript(self, raw_turns: list[Turn]) -> RedactedTranscript:
        record, notes = self._record or self._build_record(), self._segmenter.collect_notes()
        if self.diarizer:
            raw_turns = self.diarizer.relabel_turns(raw_turns)
            notes += self.diarizer.notes
            if self._options.voices_output:
                write_voice_spans(self.diarizer.spans, self._options.voices_output)
        turns = tuple(self.postprocess_turns(raw_turns))
        digests = record["sha256"] | {"turns": audit.compute_turns_digest(turns)}
        record |= {"sha256": digests, "notes": notes}
        transcript = Transcript(self.session, turns, record, Status.DRAFT)
        return RedactedTranscript(complete_transcript(transcript))

    def _create_selector(self) -> ModelSelector:
        if self._models is None:
            return ModelSelector()
        strategy = find_strategy(self._strategy)(self._models, self._options.monitor)
        return ModelSelector(self._segmenter.channel_map, strategy)

    def _create_decoder(self, engines: Sequence[Engine], beam: int) -> Decoder:
        fusions = [engine.traits.fusion for engine in engines]
        if (weight := self._options.fusion_weight) is not None:
            fusions = [replace(fusion, weight=weight) for fusion in fusions]
        return Decoder(engines, fusions, beam, create_combiner(engines), cache=self._options.cache)

    def _compute_input_digest(self) -> str:
        """Covers the record, and the inputs that it omits because they hold other days' names."""
        voices = [(voice.speaker.label, voice.statistics.seconds) for voice in self._options.voices]
        skipped_sittings = sorted(self._segmenter.recording.skipped_sittings)
        first_words = self._segmenter.channel_map.first_words
        return audit.compute_digest(
            [self._record, voices, skipped_sittings, first_words, EMBEDDER_NAME]
        )

    def _build_record(self) -> dict[str, Any]:
        """The provenance record: every input and setting that determines the output text."""
        recording, strategy = self._segmenter.recording, self._strategy
        return {
            "courtscribe": __version__,
            "versions": audit.get_library_versions(),
            "arithmetic": choose_compute_type().name,
            "audio": [path.name for path in recording.paths],
            "sittings": recording.describe_sittings(),
            "seats": list(map(astuple, self._segmenter.channel_map.assignments)),
            "speaker_count": self._options.speaker_count,
            "preset": self._options.preset,
            "engines": [
                {"model": Path(engine.name).name, "beam": decoder.beam, **asdict(fusion)}
                for decoder in self._decoders
                for engine, fusion in zip(decoder.engines, decoder.fusions, strict=True)
            ],
            "strategy": strategy
            if isinstance(strategy, str)
            else getattr(strategy, "__name__", "own"),
            "monitor": asdict(self._options.monitor),
            "sha256": {
                "audio": [(file.name, compute_file_digest(file)) for file in recording.files],
                "models": audit.compute_model_digests(self._models.path) if self._models else {},
                "weights": audit.compute_weights_digests(
                    engine.name for engine in (*self.encoders, *self._decoders[-1].engines)
                ),
            },
        }


def _load_engines(options: "TranscribeOptions", must_diarize: bool) -> list[Engine]:
    if isinstance(options.engine, str):
        return [load_engine(options.engine, options.weights)]
    if options.engine:
        return [options.engine]
    names = PRESETS[options.preset].engines
    # Granite tells the voices apart, so a preset with time for one engine must then use it.
    if must_diarize and len(names) == 1 and not options.weights:
        names = ("granite",)
    return [load_engine(name, options.weights if name == "transducer" else None) for name in names]


def _must_diarize(channel_map: ChannelMap, options: "TranscribeOptions") -> bool:
    """Whether a track is known to be shared. Several unlisted tracks may each have one speaker."""
    tracks = channel_map.list_diarized_tracks()
    has_unnamed_voices = bool(tracks and (channel_map.track_count == 1 or options.voices))
    is_listed_as_shared = any(map(channel_map.list_shared_assignments, tracks))
    return bool(options.speaker_count) or has_unnamed_voices or is_listed_as_shared


def _flag_polarity(turn: Turn) -> Turn:
    if any(map(is_polarity_unsettled, turn.words)):
        return replace(turn, flags=(*turn.flags, UNSETTLED_POLARITY))
    return turn
