"""The score of how well the directions between points are believed."""

import math
from bisect import bisect
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray


def direction_score(
    believed: Mapping[str, Sequence[Any]], true: Mapping[str, Sequence[Any]], in_order: bool = False
) -> float:
    """The share of pairs, among the true points and the origin, that are believed in the right compass bin.

    Each value starts with x and y. Of two coincident points the alphabetically earlier counts as north of
    the other, with the origin sorted as "initial", as in the Theory of Space authors' scores. With
    `in_order` it is the earlier in `true`, and the origin is last.
    """
    names = [name for name in (true if in_order else sorted(true)) if name in believed]
    rows = [(*believed[name][:2], *true[name][:2]) for name in names]
    rows.insert(len(names) if in_order else bisect(names, "initial"), (0, 0, 0, 0))
    points = np.array(rows, dtype=float) + 0.0
    earlier, later = _pairs(len(rows))
    offsets = points[earlier] - points[later]
    sectors = np.floor(np.arctan2(offsets[:, ::2], offsets[:, 1::2]) * (4 / math.pi) + 0.5) % 8
    return int(np.count_nonzero(sectors[:, 0] == sectors[:, 1])) / math.comb(len(true) + 1, 2)


@lru_cache(maxsize=32)
def _pairs(count: int) -> tuple[NDArray[np.intp], ...]:
    return np.triu_indices(count, 1)
