"""The default score: high for fluent passages that are semantically and lexically unusual."""

import numpy as np

from courtscribe.anomaly.features import LENGTH_PRIOR_WORDS, FloatArray

# Log-odds coefficients, fitted on the tuning split of benchmarks/anomalies.py.
_INTERCEPT = -10.0
_WEIGHTS = {
    "novelty": 8,
    "from_case": 10,
    "from_surroundings": 8,
    "shock": -4,
    "misspelt": -23,
    "length": -0.7,
}
_TYPICAL_VALUES = {"novelty": 0.08, "from_case": 0.36, "from_surroundings": 0.52}
_REASONS = {
    "novelty": "words that are common in English but not in this case",
    "from_case": "unlike anything else in the case",
    "from_surroundings": "off the subject of the turns around it",
}
# A passage is misrecognised only if its garble score exceeds both thresholds: the mean per word,
# and a total that a single word does not reach.
_MEAN_GARBLE_THRESHOLD, _TOTAL_GARBLE_THRESHOLD = 1.0, 12
MISSPELLING_PENALTY = 6
"""The excess surprisal (`shock`), in nats, that a misspelt word adds to the garble score."""
_SCORE_FLOOR = -20.0


def compute_scores(features: dict[str, FloatArray]) -> tuple[FloatArray, np.ndarray]:
    """Each passage's score, and whether it is probably misrecognised.

    Misrecognised passages score below all others, in descending order of total garble score.
    """
    log_odds = _INTERCEPT + sum(weight * features[name] for name, weight in _WEIGHTS.items())
    mean_garble = features["shock"] + MISSPELLING_PENALTY * features["misspelt"]
    total_garble = mean_garble * (np.exp(features["length"]) + LENGTH_PRIOR_WORDS)
    # Positive log odds take precedence: an anomaly may itself contain a recognition error.
    is_misrecognised = (
        (mean_garble > _MEAN_GARBLE_THRESHOLD)
        & (total_garble > _TOTAL_GARBLE_THRESHOLD)
        & (log_odds < 0)
    )
    return np.where(
        is_misrecognised, _SCORE_FLOOR - 1 / (1 + total_garble), np.maximum(log_odds, _SCORE_FLOOR)
    ), is_misrecognised


def explain_score(features: dict[str, float]) -> str:
    contributions = {
        name: _WEIGHTS[name] * (features[name] - typical_value)
        for name, typical_value in _TYPICAL_VALUES.items()
    }
    main_features = [
        name
        for name in sorted(contributions, key=contributions.__getitem__)[::-1]
        if contributions[name] > 1
    ]
    return "; ".join(_REASONS[name] for name in main_features[:2]) or "nothing stands out"
