"""What a suite offers a person to answer with. None of it may give away anything hidden."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

UNREADABLE = "No answer can be read from this, so it would score nothing."


@dataclass(frozen=True)
class Control:
    """A button that adds `text` to the reply, and sends the reply if `final`."""

    label: str
    text: str
    final: bool = False
    whole: bool = False  # it is an answer by itself, and not one item of a list
    group: str = ""  # the heading that it stands under
    within: tuple[str, str] | None = None  # what the list of such items opens and closes with
    joins: bool = False  # it is a digit, which continues a number


@dataclass(frozen=True)
class Grid:
    """Cells to click on, with +y up. The answer is a map in JSON, a list of points, or the chosen letters."""

    form: Literal["map", "points", "letters"]
    names: Sequence[str] = ()  # the things to be placed
    facings: Sequence[str] = ()  # the words for up, right, down and left, if things can be turned
    placed: Mapping[str, tuple[float, float, str | None]] = field(default_factory=dict)  # at first
    cells: Sequence[tuple[int, int, str, str]] = ()  # a plan's x, y, "floor", "wall" or "door", and mark
    lead: str = ""  # if given, the grid's answer follows this label, and the rest of the reply comes after
