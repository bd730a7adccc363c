"""What is known and believed, turn by turn."""

import math
from collections.abc import Mapping, Sequence

import pandas as pd

from spatialkit.core.episode import EXPLORE
from spatialkit.metrics.conditions import idle_for
from spatialkit.viz.figures.charts import Chart, line_chart
from spatialkit.viz.figures.estimates import means, notes
from spatialkit.viz.figures.selection import Selection, need
from spatialkit.viz.style import COLUMN

_HELD = "An episode that has ended keeps its last value; a line stops with its longest."


def explored(selection: Selection, measures: Sequence[str], reason: str) -> pd.DataFrame:
    """The turns of exploring. In the passive mode the proxy explores, so only active episodes count."""
    active = selection.finished("rooms").query("mode == 'active'")
    turns = selection.rows(
        need(active, "the run has no active episodes"), "turns", ["turn", "phase", *measures]
    )
    return need(turns[turns["phase"] == EXPLORE].dropna(subset=measures, how="all"), reason)


def held(turns: pd.DataFrame, measure: str, every: int = 1) -> pd.DataFrame:
    """One series' samples at every turn, where an episode that has ended keeps its last value.

    Otherwise the late turns would be the mean of only those episodes that went on for long.
    """
    wide = turns.pivot(index="turn", columns="episode", values=measure).astype(float)
    last = math.ceil(wide.index.max() / every) * every
    wide = wide.reindex(range(last + 1)).ffill().iloc[::every]
    long = wide.stack().dropna().rename("value").reset_index().assign(measure=measure)
    return long.merge(turns.drop(columns=["turn", measure]).drop_duplicates("episode"), on="episode")


def by_turn(turns: pd.DataFrame, steps: Mapping[str, str | None]) -> list[pd.DataFrame]:
    """Each series' samples of each measure. `steps` has the option that spaces a measure's turns, if any."""
    return [
        held(rows.dropna(subset=measure), measure, int(rows[step].max()) if step else 1)
        for _, rows in turns.groupby("series", sort=False)
        for measure, step in steps.items()
        if rows[measure].notna().any()
    ]


def information_gain(selection: Selection) -> Chart:
    """Information gain against the turn, in active episodes."""
    turns = explored(selection, ["information_gain"], "no active episode of the run took a turn")
    start = turns.drop_duplicates("episode").assign(turn=0, information_gain=0.0)
    turns, shared = selection.labelled(pd.concat([start, turns], ignore_index=True))
    table = means(selection, pd.concat(by_turn(turns, {"information_gain": None})), ["turn"])
    table.loc[table["turn"] == 0, ["low", "high"]] = 0.0  # nothing is known at the start, by definition
    figure = line_chart(table, "turn", ("Turn", "Information gain"), COLUMN)
    return Chart(figure, table, notes(table, shared, _HELD, "The floor, for one who never looks, is 0."))


def map_over_turns(selection: Selection) -> Chart:
    """The map's score against the turn. It needs global probes."""
    titles = {"map_overall": "Of the whole scene", "seen_map_overall": "Of what was seen"}
    turns = explored(selection, list(titles), "no active episode of the run has global probes")
    turns, shared = selection.labelled(turns, idle=idle_for(turns, "beliefs"))
    table = means(selection, pd.concat(by_turn(turns, dict.fromkeys(titles, "probe_every"))), ["turn"])
    figure = line_chart(table, "turn", ("Turn", "Map score"), COLUMN, titles=titles)
    return Chart(figure, table, notes(table, shared, _HELD))
