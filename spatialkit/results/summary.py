"""`run.summary()`: a row for each agent and condition, so that nothing unlike is pooled."""

import math

import pandas as pd

from spatialkit.core.episode import Json
from spatialkit.core.ranges import Range
from spatialkit.core.registry import agent_note
from spatialkit.metrics.breaking_point import adapted_limit
from spatialkit.metrics.columns import is_unscored, listed, numbers, range_of
from spatialkit.metrics.conditions import has_no_mean, kept_apart, without_chosen_values
from spatialkit.metrics.intervals import mean_interval, scene_means
from spatialkit.results.tables import FAILURES

SERIES = ["suite", "agent", "condition"]
_NEVER_BEGUN = "missing"  # a status in this module alone


def summary_table(
    episodes: pd.DataFrame, missing: pd.DataFrame, settings: list[str], value: str
) -> pd.DataFrame:
    span = range_of(episodes, value)
    table = episodes.assign(_value=numbers(episodes, value, "value"))
    if len(missing):
        table = pd.concat([table, missing.assign(status=_NEVER_BEGUN)], ignore_index=True)
    if table.empty:
        table = table.assign(privileged=False)
        return pd.DataFrame(columns=["agent", *_result(table, value, span, False), *_totals(table, value)])
    firsts, has_repeats = without_chosen_values(table.drop_duplicates(SERIES)), table["repeat"].any()
    shown = listed([*kept_apart(firsts), *firsts.columns.intersection(["adapted"])])
    series = [rows for _, rows in table.groupby(SERIES, sort=False)]
    results = pd.DataFrame([_result(rows, value, span, has_repeats) for rows in series])
    totals = pd.DataFrame([_totals(rows, value) for rows in series])
    names = firsts[shown].reset_index(drop=True)
    who = firsts.reindex(columns=["suite", "agent_name", "agent_kind"])
    if any(notes := [agent_note(*each) for each in who.to_numpy()]):
        names["note"] = notes
    # A model's settings change the test, so they stand beside its score.
    models = firsts[who["agent_kind"].isin(["model", "callable"])]
    about = [name for name in settings if name != "agent_name" and models[name].notna().any()]
    return pd.concat([names, results, totals, firsts[about].reset_index(drop=True)], axis=1)


def _mean(rows: pd.DataFrame, values: "pd.Series[float]") -> float:
    means = scene_means(values.tolist(), rows["scene_id"].tolist())
    return math.fsum(means) / len(means) if len(means) else math.nan


def _result(asked: pd.DataFrame, value: str, span: Range, has_repeats: bool) -> Json:
    begun = asked[asked["status"] != _NEVER_BEGUN]
    if has_no_mean(asked).any():
        return dict(zip(("limit", "limit_low", "limit_high"), adapted_limit(begun), strict=True))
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
    return row


def _totals(asked: pd.DataFrame, value: str) -> Json:
    begun, statuses = asked[asked["status"] != _NEVER_BEGUN], asked["status"].tolist()
    totals = {
        "scenes": begun["scene_id"][begun["_value"].notna()].nunique(),
        "episodes": len(begun),
        "done": statuses.count("done"),
        "errors": statuses.count("error"),
        "stopped": statuses.count("stopped"),
        "missing": statuses.count(_NEVER_BEGUN),
        **{name: int(begun[name].sum()) for name in ("replies", *FAILURES)},
        "cost_usd": float(begun["cost_usd"].sum(skipna=False)),
        "privileged": bool(begun["privileged"].any()),
    }
    return {f"total_{name}" if name == value else name: total for name, total in totals.items()}
