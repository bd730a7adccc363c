"""Where an agent breaks: the setting of a dial at which it has lost half of what can be won."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from spatialkit.core.errors import InputError
from spatialkit.core.notices import warn
from spatialkit.metrics.columns import (
    binned,
    conditions,
    groups,
    listed,
    numbers,
    require,
    unlike_between,
    warn_if_pooled,
)
from spatialkit.metrics.intervals import SHARE, Floats, mean_interval

_MOST_SETTINGS = 12
_BINS = 8
_LEAST_GAP = 0.05  # between floor and ceiling


def breaking_point(
    table: pd.DataFrame, dial: str = "level", *, by: str | Sequence[str] | None = None
) -> pd.DataFrame:
    """The value of `dial` at which the score has fallen half way from its ceiling to its floor.

    Args:
        table: `run.episodes`, or `run.answers`. Only finished episodes count.
        dial: A numeric column that is harder when it is larger, such as "level", "n_actions" or "n_rooms".
        by: More columns to group by. Agents and suites are always kept apart.

    Returns:
        A row for each agent and group: the `point`, its 95% interval `low` to `high`, and its `scenes`.
        Each is `inf` if it lies above the values that were played, and `-inf` if below them.
    """
    require(table, [dial, "score", "scene_id", *listed(by)], "run.episodes")
    if dial == "level" and "suite_level" in table:
        dial = "suite_level"
    apart = ["suite"] * ("suite" in table and table["suite"].nunique() > 1) + ["agent"] * ("agent" in table)
    by = [name for name in listed([*apart, *listed(by)]) if name != dial]
    given = table.reindex(columns=["floor", "ceiling"]).astype(float)
    table = table.assign(
        _dial=numbers(table, dial, "dial"),
        _score=numbers(table, "score", "table"),
        _floor=given["floor"].fillna(0),
        _ceiling=given["ceiling"].fillna(1),
    ).dropna(subset="_score")
    unset, table = table["_dial"].isna().sum(), table.dropna(subset="_dial")
    if table["_dial"].nunique() < 2:
        raise InputError(
            f"dial: needs finished episodes at two values of {dial!r} or more, as with "
            'vary={"level": range(6)}'
        )
    if unset:
        warn(f"This leaves out {unset} rows with no {dial}. Where a level sets it, give it its number.")
    _warn_if_unlike(table, dial, by)
    return pd.DataFrame([values | _fitted(rows) for values, rows in groups(table, by)])


def _warn_if_unlike(table: pd.DataFrame, dial: str, by: list[str]) -> None:
    warn_if_pooled(table, [*by, dial])
    # One option may set a dial that is no option itself, as `rooms` sets `n_rooms`.
    allowed = int(dial not in conditions(table))
    found = [unlike_between(rows, dial) for _, rows in groups(table, by)]
    if unlike := listed([name for names in found if len(names) > allowed for name in names]):
        named = ", ".join(unlike)
        warn(f"The values of {dial} also differ in {named}, so the point is not that of {dial} alone.")


def _scaled(rows: pd.DataFrame) -> tuple[float, ...]:
    """One setting, its scenes, and its score with an interval, from 0 at the floor to 1 at the ceiling."""
    scenes = rows.groupby("scene_id")[["_dial", "_score", "_floor", "_ceiling"]].mean()
    setting, _, floor, ceiling = scenes.mean()
    if ceiling - floor < _LEAST_GAP:  # an agent that never looked has nothing left to win
        return setting, len(scenes), 0, 0, 1
    # Each scene's own half-way mark varies too, and that is part of the error.
    scores = scenes["_score"] - (scenes["_floor"] + scenes["_ceiling"] - floor - ceiling) / 2
    score, low, high, _ = mean_interval(scores, scenes.index, SHARE)
    scaled = np.clip((np.array([score, low, high]) - floor) / (ceiling - floor), 0, 1)
    return setting, len(scenes), *np.where(np.isnan(scaled), [0, 0, 1], scaled)


def _fitted(rows: pd.DataFrame) -> dict[str, float]:
    from scipy.optimize import isotonic_regression

    dial = rows["_dial"]
    settings = rows.groupby(binned(dial, _BINS) if dial.nunique() > _MOST_SETTINGS else dial, observed=True)
    x, scenes, scores, lows, highs = np.array([_scaled(each) for _, each in settings]).T
    fit = isotonic_regression(scores, weights=scenes, increasing=False).x
    point = _crossings(x, fit, int((fit > 0.5).sum()))[0]
    # The point lies past the last setting that is surely above half, and before the first surely below.
    above, below = np.flatnonzero((lows > 0.5) & (x <= point)), np.flatnonzero((highs < 0.5) & (x >= point))
    low = min(point, *_crossings(x, lows, above[-1] + 1 if len(above) else 0))
    high = max(point, *_crossings(x, highs, below[0] if len(below) else len(x)))
    return {
        "point": point,
        "low": min(low, x[-1]),
        "high": max(high, x[0]),
        "scenes": rows["scene_id"].nunique(),
    }


def _crossings(x: Floats, y: Floats, after: int) -> tuple[float, ...]:
    """Where `y` passes one half just before `x[after]`: along a straight line, and along a logistic curve.

    A sudden fall could be anywhere between two settings, which the second allows for.
    """
    from scipy.special import logit

    if after in (0, len(x)):
        return (math.inf if after else -math.inf,)
    ends = y[after - 1 : after + 1]
    heights = ends - 0.5, logit(np.clip(ends, 1e-300, 1 - 1e-16))
    parts = [np.clip(first / (first - second), 0, 1) if first > second else 0.5 for first, second in heights]
    return tuple(float(x[after - 1] + part * (x[after] - x[after - 1])) for part in parts)
