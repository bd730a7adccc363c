"""What a suite hands to the viewers: frames to step through, with drawings that name no plotting library."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from spatialkit.core.messages import Image

Point = tuple[float, float]

# A role says what a shape means. The viewers choose its look, and list it in the legend by this name.
AreaRole = Literal["floor", "platform", "wall", "unseen floor", "field of view", "candidate cell"]
LineRole = Literal["grid", "path", "error"]
MarkRole = Literal[
    "agent",
    "believed agent",
    "door",
    "truth",
    "not yet seen",
    "before the change",
    "missing",
    "belief",
    "invented",
]


@dataclass(frozen=True)
class Area:
    """A filled polygon."""

    role: AreaRole
    corners: tuple[Point, ...]
    name: str = ""  # the mark that it belongs to, if any; pointing at that mark singles it out


@dataclass(frozen=True)
class Line:
    """A polyline. An `error` is an arrow from a belief to its truth."""

    role: LineRole
    points: tuple[Point, ...]


@dataclass(frozen=True)
class Mark:
    """A thing at a point, perhaps with a name and a facing."""

    role: MarkRole
    at: Point
    name: str = ""
    facing: str | None = None  # north, east, south or west
    labelled: bool = True  # if not, the name shows only on hover


@dataclass(frozen=True)
class Drawing:
    """A plan with +x east and +y north, in cells."""

    shapes: tuple[Area | Line | Mark, ...]
    # Left, bottom, right and top of what must be in view, to keep a moving plan from jumping between frames.
    extent: tuple[float, float, float, float] | None = None


def rectangle(left: float, bottom: float, right: float, top: float) -> tuple[Point, ...]:
    """The corners of an upright rectangle, for an `Area`."""
    return (left, bottom), (right, bottom), (right, top), (left, top)


@dataclass(frozen=True)
class Reading:
    """What a suite made of one reply, so that a reader can tell the agent's error from the parser's."""

    key: str  # the call's
    label: str  # what was asked for, such as "Action"
    understood: str | None = ""  # None if it could not be read, and empty if the suite does not say
    truth: str = ""


@dataclass(frozen=True)
class Frame:
    """One step of a replay: what the agent said, what it was then shown, and what it then believed.

    Frame 0 is the briefing, and a frame's index is its `turn` in the tables.
    """

    title: str
    said: str = ""
    reasoning: str = ""
    shown: str = ""
    images: tuple[Image, ...] = ()
    believed: str = ""  # the raw reply to the probe after this step
    draw: Callable[[], Drawing] | None = None
    scores: dict[str, float] = field(default_factory=dict)  # points of the score curves, each in [0, 1]
    went_wrong: tuple[str, ...] = ()  # beliefs that are wrong here and were not before
    # What the agent was not told. Each measure has its unit in its name, and a scale of its own from 0.
    measures: dict[str, float] = field(default_factory=dict)
    tolerances: dict[str, float] = field(default_factory=dict)  # of the measures that have one
    remark: str = ""
    with_goal: Callable[[], tuple[Image, ...]] | None = None  # renders the pictures with the goal marked
    readings: tuple[Reading, ...] = ()  # this step's calls, with that of `said` first
