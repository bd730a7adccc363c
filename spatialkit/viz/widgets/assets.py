"""The page's script and style, joined from the folder `web`. The widgets and the report share them."""

import json
from importlib.resources import files

from spatialkit.viz.glyphs import HIDDEN_AT_FIRST, LEGEND_NAMES, LOOKS, Glyph
from spatialkit.viz.style import BLUE, GREEN, GREY, ORANGE, PINK, SKY, VERMILION
from spatialkit.viz.widgets.replay import svg_path

_VIEWER = ("elements", "dom", "plan", "curves", "pane", "picker", "timeline", "questions", "reader", "viewer")


def read_asset(name: str) -> str:
    return (files("spatialkit.viz.widgets") / "web" / name).read_text(encoding="utf-8")


def _outline(glyph: Glyph) -> str:
    """A glyph as an SVG path, in which y runs down."""
    return "".join(svg_path(tuple((x, -y) for x, y in polygon), closed=True) for polygon in glyph)


def script(*more: str) -> str:
    looks = {
        role: vars(look)
        | {
            "name": LEGEND_NAMES.get(role, role),
            "colour": f"light-dark({look.colour}, {look.on_dark})",
            "glyph": _outline(look.glyph),
            "pointed": _outline(look.pointed),
        }
        for role, look in LOOKS.items()
    }
    palette = [f"light-dark({BLUE}, {SKY})", ORANGE, GREEN, PINK, VERMILION, GREY]
    constants = {"LOOKS": looks, "HIDDEN_AT_FIRST": HIDDEN_AT_FIRST, "PALETTE": palette}
    lines = [f"const {name} = {json.dumps(value)};" for name, value in constants.items()]
    return "\n".join([*lines, *(read_asset(f"{name}.js") for name in (*_VIEWER, *more))])
