"""A synthetic multi-microphone recording of a transcript, for cases that have no audio."""

import csv
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from scipy import signal

from courtscribe.audio import SAMPLE_RATE, Samples
from courtscribe.errors import CourtscribeError
from courtscribe.runtime.files import write_atomically
from courtscribe.runtime.pretrained import locate_model
from courtscribe.runtime.progress import create_progress_bar
from courtscribe.text.timecodes import format_timecode
from courtscribe.transcript.formats import write_transcript
from courtscribe.transcript.model import RedactedTranscript, Role, Transcript, Turn, create_turn

Voice = Callable[[str], Samples]

VOICE_NAMES = ("en_GB-cori-high", "en_US-john-medium", "en_US-ljspeech-medium")
_TRACK_BY_ROLE = {Role.JUDGE: 1, Role.LAWYER: 2, Role.WITNESS: 3, Role.OTHER: 1}
_TRACK_COUNT = 4
_SPEECH_RMS = 0.03


@dataclass(frozen=True)
class RoomSettings:
    snr: float = 18.0
    """The signal-to-noise ratio on a speaker's own microphone, in dB."""
    overlap: float = 0.12
    """The fraction of turns that start before the previous turn ends."""
    seed: int = 0


def load_piper_voice(name: str) -> Voice:
    """`name` is a voice of rhasspy/piper-voices, such as en_US-john-medium."""
    try:
        import onnxruntime
        from piper import PiperVoice
    except ImportError as error:
        raise CourtscribeError(
            "Synthetic voices need Piper. Install the simulate extra."
        ) from error
    onnxruntime.disable_telemetry_events()
    model = f"{name[:2]}/{name.replace('-', '/')}/{name}.onnx"
    voice = PiperVoice.load(locate_model("rhasspy/piper-voices", [model, f"{model}.json"]) / model)

    def synthesise_text(text: str) -> Samples:
        pause = np.zeros(voice.config.sample_rate // 6)
        parts = [
            part for chunk in voice.synthesize(text) for part in (chunk.audio_float_array, pause)
        ]
        speech = np.concatenate(parts[:-1] or [pause])
        return np.asarray(signal.resample_poly(speech, SAMPLE_RATE, voice.config.sample_rate))

    return synthesise_text


def synthesise_recording(
    transcript: Transcript,
    directory: Path,
    voices: Sequence[Voice] = (),
    settings: RoomSettings = RoomSettings(),
) -> None:
    """Write four tracks, `speakers.csv` and `reference.json` into `directory`."""
    voices = voices or [load_piper_voice(name) for name in VOICE_NAMES]
    spoken_turns = [turn for turn in transcript.turns if any(map(str.isalnum, turn.text))]
    turns, speech = _schedule_turns(spoken_turns, voices, settings)
    tracks = mix_tracks(list(zip(turns, speech, strict=True)), _TRACK_COUNT, settings)
    for track_number, track in enumerate(tracks, 1):
        write_opus(directory / f"track{track_number}.opus", track)
    with (
        write_atomically(directory / "speakers.csv") as temporary_path,
        temporary_path.open("w", encoding="utf-8") as file,
    ):
        rows = [["track", "speaker", "role", "from"]]
        speaker_by_track: dict[int | None, str] = {}
        for turn in turns:
            if speaker_by_track.get(turn.track) != turn.speaker:
                start_time = format_timecode(
                    (turn.start or 0) if turn.track in speaker_by_track else 0
                )
                rows.append([str(turn.track), turn.speaker, turn.role, start_time])
                speaker_by_track[turn.track] = turn.speaker
        csv.writer(file, lineterminator="\n").writerows(rows)
    metadata = {"synthetic": True, "room": vars(settings)}
    reference = RedactedTranscript(Transcript(transcript.session, tuple(turns), metadata))
    write_transcript(reference, directory / "reference.json")


def _schedule_turns(
    turns: list[Turn], voices: Sequence[Voice], settings: RoomSettings
) -> tuple[list[Turn], list[Samples]]:
    """Assign each turn a track, a voice and a time. The first lawyer gets track 2, the lectern."""
    rng = np.random.default_rng(settings.seed)
    first_lawyer = next((turn.speaker for turn in turns if turn.role is Role.LAWYER), None)
    scheduled: list[Turn] = []
    speech = []
    last_turn_by_track: dict[int, Turn] = {}
    end = 1.0
    with create_progress_bar("Speaking", len(turns)) as bar:
        for turn in turns:
            track = (
                4
                if turn.role is Role.LAWYER and turn.speaker != first_lawyer
                else _TRACK_BY_ROLE[turn.role]
            )
            speech.append(voices[(track - 1) % len(voices)](turn.text))
            start = end + rng.uniform(0.15, 0.9)
            if scheduled and rng.random() < settings.overlap:
                start = max(end - rng.uniform(0.2, 0.6), (scheduled[-1].start or 0) + 0.5)
            if previous := last_turn_by_track.get(track):
                # speakers.csv has 1 s resolution, so a speaker change needs a gap of 1 s.
                start = max(
                    start, (previous.end or 0) + (0.3 if previous.speaker == turn.speaker else 1)
                )
            turn_end = start + len(speech[-1]) / SAMPLE_RATE
            last_turn_by_track[track] = create_turn(
                turn.speaker, turn.role, turn.text, start, turn_end, track=track
            )
            scheduled.append(last_turn_by_track[track])
            end = max(end, turn_end)
            bar.update()
    return scheduled, speech


def mix_tracks(
    speech: Sequence[tuple[Turn, Samples]], track_count: int, settings: RoomSettings
) -> Samples:
    """Mix each turn at its `start` on its `track`, with reverb, bleed, noise and unequal gains."""
    rng = np.random.default_rng(settings.seed)
    responses = [
        [_generate_impulse_response(rng, source == receiver) for receiver in range(track_count)]
        for source in range(track_count)
    ]
    starts = [round((turn.start or 0) * SAMPLE_RATE) for turn, _ in speech]
    length = max(
        (start + len(dry) for start, (_, dry) in zip(starts, speech, strict=True)), default=0
    )
    mixture = np.empty((track_count, length + 2 * SAMPLE_RATE), np.float32)
    for row in mixture:
        noise = signal.lfilter([1], [1, -0.9], rng.standard_normal(len(row), np.float32))
        row[:] = noise * (_SPEECH_RMS * 10 ** (-settings.snr / 20) / noise.std())
    for start, (turn, dry) in zip(starts, speech, strict=True):
        level = _SPEECH_RMS * 10 ** (rng.uniform(-3, 3) / 20) / (dry.std() + 1e-9)
        for row, response in zip(mixture, responses[(turn.track or 1) - 1], strict=True):
            wet = signal.oaconvolve(dry * level, response)
            row[start : start + len(wet)] += wet
    mixture *= 10 ** (rng.uniform(-9, 3, (track_count, 1)) / 20)
    return mixture


def _generate_impulse_response(rng: np.random.Generator, is_own_microphone: bool) -> Samples:
    """A direct path and 0.4 s of reverb. For other microphones, delayed and 9 to 18 dB lower."""
    length = SAMPLE_RATE * 4 // 10
    reverb = rng.standard_normal(length) * 10 ** (-3 * np.arange(length) / length)
    reverb *= (0.3 if is_own_microphone else 1.0) / np.linalg.norm(reverb)
    reverb[0] = 1
    gain = 1 if is_own_microphone else 10 ** (rng.uniform(-18, -9) / 20)
    delay = (
        0 if is_own_microphone else rng.integers(SAMPLE_RATE * 6 // 1000, SAMPLE_RATE * 20 // 1000)
    )
    return np.asarray(np.pad(reverb * gain / np.linalg.norm(reverb), (int(delay), 0)), np.float32)


def write_opus(path: Path, samples: Samples) -> None:
    with (
        write_atomically(path) as temporary_path,
        av.open(str(temporary_path), "w", "ogg") as container,
    ):
        stream = container.add_stream("libopus", SAMPLE_RATE, layout="mono")
        stream.bit_rate = 20_000
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate, frame.pts = SAMPLE_RATE, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
