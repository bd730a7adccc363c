"""What is known and believed, turn by turn."""

from collections.abc import Mapping, Sequence

import pandas as pd

from spatialkit.core.episode import EXPLORE
from spatialkit.metrics.stability import incidental_to_beliefs
from spatialkit.suites.rooms.figures.scores import IDLE_FOR_SCORES
from spatialkit.viz.figures.charts import Chart, line_chart
from spatialkit.viz.figures.estimates import held, means
from spatialkit.viz.figures.notes import notes
from spatialkit.viz.figures.selection import Selection, need
from spatialkit.viz.figures.series import labelled
from spatialkit.viz.style import COLUMN

_HELD = "An episode that has ended keeps its last value; a line stops with its longest."


def explored(selection: Selection, measures: Sequence[str], reason: str) -> pd.DataFrame:
    """In the passive mode it is the proxy that explores, so only active episodes count."""
    active = selection.finished("rooms").query("mode == 'active'")
    turns = selection.rows(
        need(active, "the run has no active episodes"), "turns", ["turn", "phase", *measures]
    )
    return need(turns[turns["phase"] == EXPLORE].dropna(subset=measures, how="all"), reason)


def by_turn(turns: pd.DataFrame, steps: Mapping[str, str | None]) -> list[pd.DataFrame]:
    """Each series' samples of each measure. `steps` has the option that spaces a measure's turns, if any."""
    return [
        held(rows.dropna(subset=measure), measure, int(rows[step].max()) if step else 1)
        for _, rows in turns.groupby("series", sort=False)
        for measure, step in steps.items()
        if rows[measure].notna().any()
    ]


def information_gain(selection: Selection) -> Chart:
    turns = explored(selection, ["information_gain"], "no active episode of the run took a turn")
    start = turns.drop_duplicates("episode").assign(turn=0, information_gain=0.0)
    turns, shared = labelled(pd.concat([start, turns], ignore_index=True), (), IDLE_FOR_SCORES)
    table = means(selection, pd.concat(by_turn(turns, {"information_gain": None})), ["turn"])
    figure = line_chart(table, "turn", ("Turn", "Information gain"), COLUMN)
    return Chart(figure, table, notes(table, shared, _HELD, "The floor, for one who never looks, is 0."))


def map_over_turns(selection: Selection) -> Chart:
    titles = {"map_overall": "Of the whole scene", "seen_map_overall": "Of what was seen"}
    turns = explored(selection, list(titles), "no active episode of the run has global probes")
    turns, shared = labelled(turns, (), incidental_to_beliefs(turns))
    table = means(selection, pd.concat(by_turn(turns, dict.fromkeys(titles, "probe_every"))), ["turn"])
    figure = line_chart(table, "turn", ("Turn", "Map score"), COLUMN, titles=titles)
    return Chart(figure, table, notes(table, shared, _HELD))
