"""One episode of each tabletop task, as a few pictures side by side."""

import pandas as pd

from spatialkit.viz.episodes import frames_of, latest_images, spread
from spatialkit.viz.figures.charts import Chart
from spatialkit.viz.figures.estimates import sentence
from spatialkit.viz.figures.labels import IDENTITY
from spatialkit.viz.figures.selection import Selection, models_first, need
from spatialkit.viz.figures.text import decimals, wrapped
from spatialkit.viz.mpl.canvas import new_figure
from spatialkit.viz.mpl.panels import show_images
from spatialkit.viz.style import PAGE

_STILLS = 5


def _filmstrips(selection: Selection, goal: str) -> Chart:
    episodes = selection.rows(selection.finished("tabletop"), "episodes", ["seed", "goal", "score", "steps"])
    episodes = need(episodes[episodes["goal"] == goal], f"the run has no task whose goal is {goal}")
    episodes = need(episodes[episodes["images"].astype(bool)], "the run was played without images")
    selection.remarks.clear()  # they are about the run, and this shows a few episodes
    chosen, shared = selection.labelled(
        models_first(episodes, "score").drop_duplicates("task"), ["task"], has_means=False
    )
    chosen = chosen.sort_values("task")
    figure, table = new_figure(PAGE, 1.58 * len(chosen)), []
    for part, row in zip(
        figure.subfigures(len(chosen), squeeze=False)[:, 0], chosen.itertuples(), strict=True
    ):
        frames = frames_of(selection.run[row.episode])
        about = f"{row.task}: {row.series}, seed {row.seed}, score {decimals(row.score)}, steps {row.steps:g}"
        part.suptitle(wrapped(about, 120), x=0.005, ha="left", fontsize=7.5)
        last = len(frames) - 1  # submitting is a frame, but no step
        shown = spread(sorted({0, *range(int(row.steps)), last}), _STILLS)
        for ax in (axes := part.subplots(1, _STILLS)):
            ax.set_axis_off()
        for ax, turn in zip(axes, shown, strict=False):
            show_images(latest_images(frames, turn)[:1], ax)
            ax.set_title({last: "End", 0: "Start"}.get(turn, f"Step {turn}"), fontsize=6.5, pad=2)
            table.append({"episode": row.episode, "turn": turn, "action": frames[turn].title})
    about = chosen[[*IDENTITY, "episode", "task", "seed", "score", "steps"]]
    return Chart(figure, about.merge(pd.DataFrame(table)), [sentence(shared)])


def filmstrips_marked(selection: Selection) -> Chart:
    """A filmstrip of each task whose goal is marked. It prefers a model's episode."""
    return _filmstrips(selection, "marked")


def filmstrips_inferred(selection: Selection) -> Chart:
    """A filmstrip of each task whose goal must be inferred. It prefers a model's episode."""
    return _filmstrips(selection, "inferred")
