"""The transcription pipeline, from audio tracks to a transcript."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from courtscribe.asr.decoding import search_windows
from courtscribe.asr.encoding import encode_windows
from courtscribe.asr.engine import Engine
from courtscribe.asr.hypothesis import SegmentHypothesis
from courtscribe.asr.language import tag_text_languages
from courtscribe.asr.packing import pack_segments
from courtscribe.asr.recovery import serve_requests
from courtscribe.asr.rejection import reject_non_speech
from courtscribe.asr.second_pass import run_second_pass
from courtscribe.asr.speaker_changes import split_at_speaker_changes
from courtscribe.asr.turn_builder import TurnBuilder
from courtscribe.audio.recording import AudioInput
from courtscribe.audio.segmenter import Segmenter
from courtscribe.audio.segments import Segment
from courtscribe.case.transcription_job import TranscriptionJob
from courtscribe.diarization.profiles import VoiceProfile
from courtscribe.inference.threads import limit_torch_threads
from courtscribe.lm.folder import CaseModels
from courtscribe.runtime.progress import create_progress_bar
from courtscribe.switching.monitor import MonitorSettings
from courtscribe.switching.registry import StrategyFactory
from courtscribe.transcript.model import RedactedTranscript, Status, Transcript, Turn
from courtscribe.transcript.speakers import Speakers


@dataclass(frozen=True)
class TranscribeOptions:
    preset: str = "standard"
    engine: str | Engine | None = None
    """If set, the only engine used, in place of the preset's."""
    weights: str | None = None
    """For `engine`, or for the transducer if that is None."""
    strategy: str | StrategyFactory | None = None
    """By default `adaptive` where there are models, and otherwise `none`."""
    monitor: MonitorSettings = MonitorSettings()
    fusion_weight: float | None = None
    cache: Path | None = None
    detect_language: bool = True
    journal: Path | None = None
    """A checkpoint file for resuming an interrupted run. It holds testimony: delete it after."""
    speaker_count: int | None = None
    """The number of people on each shared track. By default it is estimated."""
    voices: Sequence[VoiceProfile] = ()
    """The voices of people who were named on earlier days."""
    always_diarize: bool = False
    """Run Granite for its voice features, even if the preset or `engine` would not."""
    voices_output: Path | None = None
    """A file for this recording's voices. It is as confidential as the audio."""


def transcribe(
    audio: AudioInput,
    speakers: Speakers | None = None,
    models: CaseModels | None = None,
    options: TranscribeOptions = TranscribeOptions(),
) -> RedactedTranscript:
    return transcribe_segments(Segmenter(audio, speakers), models, options)


def transcribe_segments(
    segmenter: Segmenter, models: CaseModels | None, options: TranscribeOptions
) -> RedactedTranscript:
    segments, duration = segmenter.iter_segments(), segmenter.recording.seconds
    job = TranscriptionJob(segmenter, models, options)
    turn_builder = TurnBuilder(segmenter.channel_map)
    with limit_torch_threads(), create_progress_bar("Transcribing", duration) as bar:
        for hypothesis in recognise_segments(segments, job):
            turn_builder.add_hypothesis(hypothesis)
            bar.update(max(0, min(hypothesis.segment.end, duration) - bar.n))
    return job.build_transcript(turn_builder.get_turns())


def recognise_segments(
    segments: Iterable[Segment], job: TranscriptionJob
) -> Iterator[SegmentHypothesis]:
    """Each stage is a function from one stream to the next, and a segment passes it once."""
    decoder, traits = job.decoder, job.decoder.engines[0].traits
    detector = job.language_detector
    if detector and traits.generates_freely:
        segments = detector.divert_non_english(segments)
    windows = encode_windows(
        pack_segments(segments, traits), job.encoders, decoder.journal, decoder.cache
    )
    if job.diarizer:
        windows = split_at_speaker_changes(windows, job.encoders[-1], job.diarizer, job.is_live)
    hypotheses = reject_non_speech(search_windows(windows, decoder, job.selector), traits)
    hypotheses = serve_requests(hypotheses, decoder)
    if detector:
        hypotheses = serve_requests(tag_text_languages(hypotheses), decoder)
        tag = detector.merge_diverted if traits.generates_freely else detector.tag_audio_languages
        hypotheses = tag(hypotheses)
    return run_second_pass(hypotheses, job.second_pass) if job.second_pass else hypotheses


def follow_recording(
    audio: Sequence[Path | str],
    speakers: Speakers | None = None,
    models: CaseModels | None = None,
    options: TranscribeOptions = TranscribeOptions(),
    idle_timeout: float = 60,
) -> Iterator[RedactedTranscript]:
    """Yield the partial transcript whenever the recording grows. Whisper's pass is left out."""
    segmenter = Segmenter(audio, speakers, idle_timeout)
    job = TranscriptionJob(segmenter, models, options, is_live=True)
    turn_builder = TurnBuilder(segmenter.channel_map)
    final_turns: list[Turn] = []
    final_count = 0
    with limit_torch_threads():
        for segments in segmenter.iter_live_segments():
            for hypothesis in recognise_segments(segments, job):
                turn_builder.add_hypothesis(hypothesis)
            turns = turn_builder.get_turns()
            # A later turn can still interrupt or continue the last two.
            if len(turns) - 2 > final_count:
                final_turns += job.postprocess_turns(turns[final_count:-2])
                final_count = len(turns) - 2
            elements = (*final_turns, *job.postprocess_turns(turns[final_count:]))
            yield RedactedTranscript(Transcript(job.session, elements, status=Status.DRAFT))
    yield job.build_transcript(turn_builder.get_turns())
