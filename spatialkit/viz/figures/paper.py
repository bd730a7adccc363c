"""`sk.plot.paper_figure`: drawing a figure by its name, and writing it with the table behind it."""

import base64
import inspect
import io
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.text import Text

from spatialkit.core.episode import Json
from spatialkit.core.errors import InputError, SpatialkitError, suggest
from spatialkit.metrics.conditions import Names
from spatialkit.records.folder import write_whole, writing
from spatialkit.results.run import Folder
from spatialkit.viz.figures.catalogue import drawers
from spatialkit.viz.figures.charts import Chart, add_small_print
from spatialkit.viz.figures.selection import NoData, Runs, Selection
from spatialkit.viz.figures.text import csv
from spatialkit.viz.mpl.canvas import styled
from spatialkit.viz.style import RC

_SCREEN_DPI = 135
_SIZES = ("axes.titlesize", "axes.labelsize", "xtick.labelsize", "ytick.labelsize")
_SUFFIXES = ("png", "pdf", "csv", "tex")
_OWN_RC = {
    "text.hinting": "no_hinting",  # text is then as wide in the PNG as in the PDF, so one layout suits both
    "axes.titley": 1.0,  # finding a place for each title is slow
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
}
_STALE = "stale"  # the folder for the older files of a figure that was skipped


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


def _style(rc: Mapping[str, Any] | None) -> tuple[dict[Any, Any], float]:
    """The settings to draw with, and the factor by which `font.size` then scales all type."""
    try:
        given: dict[Any, Any] = dict(matplotlib.RcParams(rc or {}))
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"rc: needs matplotlib's settings with their values: {error}") from None
    scale = given.pop("font.size", RC["font.size"]) / RC["font.size"]
    if not 0.25 <= scale <= 4:
        raise InputError("rc: font.size needs to be from 2 to 32 points")
    given |= {name: given[name] / scale for name in _SIZES if isinstance(given.get(name), float)}
    return _OWN_RC | {"legend.fontsize": RC["legend.fontsize"] * scale} | given, scale


def _scale_type(figure: Figure, scale: float) -> None:
    """Scale all type but the legend's, which was fitted at its final size."""
    fitted = {text for legend in figure.legends for text in legend.get_texts()}
    for text in set(figure.findobj(Text)) - fitted:
        text.set_fontsize(float(text.get_fontsize()) * scale)
    figure.set_figheight(figure.get_figheight() * max(scale, 1))


def _lay_out(name: str, figure: Figure, has_own_type: bool) -> None:
    """Place the parts, or raise if they do not fit. matplotlib would only draw them over each other."""
    with warnings.catch_warnings(), suppress(UserWarning):
        warnings.filterwarnings("error", "constrained_layout not applied")
        figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
        if not _key_covers_panels(figure) and not (has_own_type and _texts_collide(figure)):
            return
    raise SpatialkitError(
        f"{name} does not fit its page, so nothing was written. Show less with where=, shorten names with "
        "labels=, or use smaller type."
    )


def _saved(figure: Figure, kind: str, **metadata: None) -> bytes:
    """A figure that is laid out, as a file. With its layout engine, saving would lay it out again."""
    buffer, engine = io.BytesIO(), figure.get_layout_engine()
    figure.set_layout_engine(None)
    figure.savefig(buffer, format=kind, metadata=metadata)
    figure.set_layout_engine(engine)
    return buffer.getvalue()


def _key_covers_panels(figure: Figure) -> bool:
    keys = [legend.get_window_extent() for legend in figure.legends]
    return any(key.overlaps(ax.get_window_extent()) for key in keys for ax in figure.axes)


def _texts_collide(figure: Figure) -> bool:
    texts = [text for ax in figure.axes for text in ax.texts if text.get_text() and text.get_visible()]
    boxes = [text.get_window_extent().padded(-2) for text in texts]
    return any(first.overlaps(second) for first, second in combinations(boxes, 2))


def _set_aside(name: str, folder: Path) -> str:
    """Move an older figure of this name away, so that it cannot pass for one of this run."""
    older = [path for suffix in _SUFFIXES if (path := folder / f"{name}.{suffix}").exists()]
    with writing(folder):
        for path in older:
            (folder / _STALE).mkdir(exist_ok=True)
            path.replace(folder / _STALE / path.name)
    return f" Its older files are now in {folder / _STALE}." if older else ""


def _write(name: str, chart: Chart, png: bytes, folder: Path) -> str:
    files = {
        "png": png,
        "pdf": _saved(chart.figure, "pdf", CreationDate=None),
        "csv": csv(chart.table).encode(),
    }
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
    pool: Names = None,
    published: bool = True,
    labels: Mapping[str, str] | None = None,
    rc: Mapping[str, Any] | None = None,
    small_print: bool = True,
    **options: Any,
) -> PaperFigure:
    """Draw one of the paper figures. One that the run has no data for is skipped, with the reason.

    Args:
        name: Such as "stability" or "main_table"; docs/generated/figures.md lists them.
        run: A run, its folder, or several folders.
        out: A folder in which to write NAME.png, NAME.pdf and NAME.csv. If the figure is skipped, older
            files of its name there are moved to the subfolder `stale`.
        where: Columns of `run.episodes`, each with the value or the list of values to keep.
        pool: Options, or "agent", to average over. Otherwise each condition has its own row or line.
        published: Whether to show the published results beside the run's.
        labels: New names for agents, such as {"openai/gpt-5.2": "GPT-5.2"}.
        rc: matplotlib settings to use over ours, such as {"font.family": "serif"}.
        small_print: False leaves out the text under the figure. The result has it as `caption` either way.
        **options: `by`, `attribute`, `since` and `bins` for "stability", and `turns` for "overlay_strip".
    """
    figures = drawers()
    if not isinstance(name, str) or name not in figures:
        raise InputError(f"name: there is no figure {name!r:.60}. {suggest(name, figures)}")
    own = list(inspect.signature(figures[name]).parameters)[1:]
    if unknown := [option for option in options if option not in own]:
        valid = [*own, "where", "pool", "published", "labels", "rc", "small_print"]
        raise InputError(f"{name} has no option {unknown[0]!r}. {suggest(unknown[0], valid)}")
    selection = Selection(run, where, published, labels, small_print, pool)
    folder = None if out is None else Path(out).expanduser()
    style, scale = _style(rc)
    with styled(), matplotlib.rc_context(style):
        try:
            chart = figures[name](selection, **options)
        except NoData as reason:
            said = f"Skipped {name}: {reason}." + (_set_aside(name, folder) if folder else "")
            return PaperFigure(None, pd.DataFrame(), str(reason), said, bool(folder))
        if scale != 1:
            _scale_type(chart.figure, scale)
        add_small_print(chart.figure, selection.small_print(chart.notes))
        _lay_out(name, chart.figure, scale > 1)
        png = _saved(chart.figure, "png")
        said = _write(name, chart, png, folder) if folder else f"<Figure {name}>"
    return PaperFigure(
        chart.figure, chart.table, None, said, bool(folder), png, selection.caption(chart.notes)
    )
