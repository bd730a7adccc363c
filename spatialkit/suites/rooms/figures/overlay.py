"""One episode's believed map over the true one, at a few turns."""

from collections.abc import Sequence

import pandas as pd

from spatialkit.core.episode import EXPLORE
from spatialkit.core.errors import InputError
from spatialkit.viz.episodes import find_turn, frames_of
from spatialkit.viz.figures.charts import Chart, decimals
from spatialkit.viz.figures.selection import Selection, need
from spatialkit.viz.figures.series import IDENTITY, labelled
from spatialkit.viz.figures.strips import ranked, spread
from spatialkit.viz.figures.text import wrapped
from spatialkit.viz.glyphs import HIDDEN_AT_FIRST
from spatialkit.viz.mpl.panels import add_legend, show_frame
from spatialkit.viz.style import PAGE, new_figure

_OVERLAYS = 3


def overlay_strip(selection: Selection, turns: Sequence[int] | None = None) -> Chart:
    columns = ["seed", "phase", "turn", "map_overall"]
    rows = selection.rows(selection.finished("rooms"), "turns", columns).dropna(subset="map_overall")
    probed = need(rows[rows["phase"] == EXPLORE], "no rooms episode of the run has a global probe")
    probed = probed.assign(maps=probed.groupby("episode")["turn"].transform("size").clip(upper=_OVERLAYS))
    probed, _ = ranked(probed[probed["maps"] == probed["maps"].max()], ())
    first = labelled(probed.head(1))[0].iloc[0]  # alone, so that its label repeats no option
    frames = frames_of(selection.run[first["episode"]])
    if turns is None:
        own = sorted(probed["turn"][probed["episode"] == first["episode"]])
        turns = spread(own, _OVERLAYS + 1)[-_OVERLAYS:]  # the first turn has little to show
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
