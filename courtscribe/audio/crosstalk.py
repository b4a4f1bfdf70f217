"""Estimating each microphone's noise floor, and each speaker's leakage into the microphone."""

from collections import deque

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from courtscribe.audio import SAMPLE_RATE, Samples
from courtscribe.audio.spectra import HOP

_SMOOTHING_FRAMES = 5
_OPENING_LENGTH = 41  # In steps of 100 ms.
_MEAN_TO_MINIMUM_RATIO = 1.4
_CHUNK_FRAMES = 16
_MAX_STORED_CHUNKS = 150
_MAX_DELAY_SAMPLES = SAMPLE_RATE * 30 // 1000
_DECIBELS_PER_MILLISECOND = 1.0
_DEFAULT_LEAKAGE = 10 ** (-10 / 10)
# A gated or digitally silent track has no noise, so its floor is set 50 dB under its peak.
_MIN_FLOOR_TO_PEAK_RATIO = 10 ** (-50 / 10)


def estimate_noise_floor(power: Samples) -> Samples:
    """The noise power in each frame and band of `power`, (tracks, frames, bands).

    Noise from fans and projectors changes over time, so the estimate is local: the level that is
    sustained for several seconds around the frame.
    """
    track_count, frame_count, band_count = power.shape
    padded = np.pad(power, ((0, 0), (0, -frame_count % _SMOOTHING_FRAMES), (0, 0)), "edge")
    smoothed = padded.reshape(track_count, -1, _SMOOTHING_FRAMES, band_count).mean(2)
    stationary = ndimage.grey_opening(smoothed, (1, _OPENING_LENGTH, 1))
    stationary = ndimage.maximum_filter1d(stationary, 3, axis=1) * _MEAN_TO_MINIMUM_RATIO
    # Continuous speech is also sustained, but noise seldom exceeds 8 times its 5th percentile.
    ceiling = np.quantile(smoothed, 0.05, axis=1, keepdims=True) * 8
    noise = np.minimum(stationary, np.where(ceiling > 0, ceiling, stationary))
    min_noise = smoothed.mean(2).max(1)[:, None, None] * _MIN_FLOOR_TO_PEAK_RATIO + 1e-8
    return np.asarray(
        np.repeat(np.maximum(noise, min_noise, dtype=np.float32), _SMOOTHING_FRAMES, 1)[
            :, :frame_count
        ]
    )


class CrosstalkModel:
    """Estimates the leakage between tracks from chunks that it attributes to one speaker.

    Gains differ, so the loudest track is not always the speaker's. Attribution uses two other
    features: a track's level relative to its own range, and the time difference of arrival.
    """

    def __init__(self, track_count: int) -> None:
        self._peaks = np.full(track_count, -np.inf)
        self._reference_levels = np.zeros(track_count)
        self._chunks_by_speaker: list[deque[Samples]] = [
            deque(maxlen=_MAX_STORED_CHUNKS) for _ in range(track_count)
        ]

    def update_statistics(self, block: Samples, power: Samples, noise: Samples) -> None:
        """Attribute each loud 320 ms chunk to a speaker, and store its power on every track."""
        track_count, frame_count, band_count = power.shape
        chunk_count = frame_count // _CHUNK_FRAMES
        if not chunk_count or track_count == 1:
            return
        chunks, noise = (
            values[:, : chunk_count * _CHUNK_FRAMES]
            .reshape(track_count, chunk_count, -1, band_count)
            .mean(2)
            for values in (power, noise)
        )
        excess = np.maximum(chunks - noise, 0.05 * noise)
        # One weighting of the bands for all tracks, which favours those with little noise.
        weights = 1 / np.exp(np.log(noise).mean((0, 1)))
        levels, floors = (10 * np.log10((values * weights).mean(2)) for values in (excess, noise))
        self._peaks = np.maximum(self._peaks, np.sort(levels)[:, -min(2, chunk_count)])
        # Average the floor and the peak: the floor is biased where noise differs between tracks,
        # and the peak where a microphone is unused.
        floor = np.median(floors, 1)
        self._reference_levels = (floor + np.maximum(self._peaks, floor + 10)) / 2
        relative_levels = levels - self._reference_levels[:, None]
        is_loud = (levels - floors).max(0) > 4
        is_loud &= relative_levels.max(0) > np.quantile(relative_levels.max(0), 0.95) - 15
        for chunk_index in np.flatnonzero(is_loud):
            scores = relative_levels[:, chunk_index]
            if np.diff(np.sort(scores))[-1] < 10:
                start = chunk_index * _CHUNK_FRAMES * HOP
                delays = _estimate_delays(
                    block[:, start : start + _CHUNK_FRAMES * HOP], scores.argmax()
                )
                scores = scores - _DECIBELS_PER_MILLISECOND * np.clip(delays, -12, 12)
            self._chunks_by_speaker[scores.argmax()].append(excess[:, chunk_index])

    def estimate_leakage(self, band_count: int) -> Samples:
        """(source track, receiving track, bands): the ratio of received power to source power."""
        gains = 10 ** ((self._reference_levels[None] - self._reference_levels[:, None]) / 10)
        leakage = np.repeat(gains[..., None] * _DEFAULT_LEAKAGE, band_count, 2)
        for track, speaker_chunks in enumerate(self._chunks_by_speaker):
            if speaker_chunks:
                leakage[track] = _compute_median_leakage(np.array(speaker_chunks), track)
            leakage[track, track] = 0
        return np.asarray(leakage, np.float32)


def _compute_median_leakage(speaker_chunks: Samples, track: int) -> Samples:
    """The median power ratio over each band's strongest chunks, robust to overlaps and noise."""
    own_power = speaker_chunks[:, track]
    strongest = np.argsort(own_power, 0)[len(own_power) * 2 // 3 :]
    ratios = np.take_along_axis(speaker_chunks / own_power[:, None], strongest[:, None], 0)
    by_band = np.median(ratios, 0)
    broadband = np.median(speaker_chunks.sum(2) / own_power.sum(1)[:, None], 0)[:, None]
    # A band with little speech so far is unreliable, so clamp it near the broadband ratio.
    return np.asarray(np.clip(by_band, broadband / 4, broadband * 4), np.float32)


def _estimate_delays(chunk: Samples, reference_track: np.intp) -> NDArray[np.float64]:
    """Each track's delay after `reference_track` in ms (GCC-PHAT); 0 without a clear peak."""
    transforms = fft.rfft(chunk)
    cross_spectra = transforms * transforms[reference_track].conj()
    correlation = np.abs(fft.irfft(cross_spectra / (np.abs(cross_spectra) + 1e-20)))
    near_zero_lag = np.roll(correlation, _MAX_DELAY_SAMPLES, 1)[:, : 2 * _MAX_DELAY_SAMPLES + 1]
    has_peak = near_zero_lag.max(1) > 5 / np.sqrt(chunk.shape[1])
    return np.asarray(
        np.where(has_peak, (near_zero_lag.argmax(1) - _MAX_DELAY_SAMPLES) * 1000 / SAMPLE_RATE, 0.0)
    )
