"""Estimating the echo of a remote speaker's track that a room microphone hears from a loudspeaker.

Bleed arrives within 30 ms and is weaker than its source. A loudspeaker's echo arrives up to half
a second late, and can be as loud as the people in the room, so `CrosstalkModel` cannot explain it.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy import fft, ndimage

from courtscribe.audio import Samples
from courtscribe.audio.onsets import compute_onsets, find_clear_peak
from courtscribe.audio.spectra import FRAMES_PER_SECOND, HOP

_MIN_DELAY_FRAMES = 2
_MAX_DELAY_FRAMES = round(0.6 * FRAMES_PER_SECOND)
# A call's latency changes, so old evidence decays.
_HALF_LIFE_FRAMES = 30 * FRAMES_PER_SECOND
_MAX_STORED_FRAMES = 60 * FRAMES_PER_SECOND
_MAX_SPARSE_FRAMES, _BURST_FRAMES = 4 * FRAMES_PER_SECOND, 30
_MIN_CREST_FACTOR = 7.0
_DECAY_PER_FRAME, _DECAY_FRAMES = 0.7, 20
_MIN_SOURCE_TO_NOISE_RATIO = 10.0
_MIN_POWER_TO_ECHO_RATIO = 4.0


@dataclass
class _EchoPath:
    delay_frames: int
    history: list[Samples] = field(default_factory=list)
    """Empty, or (frames, bands) of the delayed source's power and of the receiver's."""


class LoudspeakerModel:
    """Finds pairs of tracks of which one repeats the other's onsets after a constant delay."""

    def __init__(self, track_count: int) -> None:
        self._correlation = np.zeros((_MAX_DELAY_FRAMES + 1, track_count, track_count))
        """(lag, source track, receiving track)."""
        self._paths: dict[tuple[int, int], _EchoPath] = {}

    def estimate_echo(
        self, block: Samples, power: Samples, noise: Samples, first_new_frame: int
    ) -> Samples:
        """The echo's share of `power`, (tracks, frames, bands). Zero where there is no echo path.

        The frames before `first_new_frame` were also in the previous call.
        """
        echo = np.zeros_like(power)
        if len(power) > 1:
            self._update_paths(power[:, first_new_frame:], noise[:, first_new_frame:])
            self._add_paths_of_bursts(block, power, noise)
        signal_power = np.maximum(power - noise, 0)
        for (source, receiver), path in self._paths.items():
            delayed = _delay_power(signal_power[source], path.delay_frames)
            is_used = delayed.sum(1) > _MIN_SOURCE_TO_NOISE_RATIO * noise[source].sum(1)
            is_used[:first_new_frame] = False
            frames = [delayed[is_used], signal_power[receiver, is_used]]
            if path.history:
                frames = list(map(np.concatenate, zip(path.history, frames, strict=True)))
            path.history = [values[-_MAX_STORED_FRAMES:] for values in frames]
            np.maximum(echo[receiver], _estimate_gains(*path.history) * delayed, out=echo[receiver])
        return echo

    def _update_paths(self, power: Samples, noise: Samples) -> None:
        track_count, frame_count, _ = power.shape
        onsets = compute_onsets(power, noise)
        self._correlation *= 0.5 ** (frame_count / _HALF_LIFE_FRAMES)
        for lag in range(min(_MAX_DELAY_FRAMES + 1, frame_count - 1)):
            earlier = onsets[:, : frame_count - 1 - lag].reshape(track_count, -1)
            self._correlation[lag] += earlier @ onsets[:, lag:].reshape(track_count, -1).T
        for source, receiver in np.ndindex(track_count, track_count):
            delay_frames = find_clear_peak(self._correlation[:, source, receiver]) or 0
            if delay_frames >= _MIN_DELAY_FRAMES:
                path = self._paths.setdefault((source, receiver), _EchoPath(delay_frames))
                path.delay_frames = delay_frames

    def _add_paths_of_bursts(self, block: Samples, power: Samples, noise: Samples) -> None:
        """A lone "No." has too few onsets for a clear peak, so its waveform is compared."""
        is_loud = power.sum(2) > _MIN_SOURCE_TO_NOISE_RATIO * noise.sum(2)
        for source in np.flatnonzero(is_loud.any(1) & (is_loud.sum(1) < _MAX_SPARSE_FRAMES)):
            # A median filter passes over clicks, any two of which have matching waveforms.
            centre_frame = int(ndimage.median_filter(power[source].sum(1), 9).argmax())
            is_speech = is_loud[source, max(centre_frame - 4, 0) : centre_frame + 5].sum() > 4
            delays = _estimate_burst_delays(block, source, centre_frame) if is_speech else []
            for receiver, delay_frames in enumerate(delays):
                if delay_frames >= _MIN_DELAY_FRAMES:
                    self._paths.setdefault((int(source), receiver), _EchoPath(delay_frames))


def remove_echo(power: Samples, noise: Samples, echo: Samples) -> Samples:
    """`power` without what `echo` could explain. It is not reduced below the noise floor."""
    return np.maximum(power - _MIN_POWER_TO_ECHO_RATIO * echo, np.minimum(power, noise))


def _estimate_burst_delays(block: Samples, source: np.intp, centre_frame: int) -> list[int]:
    """Each track's delay in frames after the sound at `centre_frame` (GCC-PHAT), or else 0."""
    margin, centre = (_BURST_FRAMES + _MAX_DELAY_FRAMES) * HOP, centre_frame * HOP
    padding = (max(margin - centre, 0), max(centre + margin - block.shape[1], 0))
    excerpt = np.pad(block[:, max(centre - margin, 0) : centre + margin], ((0, 0), padding))
    # Without tapers, the whitened edges of the burst and of the excerpt would match each other.
    excerpt *= np.minimum(10 * np.hanning(2 * margin), 1)
    burst_window = np.pad(np.hanning(_BURST_FRAMES * HOP), margin - _BURST_FRAMES * HOP // 2)
    cross_spectra = fft.rfft(excerpt) * fft.rfft(excerpt[source] * burst_window).conj()
    correlation = np.abs(fft.irfft(cross_spectra / (np.abs(cross_spectra) + 1e-20)))
    # Lag 0 moves to the middle. Any loud sound raises the correlation, but not to a sharp peak.
    centred = np.roll(correlation, margin, 1)
    peaks = centred.argmax(1)
    local_rms = np.sqrt(ndimage.uniform_filter1d(np.square(centred), 2 * HOP).clip(0))
    return [
        delay if row[peak] > _MIN_CREST_FACTOR * rms[peak] and delay <= _MAX_DELAY_FRAMES else 0
        for row, rms, peak in zip(centred, local_rms, peaks, strict=True)
        for delay in [round((peak - margin) / HOP)]
    ]


def _delay_power(power: Samples, delay_frames: int) -> Samples:
    """`power`, (frames, bands), delayed, widened by a frame of jitter, and reverberated."""
    delayed = np.pad(power, ((delay_frames, 0), (0, 0)))[: len(power)]
    delayed = ndimage.maximum_filter1d(delayed, 3, axis=0)
    reverberant = delayed.copy()
    for lag in range(1, _DECAY_FRAMES):
        decayed = delayed[:-lag] * _DECAY_PER_FRAME**lag
        np.maximum(reverberant[lag:], decayed, out=reverberant[lag:])
    return np.asarray(reverberant)


def _estimate_gains(source_power: Samples, received_power: Samples) -> Samples:
    """Each band's median power ratio over the half of the frames where the source is strongest."""
    if not len(source_power):
        return np.zeros(source_power.shape[1], np.float32)
    strongest = np.argsort(source_power, 0)[len(source_power) // 2 :]
    ratios = np.take_along_axis(received_power / (source_power + 1e-20), strongest, 0)
    return np.asarray(np.quantile(ratios, 0.7, 0), np.float32)
