"""Features by which two tracks are found to hold the same sound, at any level and delay."""

import numpy as np
from numpy.typing import NDArray

from courtscribe.audio import Samples

_PEAK_HALF_WIDTH = 3
_MIN_PEAK_TO_RMS_RATIO = 8.0
_MIN_PEAK_TO_SIDELOBE_RATIO = 2.0


def compute_onsets(power: Samples, noise: Samples) -> Samples:
    """The change in log power from each frame to the next, for (..., frames, bands).

    Unlike the waveform, it survives codecs, and the drift between two recorders' clocks.
    """
    return np.asarray(np.diff(np.log(power + noise), axis=-2).clip(-2, 2))


def find_clear_peak(correlation: NDArray[np.floating]) -> int | None:
    """The index of the maximum of `correlation`, if it stands far above all other lags."""
    index = int(correlation.argmax())
    sidelobes = correlation[np.abs(np.arange(len(correlation)) - index) > _PEAK_HALF_WIDTH]
    if not len(sidelobes):
        return None
    threshold = max(
        _MIN_PEAK_TO_RMS_RATIO * np.sqrt(np.square(sidelobes).mean()),
        _MIN_PEAK_TO_SIDELOBE_RATIO * sidelobes.max(),
    )
    return index if correlation[index] > threshold > 0 else None
