"""Headings and frames in a plane with +x east and +y north."""

import math
from typing import TypeVar

Number = TypeVar("Number", int, float)

HEADINGS = ("north", "east", "south", "west")
RELATIVE = ("forward", "right", "backward", "left")
COMPASS = ("north", "north east", "east", "south east", "south", "south west", "west", "north west")
VECTOR = {"north": (0, 1), "east": (1, 0), "south": (0, -1), "west": (-1, 0)}


def turned(heading: str, clockwise_degrees: int) -> str:
    """The heading after a turn by a multiple of 90 degrees."""
    return HEADINGS[(HEADINGS.index(heading) + clockwise_degrees // 90) % 4]


def quarter_turns(start: str, end: str) -> int:
    """Clockwise quarter turns from one heading to another, 0 to 3."""
    return (HEADINGS.index(end) - HEADINGS.index(start)) % 4


def relative_facing(facing: str, heading: str) -> str:
    """Where something that faces `facing` points, for a viewer with this heading."""
    return RELATIVE[quarter_turns(heading, facing)]


def to_local(dx: Number, dy: Number, heading: str) -> tuple[Number, Number]:
    """A world offset as (right, forward)."""
    hx, hy = VECTOR[heading]
    return dx * hy - dy * hx, dx * hx + dy * hy


def from_local(right: Number, forward: Number, heading: str) -> tuple[Number, Number]:
    """An offset to the right and forward, as a world offset."""
    hx, hy = VECTOR[heading]
    return right * hy + forward * hx, forward * hy - right * hx


def bearing(dx: float, dy: float) -> float:
    """Degrees clockwise from +y, in [-180, 180]. No offset counts as 0."""
    return math.degrees(math.atan2(dx + 0.0, dy + 0.0))  # adding 0.0 turns -0.0 into 0.0


def compass(dx: float, dy: float) -> str:
    return COMPASS[int((bearing(dx, dy) % 360 + 22.5) // 45) % 8]


def nearest_heading(dx: float, dy: float) -> str:
    """The heading that is nearest to an offset. Ties go north, east, south, west."""
    return max(HEADINGS, key=lambda heading: to_local(dx, dy, heading)[1])
