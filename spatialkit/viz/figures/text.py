"""Text for matplotlib, LaTeX and CSV. An agent's name stays text in each, whatever it holds."""

import re
import textwrap
from collections.abc import Sequence

import pandas as pd
from pandas.api.types import is_numeric_dtype

from spatialkit.viz.mpl.label_placement import plain

_LONGEST = 160
_TAGS = 28  # letters; the tags of a wrapped label stay on one line if they are no longer
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_LATEX = {
    **{letter: f"\\{letter}" for letter in "&%$#_{}"},
    **{letter: f"{{{letter}}}" for letter in "[]*`"},  # these join what comes before them
    "-": r"-\/",  # before another, with which it would make a dash
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "−": "$-$",
    "–": "--",
    "…": r"\dots{}",
}


def decimals(value: float, digits: int = 2) -> str:
    """A number with a true minus sign, and never "−0.00"."""
    return f"{round(value, digits) + 0:.{digits}f}".replace("-", "−")


def wrapped(label: str, letters: int) -> str:
    """A label on short lines. A very long one loses its middle, since its end says if it is scripted."""
    label = plain(label, len(label) + 1)
    if len(label) > _LONGEST:
        label = f"{label[: _LONGEST // 2]}…{label[-_LONGEST // 2 :]}"
    # A word that cannot fit on a line breaks after a sign, rather than between two letters.
    label = " ".join(
        re.sub("[=,](?=.)", r"\g<0> ", word) if len(word) > letters else word for word in label.split(" ")
    )
    if len(label) > letters and (tagged := re.fullmatch(r"(.+) (\([^()]*\))", label)):
        return f"{textwrap.fill(tagged[1], letters)}\n{textwrap.fill(tagged[2], max(letters, _TAGS))}"
    return textwrap.fill(label, letters)


def latex(text: str) -> str:
    return re.sub(r"-(?=-)|[^-]", lambda found: _LATEX.get(found[0], found[0]), plain(text, len(text) + 1))


def latex_cell(value: str, interval: str) -> str:
    return latex(value) + (rf" {{\tiny {latex(interval)}}}" if interval else "")


def latex_row(*cells: str) -> str:
    return " & ".join(cells) + r" \\"


def latex_table(
    columns: Sequence[str],
    head: Sequence[str],
    blocks: Sequence[Sequence[str]],
    small_print: str,
    is_tight: bool = False,
) -> str:
    """A table of a head and blocks of rows, with rules between. `columns` are LaTeX's, such as "l"."""
    text = [rf"\begin{{tabular}}{{{''.join(columns)}}}", r"\toprule", *head]
    for block in blocks:
        text += [r"\midrule", *block]
    text.append(r"\bottomrule")
    if small_print:
        words = latex(small_print)
        text.append(rf"\multicolumn{{{len(columns)}}}{{p{{0.95\linewidth}}}}{{\scriptsize {words}}}")
    text.append(r"\end{tabular}")
    if is_tight:
        text = [r"\begingroup\footnotesize\setlength{\tabcolsep}{3pt}", *text, r"\endgroup"]
    return "\n".join([r"% Needs \usepackage{booktabs}", *text, ""])


def csv(table: pd.DataFrame) -> str:
    """The table as CSV. Text that a spreadsheet would run as a formula gets an apostrophe before it."""

    def inert(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value

    texts = {name: table[name].map(inert) for name in table if not is_numeric_dtype(table[name])}
    return str(table.assign(**texts).to_csv(index=False, lineterminator="\n", float_format="%.10g"))
