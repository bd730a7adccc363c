"""Accuracy on the board suite."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.ticker import NullLocator

from spatialkit.core.suite import Figures
from spatialkit.viz.figures.charts import Chart, line_chart, row_chart
from spatialkit.viz.figures.estimates import means
from spatialkit.viz.figures.notes import notes
from spatialkit.viz.figures.selection import NoData, Selection
from spatialkit.viz.figures.series import labelled
from spatialkit.viz.style import COLUMN, PAGE

_FLOOR = "The floor is the best that reading no action can expect."


def _accuracy(selection: Selection, by: Sequence[str], axes: Sequence[str] = ()) -> tuple[pd.DataFrame, str]:
    """Each request stands alone, so probes have no bearing on the answer."""
    answers = selection.samples("board", ["score"], "answers", ["floor", *by])
    answers, shared = labelled(answers, axes, ["probe_every"])
    return means(selection, answers, by), shared


def _bars(table: pd.DataFrame, shared: str, panel: str, titles: Mapping[Any, str]) -> Chart:
    present = {value: title for value, title in titles.items() if value in {*table[panel]}}
    figure = row_chart(table, panel, [present], COLUMN if len(present) < 3 else PAGE, "Accuracy")
    return Chart(figure, table, notes(table, shared, _FLOOR))


def board_accuracy(selection: Selection) -> Chart:
    return _bars(*_accuracy(selection, []), "measure", {"score": ""})


def board_by_kind(selection: Selection) -> Chart:
    table, shared = _accuracy(selection, ["kind"])
    kinds = sorted(table["kind"].unique(), key=lambda kind: (kind.startswith("relative"), kind))
    return _bars(table, shared, "kind", {kind: kind.replace("_", " ") for kind in kinds})


def board_absolute_against_relative(selection: Selection) -> Chart:
    return _bars(*_accuracy(selection, ["relative"]), "relative", {False: "Absolute", True: "Relative"})


def board_against_actions(selection: Selection) -> Chart:
    table, shared = _accuracy(selection, ["n_actions"], ["actions"])
    lengths = sorted(table["n_actions"].unique())
    if len(lengths) < 2:
        raise NoData(f"all problems of the run have {lengths[0]:g} actions")
    figure = line_chart(table, "n_actions", ("Actions", "Accuracy"), COLUMN)
    ticks = lengths[:: len(lengths) // (8 if len(figure.axes) == 1 else 4) + 1]
    for ax in figure.axes if lengths[0] > 0 else ():
        ax.set(xscale="log", xlim=(lengths[0] / 1.15, lengths[-1] * 1.15))
        ax.set_xticks(ticks, [f"{length:g}" for length in ticks])
        ax.xaxis.set_minor_locator(NullLocator())
    return Chart(figure, table, notes(table, shared, _FLOOR))


FIGURES = Figures(
    drawers=(board_accuracy, board_against_actions, board_by_kind, board_absolute_against_relative),
    notebooks={"ladder": ["board-levels"], "diagnosis": ["board"], "board": ["board"]},
    colours={"forgetful": 3, "random": 4, "oracle": 5, "blind": 7},
    examples={
        "board-levels": {
            "agents": ["blind", "forgetful", "oracle"],
            "seeds": "0-10",
            "vary": {"level": [0, 1, 2, 4]},
        },
        "board": {"agents": ["blind", "random", "forgetful", "oracle"], "seeds": "0-329"},
    },
)
