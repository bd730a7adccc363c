"""Comparing two agents or conditions on the scenes that both have."""

import math
from bisect import bisect_left
from collections.abc import Hashable, Sequence
from numbers import Real

import numpy as np
import pandas as pd

from spatialkit.core.errors import InputError, suggest
from spatialkit.core.notices import warn
from spatialkit.metrics.columns import groups, listed, numbers, require, unlike_between, warn_if_pooled
from spatialkit.metrics.intervals import Floats, Span, bounds, mean_interval, p_value, span_of

_Z_OF_POWER = 0.8416  # 80%
_MOST_SCENES = 10**9


def compare(
    table: pd.DataFrame,
    column: str,
    a: Hashable,
    b: Hashable,
    *,
    value: str = "score",
    by: str | Sequence[str] | None = None,
    effect: float | None = None,
) -> pd.DataFrame:
    """The mean of `value` where `column` is `b`, less that where it is `a`, paired by scene.

    Args:
        table: `run.episodes`, or another of a run's tables. Only finished episodes count.
        by: More columns to group by. Agents are always kept apart.
        effect: A difference that you would want to detect.

    Returns:
        A row for each agent and group: `mean_a`, `mean_b`, their `difference` (b − a) with its 95% interval
        `low` to `high`, the `n` scenes that have both, the `unpaired` ones that were left out, and the
        two-sided `p`. With `effect`, `scenes_needed` is how many would show it four times in five.
    """
    require(table, [column, value, "scene_id", *listed(by)], "run.episodes")
    if effect is not None and not (isinstance(effect, Real) and 0 < abs(effect) < math.inf):
        raise InputError(f"effect: needs a difference other than 0, such as 0.03, not {effect!r:.60}")
    by = [name for name in listed([*table.columns.intersection(["agent"]), *listed(by)]) if name != column]
    sides = [table[column].isna() if side is None else table[column].isin([side]) for side in (a, b)]
    for side, rows in zip((a, b), sides, strict=True):
        if not rows.any():
            raise InputError(f"No row has {column}={side!r}. {suggest(side, table[column].unique())}")
    table = table.assign(_value=numbers(table, value, "value"), _in_a=sides[0], _in_b=sides[1])
    least, most = span_of(table["_value"], value)
    compared = list(groups(table[sides[0] | sides[1]], by))
    result = [values | _paired(group, (least - most, most - least), effect) for values, group in compared]
    if not any(row["n"] for row in result):
        raise InputError(
            f"No scene has a {value} for both {column}={a!r} and {column}={b!r}, so nothing pairs."
        )
    _warn_if_unlike([_on_shared_scenes(group) for _, group in compared], column, by)
    return pd.DataFrame(result)


def _paired(group: pd.DataFrame, span: Span, effect: float | None) -> dict[str, float]:
    sides = [group[group[side]] for side in ("_in_a", "_in_b")]
    for side in sides:
        _refuse_mixture(side)
    means = pd.concat([side.groupby("scene_id")["_value"].mean() for side in sides], axis=1, keys=["a", "b"])
    pairs = means.dropna()
    differences = (pairs["b"] - pairs["a"]).to_numpy(float)
    difference, low, high, scenes = mean_interval(differences, pairs.index, span)
    return {
        "mean_a": pairs["a"].mean(),
        "mean_b": pairs["b"].mean(),
        "difference": difference,
        "low": low,
        "high": high,
        "n": scenes,
        "unpaired": len(means) - scenes,
        "p": p_value(differences, span) if scenes else math.nan,
    } | ({"scenes_needed": scenes_needed(differences, span, abs(effect))} if effect else {})


def scenes_needed(differences: Floats, span: Span, effect: float) -> float:
    """For this very interval to leave 0 out, if differences spread as these do. Missing if they do not."""
    if len(differences) < 2 or np.ptp(differences) < 1e-9:
        return math.nan
    spread = differences.std(ddof=1)
    centred = (differences - differences.mean()) * spread / differences.std()

    def is_enough(scenes: int) -> bool:
        low, high = bounds(centred, span, scenes)
        return bool((high - low) / 2 + _Z_OF_POWER * spread / math.sqrt(scenes) <= effect)

    return bisect_left(range(_MOST_SCENES), True, lo=2, key=is_enough)


def _on_shared_scenes(group: pd.DataFrame) -> pd.DataFrame:
    known = group.dropna(subset="_value")
    return known[known.groupby("scene_id")[["_in_a", "_in_b"]].transform("any").all(axis=1)]


def _warn_if_unlike(compared: list[pd.DataFrame], column: str, by: list[str]) -> None:
    if unlike := listed([name for rows in compared for name in unlike_between(rows, column)]):
        named = ", ".join(unlike)
        warn(f"The two sides also differ in {named}, so the difference is not that of {column} alone.")
    warn_if_pooled(pd.concat(compared), [*by, column])


def _refuse_mixture(side: pd.DataFrame) -> None:
    """Two episodes of one scene, seed and repeat are two conditions, and a mean over both would mislead."""
    trial = ["scene_id", "seed", "repeat"]
    if not {"episode", *trial} <= set(side):
        return
    episodes = side.drop_duplicates("episode")
    twins = episodes[episodes.duplicated(trial, keep=False)]
    if len(twins):
        first = twins.merge(twins[trial].head(1)).drop(columns="episode").select_dtypes(exclude="float")
        differing = [name for name in first if first[name].nunique(dropna=False) > 1]
        raise InputError(
            "The table has one agent on one scene under several conditions. Filter it, or name the option "
            f"that varies in by=. These columns differ: {', '.join(differing[:8])}."
        )
