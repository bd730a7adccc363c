"""From labelled samples to the table behind a figure."""

import math
from collections.abc import Collection, Sequence

import pandas as pd

from spatialkit.core.episode import Json
from spatialkit.core.ranges import SHARE, Range
from spatialkit.metrics.columns import groups, range_of
from spatialkit.metrics.intervals import Estimate, mean_interval, ratio_interval
from spatialkit.viz.figures.selection import Selection
from spatialkit.viz.figures.series import IDENTITY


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


def means(
    selection: Selection, samples: pd.DataFrame, by: Sequence[str] = (), pooled: Collection[str] = ()
) -> pd.DataFrame:
    """For each series, measure and group: the mean `value`, its interval, and any floor and ceiling.

    Each scene counts once. In the `pooled` measures, it counts by the rows that one of its episodes has.
    """
    table = []
    limits = [name for name in ("floor", "ceiling") if name in samples]
    spans = {name: range_of(samples, name) for name in samples["measure"].unique()}
    for _, series in samples.groupby("series", sort=False):
        for values, rows in groups(series, [*by, "measure"]):
            average = _pooled_mean if values["measure"] in pooled else _scene_mean
            unscored = selection.unscored_beside(rows, by)["scene_id"].tolist()
            mean = estimate(rows, *average(rows, "value", spans[values["measure"]], unscored))
            for name in limits:
                # A limit that some rows lack would not be over the same questions as the score.
                mean[name] = math.nan if rows[name].isna().any() else average(rows, name, SHARE, []).value
            if mean.get("ceiling", 1) < mean.get("floor", 0):  # the ideal observer's guesses were unlucky
                mean["ceiling"] = mean["floor"]
            table.append(identity(rows) | values | mean)
    return as_table(table)


def _scene_mean(rows: pd.DataFrame, column: str, span: Range, unscored: list[str]) -> Estimate:
    weight = round(len(rows) / rows["episode"].nunique())  # the rows that a finished episode has
    return mean_interval(rows[column].tolist(), rows["scene_id"].tolist(), span, unscored * weight)


def _pooled_mean(rows: pd.DataFrame, column: str, span: Range, unscored: list[str]) -> Estimate:
    scenes = rows.groupby("scene_id")
    parts, wholes = (scenes[column].agg(how) / scenes["episode"].nunique() for how in ("sum", "count"))
    return ratio_interval(parts.to_numpy(float), wholes.to_numpy(float), span, len(unscored))


def held(turns: pd.DataFrame, measure: str, every: int = 1) -> pd.DataFrame:
    """One series' samples at every turn, where an episode that has ended keeps its last value.

    Otherwise the late turns would be the mean of only those episodes that went on for long.
    """
    wide = turns.pivot(index="turn", columns="episode", values=measure).astype(float)
    last = math.ceil(wide.index.max() / every) * every
    wide = wide.reindex(range(last + 1)).ffill().iloc[::every]
    long = wide.stack().dropna().rename("value").reset_index().assign(measure=measure)
    return long.merge(turns.drop(columns=["turn", measure]).drop_duplicates("episode"), on="episode")
