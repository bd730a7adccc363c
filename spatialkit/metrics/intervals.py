"""95% intervals over scenes, since everything that is measured on one scene moves together."""

import math
from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from spatialkit.core.ranges import SHARE, Range

Floats = NDArray[np.float64]
TAIL = 0.025
Z = 1.959963984540054  # the normal quantile that leaves TAIL above it
ROUNDING = 1e-9
_FEWEST_TO_CORRELATE = 5  # scenes


class Estimate(NamedTuple):
    """A value with its interval, and the number of scenes behind it."""

    value: float
    low: float
    high: float
    scenes: int


def t_quantile(degrees: ArrayLike) -> Floats:
    """The quantile of Student's t that leaves TAIL above it. It is missing for no degrees of freedom."""
    from scipy.special import stdtrit

    return np.asarray(stdtrit(np.asarray(degrees, dtype=float), 1 - TAIL))


def korn_graubard(share: Floats, variance: Floats, scenes: Floats) -> tuple[Floats, Floats]:
    """Clopper and Pearson's interval on the sample size that would give a share this variance.

    No scores vary more than 0s and 1s do, so that size is never below the number of scenes. It is that number
    where the scenes do not vary at all.
    """
    from scipy.special import betaincinv

    share = np.clip(share, 0, 1)
    size = share * (1 - share) / variance * (Z / t_quantile(scenes - 1)) ** 2
    size = np.where(variance > ROUNDING**2, np.maximum(size, scenes), scenes)
    right, wrong = share * size, (1 - share) * size
    low = np.where(right > ROUNDING, betaincinv(right, wrong + 1, TAIL), 0)
    high = np.where(wrong > ROUNDING, betaincinv(right + 1, wrong, 1 - TAIL), 1)
    return low, high


def student(value: Floats, variance: Floats, scenes: Floats, span: Range) -> tuple[Floats, Floats]:
    """Student's t interval, cut to the range. It is missing where the scenes do not vary."""
    margin = np.where(variance > ROUNDING**2, t_quantile(scenes - 1) * np.sqrt(variance), np.nan)
    return np.clip(value - margin, *span), np.clip(value + margin, *span)


def interval(value: ArrayLike, variance: ArrayLike, scenes: ArrayLike, span: Range) -> tuple[Floats, Floats]:
    """The interval of an estimate, by the method that suits its range. One scene gives none."""
    at, spread, count = (np.asarray(each, dtype=float) for each in (value, variance, scenes))
    with np.errstate(all="ignore"):
        low, high = korn_graubard(at, spread, count) if span == SHARE else student(at, spread, count, span)
    is_known = (count > 1) & ~np.isnan(at)
    return np.where(is_known, low, np.nan), np.where(is_known, high, np.nan)


def bounds(values: Floats, span: Range = SHARE) -> tuple[Floats, Floats]:
    """The interval of the mean over the last axis, which has a value for each scene."""
    scenes = values.shape[-1]
    return interval(values.mean(axis=-1), values.var(axis=-1) / max(scenes - 1, 1), scenes, span)


def scene_means(values: Iterable[Any], scenes: Iterable[Hashable]) -> Floats:
    """Each scene's mean of the values that are not missing, sorted so that row order does not matter."""
    found: dict[Hashable, list[float]] = {}
    for value, scene in zip(values, scenes, strict=True):
        if not pd.isna(value):
            found.setdefault(scene, []).append(value)
    return np.sort([math.fsum(each) / len(each) for each in found.values()])


def is_bounded(span: Range) -> bool:
    return math.isfinite(span[1] - span[0])


def mean_interval(
    values: Iterable[Any], scenes: Iterable[Hashable], span: Range = SHARE, unscored: Iterable[Hashable] = ()
) -> Estimate:
    """The mean over scenes, each of which counts once, however many values it has.

    `unscored` has the scene of each episode that began and did not finish. The interval's low end counts
    those at the least of the range, and its high end at the most (Manski's bounds).
    """
    values, scenes, unscored = list(values), list(scenes), list(unscored)
    means = scene_means(values, scenes)
    if not len(means):
        return Estimate(math.nan, math.nan, math.nan, 0)
    low, high = bounds(means, span)
    if unscored and is_bounded(span):
        worst, best = (scene_means(values + [end] * len(unscored), scenes + unscored) for end in span)
        low, high = np.fmin(low, bounds(worst, span)[0]), np.fmax(high, bounds(best, span)[1])
    return Estimate(math.fsum(means) / len(means), float(low), float(high), len(means))


def jackknife(statistic: Callable[[Floats], Floats], by_scene: Floats) -> tuple[Floats, Floats]:
    """A statistic of sums over scenes (the first axis), and its variance from leaving out each in turn."""
    total = by_scene.sum(axis=0)
    with np.errstate(all="ignore"):
        return statistic(total), (len(by_scene) - 1) * statistic(total - by_scene).var(axis=0)


def effective_scenes(weights: Floats) -> Floats:
    """How many equal scenes these unequal ones (the first axis) are worth, by Kish's formula."""
    with np.errstate(all="ignore"):
        return np.asarray(weights.sum(axis=0) ** 2 / (weights**2).sum(axis=0)).round(9)


def ratio_interval(parts: Floats, wholes: Floats, span: Range = SHARE, unscored: int = 0) -> Estimate:
    """The sum of the scenes' parts over the sum of their wholes, allowing for `unscored` more scenes."""
    parts, wholes = parts[wholes > ROUNDING], wholes[wholes > ROUNDING]
    if not (scenes := len(wholes)):
        return Estimate(math.nan, math.nan, math.nan, 0)
    value, worth = parts.sum() / wholes.sum(), effective_scenes(wholes)
    spread = np.average((parts / wholes - value) ** 2, weights=wholes)
    low, high = interval(value, spread / max(worth - 1, ROUNDING), worth, span)
    if unscored and is_bounded(span):
        more = np.full(unscored, wholes.sum() / scenes)
        worst, best = (ratio_interval(np.r_[parts, end * more], np.r_[wholes, more], span) for end in span)
        low, high = np.fmin(low, worst.low), np.fmax(high, best.high)
    return Estimate(float(value), float(low), float(high), scenes)


def _pearson(sums: Floats) -> Floats:
    n, x, y, xx, yy, xy = np.moveaxis(sums, -1, 0)
    spreads = np.stack([n * xx - x * x, n * yy - y * y])
    spreads[spreads < ROUNDING] = np.nan
    return np.asarray(np.clip((n * xy - x * y) / np.sqrt(spreads.prod(axis=0)), -1, 1))


def correlation(x: Floats, y: Floats) -> Estimate:
    """Pearson's r across scenes. It is missing for few scenes, or if one side never varies.

    The interval is Fisher's, with the jackknife's variance where that is larger, as skewed scores need. It is
    missing if r is ±1, or would be ±1 or undefined without some one scene.
    """
    moments, count = np.column_stack([np.ones(len(x)), x, y, x * x, y * y, x * y]), len(x)
    r = float(_pearson(moments.sum(axis=0)))
    if count < _FEWEST_TO_CORRELATE or math.isnan(r):
        return Estimate(math.nan, math.nan, math.nan, count)
    if not (np.abs(_pearson(moments.sum(axis=0) - moments)) < 1 - ROUNDING).all():
        return Estimate(r, math.nan, math.nan, count)
    z, variance = jackknife(lambda sums: np.arctanh(_pearson(sums)), moments)
    margin = t_quantile(count - 2) * math.sqrt(max(float(variance), 1 / (count - 3)))
    return Estimate(r, float(np.tanh(z - margin)), float(np.tanh(z + margin)), count)
