"""An agent's name stays text in matplotlib, LaTeX and a spreadsheet, whatever it holds."""

import re
import textwrap

import pandas as pd
from pandas.api.types import is_numeric_dtype

from spatialkit.viz.mpl.label_placement import plain

_LONGEST = 160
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


def wrapped(label: str, letters: int) -> str:
    """On short lines. A very long label loses its middle, since its end says if it is scripted."""
    label = plain(label, len(label) + 1)
    if len(label) > _LONGEST:
        label = f"{label[: _LONGEST // 2]}…{label[-_LONGEST // 2 :]}"
    together = re.sub(r"\([^()]*\)$", lambda tags: tags[0].replace(" ", "\0"), label)
    return textwrap.fill(together, max(letters, len("(scripted, privileged)"))).replace("\0", " ")


def latex(text: str) -> str:
    return re.sub(r"-(?=-)|[^-]", lambda found: _LATEX.get(found[0], found[0]), plain(text, len(text) + 1))


def csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""

    def inert(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value

    texts = {name: table[name].map(inert) for name in table if not is_numeric_dtype(table[name])}
    return str(table.assign(**texts).to_csv(index=False, lineterminator="\n", float_format="%.10g"))
