"""Short-time spectra, and their power in bands."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from courtscribe.audio import SAMPLE_RATE, Samples

HOP = 320
FRAMES_PER_SECOND = SAMPLE_RATE // HOP
_FFT_SIZE = 2 * HOP
# A root-Hann window, applied in both analysis and synthesis, sums to one at 50% overlap.
_WINDOW = np.sin(np.pi * (np.arange(_FFT_SIZE) + 0.5) / _FFT_SIZE).astype(np.float32)
# From 150 Hz, above hum and rumble, to 7.5 kHz. Bandwidths grow from about 150 Hz to 900 Hz.
_BAND_EDGES = np.round((np.geomspace(150 + 1200, 7500 + 1200, 19) - 1200) * _FFT_SIZE / SAMPLE_RATE)
BAND_OF_BIN = np.clip(
    np.searchsorted(_BAND_EDGES, np.arange(HOP + 1), "right") - 1, 0, len(_BAND_EDGES) - 2
)


def compute_stft(samples: Samples) -> NDArray[np.complex64]:
    """(..., samples) -> (..., frames, bins). Frame i is centred on sample i * HOP."""
    padding = [(0, 0)] * (samples.ndim - 1) + [(HOP, HOP)]
    frames = sliding_window_view(np.pad(samples, padding), _FFT_SIZE, -1)[..., ::HOP, :]
    return np.asarray(fft.rfft(frames * _WINDOW))


def invert_stft(frames: NDArray[np.complex64]) -> Samples:
    """The inverse of `compute_stft`, for one track."""
    windowed = fft.irfft(frames) * _WINDOW
    return np.asarray((windowed[:-1, HOP:] + windowed[1:, :HOP]).ravel(), np.float32)


def compute_band_power(block: Samples) -> Samples:
    """(tracks, samples) -> (tracks, frames, bands), the mean power of each band's bins."""
    edges = _BAND_EDGES.astype(int)
    powers = []
    for track in block:
        squares = np.square(compute_stft(track)[:-1, : edges[-1]].view(np.float32))
        powers.append(
            np.add.reduceat(squares, 2 * edges[:-1], 1) / np.diff(edges).astype(np.float32)
        )
    return np.stack(powers)
