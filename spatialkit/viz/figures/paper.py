"""`sk.plot.paper_figure`: drawing a figure by its name, and writing it with the table behind it."""

import base64
import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from spatialkit.core.episode import Json
from spatialkit.core.errors import InputError, suggest
from spatialkit.records.folder import write_whole
from spatialkit.results.run import Folder
from spatialkit.viz.figures.catalogue import drawers
from spatialkit.viz.figures.charts import Chart, add_notes
from spatialkit.viz.figures.layout import fitted_png, saved, scale_type, settings
from spatialkit.viz.figures.selection import NoData, Runs, Selection
from spatialkit.viz.figures.text import csv
from spatialkit.viz.style import styled

_SCREEN_DPI = 135


@dataclass(frozen=True, repr=False, eq=False)
class PaperFigure:
    """A matplotlib `figure` and the `table` behind it. If it was `skipped`, that is the reason."""

    figure: Figure | None
    table: pd.DataFrame
    skipped: str | None
    _said: str
    _has_folder: bool  # `spatialkit figures` reports only on those that it asked to have written
    _png: bytes = b""
    caption: str = ""  # the small print

    def __repr__(self) -> str:
        return self._said

    def _repr_mimebundle_(self, **_: Any) -> tuple[Json, Json]:
        data, metadata = {"text/plain": self._said}, {"spatialkit": {"report": self._has_folder}}
        if self.figure is None:
            return data, metadata
        size = {"width": round(self.figure.get_figwidth() * _SCREEN_DPI)}
        return data | {"image/png": base64.b64encode(self._png).decode()}, metadata | {"image/png": size}


def _write(name: str, chart: Chart, png: bytes, folder: Path) -> str:
    engine = chart.figure.get_layout_engine()
    chart.figure.set_layout_engine("none")  # the PNG has settled the layout, which is the slow part
    pdf = saved(chart.figure, "pdf", CreationDate=None)
    chart.figure.set_layout_engine(engine)
    files = {"png": png, "pdf": pdf, "csv": csv(chart.table).encode()}
    if chart.latex:
        files["tex"] = chart.latex.encode()
    for suffix, content in files.items():
        write_whole(folder / f"{name}.{suffix}", content)
    return f"Wrote {name}.{', .'.join(files)}"


def paper_figure(
    name: str,
    run: Runs,
    out: Folder | None = None,
    *,
    where: Mapping[str, Any] | None = None,
    published: bool = True,
    labels: Mapping[str, str] | None = None,
    rc: Mapping[str, Any] | None = None,
    small_print: bool = True,
    **options: Any,
) -> PaperFigure:
    """Draw one of the paper figures. One that the run has no data for is skipped, with the reason.

    Args:
        name: Such as "stability" or "main_table"; docs/figures.md lists them.
        run: A run, its folder, or several folders.
        out: A folder in which to write NAME.png, NAME.pdf and NAME.csv.
        where: Columns of `run.episodes`, each with the value or the list of values to keep.
        published: Whether to show the published results beside the run's.
        labels: New names for agents, such as {"openai/gpt-5.2": "GPT-5.2"}.
        rc: matplotlib settings to use over ours, such as {"font.family": "serif"}.
        small_print: False leaves out the text under the figure. The result has it as `caption` either way.
        **options: `by`, `attribute`, `since` and `bins` for "stability", and `turns` for "overlay_strip".
    """
    figures = drawers()
    if not isinstance(name, str) or name not in figures:
        raise InputError(f"name: there is no figure {name!r:.60}. {suggest(name, figures)}")
    valid = [
        "where",
        "published",
        "labels",
        "rc",
        "small_print",
        *list(inspect.signature(figures[name]).parameters)[1:],
    ]
    for option in options.keys() - valid:
        raise InputError(f"{name} has no option {option!r}. {suggest(option, valid)}")
    selection = Selection(run, where, published, labels, small_print)
    folder = None if out is None else Path(out).expanduser()
    style, scale = settings(rc)
    with styled(), matplotlib.rc_context(style):
        try:
            chart = figures[name](selection, **options)
        except NoData as reason:
            is_stale = folder and (folder / f"{name}.png").exists()
            stale = f" The {name}.png that is there is from an earlier call." if is_stale else ""
            said = f"Skipped {name}: {reason}.{stale}"
            return PaperFigure(None, pd.DataFrame(), str(reason), said, bool(folder))
        if scale != 1:
            scale_type(chart.figure, scale)
        add_notes(chart.figure, selection.small_print(chart.notes))
        png = fitted_png(name, chart.figure, scale > 1)
        said = _write(name, chart, png, folder) if folder else f"<Figure {name}>"
    caption = " ".join([*chart.notes, *selection.remarks.values()] if chart.notes else [])
    return PaperFigure(chart.figure, chart.table, None, said, bool(folder), png, caption)
