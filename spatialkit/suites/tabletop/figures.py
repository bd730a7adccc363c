"""Scores and steps on the tabletop suite."""

import pandas as pd

from spatialkit.core.episode import Json
from spatialkit.core.errors import SpatialkitError
from spatialkit.core.gl import require_gl
from spatialkit.core.parts import Figures
from spatialkit.suites.tabletop.aid_figure import tabletop_aids
from spatialkit.suites.tabletop.filmstrips import filmstrips_inferred, filmstrips_marked
from spatialkit.viz.figures.bundled import read_published
from spatialkit.viz.figures.charts import Chart, in_bands, row_chart
from spatialkit.viz.figures.estimates import means, notes
from spatialkit.viz.figures.selection import NoData, Selection, melted
from spatialkit.viz.figures.text import decimals, wrapped
from spatialkit.viz.style import COLUMN, PAGE

TABLETOP_NOTE = (
    "Published: SRE-0.1, one episode for each model and task. Its geometry is not ours, so these scores "
    "cannot be compared with those of a run. DeepSeek's four_pin_insertion ran on an earlier harness."
)
GOALS = ("marked", "inferred")
_ACROSS = 3
_FLOOR = "The floor is what the best shallow strategy expects."


def _in_steps(steps: float) -> str:
    return f" in {round(steps, 1):g} step{'' if steps == 1 else 's'}"


def _by_task(selection: Selection, samples: pd.DataFrame) -> tuple[Chart, str]:
    samples, shared = selection.labelled(samples, ["task"])
    table = means(selection, samples, ["goal", "task"])
    steps = table[table["measure"] == "steps"].set_index(["series", "task"])["value"].rename("steps")
    scores = table[table["measure"] == "score"].join(steps, on=["series", "task"])
    series = list(scores["series"].unique())
    scores = scores.sort_values(["goal", "task"], ascending=[False, True]).assign(
        name=lambda rows: rows["task"] + " (" + rows["goal"] + ")",
        text=lambda rows: rows["value"].map(decimals) + rows["steps"].map(_in_steps),
    )
    letters = 66 // min(len(series), _ACROSS)
    bands = in_bands({name: wrapped(name, letters) for name in series}, _ACROSS)
    figure = row_chart(scores, "series", bands, PAGE, "Score", row="name")
    return Chart(figure, table), shared


def tabletop_scores(selection: Selection) -> Chart:
    """The score and the steps for each task."""
    scores = selection.samples("tabletop", ["score"], keep=["goal", "floor"])
    steps = selection.samples("tabletop", ["steps"], keep=["goal"])
    chart, shared = _by_task(selection, pd.concat([scores, steps], ignore_index=True))
    chart.notes = notes(chart.table, shared, "Steps are the mean of all episodes, solved or not.", _FLOOR)
    return chart


def tabletop_published_scores(selection: Selection) -> Chart:
    """The published table of SRE-0.1, apart from the run's scores."""
    selection.finished("tabletop")
    if not selection.with_published:
        raise NoData("published results were not asked for")
    selection.remarks.clear()
    chart, _ = _by_task(
        selection, melted(read_published("tabletop").drop(columns="source_id"), ["score", "steps"])
    )
    chart.notes = [TABLETOP_NOTE]
    return chart


def tabletop_goals(selection: Selection) -> Chart:
    """Scores on marked and on inferred goals."""
    samples = selection.samples("tabletop", ["score"], keep=["goal", "floor"])
    samples, shared = selection.labelled(samples, over=["task"])
    table = means(selection, samples, ["goal"])
    titles = {goal: f"{goal.title()} goal" for goal in GOALS if goal in {*table["goal"]}}
    figure = row_chart(table, "goal", [titles], COLUMN, "Score")
    return Chart(
        figure, table, notes(table, shared, "Means over the episodes of the tasks of each kind.", _FLOOR)
    )


def _playable(sweep: Json) -> Json:
    if sweep["images"]:
        try:
            require_gl()
        except SpatialkitError as error:
            print(f"These are played without images, so there will be no filmstrips. {error}")
            return sweep | {"images": False}
    return sweep


FIGURES = Figures(
    drawers=(
        tabletop_scores,
        tabletop_goals,
        tabletop_aids,
        tabletop_published_scores,
        filmstrips_marked,
        filmstrips_inferred,
    ),
    notebooks={
        "ladder": ["tabletop-levels"],
        "diagnosis": ["tabletop"],
        "tabletop": ["tabletop"],
        "tabletop_aids": ["tabletop_aids"],
    },
    playable=_playable,
    colours={"random": 4, "oracle": 5, "blind": 7},
    examples={
        "tabletop-levels": {
            "agents": ["blind", {"name": "clumsy", "degrees": 10}, "oracle"],
            "seeds": "0-11",
            "task": "rotation_transfer",
            "images": False,
            "vary": {"level": [0, 2, 4]},
        },
        "tabletop": {"agents": ["blind", "clumsy", "oracle"], "seeds": "0-1", "images": True},
        "tabletop_aids": {
            "agents": [
                {"name": "clumsy", "degrees": 12, "errs_in": source, "label": f"clumsy in {source}"}
                for source in ("seeing", "goal", "moving")
            ],
            "seeds": "0-7",
            "task": "rotation_transfer",
            "images": False,
            "vary": {"aid": ["none", "goal", "state", "both"]},
        },
    },
)
