"""Additive regressions: the upper prediction bound of an irregularly sampled time series."""

import logging
from collections.abc import Callable
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from courtscribe.errors import CourtscribeError

Series = NDArray[np.float64]
_SECONDS_PER_DAY, _SECONDS_PER_WEEK = 86_400, 7 * 86_400
_MAX_CHANGEPOINTS = 25
_POINTS_PER_CHANGEPOINT = 200
_HARMONIC_COUNT = 3


def fit_ridge_bounds(timestamps: Series, values: Series, interval_width: float) -> Series:
    """A piecewise linear trend, plus daily and weekly seasonality once two periods have elapsed."""
    elapsed = timestamps - timestamps.min()
    changepoint_count = min(_MAX_CHANGEPOINTS, len(values) // _POINTS_PER_CHANGEPOINT)
    knots = np.unique(np.quantile(elapsed, np.linspace(0, 1, changepoint_count + 2)))
    columns = [np.interp(elapsed, knots, basis_vector) for basis_vector in np.eye(len(knots))]
    for period in (_SECONDS_PER_DAY, _SECONDS_PER_WEEK):
        for harmonic in range(1, _HARMONIC_COUNT + 1) if elapsed.max() >= 2 * period else ():
            angle = 2 * np.pi * harmonic * elapsed / period
            columns += [np.sin(angle), np.cos(angle)]
    design, mean = np.stack(columns, 1), values.mean()
    regularised_gram = design.T @ design + np.eye(len(columns))
    fitted: Series = mean + design @ np.linalg.solve(regularised_gram, design.T @ (values - mean))
    # The 1e-9 margin prevents rounding error from flagging a constant series.
    return (
        fitted
        + NormalDist().inv_cdf((1 + interval_width) / 2) * float((values - fitted).std())
        + 1e-9
    )


def fit_prophet_bounds(timestamps: Series, values: Series, interval_width: float) -> Series:
    try:
        logging.getLogger("prophet.plot").disabled = True
        from prophet import Prophet
    except ImportError as error:
        raise CourtscribeError("Prophet is not installed. Install the prophet extra.") from error
    import pandas

    logging.getLogger("cmdstanpy").disabled = True
    frame = pandas.DataFrame({"ds": pandas.to_datetime(timestamps, unit="s"), "y": values})
    np.random.seed(0)  # Prophet estimates its interval by random sampling.
    model = Prophet(interval_width=interval_width).fit(frame)
    return np.asarray(model.predict(frame)["yhat_upper"], float)


REGRESSIONS: dict[str, Callable[[Series, Series, float], Series]] = {
    "light": fit_ridge_bounds,
    "prophet": fit_prophet_bounds,
}
