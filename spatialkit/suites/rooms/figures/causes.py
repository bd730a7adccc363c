"""Why agents lose points in the rooms suite."""

import math

import pandas as pd

from spatialkit.metrics.conditions import idle_for
from spatialkit.metrics.intervals import Estimate, correlation
from spatialkit.suites.rooms.figures.published import beside, rooms_published
from spatialkit.viz.figures.charts import Chart, Look, RowPanels, add_key, line_key, looks, row_chart
from spatialkit.viz.figures.estimates import as_table, estimate, identity, means, notes
from spatialkit.viz.figures.selection import Selection, melted, need
from spatialkit.viz.mpl.canvas import new_figure
from spatialkit.viz.style import COLUMN, PAGE


def attribution(selection: Selection) -> Chart:
    """The loss, split into exploration, belief, reasoning and format. It needs a final map."""
    titles = {
        "loss_exploration": "Exploration:\nwhat was not seen",
        "loss_belief": "Belief:\nits own map",
        "loss_reasoning": "Reasoning:\nfrom that map",
        "loss_format": "Format:\nunreadable replies",
    }
    answers = selection.rows(selection.finished("rooms"), "answers", list(titles)).dropna(subset=list(titles))
    reason = "no answer of the run has both a ceiling and a final map"
    samples = melted(need(answers, reason), list(titles))
    samples, shared = selection.labelled(samples)
    table = means(selection, samples)
    figure = row_chart(table, "measure", [titles], PAGE, "Score lost", (0, 0.1))
    return Chart(figure, table, notes(table, shared, "The four terms add up to what was lost."))


def belief_faults(selection: Selection) -> Chart:
    """Wrong beliefs, split into perception and memory. It needs a probe at every turn."""
    titles = {"perception_faults": "Never right\n(perception)", "memory_faults": "Right, then lost\n(memory)"}
    reason = "no episode of the run was probed for its map whenever it first saw an object"
    samples = need(selection.samples("rooms", list(titles)), reason)
    samples, shared = selection.labelled(samples, idle=idle_for(samples, "beliefs"))
    table = means(selection, samples)
    figure = row_chart(table, "measure", [titles], COLUMN, "Share of seen objects", (0, 0.1))
    how = "Objects that are wrong in the final map, by cause. A guess that fits what was seen is no fault."
    return Chart(figure, table, notes(table, shared, how))


def map_against_score(selection: Selection) -> Chart:
    """Each scene's final map against its score, with Pearson's r."""
    episodes = selection.samples("rooms", ["score"], keep=["map_overall"]).dropna(subset="map_overall")
    ours = need(episodes, "no episode of the run has both a final map and questions")
    ours, shared = selection.labelled(ours)
    samples = beside(selection, ours, rooms_published(["correlation"]))
    points, fits = [], []
    for _, rows in samples.groupby("series", sort=False):
        if rows["source"].iloc[0] == "published":
            r = Estimate(rows["value"].iloc[0], math.nan, math.nan, 0)
        else:
            scenes = rows.groupby("scene_id", as_index=False)[["map_overall", "value"]].mean()
            r = correlation(scenes["map_overall"].to_numpy(), scenes["value"].to_numpy())
            if len(selection.unscored_beside(rows)):  # these could have made r almost anything
                r = r._replace(low=math.nan, high=math.nan)
            points.append(scenes.assign(**identity(rows), measure="score"))
        fits.append(identity(rows) | {"measure": "correlation"} | estimate(rows, *r))
    dots, table = pd.concat(points), as_table(fits)
    fitted = table.dropna(subset="value")
    below = RowPanels(fitted) if (fitted["source"] != "published").any() else None
    heights = [2.0, below.height] if below else [2.0]
    figure = new_figure(COLUMN, sum(heights) + 0.45 * len(heights))
    parts = figure.subfigures(len(heights), squeeze=False, height_ratios=[h + 0.45 for h in heights])[:, 0]
    ax = parts[0].add_subplot()
    look_of: dict[str, Look] = {name: look | {"linestyle": ""} for name, look in looks(dots).items()}
    for name, look in look_of.items():
        own = dots[dots["series"] == name]
        ax.plot(own["map_overall"], own["value"], alpha=0.7, clip_on=False, **look)
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    ax.set_xlabel("Score of the final map", fontsize=7)
    ax.set_ylabel("Score on the questions", fontsize=7)
    if below:
        below.draw(parts[1].add_subplot(), fitted, "Pearson's r across scenes", (0, 1))
    add_key(figure, line_key(look_of))
    how = (
        "A mark is a scene. An r needs five scenes that vary, and its interval needs every episode finished."
    )
    if not below:
        selection.remarks.pop("published", None)
    return Chart(figure, pd.concat([table, dots], ignore_index=True), notes(fitted, shared, how))
