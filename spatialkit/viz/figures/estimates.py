"""From labelled samples to the table behind a figure."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from spatialkit.core.episode import Json
from spatialkit.metrics.columns import groups
from spatialkit.metrics.intervals import Floats, bounds, mean_interval, resampled_sums
from spatialkit.viz.figures.series import IDENTITY

FEWEST_TO_CORRELATE = 5  # scenes


def identity(rows: pd.DataFrame) -> Json:
    """Of one series."""
    first = {name: rows[name].iloc[0] for name in IDENTITY}
    return first | {"options": " | ".join(rows["options"].unique())}


def estimate(rows: pd.DataFrame, value: float, low: float, high: float, scenes: int) -> Json:
    """A published figure comes with neither an interval nor a count."""
    known = rows["source"].iloc[0] != "published"
    counts = {"scenes": scenes, "episodes": rows["episode"].nunique()}
    return {"value": value, "low": low, "high": high} | (counts if known else dict.fromkeys(counts))


def as_table(rows: list[Json]) -> pd.DataFrame:
    return pd.DataFrame(rows).astype({"scenes": "Int64", "episodes": "Int64"})


def means(samples: pd.DataFrame, by: Sequence[str] = ()) -> pd.DataFrame:
    """For each series, measure and group: the mean `value`, its interval, and any floor and ceiling."""
    table = []
    limits = [name for name in ("floor", "ceiling") if name in samples]
    for _, series in samples.groupby("series", sort=False):
        for values, rows in groups(series, [*by, "measure"]):
            mean = estimate(rows, *mean_interval(rows["value"], rows["scene_id"]))
            # A limit that some rows lack would not be over the same questions as the score.
            mean |= {name: rows[name].astype(float).mean(skipna=False) for name in limits}
            table.append(identity(rows) | values | mean)
    return as_table(table)


def _pearson(sums: Floats) -> Floats:
    n, x, y, xx, yy, xy = np.moveaxis(sums, -1, 0)
    spreads = np.stack([n * xx - x * x, n * yy - y * y])
    spreads[spreads < 1e-9] = np.nan
    return np.asarray(np.clip((n * xy - x * y) / np.sqrt(spreads.prod(axis=0)), -1, 1))


def correlation(x: Floats, y: Floats) -> tuple[float, float, float, int]:
    """Pearson's r across scenes, with its interval. Missing for few scenes, or if one side never varies."""
    moments = np.column_stack([np.ones(len(x)), x, y, x * x, y * y, x * y])
    r = float(_pearson(moments.sum(axis=0)))
    if len(x) < FEWEST_TO_CORRELATE or math.isnan(r):
        return math.nan, math.nan, math.nan, len(x)
    low, high = bounds(_pearson(resampled_sums(moments)), len(x))
    return r, float(low), float(high), len(x)


def held(turns: pd.DataFrame, measure: str, every: int = 1) -> pd.DataFrame:
    """One series' samples at every turn, where an episode that has ended keeps its last value.

    Otherwise the late turns would be the mean of only those episodes that went on for long.
    """
    wide = turns.pivot(index="turn", columns="episode", values=measure).astype(float)
    last = math.ceil(wide.index.max() / every) * every
    wide = wide.reindex(range(last + 1)).ffill().iloc[::every]
    long = wide.stack().dropna().rename("value").reset_index().assign(measure=measure)
    return long.merge(turns.drop(columns=["turn", measure]).drop_duplicates("episode"), on="episode")
