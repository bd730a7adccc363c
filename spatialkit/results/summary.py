"""`run.summary()`: a row for each agent and condition, so that nothing unlike is pooled."""

import math

import pandas as pd

from spatialkit.core.episode import Json
from spatialkit.core.ranges import Range
from spatialkit.core.registry import agent_note
from spatialkit.metrics.columns import is_unscored, numbers, range_of
from spatialkit.metrics.conditions import kept_apart
from spatialkit.metrics.intervals import mean_interval, scene_means
from spatialkit.results.tables import FAILURES

_SERIES = ["suite", "agent", "condition"]
_NEVER_BEGUN = "missing"  # a status in this module alone


def summary_table(
    episodes: pd.DataFrame, missing: pd.DataFrame, settings: list[str], value: str
) -> pd.DataFrame:
    span = range_of(episodes, value)
    table = episodes.assign(_value=numbers(episodes, value, "value"))
    if len(missing):
        table = pd.concat([table, missing.assign(status=_NEVER_BEGUN)], ignore_index=True)
    if table.empty:
        return pd.DataFrame(columns=["agent", *_row(table.assign(privileged=False), value, span, False)])
    firsts, has_repeats = table.drop_duplicates(_SERIES), table["repeat"].any()
    shown = kept_apart(firsts)
    rows = [_row(rows, value, span, has_repeats) for _, rows in table.groupby(_SERIES, sort=False)]
    names = firsts[shown].reset_index(drop=True)
    if any(notes := [agent_note(*each) for each in firsts[["suite", "agent", "agent_kind"]].to_numpy()]):
        names["note"] = notes
    # A model's settings change the test, so they stand beside its score.
    models = firsts[firsts.reindex(columns=["agent_kind"])["agent_kind"].isin(["model", "callable"])]
    about = [name for name in settings if name != "agent_name" and models[name].notna().any()]
    return pd.concat([names, pd.DataFrame(rows), firsts[about].reset_index(drop=True)], axis=1)


def _mean(rows: pd.DataFrame, values: "pd.Series[float]") -> float:
    means = scene_means(values.tolist(), rows["scene_id"].tolist())
    return math.fsum(means) / len(means) if len(means) else math.nan


def _row(asked: pd.DataFrame, value: str, span: Range, has_repeats: bool) -> Json:
    begun = asked[asked["status"] != _NEVER_BEGUN]
    scored, unscored = begun.dropna(subset="_value"), begun["scene_id"][is_unscored(begun)]
    mean = mean_interval(scored["_value"].tolist(), scored["scene_id"].tolist(), span, unscored)
    row = {value: mean.value, "low": mean.low, "high": mean.high}
    if value == "score":
        if has_repeats:
            row["best_of_repeats"] = _mean(
                scored, scored.groupby(["scene_id", "seed"])["_value"].transform("max")
            )
        for name in ("floor", "ceiling"):
            # One that some episodes lack would not be over the same episodes as the score.
            row[name] = math.nan if scored[name].isna().any() else _mean(scored, scored[name])
    statuses = asked["status"].tolist()
    totals = {
        "scenes": mean.scenes,
        "episodes": len(begun),
        "done": statuses.count("done"),
        "errors": statuses.count("error"),
        "stopped": statuses.count("stopped"),
        "missing": statuses.count(_NEVER_BEGUN),
        **{name: int(begun[name].sum()) for name in ("replies", *FAILURES)},
        "cost_usd": float(begun["cost_usd"].sum(skipna=False)),
        "privileged": bool(begun["privileged"].any()),
    }
    return row | {f"total_{name}" if name == value else name: total for name, total in totals.items()}
