"""Log-mel spectra, as each engine was trained on them."""

from functools import cache

import numpy as np
import torch
from torch import Tensor

from courtscribe.audio import SAMPLE_RATE

HOP = 160
_WINDOW_LENGTH = 400


def compute_parakeet_features(samples: Tensor, band_count: int) -> Tensor:
    """(samples,) -> (frames, bands), each band normalised over the window."""
    emphasised = torch.cat([samples[:1], samples[1:] - 0.97 * samples[:-1]])
    window = torch.hann_window(_WINDOW_LENGTH, periodic=False, device=samples.device)
    filters = _build_slaney_filters(512, band_count)
    log_mel = (_compute_mel_power(emphasised, window, filters, "constant") + 2**-24).log()
    return (log_mel - log_mel.mean(0)) / (log_mel.std(0) + 1e-5)


def compute_whisper_features(samples: Tensor, band_count: int) -> Tensor:
    """(samples,) -> (frames, bands), limited to 80 dB under the peak."""
    return _compute_limited_log_mel(samples, _build_slaney_filters(_WINDOW_LENGTH, band_count))


def compute_granite_features(samples: Tensor, band_count: int) -> Tensor:
    """(samples,) -> (frames / 2, 4 * bands): two frames, each with its time derivative."""
    log_mel = _compute_limited_log_mel(samples, _build_htk_filters(512, band_count))
    padded = torch.cat([log_mel[:1], log_mel, log_mel[-1:]])
    frames = torch.cat([log_mel, (padded[2:] - padded[:-2]) / 2], 1)
    return frames[: len(frames) // 2 * 2].reshape(-1, 4 * band_count)


def _compute_limited_log_mel(samples: Tensor, filters: Tensor) -> Tensor:
    window = torch.hann_window(_WINDOW_LENGTH, device=samples.device)
    log_mel = _compute_mel_power(samples, window, filters, "reflect").clamp(min=1e-10).log10()
    return (log_mel.clamp(min=log_mel.max() - 8) + 4) / 4


def _compute_mel_power(samples: Tensor, window: Tensor, filters: Tensor, pad_mode: str) -> Tensor:
    fft_size = 2 * (len(filters) - 1)
    spectra = torch.stft(
        samples, fft_size, HOP, _WINDOW_LENGTH, window, pad_mode=pad_mode, return_complex=True
    ).T[:-1]
    power = spectra.real.square() + spectra.imag.square()
    return power @ filters.to(samples.device)


@cache
def _build_slaney_filters(fft_size: int, band_count: int) -> Tensor:
    """Equal-area triangular filters on Slaney's scale: linear to 1 kHz (15 mel), then log."""
    log_step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2 / 1000) / log_step, band_count + 2)
    corners = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * log_step))
    return _build_triangular_filters(fft_size, corners, 2 / (corners[2:] - corners[:-2]))


@cache
def _build_htk_filters(fft_size: int, band_count: int) -> Tensor:
    """Triangular filters of height 1 on HTK's scale, which is log(1 + frequency / 700)."""
    corners = 700 * np.expm1(np.linspace(0, np.log1p(SAMPLE_RATE / 2 / 700), band_count + 2))
    return _build_triangular_filters(fft_size, corners, np.ones(band_count))


def _build_triangular_filters(fft_size: int, corners: np.ndarray, heights: np.ndarray) -> Tensor:
    frequencies = np.fft.rfftfreq(fft_size, 1 / SAMPLE_RATE)
    filters = [
        np.interp(frequencies, corners[band : band + 3], (0, height, 0))
        for band, height in enumerate(heights)
    ]
    return torch.tensor(np.array(filters).T, dtype=torch.float32)
