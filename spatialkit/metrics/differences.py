"""The interval and the p value of a difference between two sets of scenes' means."""

import math
from typing import NamedTuple

import numpy as np

from spatialkit.core.ranges import SHARE, Range
from spatialkit.metrics.intervals import ROUNDING, Floats, Z, interval

_STEPS = 2520  # in the largest difference; it divides by 1 to 10, so that usual fractions stay exact
_MOST_EXACT_WORK = 3e8  # additions, which is about 400 scenes that all differ by other amounts
_RESAMPLES = 19_999


class Difference(NamedTuple):
    """The second mean less the first, with its 95% interval and its two-sided p value."""

    value: float
    low: float
    high: float
    p: float


def sign_flip_p(differences: Floats) -> float:
    """The paired permutation test: how often random signs would give a sum this far from 0.

    The sums' distribution is built exactly by the shift algorithm of Streitberg and Röhmel. For 0/1 scores
    this is McNemar's exact test. With many hundreds of scenes it is the normal approximation instead.
    """
    moved = differences[np.abs(differences) > ROUNDING]
    if not len(moved):
        return 1.0
    steps = np.rint(moved / np.abs(moved).max() * _STEPS).astype(int)
    steps //= np.gcd.reduce(steps)
    nearer_tail = min(steps[steps > 0].sum(), -steps[steps < 0].sum())
    if nearer_tail * len(steps) > _MOST_EXACT_WORK:
        return math.erfc(abs(moved.sum()) / math.sqrt(2 * (moved**2).sum()))
    chances = np.zeros(nearer_tail + 1)
    chances[0] = 1
    for size in np.abs(steps[steps != 0]):
        chances[size:] += chances[:-size]
        chances /= 2
    return min(1.0, 2 * float(chances.sum()))


def _is_binary(a: Floats, b: Floats, span: Range) -> bool:
    return span == SHARE and bool(np.isin(np.concatenate([a, b]), (0, 1)).all())


def _range_of_difference(span: Range) -> Range:
    return span[0] - span[1], span[1] - span[0]


def _around(centre: float, variance: float) -> tuple[float, float]:
    margin = Z * math.sqrt(variance)
    return max(centre - margin, -1), min(centre + margin, 1)


def paired(a: Floats, b: Floats, span: Range) -> Difference:
    """For the same scenes on both sides: the paired t interval, or Bonett and Price's for 0/1 scores."""
    differences, scenes = b - a, len(a)
    value = float(differences.mean())
    if scenes < 2:
        return Difference(value, math.nan, math.nan, math.nan)
    if _is_binary(a, b, span):
        gained, lost = ((np.sum(differences == step) + 1) / (scenes + 2) for step in (1, -1))
        low, high = _around(gained - lost, (gained + lost - (gained - lost) ** 2) / (scenes + 2))
    else:
        variance = differences.var(ddof=1) / scenes
        low, high = map(float, interval(value, variance, scenes, _range_of_difference(span)))
    return Difference(value, low, high, sign_flip_p(differences))


def unpaired(a: Floats, b: Floats, span: Range) -> Difference:
    """For other scenes on each side: Welch's interval with a permutation test of his statistic.

    0/1 scores get Agresti and Caffo's interval, and Fisher's exact test.
    """
    from scipy import stats

    value, sizes = float(b.mean() - a.mean()), np.array([len(a), len(b)])
    if sizes.min() < 2:
        return Difference(value, math.nan, math.nan, math.nan)
    if _is_binary(a, b, span):
        right = np.array([a.sum(), b.sum()])
        shares = (right + 1) / (sizes + 2)
        low, high = _around(shares[1] - shares[0], (shares * (1 - shares) / (sizes + 2)).sum())
        return Difference(value, low, high, float(stats.fisher_exact([right, sizes - right]).pvalue))
    variances = np.array([a.var(ddof=1), b.var(ddof=1)]) / sizes
    degrees = variances.sum() ** 2 / max((variances**2 / (sizes - 1)).sum(), ROUNDING**4)
    low, high = map(float, interval(value, variances.sum(), degrees + 1, _range_of_difference(span)))
    test = stats.permutation_test(
        (np.sort(a), np.sort(b)), _welch, n_resamples=_RESAMPLES, batch=500, alternative="greater", rng=0
    )
    return Difference(value, low, high, float(test.pvalue))


def _welch(a: Floats, b: Floats, axis: int) -> Floats:
    variance = a.var(axis, ddof=1) / a.shape[axis] + b.var(axis, ddof=1) / b.shape[axis]
    return np.asarray(np.abs(b.mean(axis) - a.mean(axis)) / np.sqrt(variance + ROUNDING))
