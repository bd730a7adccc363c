"""Intervals that resample scenes, since everything measured on one scene moves together."""

import math
from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import NDArray

from spatialkit.core.seeding import stream

RESAMPLES = 2000
Floats = NDArray[np.float64]


def resampled_sums(by_scene: Floats) -> Floats:
    """Sum the first axis over each bootstrap draw of scenes. The draws are fixed, so figures repeat."""
    scenes = len(by_scene)
    rng = stream(0, "bootstrap", scenes)
    batches = [
        rng.multinomial(scenes, np.full(scenes, 1 / scenes), size=RESAMPLES // 10) @ by_scene
        for _ in range(10)
    ]
    return np.concatenate(batches)


def bounds(estimates: Floats, scenes: int) -> tuple[Floats, Floats]:
    """The 95% interval of bootstrap estimates (first axis); missing for a single scene.

    Plain percentiles are too narrow for few scenes, so the tails are widened to match Student's t.
    """
    from scipy.special import ndtr, stdtrit

    if scenes < 2:
        missing = np.full(estimates.shape[1:], np.nan)
        return missing, missing
    tail = ndtr(math.sqrt(scenes / (scenes - 1)) * stdtrit(scenes - 1, 0.025))
    low, high = np.nanquantile(estimates, [tail, 1 - tail], axis=0)
    return low, high


def mean_interval(values: Iterable[float], scenes: Iterable[Hashable]) -> tuple[float, float, float, int]:
    """The mean of the values that are not missing, its 95% interval, and the number of scenes behind it."""
    totals: dict[Hashable, list[float]] = {}
    for value, scene in zip(values, scenes, strict=True):
        if not math.isnan(value):
            total = totals.setdefault(scene, [0.0, 0.0])
            total[0] += value
            total[1] += 1
    if not totals:
        return math.nan, math.nan, math.nan, 0
    by_scene = np.array(sorted(totals.values()))  # sorted, so that the order of rows does not matter
    sums = resampled_sums(by_scene)
    low, high = bounds(sums[:, 0] / sums[:, 1], len(totals))
    return float(by_scene[:, 0].sum() / by_scene[:, 1].sum()), float(low), float(high), len(totals)
