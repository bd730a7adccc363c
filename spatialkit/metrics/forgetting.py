"""Telling slips from drift: the fit of (1 − slip) · (1 − drift) ** lag to a stability curve."""

import math
from functools import partial

import numpy as np

from spatialkit.metrics.intervals import ROUNDING, Floats, effective_scenes, jackknife, t_quantile

RATES = [f"{rate}{end}" for rate in ("half_life", "slip", "drift") for end in ("", "_low", "_high")]
# Further on, a real curve levels off at what guessing gets right, which the fit would take for slips.
FITTED_LAGS = 5
_FIRST_STEP = 10.0  # of the bisection, in the logarithm's fall over all the fitted lags


def _poisson_fit(lags: Floats, counts: Floats) -> Floats:
    """Slip and drift, from the counts of right and of followed beliefs on the last two axes.

    This is Poisson regression of the right beliefs on the lag. Its slope is the one at which the mean lag of
    the expected right beliefs equals that of the observed ones, and bisection finds it.
    """
    right, followed = counts[..., 0, :], counts[..., 1, :]
    observed = (right * lags).sum(axis=-1) / right.sum(axis=-1)
    slope, step = np.zeros(observed.shape), _FIRST_STEP / lags[-1]
    for _ in range(45):
        expected = followed * np.exp(slope[..., None] * lags)
        slope += step * np.sign(observed - (expected * lags).sum(axis=-1) / expected.sum(axis=-1))
        step /= 2
    start = right.sum(axis=-1) / (followed * np.exp(slope[..., None] * lags)).sum(axis=-1)
    slope = np.where((right > ROUNDING).sum(axis=-1) < 2, np.nan, slope)  # one lag has no finite slope
    start = np.where(np.isnan(slope), np.nan, start)
    return np.stack([1 - start, 1 - np.exp(slope)], axis=-1).round(9)


def _half_life(drift: float) -> float:
    with np.errstate(divide="ignore"):
        return float(math.log(2) / np.abs(np.log1p(-drift)))


def fitted_rates(lags: Floats, counts: Floats, most_lost: float) -> dict[str, float]:
    """Slip, drift and half-life, with intervals from the jackknife over scenes.

    Args:
        lags: The curve's lags above 0.
        counts: For each scene, the right and the followed beliefs at each lag.
        most_lost: The most that the curve's interval lets it lose at its first lag. It bounds both rates
            where no scene differs from another, as when nothing was ever lost.
    """
    lags, counts = lags[:FITTED_LAGS], counts[..., :FITTED_LAGS]
    if len(lags) < 2 or not counts[:, 0].any():
        return dict.fromkeys(RATES, math.nan)
    weights = counts[:, 1, 1:].sum(axis=-1)  # a slope needs more than the first lag
    rates, variance = jackknife(partial(_poisson_fit, lags), counts[counts[:, 1].any(axis=-1)])
    scenes = effective_scenes(weights)
    margin = t_quantile(scenes - 1) * np.sqrt(variance)
    low, high = rates - margin, rates + margin
    if (variance < ROUNDING**2).all():
        low, high = low * 0, np.maximum(high, most_lost)
    slip, drift = np.clip([rates, low, high], 0, 1).T.tolist()
    # Noise alone makes the drift positive half of the time, and must not be reported as forgetting.
    half_life = _half_life(drift[0]) if drift[1] > 0 else math.nan
    return dict(
        zip(RATES, [half_life, _half_life(drift[2]), _half_life(drift[1]), *slip, *drift], strict=True)
    )
