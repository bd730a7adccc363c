"""Whether exploring longer hurts: score and map quality against the turns explored, and the best length."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from spatialkit.metrics.intervals import Estimate
from spatialkit.suites.rooms.figures.over_time import by_turn, explored
from spatialkit.viz.figures.charts import Chart, Look, add_key, draw_lines, line_key, looks
from spatialkit.viz.figures.estimates import as_table, estimate, identity, means, notes
from spatialkit.viz.figures.selection import NoData, Selection
from spatialkit.viz.mpl.canvas import new_figure
from spatialkit.viz.style import COLUMN, PAGE

FEWEST_SCENES = 10
_TITLES = {"question_score": "Score on the questions", "map_overall": "Map of the whole scene"}
_STEPS = {"question_score": "ask_every", "map_overall": "probe_every"}
_ROW = 0.12  # inches, for one series' best length


def best_length(scores: pd.DataFrame, unscored: int = 0) -> Estimate:
    """The shortest length with the highest mean, from a row for each scene and a column for each length.

    The interval spans the lengths that no other beats in a paired, one-sided t-test, with 5% shared among the
    others. So it leaves the truly best one out at most one time in 20. It is missing for few scenes.
    In each test, the `unscored` episodes count wholly against the length that would win.
    """
    from scipy.special import stdtrit

    lengths, values = scores.columns.to_numpy(float), scores.to_numpy(float)
    best, scenes = float(lengths[values.mean(axis=0).round(9).argmax()]), len(values)
    if scenes < FEWEST_SCENES or len(lengths) < 2:
        return Estimate(best, math.nan, math.nan, scenes)
    gains = values[:, :, None] - values[:, None, :]
    gains = np.concatenate([gains, np.full((unscored, *gains.shape[1:]), -1.0)])
    error = gains.std(axis=0, ddof=1) / len(gains) ** 0.5
    margin = stdtrit(len(gains) - 1, 1 - 0.05 / (len(lengths) - 1)) * error
    unbeaten = lengths[~(gains.mean(axis=0) > margin + 1e-9).any(axis=0)]
    return Estimate(best, float(unbeaten.min()), float(unbeaten.max()), scenes)


def _draw_best(ax: Axes, best: pd.DataFrame, look_of: dict[str, Look]) -> None:
    for place, (name, look) in enumerate(look_of.items()):
        for row in best[best["series"] == name].itertuples():
            ax.plot([row.low, row.high], [place, place], color=look["color"], linewidth=1, marker="|")
            ax.plot([row.value], [place], **look)
    ax.set(ylim=(len(look_of) - 0.3, -0.7), yticks=[])
    ax.set_xlabel("Turns explored", fontsize=7)


def exploring_longer(selection: Selection) -> Chart:
    """Score and map against the turns explored. The score needs `ask_every`.

    The best length is the shortest with the highest mean. From 10 scenes it has an interval, which spans the
    lengths that no other beats in a paired t-test, corrected for their number.
    """
    reason = "no active episode of the run has global probes, or the option ask_every"
    turns = explored(selection, list(_TITLES), reason)
    turns, shared = selection.labelled(turns)
    samples, bests = by_turn(turns, _STEPS), []
    for own in samples:
        by_scene = own.pivot_table("value", "scene_id", "turn").dropna(axis=1)
        named = {"measure": f"best_{own['measure'].iloc[0]}"}
        length = best_length(by_scene, len(selection.unscored_beside(own)))
        bests.append(identity(own) | named | estimate(own, *length))
    curves, best = means(selection, pd.concat(samples), ["turn"]), as_table(bests)
    if curves["turn"].nunique() < 2:
        raise NoData("the run was probed and asked at only one turn; lower probe_every or ask_every")
    titles = {name: title for name, title in _TITLES.items() if name in {*curves["measure"]}}
    look_of = looks(curves)
    strip = max(0.3, _ROW * (len(look_of) + 0.5))
    figure = new_figure(PAGE if len(titles) > 1 else COLUMN, 2.5 + strip)
    panels = figure.subplots(2, len(titles), sharex=True, squeeze=False, height_ratios=[1.9, strip])
    for (measure, title), (above, below) in zip(titles.items(), np.transpose(panels), strict=True):
        draw_lines(above, curves[curves["measure"] == measure], "turn", look_of)
        above.set_title(title, fontsize=7.5, pad=3)
        _draw_best(below, best[best["measure"] == f"best_{measure}"], look_of)
    panels[0, 0].set_ylabel("Score", fontsize=7)
    panels[1, 0].set_ylabel("Best\nlength", fontsize=7)
    add_key(figure, line_key(look_of))
    how = (
        "An episode that has ended keeps its last value. The best length is the shortest with the highest "
        f"mean. Its interval, from {FEWEST_SCENES} scenes, spans the lengths that no other clearly beats."
    )
    return Chart(figure, pd.concat([curves, best], ignore_index=True), notes(curves, shared, how))
