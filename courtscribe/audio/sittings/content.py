"""What the sound of two files says about whether they were recorded at the same time."""

from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from courtscribe.audio import SAMPLE_RATE, Samples
from courtscribe.audio.onsets import compute_onsets, find_clear_peak
from courtscribe.audio.sources import Source
from courtscribe.audio.spectra import FRAMES_PER_SECOND, compute_band_power
from courtscribe.audio.stream_decoder import StreamDecoder, split_into_blocks

# Log odds that two files are simultaneous.
_SHARED_SOUND, _COPY, _MAX_TURN_TAKING, _MAX_INDEPENDENT_TALK = 8.0, 3.0, 5.0, -8.0
_PER_SECOND_OF_INDEPENDENT_TALK = -1.0
_MIN_SHARED_CORRELATION, _MIN_COPY_CORRELATION = 0.05, 0.98
# With a larger lag, the shared sound can be the overlap at the end of one file, or a playback.
_MAX_LAG_SHARE = 0.3
_MAX_ANNOUNCEMENT_FRAMES = 3 * FRAMES_PER_SECOND
_MIN_NOISE_TO_PEAK_RATIO = 1e-6
_MIN_SPEECH_OVER_NOISE_DB, _MAX_SPEECH_UNDER_PEAK_DB = 6.0, 20.0
_MAX_WORD_GAP_FRAMES = round(0.3 * FRAMES_PER_SECOND)


@dataclass(frozen=True)
class Envelope:
    onsets: Samples
    is_speech: NDArray[np.bool_]


class ContentEvidence(NamedTuple):
    log_odds: float
    lag_seconds: float | None = None
    """If they share sound: how long after the first file the second one started."""


def read_envelope(source: Source, minutes: int) -> Envelope:
    """Of the first `minutes` of all channels together."""
    stream_blocks = (
        islice(split_into_blocks(StreamDecoder(stream).decode_chunks(), 60 * SAMPLE_RATE), minutes)
        for stream in source.streams
    )
    powers = [
        np.concatenate([compute_band_power(block).sum(0) for block in blocks] or [np.zeros((0, 1))])
        for blocks in stream_blocks
    ]
    power = max(powers, key=len)
    for other in powers:
        power[: len(other)] += 0 if other is power else other
    if len(power) < FRAMES_PER_SECOND:
        return Envelope(power[:0], np.zeros(0, bool))
    smoothed = ndimage.uniform_filter1d(power, 5, axis=0)
    # A gated or digitally silent track has no noise, so its floor is set far under its peak.
    min_noise = max(np.quantile(smoothed.mean(1), 0.99) * _MIN_NOISE_TO_PEAK_RATIO, 1e-12)
    noise = np.quantile(smoothed, 0.1, 0).clip(min_noise).astype(np.float32)
    level = 10 * np.log10((smoothed / noise).mean(1).clip(1))
    threshold = max(_MIN_SPEECH_OVER_NOISE_DB, np.quantile(level, 0.99) - _MAX_SPEECH_UNDER_PEAK_DB)
    is_speech = ndimage.binary_closing(level > threshold, np.ones(_MAX_WORD_GAP_FRAMES))
    return Envelope(compute_onsets(power, 3 * noise), is_speech)


def compare_envelopes(first: Envelope, second: Envelope) -> ContentEvidence:
    frame_count = min(len(first.onsets), len(second.onsets))
    if not frame_count:
        return ContentEvidence(0)
    first_onsets, second_onsets = first.onsets[:frame_count], second.onsets[:frame_count]
    max_lag = int(_MAX_LAG_SHARE * frame_count)
    size = fft.next_fast_len(frame_count + max_lag, real=True)
    cross_spectra = fft.rfft(first_onsets, size, 0) * fft.rfft(second_onsets, size, 0).conj()
    correlation = np.roll(fft.irfft(cross_spectra.sum(1), size), max_lag)[: 2 * max_lag + 1]
    correlation /= np.linalg.norm(first_onsets) * np.linalg.norm(second_onsets) + 1e-9
    peak = find_clear_peak(correlation)
    if (
        peak is not None
        and correlation[peak] > _MIN_SHARED_CORRELATION
        and _is_sustained(first_onsets, np.roll(second_onsets, peak - max_lag, 0))
    ):
        is_copy = correlation[peak] > _MIN_COPY_CORRELATION
        lag_seconds = (peak - max_lag) / FRAMES_PER_SECOND
        return ContentEvidence(_COPY if is_copy else _SHARED_SOUND, lag_seconds)
    return ContentEvidence(
        _score_turn_taking(first.is_speech[:frame_count], second.is_speech[:frame_count])
    )


def _is_sustained(first: Samples, second: Samples) -> bool:
    """Whether more is shared than one beep or announcement, with which every file may start."""
    products = (first * second).sum(1)
    return bool(
        np.convolve(products, np.ones(_MAX_ANNOUNCEMENT_FRAMES)).max() < 0.75 * products.sum()
    )


def _score_turn_taking(first: NDArray[np.bool_], second: NDArray[np.bool_]) -> float:
    """People in one conversation take turns, while two sittings overlap as chance has it."""
    overlaps = fft.irfft(fft.rfft(first) * fft.rfft(second).conj(), len(first))
    observed, expected = overlaps[0], overlaps.mean()
    z_score = (observed - expected) / (overlaps.std() + FRAMES_PER_SECOND / 5)
    if observed < expected / 2:
        return float(min(-1.5 * z_score, _MAX_TURN_TAKING))
    # Each hears the other's speaker, too faintly or too distorted for the onsets to match.
    if z_score > 4:
        return _MAX_TURN_TAKING
    if z_score < -3:
        return 0
    seconds = observed / FRAMES_PER_SECOND
    return float(max(seconds * _PER_SECOND_OF_INDEPENDENT_TALK, _MAX_INDEPENDENT_TALK))
