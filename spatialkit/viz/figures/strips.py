"""Single episodes, as a few moments side by side."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from spatialkit.core.errors import InputError
from spatialkit.envs.rooms.turn import EXPLORE
from spatialkit.viz.episodes import find_turn, frames_of, latest_images
from spatialkit.viz.figures.charts import Chart, decimals
from spatialkit.viz.figures.selection import Selection, need
from spatialkit.viz.figures.series import IDENTITY, SOURCES, labelled
from spatialkit.viz.figures.text import wrapped
from spatialkit.viz.looks import HIDDEN_AT_FIRST
from spatialkit.viz.panels import add_legend, show_frame, show_images
from spatialkit.viz.style import PAGE, new_figure

_OVERLAYS, _STILLS = 3, 5


def _spread(turns: Sequence[int], most: int) -> list[int]:
    return sorted({turns[round(at)] for at in np.linspace(0, len(turns) - 1, most)})


def _ranked(episodes: pd.DataFrame, axes: Sequence[str], *preferred: str) -> pd.DataFrame:
    """A model before a scripted agent, then the lowest seed, then the most of each preferred column."""
    episodes, _ = labelled(episodes, axes)
    episodes = episodes.assign(rank=episodes["source"].map(SOURCES.index))
    order = {"rank": True, "seed": True} | dict.fromkeys(preferred, False)
    return episodes.sort_values(list(order), ascending=list(order.values()), kind="stable")


def overlay_strip(selection: Selection, turns: Sequence[int] | None = None) -> Chart:
    columns = ["seed", "phase", "turn", "map_overall"]
    rows = selection.rows(selection.finished("rooms"), "turns", columns).dropna(subset="map_overall")
    probed = need(rows[rows["phase"] == EXPLORE], "no rooms episode of the run has a global probe")
    probed = probed.assign(maps=probed.groupby("episode")["turn"].transform("size").clip(upper=_OVERLAYS))
    probed = _ranked(probed[probed["maps"] == probed["maps"].max()], ())
    first = labelled(probed.head(1))[0].iloc[0]  # alone, so that its label repeats no option
    frames = frames_of(selection.run[first["episode"]])
    if turns is None:
        own = sorted(probed["turn"][probed["episode"] == first["episode"]])
        turns = _spread(own, _OVERLAYS + 1)[-_OVERLAYS:]  # the first turn has little to show
    elif not isinstance(turns, list | tuple | range) or not turns:
        raise InputError(f"turns: needs a list such as [1, 5, -1], not {turns!r:.60}")
    shown = [find_turn(frames, turn) for turn in turns]
    scores = rows[rows["episode"] == first["episode"]].set_index("turn")["map_overall"].reindex(shown)
    figure = new_figure(PAGE, min(PAGE / len(shown), 4) + 0.9)
    figure.set_layout_engine("compressed")
    axes = figure.subplots(1, len(shown), squeeze=False)[0]
    for ax, (turn, score) in zip(axes, scores.items(), strict=True):
        show_frame(frames, turn, ax, HIDDEN_AT_FIRST)
        ax.set_title(
            f"Turn {turn}" + ("" if pd.isna(score) else f": map score {decimals(score)}"), fontsize=8
        )
    about = f"{first['series']}; {first['options']}; seed {first['seed']}"
    figure.suptitle(wrapped(about, 100), fontsize=8)
    add_legend(figure, axes)
    table = scores.reset_index().assign(**first[[*IDENTITY, "episode"]])
    return Chart(figure, table[[*IDENTITY, "episode", "turn", "map_overall"]])


def _filmstrips(selection: Selection, goal: str) -> Chart:
    episodes = selection.rows(selection.finished("tabletop"), "episodes", ["seed", "goal", "score", "steps"])
    episodes = need(episodes[episodes["goal"] == goal], f"the run has no task whose goal is {goal}")
    episodes = need(episodes[episodes["images"].astype(bool)], "the run was played without images")
    chosen = _ranked(episodes, ["task"], "score").drop_duplicates("task").sort_values("task")
    figure, table = new_figure(PAGE, 1.58 * len(chosen)), []
    for part, row in zip(
        figure.subfigures(len(chosen), squeeze=False)[:, 0], chosen.itertuples(), strict=True
    ):
        frames = frames_of(selection.run[row.episode])
        about = f"{row.task}: {row.series}, seed {row.seed}, score {decimals(row.score)}, steps {row.steps:g}"
        part.suptitle(wrapped(about, 120), x=0.005, ha="left", fontsize=7.5)
        last = len(frames) - 1  # submitting is a frame, but no step
        shown = _spread(sorted({0, *range(int(row.steps)), last}), _STILLS)
        for ax in (axes := part.subplots(1, _STILLS)):
            ax.set_axis_off()
        for ax, turn in zip(axes, shown, strict=False):
            show_images(latest_images(frames, turn)[:1], ax)
            ax.set_title({last: "End", 0: "Start"}.get(turn, f"Step {turn}"), fontsize=6.5, pad=2)
            table.append({"episode": row.episode, "turn": turn, "action": frames[turn].title})
    about = chosen[[*IDENTITY, "episode", "task", "seed", "score", "steps"]]
    return Chart(figure, about.merge(pd.DataFrame(table)))


def filmstrips_marked(selection: Selection) -> Chart:
    return _filmstrips(selection, "marked")


def filmstrips_inferred(selection: Selection) -> Chart:
    return _filmstrips(selection, "inferred")
