"""The figures of scores in any suite: each agent's mean, its scores up the levels, and a ranking."""

import pandas as pd

from spatialkit.core.episode import Json
from spatialkit.metrics.conditions import idle_for, side_by_side, varied
from spatialkit.metrics.intervals import ratio_interval
from spatialkit.viz.figures.charts import Chart, line_chart, row_chart
from spatialkit.viz.figures.estimates import as_table, identity, means, notes
from spatialkit.viz.figures.labels import swept
from spatialkit.viz.figures.selection import Selection, melted, need
from spatialkit.viz.figures.text import decimals, latex, latex_cell, latex_row, latex_table
from spatialkit.viz.style import COLUMN, PAGE

_ALL = "all suites"
_OF_SCRIPTS = "Levels are harder to reason about, and may forgive a scripted agent's set errors more."
_ONE_LEVEL = "no suite of the run was played at two levels; vary the option `level`"


def mean_scores(selection: Selection) -> Chart:
    """Each agent's mean score, in any suite."""
    rows = selection.rows(selection.scored(), "episodes", ["score", "floor", "ceiling"])
    samples, shared = selection.labelled(melted(rows, ["score"]))
    table = means(selection, samples.sort_values("suite", kind="stable"))
    width = COLUMN if table["series"].str.len().max() < 40 else PAGE
    return Chart(row_chart(table, "measure", [{"score": ""}], width, "Score"), table, notes(table, shared))


def _scores(selection: Selection) -> pd.DataFrame:
    """The scored episodes. An agent that is privileged in one suite is tagged so in all, for one label."""
    rows = selection.rows(selection.scored(), "episodes", ["score", "floor", "level"])
    return rows.assign(privileged=rows.groupby("agent")["privileged"].transform("any"))


def score_against_level(selection: Selection) -> Chart:
    """Score against level, in a panel for each suite. It needs two levels or more."""
    rows = _scores(selection).dropna(subset="level")
    rows = need(rows[rows.groupby("suite")["level"].transform("nunique") > 1], _ONE_LEVEL)
    samples = melted(rows.astype({"level": int}), ["score"])
    samples, shared = selection.labelled(samples, ["suite", "level"], over=list(swept(samples)))
    table = means(selection, samples, ["suite", "level"])
    titles = {suite: suite for suite in sorted(table["suite"].unique())}
    width = PAGE if len(titles) > 1 else COLUMN
    figure = line_chart(table, "level", ("Level", "Score"), width, "suite", titles)
    return Chart(figure, table, notes(table, shared, _OF_SCRIPTS if "scripted" in {*table["source"]} else ""))


def _in_common(selection: Selection, played: pd.DataFrame) -> pd.DataFrame:
    """The conditions and scenes that every agent of a suite played, so that none gains by easier ones."""
    rows, apart = side_by_side(played, ["agent"], idle=idle_for(played, "score"))
    apart = ["suite", *(name for name in apart if name not in selection.pool)]
    rows = rows.assign(alike=rows.groupby(apart, dropna=False).ngroup())
    in_suite, on_scene = (
        rows.groupby(unit)["agent"].transform("nunique") for unit in ("suite", ["alike", "scene_id"])
    )
    return rows[in_suite == on_scene]


def _mean(rows: pd.DataFrame, unscored: int) -> Json:
    """The mean score. Suites count equally, as do a suite's conditions, their scenes and the repeats."""
    weights = 1 / rows.groupby(["alike", "scene_id"])["score"].transform("size")
    weights /= rows.groupby("alike")["scene_id"].transform("nunique")
    weights /= rows.groupby("suite")["alike"].transform("nunique")
    parts, wholes = (
        each.groupby(rows["scene_id"]).sum().to_numpy() for each in (weights * rows["score"], weights)
    )
    floor = (weights * rows["floor"].astype(float)).sum(skipna=False) / weights.sum()
    estimate = ratio_interval(parts / wholes.mean(), wholes / wholes.mean(), unscored=unscored)._asdict()
    return estimate | {"episodes": len(rows), "floor": floor}


def ranking(selection: Selection) -> Chart:
    """The agents in order, in each suite and across them, also written as LaTeX.

    It uses only the conditions and scenes that every agent of a suite played. Conditions count equally within
    a suite, and suites count equally. An agent that lacks a suite has no overall rank.
    """
    played = selection.fit_to_average(_scores(selection))
    reason = "the agents have no condition and scene in common; choose some with `where`"
    rows = need(_in_common(selection, played), reason)
    rows, shared = selection.labelled(rows, ["suite"], pool=varied(rows))
    suites, found = sorted(rows["suite"].unique()), []
    for _, own in rows.groupby("series", sort=False):
        parts = dict(iter(own.groupby("suite")))
        if len(parts) == len(suites) > 1:
            parts = {_ALL: own} | parts
        for suite, part in parts.items():
            mean = _mean(part, len(selection.unscored_beside(part)))
            found.append(identity(part) | {"suite": suite, "measure": "score"} | mean)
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
    small_print = notes(table, shared, *said)
    return Chart(figure, table, small_print, _typeset(table, panels, selection.small_print(small_print)))


def _typeset(table: pd.DataFrame, panels: list[str], small_print: str) -> str:
    cells = {
        (row.series, row.suite): latex_cell(
            decimals(row.value), "" if pd.isna(row.low) else f"[{decimals(row.low)}, {decimals(row.high)}]"
        )
        for row in table.itertuples()
    }
    lines = [
        latex_row(latex(name), *(cells.get((name, each), "--") for each in panels))
        for name in table["series"].unique()
    ]
    return latex_table(
        ["l"] * (len(panels) + 1), [latex_row("Agent", *map(latex, panels))], [lines], small_print
    )
