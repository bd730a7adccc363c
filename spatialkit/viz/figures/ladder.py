"""Scores up the levels of each suite, and the ranking of agents across suites."""

import pandas as pd

from spatialkit.core.episode import Json
from spatialkit.metrics.conditions import condition_columns
from spatialkit.metrics.intervals import ratio_interval
from spatialkit.viz.figures.charts import Chart, decimals, line_chart, row_chart
from spatialkit.viz.figures.estimates import as_table, identity, means
from spatialkit.viz.figures.notes import notes
from spatialkit.viz.figures.selection import Selection, melted, need
from spatialkit.viz.figures.series import labelled, labelled_by_suite
from spatialkit.viz.figures.tabular import cell, line, tabular
from spatialkit.viz.figures.text import latex
from spatialkit.viz.style import COLUMN, PAGE

_ALL = "all suites"
_OF_SCRIPTS = "Levels are harder to reason about, and may forgive a scripted agent's set errors more."
_ONE_LEVEL = "no suite of the run was played at two levels; vary the option `level`"


def _scores(selection: Selection) -> pd.DataFrame:
    """An agent that is privileged in one suite is tagged so in all, and so keeps one label and one colour."""
    rows = selection.rows(selection.scored(), "episodes", ["score", "floor", "level"])
    return rows.assign(privileged=rows.groupby("agent")["privileged"].transform("any"))


def score_against_level(selection: Selection) -> Chart:
    rows = _scores(selection).dropna(subset="level")
    rows = need(rows[rows.groupby("suite")["level"].transform("nunique") > 1], _ONE_LEVEL)
    samples, shared = labelled_by_suite(melted(rows.astype({"level": int}), ["score"]), ["level"])
    table = means(selection, samples, ["suite", "level"])
    titles = {suite: suite for suite in sorted(table["suite"].unique())}
    figure = line_chart(
        table, "level", ("Level", "Score"), PAGE if len(titles) > 1 else COLUMN, "suite", titles
    )
    is_scripted = (table["source"] == "scripted").any()
    return Chart(figure, table, notes(table, shared, *[_OF_SCRIPTS] * bool(is_scripted)))


def _in_common(rows: pd.DataFrame) -> pd.DataFrame:
    """The conditions and scenes that every agent of a suite played, so that none gains by easier ones."""
    players = [
        rows.groupby(unit)["series"].transform("nunique")
        for unit in ("suite", ["suite", "condition", "scene_id"])
    ]
    return rows[players[0] == players[1]]


def _mean(rows: pd.DataFrame, unscored: int) -> Json:
    """Suites count equally, as do a suite's conditions, a condition's scenes and a scene's repeats."""
    weights = 1 / rows.groupby(["suite", "condition", "scene_id"])["score"].transform("size")
    for unit, part in ((["suite", "condition"], "scene_id"), (["suite"], "condition")):
        weights /= rows.groupby(unit)[part].transform("nunique")
    parts, wholes = (
        each.groupby(rows["scene_id"]).sum().to_numpy() for each in (weights * rows["score"], weights)
    )
    floor = (weights * rows["floor"].astype(float)).sum(skipna=False) / weights.sum()
    estimate = ratio_interval(parts / wholes.mean(), wholes / wholes.mean(), unscored=unscored)._asdict()
    return estimate | {"episodes": len(rows), "floor": floor}


def ranking(selection: Selection) -> Chart:
    played = _scores(selection)
    played, _ = labelled(played, condition_columns(played))
    rows = need(
        _in_common(played), "the agents have no condition and scene in common; choose some with `where`"
    )
    suites, found = sorted(rows["suite"].unique()), []
    for _, own in rows.groupby("series", sort=False):
        parts = dict(iter(own.groupby("suite")))
        parts = {_ALL: own} | parts if len(parts) == len(suites) > 1 else parts
        found += [
            identity(part)
            | {"suite": suite, "measure": "score"}
            | _mean(part, len(selection.unscored_beside(part)))
            for suite, part in parts.items()
        ]
    table = as_table(found)
    table.insert(0, "rank", table.groupby("suite")["value"].rank("min", ascending=False).astype(int))
    panels = [name for name in (_ALL, *suites) if name in {*table["suite"]}]
    table = table.assign(panel=table["suite"].map(panels.index)).sort_values(["panel", "rank"], kind="stable")
    table = table.drop(columns="panel").reset_index(drop=True)
    figure = row_chart(table, "suite", [{name: name for name in panels}], PAGE, "Score")
    said = ["Suites count equally, as do the conditions in each. Overlapping intervals leave an order open."]
    if _ALL in panels and (table["suite"] == _ALL).sum() < table["series"].nunique():
        said.append("Agents that lack a suite come last, with no overall score.")
    if left_out := len(played) - len(rows):
        said.append(f"Episodes left out, as not every agent played their condition and scene: {left_out}.")
    selection.remarks.pop("scenes", None)
    _, shared = labelled_by_suite(rows, pooled=[name for name in condition_columns(rows) if name != "suite"])
    small_print = notes(table, shared, *said)
    return Chart(figure, table, small_print, _typeset(table, panels, selection.small_print(small_print)))


def _typeset(table: pd.DataFrame, panels: list[str], small_print: list[str]) -> str:
    cells = {
        (row.series, row.suite): cell(
            decimals(row.value), "" if pd.isna(row.low) else f"[{decimals(row.low)}, {decimals(row.high)}]"
        )
        for row in table.itertuples()
    }
    lines = [
        line(latex(name), *(cells.get((name, each), "--") for each in panels))
        for name in table["series"].unique()
    ]
    return tabular(["l"] * (len(panels) + 1), [line("Agent", *map(latex, panels))], [lines], small_print)
