"""What is known and believed, turn by turn."""

from collections.abc import Mapping, Sequence

import pandas as pd

from spatialkit.envs.rooms.turn import EXPLORE
from spatialkit.metrics.columns import listed, require
from spatialkit.metrics.stability import stability_curve
from spatialkit.viz.figures.charts import Chart, line_chart
from spatialkit.viz.figures.estimates import held, identity, means
from spatialkit.viz.figures.notes import notes
from spatialkit.viz.figures.scores import AFTERWARDS, incidental_to_scores
from spatialkit.viz.figures.selection import Selection, need
from spatialkit.viz.figures.series import IDENTITY, in_order, labelled
from spatialkit.viz.style import COLUMN, PAGE

INCIDENTAL_TO_BELIEFS = (*AFTERWARDS, "questions", "probes")
NO_BELIEFS = "the run has no belief that was right at one probe and was probed again"
_HELD = "An episode that has ended keeps its last value; a line stops with its longest."


def _explored(selection: Selection, measures: Sequence[str], reason: str) -> pd.DataFrame:
    """In the passive mode it is the proxy that explores, so only active episodes count."""
    active = selection.finished("rooms").query("mode == 'active'")
    turns = selection.rows(
        need(active, "the run has no active episodes"), "turns", ["turn", "phase", *measures]
    )
    return need(turns[turns["phase"] == EXPLORE].dropna(subset=measures, how="all"), reason)


def _by_turn(turns: pd.DataFrame, titles: Mapping[str, str], every: "pd.Series[int]") -> pd.DataFrame:
    samples = [
        held(rows.dropna(subset=measure), measure, int(every[rows.index].max()))
        for _, rows in turns.groupby("series", sort=False)
        for measure in titles
        if rows[measure].notna().any()
    ]
    return means(pd.concat(samples), ["turn"])


def information_gain(selection: Selection) -> Chart:
    turns = _explored(selection, ["information_gain"], "no active episode of the run took a turn")
    start = turns.drop_duplicates("episode").assign(turn=0, information_gain=0.0)
    turns, shared = labelled(pd.concat([start, turns], ignore_index=True), (), incidental_to_scores(turns))
    table = _by_turn(turns, {"information_gain": ""}, pd.Series(1, turns.index))
    figure = line_chart(table, "turn", ("Turn", "Information gain"), COLUMN)
    return Chart(figure, table, notes(table, shared, _HELD, "The floor, for one who never looks, is 0."))


def map_over_turns(selection: Selection) -> Chart:
    titles = {"map_overall": "Of the whole scene", "seen_map_overall": "Of what was seen"}
    turns = _explored(selection, list(titles), "no active episode of the run has global probes")
    turns, shared = labelled(turns, (), INCIDENTAL_TO_BELIEFS)
    table = _by_turn(turns, titles, turns["probe_every"])
    figure = line_chart(table, "turn", ("Turn", "Map score"), COLUMN, titles=titles)
    return Chart(figure, table, notes(table, shared, _HELD))


def belief_rows(selection: Selection, more: Sequence[str] = ()) -> pd.DataFrame:
    """Of every suite. An unfinished episode counts too, since the curves allow for episodes that end."""
    beliefs = need(selection.run.beliefs, NO_BELIEFS)
    require(beliefs, more, "run.beliefs")
    flags = ["exists", "room_ok", "position_ok", "facing_ok"]
    rows = selection.rows(selection.episodes, "beliefs", ["phase", "turn", "entity", *flags, *more])
    return need(rows, NO_BELIEFS)


def survival(beliefs: pd.DataFrame, attribute: str | Sequence[str] | None) -> pd.DataFrame:
    """The curves of labelled beliefs, without those that never get past lag 0."""
    curves = stability_curve(beliefs, ["series", "suite"], attribute=attribute)
    curves = curves.rename(columns={"survival": "value"})
    curves = curves[curves.groupby(["series", "attribute"])["lag"].transform("max") > 0]
    about = pd.DataFrame([identity(rows) for _, rows in beliefs.groupby("series")], columns=IDENTITY)
    return in_order(about.merge(curves.astype({"series": about["series"].dtype})))


def stability(
    selection: Selection, by: str | Sequence[str] | None = None, attribute: str | Sequence[str] | None = None
) -> Chart:
    also = [name for name in listed(by) if name != "attribute"]
    beliefs, shared = labelled(belief_rows(selection, also), (), INCIDENTAL_TO_BELIEFS, also)
    table = need(survival(beliefs, attribute), NO_BELIEFS)
    several = table["suite"].nunique() > 1
    panels = table.assign(panel=(table["suite"] + ": " if several else "") + table["attribute"])
    titles = {name: name for name in panels.sort_values("suite", kind="stable")["panel"]}
    labels = "Turns later", "Share still right"
    figure = line_chart(panels, "lag", labels, COLUMN if len(titles) < 5 else PAGE, "panel", titles)
    for ax in () if several else figure.axes:  # a board's actions far outnumber the turns in rooms
        ax.set_xlim(-0.04 * table["lag"].max(), 1.04 * table["lag"].max())
    floor = "Of the beliefs that became right (Kaplan–Meier). An agent that never changes its map stays at 1."
    return Chart(figure, table, notes(table[table["lag"] == 0], shared, floor))
