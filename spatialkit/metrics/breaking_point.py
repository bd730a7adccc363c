"""Where an agent breaks: the setting of a dial at which it has lost half of what can be won."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from spatialkit.core.episode import Json
from spatialkit.core.errors import InputError
from spatialkit.core.notices import warn
from spatialkit.core.options import size_options
from spatialkit.metrics.columns import (
    binned,
    groups_with_unscored,
    is_unscored,
    listed,
    numbers,
    require,
    suites_of,
)
from spatialkit.metrics.conditions import Names, adapted_options, advice_to_pool, fit_to_average, kept_apart
from spatialkit.metrics.intervals import Floats, mean_interval, scene_means
from spatialkit.metrics.psychometric import LEAST_GAP, limit_with_interval

_MOST_SETTINGS = 12
_BINS = 8


class _Setting(NamedTuple):
    """The scores at one value of the dial, scaled from 0 at the floor to 1 at the ceiling."""

    dial: float
    score: float
    low: float
    high: float
    worst: float  # the score if every unscored episode had failed


def breaking_point(
    table: pd.DataFrame, dial: str = "level", *, by: Names = None, pool: Names = None
) -> pd.DataFrame:
    """The first value of `dial` at which the score has fallen half way from its ceiling to its floor.

    Args:
        table: `run.episodes`, or `run.answers`.
        dial: A numeric column that is harder when it is larger, such as "level", "n_actions" or "n_rooms".
        by: More columns to group by. Agents and conditions are always kept apart.
        pool: Options, or "agent", to take together all the same.

    Returns:
        A row for each agent, condition and group: the `point`, its 95% interval `low` to `high`, and its
        `scenes`. Each is `inf` if it lies above the values that were played, and `-inf` if below them.
        `rises_again` says that a later value scores above half. The interval allows for anything that the
        `unscored` episodes could have scored, and `point` is missing if only they could hold the break.
        Episodes that were played with `adapt` are fitted by a curve, as most of their values have only a few.
    """
    require(table, [dial, "score", "scene_id", *listed(by)], "run.episodes")
    table = fit_to_average(table, [dial, *listed(by)])
    table = table.assign(_dial=numbers(table.drop(columns="status", errors="ignore"), dial, "dial"))
    table = table.assign(_score=numbers(table, "score", "table"))
    table = table[table["_score"].notna() | is_unscored(table)]
    if unset := table["_dial"].isna().sum():
        warn(f"This leaves out {unset} rows with no {dial}.")
    table = table.dropna(subset="_dial")
    setters = [size_options(suite.options_type).get(dial, dial) for suite in suites_of(table)]
    apart = [name for name in kept_apart(table, by, pool, [dial, *setters]) if name != dial]
    found = [
        values | _fitted(rows)
        for values, rows in groups_with_unscored(table, apart)
        if (rows["_dial"].nunique() > 1 or adapted_options(rows)) and rows["_score"].notna().any()
    ]
    if not found:
        raise InputError(
            f"dial: needs finished episodes at two values of {dial!r} or more, as with "
            f'vary={{"level": range(6)}}.{advice_to_pool(table, apart)}'
        )
    return pd.DataFrame(found)


def _scaled(rows: pd.DataFrame) -> _Setting:
    scored, unscored = rows.dropna(subset="_score"), rows["scene_id"][rows["_score"].isna()].tolist()
    dial = rows.groupby("scene_id")["_dial"].mean().mean()
    if scored.empty:
        return _Setting(dial, math.nan, 0, 1, 0)
    limits = scored.reindex(columns=["floor", "ceiling"]).astype(float).fillna({"floor": 0, "ceiling": 1})
    if limits["floor"].mean() > 1 - LEAST_GAP:  # too easy to have anything to win, so the score stands
        limits["floor"] = 0
    floor, ceiling = limits.groupby(scored["scene_id"]).mean().mean()
    if ceiling - floor < LEAST_GAP:  # an agent that never looked has nothing left to win
        return _Setting(dial, 0, 0, 1, 0)
    # Each scene's own half-way mark varies too, and that is part of the error.
    scores = (scored["_score"] - (limits["floor"] + limits["ceiling"] - floor - ceiling) / 2).tolist()
    scenes = scored["scene_id"].tolist()
    score, low, high, _ = mean_interval(scores, scenes, unscored=unscored)
    worst = scene_means(scores + [0] * len(unscored), scenes + unscored).mean()
    scaled = np.clip((np.array([score, low, high, worst]) - floor) / (ceiling - floor), 0, 1)
    return _Setting(dial, *np.where(np.isnan(scaled), [0, 0, 1, 0], scaled))


def adapted_limit(episodes: pd.DataFrame) -> tuple[float, ...]:
    """The point and its interval for one agent and condition that was played with `adapt`."""
    if episodes["score"].isna().all():
        return math.nan, math.nan, math.nan
    episodes = episodes[episodes["score"].notna() | is_unscored(episodes)]
    return _by_curve(episodes.assign(_dial=episodes[adapted_options(episodes)[0]], _score=episodes["score"]))


def _fitted(rows: pd.DataFrame) -> Json:
    dial = rows["_dial"]
    settings = rows.groupby(binned(dial, _BINS) if dial.nunique() > _MOST_SETTINGS else dial, observed=True)
    x, scores, lows, highs, worst = np.array([_scaled(each) for _, each in settings]).T
    if adapted_options(rows):
        point, low, high = _by_curve(rows)
        rises_again = (x > high) & (lows > 0.5)  # a lucky episode or two would not show that
    else:
        is_scored = ~np.isnan(scores)
        point = _first_crossing(x[is_scored], scores[is_scored])[0]
        low, high = min(point, *_first_crossing(x, lows), x[-1]), max(point, *_first_crossing(x, highs), x[0])
        rises_again = (x > point) & (scores > 0.5)
        point = math.nan if point == math.inf and (worst <= 0.5).any() else point
    return {
        "point": point,
        "low": low,
        "high": high,
        "scenes": rows["scene_id"][rows["_score"].notna()].nunique(),
        "rises_again": bool(rises_again.any()),
        "unscored": int(rows["_score"].isna().sum()),
    }


def _by_curve(rows: pd.DataFrame) -> tuple[float, ...]:
    """The point and its interval, from the posterior over curves."""
    results = rows.reindex(columns=["_dial", "_score", "floor", "ceiling"]).astype(float)
    scenes = rows.groupby(["scene_id", "_dial", rows["_score"].isna()]).ngroup()
    return limit_with_interval(results.groupby(scenes).mean().to_numpy())


def _first_crossing(x: Floats, y: Floats) -> tuple[float, ...]:
    """Where `y` first falls to one half: along a straight line, and along a logistic curve.

    A sudden fall could be anywhere between two settings, which the second allows for.
    """
    from scipy.special import logit

    if (y > 0.5).all():
        return (math.inf,)
    if not (after := int(np.argmax(y <= 0.5))):
        return (-math.inf,)
    ends = y[after - 1 : after + 1]
    heights = ends - 0.5, logit(np.clip(ends, 1e-300, 1 - 1e-16))
    return tuple(float(np.interp(0, height[::-1], x[[after, after - 1]])) for height in heights)
