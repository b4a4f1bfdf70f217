"""Detecting redundant tracks: a duplicate, an inverted copy, or the room mix."""

import numpy as np

from courtscribe.audio import Samples

_MIN_EXPLAINED_VARIANCE = 0.98


class DuplicateTrackDetector:
    def __init__(self, track_count: int) -> None:
        self._covariance = np.zeros((track_count, track_count))

    def detect_duplicates(self, block: Samples) -> list[int]:
        """Accumulate `block`, and return the 0-based tracks that duplicate others so far."""
        # First differences remove the hum and rumble that all microphones share.
        differences = block[:, 1::4] - block[:, :-1:4]
        self._covariance += differences @ differences.T
        independent_tracks = np.flatnonzero(self._covariance.diagonal()).tolist()
        duplicates = []
        for track in reversed(independent_tracks.copy()):
            if self._is_duplicate(track, [other for other in independent_tracks if other != track]):
                independent_tracks.remove(track)
                duplicates.append(track)
        return duplicates

    def _is_duplicate(self, track: int, other_tracks: list[int]) -> bool:
        if not other_tracks:
            return False
        power = self._covariance.diagonal()
        cross_covariance = self._covariance[track, other_tracks]
        # A much weaker correlated track may be bleed, so the stronger track is not its duplicate.
        is_copy = (
            cross_covariance**2 > _MIN_EXPLAINED_VARIANCE * power[track] * power[other_tracks]
        ) & (power[other_tracks] > power[track] / 2)
        other_covariance = self._covariance[np.ix_(other_tracks, other_tracks)]
        weights = np.linalg.lstsq(other_covariance, cross_covariance, rcond=1e-6)[0]
        contributions = weights * np.sqrt(power[other_tracks] / power[track])
        is_mix = (
            weights @ cross_covariance > _MIN_EXPLAINED_VARIANCE * power[track]
            and contributions.min() > -0.02
        )
        # A track with undistorted bleed is also a linear combination of others, but those are
        # almost collinear, so a mix needs a rank over 1.
        contributors = np.flatnonzero(contributions > 0.1)
        eigenvalues = np.linalg.eigvalsh(other_covariance[np.ix_(contributors, contributors)])
        rank = (eigenvalues > 0.02 * eigenvalues.max(initial=0)).sum()
        return bool(is_copy.any() or (is_mix and rank > 1))
