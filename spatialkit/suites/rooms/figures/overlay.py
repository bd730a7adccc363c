"""One episode's believed map over the true one, at a few turns."""

from collections.abc import Sequence

import pandas as pd

from spatialkit.core.episode import EXPLORE
from spatialkit.core.errors import InputError
from spatialkit.viz.episodes import find_turn, frames_of, spread
from spatialkit.viz.figures.charts import Chart, add_key
from spatialkit.viz.figures.estimates import sentence
from spatialkit.viz.figures.labels import IDENTITY
from spatialkit.viz.figures.selection import Selection, models_first, need
from spatialkit.viz.figures.text import decimals, wrapped
from spatialkit.viz.glyphs import HIDDEN_AT_FIRST
from spatialkit.viz.mpl.canvas import new_figure
from spatialkit.viz.mpl.panels import legend_entries, show_frame
from spatialkit.viz.style import PAGE

_OVERLAYS = 3


def overlay_strip(selection: Selection, turns: Sequence[int] | None = None) -> Chart:
    """One episode's believed map over the true one, at three turns. It prefers a model's episode."""
    columns = ["seed", "phase", "turn", "map_overall"]
    finished = selection.finished("rooms")
    selection.remarks.clear()  # they are about the run, and this shows one episode
    rows = selection.rows(finished, "turns", columns).dropna(subset="map_overall")
    probed = need(rows[rows["phase"] == EXPLORE], "no rooms episode of the run has a global probe")
    probed = probed.assign(maps=probed.groupby("episode")["turn"].transform("size").clip(upper=_OVERLAYS))
    chosen, shared = selection.labelled(
        models_first(probed[probed["maps"] == probed["maps"].max()]).head(1), has_means=False
    )
    first = chosen.iloc[0]
    frames = frames_of(selection.run[first["episode"]])
    if turns is None:
        own = sorted(probed["turn"][probed["episode"] == first["episode"]])
        turns = spread(own, _OVERLAYS + 1)[-_OVERLAYS:]  # the first turn has little to show
    elif not isinstance(turns, list | tuple | range) or not turns:
        raise InputError(f"turns: needs a list such as [1, 5, -1], not {turns!r:.60}")
    shown = [find_turn(frames, turn) for turn in turns]
    scores = rows[rows["episode"] == first["episode"]].set_index("turn")["map_overall"].reindex(shown)
    figure = new_figure(PAGE, min(PAGE / len(shown), 4))
    figure.set_layout_engine("compressed")
    axes = figure.subplots(1, len(shown), squeeze=False)[0]
    for ax, (turn, score) in zip(axes, scores.items(), strict=True):
        show_frame(frames, turn, ax, HIDDEN_AT_FIRST)
        ax.set_title(
            f"Turn {turn}" + ("" if pd.isna(score) else f": map score {decimals(score)}"), fontsize=8
        )
    axes[0].set_ylabel(wrapped(f"{first['series']}, seed {first['seed']}", 36), fontsize=7)
    figure.set_figheight(min(axes[0].get_data_ratio() * PAGE / len(shown), 4) + 0.25)
    add_key(figure, legend_entries(axes))
    table = scores.reset_index().assign(**first[[*IDENTITY, "episode"]])
    return Chart(figure, table[[*IDENTITY, "episode", "turn", "map_overall"]], [sentence(shared)])
