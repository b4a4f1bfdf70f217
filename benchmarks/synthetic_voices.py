"""Many synthetic speakers, made by changing the pitch, vocal tract and room of Piper's voices."""

from dataclasses import dataclass

import numpy as np
from scipy import fft, signal

from courtscribe.audio import SAMPLE_RATE
from courtscribe.audio.recording import Samples
from courtscribe.audio.spectra import HOP, compute_stft, invert_stft

_ENVELOPE_COEFFICIENTS = 28
_FREQUENCIES = np.linspace(0, SAMPLE_RATE / 2, HOP + 1)
_MELS = np.log1p(_FREQUENCIES / 700) / np.log1p(SAMPLE_RATE / 2 / 700)


@dataclass(frozen=True)
class SyntheticSpeaker:
    pitch_ratio: float
    formant_ratios: np.ndarray
    """For each frequency bin."""
    gains_db: np.ndarray
    reverb_level: float
    reverb_seconds: float
    snr_db: float

    @classmethod
    def draw(cls, rng: np.random.Generator) -> "SyntheticSpeaker":
        gains_db = _draw_curve(rng, 10, 4)
        if rng.random() < 0.3:  # A telephone line, or a lossy recording.
            gains_db -= 50 * (rng.choice([3600, 3600, 5500]) < _FREQUENCIES)
        return cls(
            np.exp(rng.uniform(-0.3, 0.25)),
            np.exp(rng.uniform(-0.12, 0.12) + _draw_curve(rng, 4, 0.04)),
            gains_db,
            rng.uniform(0, 0.8),
            rng.uniform(0.15, 0.6),
            rng.uniform(12, 40),
        )

    def convert_speech(self, samples: Samples, rng: np.random.Generator) -> Samples:
        """Pitch, spectral tilt and noise also vary between utterances, as a person's do."""
        pitch_ratio = self.pitch_ratio * np.exp(rng.normal(0, 0.08))
        samples = signal.resample_poly(samples, 50, round(50 * pitch_ratio))
        stft = compute_stft(np.pad(samples, (1600, 1600 + -len(samples) % HOP)))
        cepstrum = fft.irfft(np.log(np.abs(stft) + 1e-4))
        cepstrum[:, _ENVELOPE_COEFFICIENTS : 1 - _ENVELOPE_COEFFICIENTS] = 0
        envelope = fft.rfft(cepstrum).real
        # Resampling moved the formants with the pitch. This moves them to `formant_ratios`.
        source_bins = np.arange(HOP + 1) * pitch_ratio / self.formant_ratios
        warped = envelope[:, np.minimum(np.round(source_bins).astype(int), HOP)]
        gains_db = self.gains_db + _draw_curve(rng, 3, 1.5)
        dry = invert_stft(stft * np.exp(warped - envelope) * 10 ** (gains_db / 20))
        length = round(self.reverb_seconds * SAMPLE_RATE)
        response = rng.standard_normal(length) * 10 ** (-3 * np.arange(length) / length)
        response *= self.reverb_level / np.linalg.norm(response)
        response[0] = 1
        wet = signal.oaconvolve(dry, response)[: len(dry)]
        noise = signal.lfilter([1], [1, -0.9], rng.standard_normal(len(wet)))
        noise *= wet.std() / noise.std() * 10 ** (-(self.snr_db + rng.normal(0, 4)) / 20)
        return np.asarray(wet + noise, np.float32)


def _draw_curve(rng: np.random.Generator, knot_count: int, deviation: float) -> np.ndarray:
    """A random function of frequency, linear between knots that are evenly spaced in mels."""
    return np.interp(_MELS, np.linspace(0, 1, knot_count), rng.normal(0, deviation, knot_count))
