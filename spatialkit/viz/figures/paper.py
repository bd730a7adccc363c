"""`sk.plot.paper_figure`: drawing a figure by its name, and writing it with the table behind it."""

import base64
import inspect
import io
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

    def __repr__(self) -> str:
        return self._said

    def _repr_mimebundle_(self, **_: Any) -> tuple[Json, Json]:
        data, metadata = {"text/plain": self._said}, {"spatialkit": {"report": self._has_folder}}
        if self.figure is None:
            return data, metadata
        size = {"width": round(self.figure.get_figwidth() * _SCREEN_DPI)}
        return data | {"image/png": base64.b64encode(self._png).decode()}, metadata | {"image/png": size}


def _saved(figure: Figure, kind: str, **metadata: None) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, metadata=metadata)
    return buffer.getvalue()


def _write(name: str, chart: Chart, png: bytes, folder: Path) -> str:
    engine = chart.figure.get_layout_engine()
    chart.figure.set_layout_engine("none")  # the PNG has settled the layout, which is the slow part
    pdf = _saved(chart.figure, "pdf", CreationDate=None)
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
    **options: Any,
) -> PaperFigure:
    """Draw one of the paper figures. One that the run has no data for is skipped, with the reason.

    Args:
        name: Such as "stability" or "main_table"; docs/figures.md lists them.
        run: A run, its folder, or several folders.
        out: A folder in which to write NAME.png, NAME.pdf and NAME.csv.
        where: Columns of `run.episodes`, each with the value or the list of values to keep.
        published: Whether to show the published results beside the run's.
        **options: `by` and `attribute` for "stability", and `turns` for "overlay_strip".
    """
    figures = drawers()
    if not isinstance(name, str) or name not in figures:
        raise InputError(f"name: there is no figure {name!r:.60}. {suggest(name, figures)}")
    valid = ["where", "published", *list(inspect.signature(figures[name]).parameters)[1:]]
    for option in options.keys() - valid:
        raise InputError(f"{name} has no option {option!r}. {suggest(option, valid)}")
    selection, folder = Selection(run, where, published), None if out is None else Path(out).expanduser()
    # Unhinted text is as wide in the PNG as in the PDF, so one layout suits both.
    with styled(), matplotlib.rc_context({"text.hinting": "no_hinting"}):
        try:
            chart = figures[name](selection, **options)
        except NoData as reason:
            is_stale = folder and (folder / f"{name}.png").exists()
            stale = f" The {name}.png that is there is from an earlier call." if is_stale else ""
            said = f"Skipped {name}: {reason}.{stale}"
            return PaperFigure(None, pd.DataFrame(), str(reason), said, bool(folder))
        if chart.notes:
            add_notes(chart.figure, [*chart.notes, *selection.remarks.values()])
        png = _saved(chart.figure, "png")
        said = _write(name, chart, png, folder) if folder else f"<Figure {name}>"
    return PaperFigure(chart.figure, chart.table, None, said, bool(folder), png)
