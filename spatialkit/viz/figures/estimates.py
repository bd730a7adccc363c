"""From labelled samples to the table behind a figure, and the small print that goes with it."""

import math
from collections.abc import Collection, Sequence

import pandas as pd

from spatialkit.core.episode import Json
from spatialkit.core.ranges import SHARE, Range
from spatialkit.metrics.columns import groups, range_of
from spatialkit.metrics.intervals import Estimate, mean_interval, ratio_interval
from spatialkit.viz.figures.labels import IDENTITY
from spatialkit.viz.figures.selection import Selection


def identity(rows: pd.DataFrame) -> Json:
    """The columns that say whose rows these are, for the rows of one series."""
    first = {name: rows[name].iloc[0] for name in IDENTITY}
    return first | {"options": " | ".join(rows["options"].unique())}


def estimate(rows: pd.DataFrame, value: float, low: float, high: float, scenes: int) -> Json:
    """An estimate as columns. A published figure comes with neither an interval nor a count."""
    counts = {"scenes": scenes, "episodes": rows["episode"].nunique()}
    if rows["source"].iloc[0] == "published":
        counts = dict.fromkeys(counts)
    return {"value": value, "low": low, "high": high} | counts


def as_table(rows: list[Json]) -> pd.DataFrame:
    return pd.DataFrame(rows).astype({"scenes": "Int64", "episodes": "Int64"})


def means(
    selection: Selection, samples: pd.DataFrame, by: Sequence[str] = (), by_row: Collection[str] = ()
) -> pd.DataFrame:
    """For each series, measure and group: the mean `value`, its interval, and any floor and ceiling.

    Each scene counts once. In the measures `by_row`, it counts by the rows that one of its episodes has.
    """
    table = []
    limits = [name for name in ("floor", "ceiling") if name in samples]
    spans = {name: range_of(samples, name) for name in samples["measure"].unique()}
    for _, series in samples.groupby("series", sort=False):
        for values, rows in groups(series, [*by, "measure"]):
            average = _row_mean if values["measure"] in by_row else _scene_mean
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


def _row_mean(rows: pd.DataFrame, column: str, span: Range, unscored: list[str]) -> Estimate:
    scenes = rows.groupby("scene_id")
    parts, wholes = (scenes[column].agg(how) / scenes["episode"].nunique() for how in ("sum", "count"))
    return ratio_interval(parts.to_numpy(float), wholes.to_numpy(float), span, len(unscored))


def sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}." if words else ""


def notes(table: pd.DataFrame, shared: str, *more: str) -> list[str]:
    """The small print of a table of estimates: what its series share, and what the intervals rest on."""
    scenes = table["scenes"].dropna()
    several = sorted({*scenes[scenes > 1]})
    basis = ""
    if several:
        count = several[0] if len(several) == 1 else f"{several[0]} to {several[-1]}"
        basis = f"95% intervals over {count} scenes."
        if (scenes == 1).any():
            basis += " A value from one scene has none."
    elif (scenes == 1).any():
        basis = "One scene, so no intervals."
    return [words for words in (sentence(shared), basis, *more) if words]
