"""Comparing two agents or conditions on the scenes that both have."""

from collections.abc import Hashable, Sequence

import pandas as pd

from spatialkit.core.errors import InputError, suggest
from spatialkit.metrics.columns import groups, listed, require
from spatialkit.metrics.intervals import mean_interval


def compare(
    table: pd.DataFrame,
    column: str,
    a: Hashable,
    b: Hashable,
    *,
    value: str = "score",
    by: str | Sequence[str] | None = None,
) -> pd.DataFrame:
    """The mean of `value` where `column` is `b`, less that where it is `a`, paired by scene.

    Args:
        table: `run.episodes`, or another of a run's tables. Only finished episodes count.
        by: More columns to group by. Agents are always kept apart.

    Returns:
        A row for each agent and group: `mean_a`, `mean_b`, their `difference` (b − a) with its 95% interval
        `low` to `high`, the `n` scenes that have both, and the `unpaired` ones that were left out.
    """
    require(table, [column, value, "scene_id", *listed(by)], "run.episodes")
    by = [name for name in listed([*table.columns.intersection(["agent"]), *listed(by)]) if name != column]
    sides = [table[column].isna() if side is None else table[column].isin([side]) for side in (a, b)]
    for side, rows in zip((a, b), sides, strict=True):
        if not rows.any():
            raise InputError(f"No row has {column}={side!r}. {suggest(side, table[column].unique())}")
    try:
        table = table.assign(_value=table[value].astype(float), _in_a=sides[0], _in_b=sides[1])
    except (TypeError, ValueError):
        raise InputError(f"value: the column {value!r} does not hold numbers") from None
    if "status" in table:
        table = table.assign(_value=table["_value"].where(table["status"] == "done"))
    result = [values | _paired(group) for values, group in groups(table[sides[0] | sides[1]], by)]
    if not any(row["n"] for row in result):
        raise InputError(
            f"No scene has a {value} for both {column}={a!r} and {column}={b!r}, so nothing pairs."
        )
    return pd.DataFrame(result)


def _paired(group: pd.DataFrame) -> dict[str, float]:
    sides = [group[group[side]] for side in ("_in_a", "_in_b")]
    for side in sides:
        _refuse_mixture(side)
    means = pd.concat([side.groupby("scene_id")["_value"].mean() for side in sides], axis=1, keys=["a", "b"])
    pairs = means.dropna()
    difference, low, high, scenes = mean_interval(pairs["b"] - pairs["a"], pairs.index)
    figures = {"difference": difference, "low": low, "high": high, "n": scenes}
    return {
        "mean_a": pairs["a"].mean(),
        "mean_b": pairs["b"].mean(),
        **figures,
        "unpaired": len(means) - scenes,
    }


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
