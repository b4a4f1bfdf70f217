"""The forward-backward algorithm, for speakers whose chance of changing differs at every word."""

import numpy as np
from numpy.typing import NDArray


def compute_posteriors(
    likelihoods: NDArray[np.float64], change_probabilities: NDArray[np.float64]
) -> NDArray[np.float64]:
    """(words, voices) -> the same shape. A change before a word goes to any other voice alike."""
    word_count, voice_count = likelihoods.shape
    if voice_count == 1:
        return np.ones((word_count, 1))
    # The transition matrix is `other` everywhere, plus `extra` on its diagonal.
    others = change_probabilities / (voice_count - 1)
    transitions = list(
        zip(others.tolist(), (1 - change_probabilities - others).tolist(), strict=True)
    )
    forward, backward = likelihoods.copy(), np.ones_like(likelihoods)
    for index in range(1, word_count):
        other, extra = transitions[index]
        forward[index] *= other + extra / forward[index - 1].sum() * forward[index - 1]
    for index in range(word_count - 1, 0, -1):
        other, extra = transitions[index]
        following = backward[index] * likelihoods[index]
        backward[index - 1] = other + extra / following.sum() * following
    posteriors = forward * backward
    return np.asarray(posteriors / posteriors.sum(1, keepdims=True))
