"""A user's own matplotlib settings, and the check that a figure still fits its page."""

import io
import warnings
from collections.abc import Mapping
from contextlib import suppress
from itertools import combinations
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.text import Text

from spatialkit.core.errors import InputError, SpatialkitError
from spatialkit.viz.style import RC

_SIZES = ("axes.titlesize", "axes.labelsize", "xtick.labelsize", "ytick.labelsize")


def settings(rc: Mapping[str, Any] | None) -> tuple[dict[Any, Any], float]:
    """The settings to draw with, and the factor by which `font.size` then scales all type."""
    try:
        given: dict[Any, Any] = dict(matplotlib.RcParams(rc or {}))
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"rc: needs matplotlib's settings with their values: {error}") from None
    scale = given.pop("font.size", RC["font.size"]) / RC["font.size"]
    if not 0.25 <= scale <= 4:
        raise InputError("rc: font.size needs to be from 2 to 32 points")
    given |= {name: given[name] / scale for name in _SIZES if isinstance(given.get(name), float)}
    # Unhinted text is as wide in the PNG as in the PDF, so one layout suits both.
    return {"text.hinting": "no_hinting", "legend.fontsize": RC["legend.fontsize"] * scale} | given, scale


def scale_type(figure: Figure, scale: float) -> None:
    """All but the legend's, which was fitted at its final size."""
    fitted = {text for legend in figure.legends for text in legend.get_texts()}
    for text in set(figure.findobj(Text)) - fitted:
        text.set_fontsize(float(text.get_fontsize()) * scale)
    figure.set_figheight(figure.get_figheight() * max(scale, 1))


def saved(figure: Figure, kind: str, **metadata: None) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, metadata=metadata)
    return buffer.getvalue()


def fitted_png(name: str, figure: Figure, has_own_type: bool) -> bytes:
    """matplotlib at most warns when the parts do not fit, and draws them over each other."""
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "constrained_layout not applied")
        with suppress(UserWarning):
            png = saved(figure, "png")
            if not _key_covers_panels(figure) and not (has_own_type and _texts_collide(figure)):
                return png
    raise SpatialkitError(
        f"{name} does not fit its page, so nothing was written. Show less with where=, shorten names with "
        "labels=, or use smaller type."
    )


def _key_covers_panels(figure: Figure) -> bool:
    keys = [legend.get_window_extent() for legend in figure.legends]
    return any(key.overlaps(ax.get_window_extent()) for key in keys for ax in figure.axes)


def _texts_collide(figure: Figure) -> bool:
    texts = [text for ax in figure.axes for text in ax.texts if text.get_text() and text.get_visible()]
    boxes = [text.get_window_extent().padded(-2) for text in texts]
    return any(first.overlaps(second) for first, second in combinations(boxes, 2))
