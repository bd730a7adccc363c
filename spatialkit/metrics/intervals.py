"""95% intervals over scenes, since everything measured on one scene moves together.

Resampling alone cannot allow for a kind of scene that has not come up yet: ten zeros would give [0, 0]. So
each end comes from the Bayesian bootstrap of the scenes and one more, imagined beyond them on that side.
With it at the end of the scale this is Gaffke's bound, and for 0/1 scores it is Clopper and Pearson's.
"""

import math
from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Span = tuple[float, float]  # the least and the most that a measure can be
SHARE: Span = (0.0, 1.0)
SIGNED: Span = (-1.0, 1.0)
TAIL = 0.025
_FEWEST_TO_CORRELATE = 5  # scenes
_FEWEST_UNBOUNDED = 10
_FEW, _ENOUGH = 5, 25  # between these numbers of scenes, the imagined one moves in from the end of the scale
_ROUNDING = 1e-9
_UNITS = ("_usd", "seconds", "_cm", "_deg", "_error")


class Estimate(NamedTuple):
    """A value with its interval, and the number of scenes behind it."""

    value: float
    low: float
    high: float
    scenes: int


def span_of(values: ArrayLike, name: str = "") -> Span:
    """The scale that a column seems to have: a share, a signed share, or an amount with no limit."""
    known = np.asarray(values, dtype=float)
    is_signed = name.startswith("loss_") or bool((known < -_ROUNDING).any())
    if name.endswith(_UNITS) or (np.abs(known) > 1 + _ROUNDING).any():
        return -math.inf if is_signed else 0.0, math.inf
    return SIGNED if is_signed else SHARE


def _imagined(values: Floats, span: Span, scenes: Floats) -> Floats:
    """The value of a scene above all those seen. tests/metrics/test_coverage.py calibrates the constants."""
    mean, top, width = values.mean(axis=-1), values.max(axis=-1), np.ptp(values, axis=-1)
    squares = (values - mean[..., None]) ** 2
    # How many scenes the spread rests on: a third of them if it is normal, and 1 if there is one outlier.
    carrying = scenes * squares.mean(axis=-1) ** 2 / (squares**2).mean(axis=-1)
    trails_off = math.isfinite(span[0]) and math.isinf(span[1])  # as amounts do, such as costs
    reach = width * ((3.5 / carrying) ** 3 + trails_off)
    limit = np.maximum(span[1], top)
    if math.isfinite(span[1]):
        doubt = np.maximum((_ENOUGH - scenes) / (_ENOUGH - _FEW), 2.5 - carrying)
        reach = reach + (limit - top) * np.clip(doubt, 0, 1) ** 2
    return np.asarray(np.where(width > _ROUNDING, np.minimum(top + reach, limit), limit))


def _upper_law(values: Floats, span: Span, scenes: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The bootstrap's mean as a beta distribution of the same moments: a, b, its start and its width."""
    start = values.min(axis=-1)
    width = np.maximum(_imagined(values, span, scenes) - start, _ROUNDING)
    scaled = (values - start[..., None]) / width[..., None]
    mean, square = ((scenes * (scaled**power).mean(axis=-1) + 1) / (scenes + 1) for power in (1, 2))
    size = mean * (1 - mean) * (scenes + 2) / (square - mean**2) - 1
    return mean * size, (1 - mean) * size, start, width


def bounds(values: Floats, span: Span = SHARE, scenes: ArrayLike | None = None) -> tuple[Floats, Floats]:
    """The interval of the mean over the last axis, which has a value for each scene.

    `scenes` is how many scenes the values are worth, if not their number. The interval is missing for one
    scene, and on a scale with no limit also for few scenes or for values that never vary.
    """
    from scipy.special import betaincinv

    count = np.asarray(values.shape[-1] if scenes is None else scenes, dtype=float)
    known = count >= 2
    if math.isinf(span[1] - span[0]):
        known = (count >= _FEWEST_UNBOUNDED) & (np.ptp(values, axis=-1) > _ROUNDING)
    ends = []
    # However alike the scores are, a share of scenes too small to have come up yet could score 0, or 1.
    unseen = 1 - (2 * TAIL) ** (1 / np.maximum(count, 1))
    for sign, scale in ((-1, (-span[1], -span[0])), (1, span)):
        with np.errstate(all="ignore"):
            a, b, start, width = _upper_law(sign * values, scale, count)
            end = np.minimum(start + width * betaincinv(a, b, 1 - TAIL), scale[1])
        mean = (sign * values).mean(axis=-1)
        end = np.maximum(end, mean + unseen * (scale[1] - mean) if span == SHARE else mean)
        ends.append(np.where(known, sign * np.where(np.abs(end) < 1e-15, 0, end) + 0.0, np.nan))
    return ends[0], ends[1]


def p_value(values: Floats, span: Span) -> float:
    """Two-sided, against a mean of 0. It is below 0.05 just where the interval leaves 0 out."""
    from scipy.special import betaincc

    if np.isnan(bounds(values, span)[0]):
        return math.nan
    tails = [0.5]
    for side, scale in ((-values, (-span[1], -span[0])), (values, span)):
        with np.errstate(all="ignore"):
            a, b, start, width = _upper_law(side, scale, np.asarray(float(len(values))))
            tails.append(float(betaincc(a, b, np.clip(-start / width, 0, 1))))
    return 2 * min(tails)


def scene_means(values: Iterable[Any], scenes: Iterable[Hashable]) -> Floats:
    """Of the values that are not missing, sorted so that the order of rows does not matter."""
    found: dict[Hashable, list[float]] = {}
    for value, scene in zip(values, scenes, strict=True):
        if not pd.isna(value):
            found.setdefault(scene, []).append(value)
    return np.sort([math.fsum(each) / len(each) for each in found.values()])


def mean_interval(values: Iterable[Any], scenes: Iterable[Hashable], span: Span | None = None) -> Estimate:
    """The mean over scenes, each of which counts once, however many values it has."""
    means = scene_means(values, scenes)
    if not len(means):
        return Estimate(math.nan, math.nan, math.nan, 0)
    low, high = bounds(means, span or span_of(means))
    return Estimate(math.fsum(means) / len(means), float(low), float(high), len(means))


def jackknife(
    statistic: Callable[[Floats], Floats], by_scene: Floats, span: Span, scenes: ArrayLike
) -> tuple[Floats, Floats, Floats]:
    """A statistic of sums over scenes (the first axis), and the interval of its jackknife pseudo-values."""
    total, count = by_scene.sum(axis=0), len(by_scene)
    value, worth = statistic(total), np.asarray(scenes, dtype=float)
    with np.errstate(all="ignore"):
        without = np.moveaxis(statistic(total - by_scene), 0, -1)
    pull = (without.mean(axis=-1, keepdims=True) - without) * (count - 1) * np.sqrt(worth / count)[..., None]
    return value, *bounds(np.asarray(value)[..., None] + pull, span, worth)


def worth_of(weights: Floats) -> float:
    """How many equal scenes these unequal ones are worth (Kish)."""
    return round(float(weights.sum() ** 2 / (weights**2).sum()), 9)


def ratio_interval(parts: Floats, wholes: Floats, span: Span = SHARE) -> Estimate:
    """The sum of the scenes' parts over the sum of their wholes."""
    by_scene = np.column_stack([parts, wholes])[(wholes > _ROUNDING) | (np.abs(parts) > _ROUNDING)]
    if not (scenes := int((wholes > _ROUNDING).sum())):
        return Estimate(math.nan, math.nan, math.nan, 0)
    value, low, high = jackknife(lambda sums: sums[..., 0] / sums[..., 1], by_scene, span, worth_of(wholes))
    return Estimate(float(value), float(low), float(high), scenes)


def _pearson(sums: Floats) -> Floats:
    n, x, y, xx, yy, xy = np.moveaxis(sums, -1, 0)
    spreads = np.stack([n * xx - x * x, n * yy - y * y])
    spreads[spreads < _ROUNDING] = np.nan
    return np.asarray(np.clip((n * xy - x * y) / np.sqrt(spreads.prod(axis=0)), -1, 1))


def correlation(x: Floats, y: Floats) -> Estimate:
    """Pearson's r across scenes. Missing for few scenes, or if one side never varies.

    The interval is Fisher's, but with 1.15 times the jackknife's standard error where that is larger, as
    skewed scores need. It is missing if r is ±1, or would be ±1 or undefined without some one scene.
    """
    from scipy.special import stdtrit

    moments, count = np.column_stack([np.ones(len(x)), x, y, x * x, y * y, x * y]), len(x)
    r = float(_pearson(moments.sum(axis=0)))
    if count < _FEWEST_TO_CORRELATE or math.isnan(r):
        return Estimate(math.nan, math.nan, math.nan, count)
    without = _pearson(moments.sum(axis=0) - moments)
    if not (np.abs(without) < 1 - _ROUNDING).all():
        return Estimate(r, math.nan, math.nan, count)
    error = max(1.15 * math.sqrt((count - 1) * np.arctanh(without).var()), 1 / math.sqrt(count - 3))
    low, high = np.tanh(math.atanh(r) + np.array([-1, 1]) * stdtrit(count - 2, 1 - TAIL) * error)
    return Estimate(r, float(low), float(high), count)
