"""One look for every figure: a colour-blind-safe palette, and type that suits a paper's column."""

from typing import Any

# Okabe and Ito's colours. Their yellow is too faint on white, so wine takes its place.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PINK, SKY, WINE = "#CC79A7", "#56B4E9", "#882255"
INK, GREY, FAINT, PAPER = "#22262b", "#6b727b", "#e1e4e8", "#ffffff"
PALETTE = (BLUE, ORANGE, GREEN, VERMILION, PINK, SKY, WINE, INK)
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")  # one a colour, for readers of a grey print

COLUMN, PAGE = 3.4, 7.0  # widths in inches

RC: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.facecolor": PAPER,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.prop_cycle": f"cycler(color={list(PALETTE)})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9,
    "figure.facecolor": PAPER,
    "figure.titlesize": 9,
    "font.family": "DejaVu Sans",  # it ships with matplotlib, so figures match on every machine
    "font.size": 8,
    "grid.color": FAINT,
    "grid.linewidth": 0.6,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "savefig.dpi": 200,
    "text.color": INK,
    "text.parse_math": False,  # a name with dollar signs in it stays text
    "text.usetex": False,
    "xtick.color": GREY,
    "xtick.labelcolor": INK,
    "xtick.labelsize": 7,
    "ytick.color": GREY,
    "ytick.labelcolor": INK,
    "ytick.labelsize": 7,
}
