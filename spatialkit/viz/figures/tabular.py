"""A table of estimates as LaTeX."""

from collections.abc import Sequence

from spatialkit.viz.figures.text import latex


def cell(value: str, interval: str) -> str:
    return latex(value) + (rf" {{\tiny {latex(interval)}}}" if interval else "")


def line(*cells: str) -> str:
    return " & ".join(cells) + r" \\"


def tabular(
    columns: Sequence[str],
    head: Sequence[str],
    blocks: Sequence[Sequence[str]],
    small_print: Sequence[str],
    is_tight: bool = False,
) -> str:
    """The lines of the head and of each block, with rules between. `columns` are LaTeX's, such as "l"."""
    text = [rf"\begin{{tabular}}{{{''.join(columns)}}}", r"\toprule", *head]
    for block in blocks:
        text += [r"\midrule", *block]
    text.append(r"\bottomrule")
    if small_print:
        words = latex(" ".join(small_print))
        text.append(rf"\multicolumn{{{len(columns)}}}{{p{{0.95\linewidth}}}}{{\scriptsize {words}}}")
    text.append(r"\end{tabular}")
    if is_tight:
        text = [r"\begingroup\footnotesize\setlength{\tabcolsep}{3pt}", *text, r"\endgroup"]
    return "\n".join([r"% Needs \usepackage{booktabs}", *text, ""])
