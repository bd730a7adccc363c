"""Comparing two agents or conditions, scene by scene where they have scenes in common."""

import math
from bisect import bisect_left
from collections.abc import Callable, Hashable
from numbers import Real

import numpy as np
import pandas as pd

from spatialkit.core.episode import Json
from spatialkit.core.errors import InputError, suggest
from spatialkit.core.ranges import Range
from spatialkit.metrics.columns import (
    groups_with_unscored,
    is_unscored,
    listed,
    numbers,
    range_of,
    require,
)
from spatialkit.metrics.conditions import (
    Names,
    advice_to_pool,
    fit_to_average,
    idle_for,
    side_by_side,
    unlike_dials,
)
from spatialkit.metrics.differences import Difference, paired, unpaired
from spatialkit.metrics.intervals import ROUNDING, TAIL, Floats, is_bounded, t_quantile

_POWER = 0.8
_MOST_SCENES = 10**9
_MOST_EXACT = 10_000  # with more scenes, the exact test has about a t-test's power


def compare(
    table: pd.DataFrame,
    column: str,
    a: Hashable,
    b: Hashable,
    *,
    value: str = "score",
    by: Names = None,
    pool: Names = None,
    effect: float | None = None,
) -> pd.DataFrame:
    """The mean of `value` where `column` is `b`, less that where it is `a`.

    Args:
        table: `run.episodes`, or another of a run's tables.
        by: More columns to group by. Agents and conditions are always kept apart.
        pool: Options, or "agent", to take together all the same.
        effect: A difference that you would want to detect.

    Returns:
        A row for each agent, condition and group: `mean_a`, `mean_b`, their `difference` (b − a) with its 95%
        interval `low` to `high`, and the two-sided `p`. The sides are `paired` on the `n` scenes that both
        have, and the `unpaired` scenes are left out. If they share no scene, `n` is 0 and all scenes are
        used. The interval and `p` allow for anything that the `unscored` episodes could have scored. With
        `effect`, `scenes_needed` is how many paired scenes would show it four times in five.
    """
    require(table, [column, value, "scene_id", *listed(by)], "run.episodes")
    if effect is not None and not (isinstance(effect, Real) and 0 < abs(effect) < math.inf):
        raise InputError(f"effect: needs a difference other than 0, such as 0.03, not {effect!r:.60}")
    in_a, in_b = (table[column].isna() if side is None else table[column].isin([side]) for side in (a, b))
    for side, rows in ((a, in_a), (b, in_b)):
        if not rows.any():
            raise InputError(f"No row has {column}={side!r}. {suggest(side, table[column].unique())}")
    span = range_of(table, value)
    table = table.assign(_value=numbers(table, value, "value"), _in_a=in_a, _in_b=in_b)[in_a | in_b]
    table = fit_to_average(table)
    table = table.assign(_unscored=is_unscored(table) & is_bounded(span))
    table = table[table["_value"].notna() | table["_unscored"]]
    idle = idle_for(table, "score") if value == "score" else []
    table, apart = side_by_side(table, [column], by, pool, idle)
    unlike = [name for name in unlike_dials(table, column, apart) if name not in listed(pool)]
    if unlike and column != "level":
        raise InputError(
            f"The two sides also differ in {', '.join(unlike)}, which {column} sets by default. Give "
            f"both the same when you play them, or allow the difference with pool={unlike}."
        )
    found = [
        values | _compared(rows, span, effect)
        for values, rows in groups_with_unscored(table, apart)
        if all(rows["_value"][rows[side]].notna().any() for side in ("_in_a", "_in_b"))
    ]
    if not found:
        advice = advice_to_pool(table, apart)
        raise InputError(f"No condition has a {value} for both {column}={a!r} and {column}={b!r}.{advice}")
    return pd.DataFrame(found)


def _by_scene(rows: pd.DataFrame, unscored_as: tuple[float, float] = (math.nan, math.nan)) -> pd.DataFrame:
    """Each scene's mean on side a and on side b, with these values for the sides' unscored episodes."""
    sides = {
        name: rows["_value"].fillna(filled)[rows[side]].groupby(rows["scene_id"][rows[side]]).mean()
        for name, side, filled in zip("ab", ("_in_a", "_in_b"), unscored_as, strict=True)
    }
    return pd.concat(sides, axis=1)


def _sides(means: pd.DataFrame, is_paired: bool) -> tuple[Floats, Floats]:
    used = means.dropna() if is_paired else means
    return used["a"].dropna().to_numpy(float), used["b"].dropna().to_numpy(float)


def _compared(rows: pd.DataFrame, span: Range, effect: float | None) -> Json:
    means = _by_scene(rows)
    pairs = len(means.dropna())
    test: Callable[[Floats, Floats, Range], Difference] = paired if pairs else unpaired
    a, b = _sides(means, bool(pairs))
    found = test(a, b, span)
    if rows["_unscored"].any():
        least, most = (test(*_sides(_by_scene(rows, ends), bool(pairs)), span) for ends in (span[::-1], span))
        found = _allowing_for(found, least, most)
    row = {
        "mean_a": a.mean(),
        "mean_b": b.mean(),
        "difference": found.value,
        "low": found.low,
        "high": found.high,
        "n": pairs,
        "unpaired": len(means.dropna(how="all")) - pairs,
        "p": found.p,
        "paired": bool(pairs),
        "unscored": rows[rows["_unscored"]].get("episode", rows["scene_id"][rows["_unscored"]]).nunique(),
    }
    if effect:
        row["scenes_needed"] = scenes_needed(b - a, abs(effect)) if pairs else math.nan
    return row


def _allowing_for(found: Difference, least: Difference, most: Difference) -> Difference:
    """Widen a result to hold the least and the most that the unscored episodes could have made it."""
    nearest_to_zero = least if found.value > 0 else most
    p = np.fmax(found.p, nearest_to_zero.p) if nearest_to_zero.value * found.value > 0 else 1.0
    return Difference(found.value, np.fmin(found.low, least.low), np.fmax(found.high, most.high), p)


def _exact_power(scenes: int, differing: float, effect: float) -> float:
    """Return the power of McNemar's exact test, if the two sides differ on this share of the scenes."""
    from scipy.stats import binom

    fewest, most = binom.interval(1 - 1e-6, scenes, differing)
    counts = np.arange(fewest, most + 1)
    finds = binom.sf(binom.isf(TAIL, counts, 0.5), counts, (1 + effect / differing) / 2)
    return float((binom.pmf(counts, scenes, differing) * finds).sum())


def scenes_needed(differences: Floats, effect: float) -> float:
    """Return the number of scenes that gives 80% power, if differences spread as these do.

    The power is that of the exact test for scores of 0 and 1, and otherwise that of a paired t-test.
    """
    from scipy.special import stdtrit

    if np.ptp(differences) < ROUNDING:
        return math.nan
    spread = differences.std(ddof=1)
    is_binary = effect <= 1 and np.isin(differences, (-1, 0, 1)).all()

    def is_enough(scenes: int) -> bool:
        if is_binary and scenes <= _MOST_EXACT:
            return _exact_power(scenes, max(np.abs(differences).mean(), effect), effect) >= _POWER
        return bool((t_quantile(scenes - 1) + stdtrit(scenes - 1, _POWER)) * spread <= effect * scenes**0.5)

    # With fewer than six scenes, the sign-flip test cannot reach 0.05.
    return bisect_left(range(_MOST_SCENES), True, lo=6, key=is_enough)
