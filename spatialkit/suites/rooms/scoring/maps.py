"""The Theory of Space authors' scores of cognitive maps.

A believed map is scored against a set T of true entries, where K is the names in both. L is the root mean
square distance of the scene's objects from the start. An unparsable map scores 0.
    position: (|K|/|T|) · exp(−RMSE over K / L).
    direction: The share of pairs, from T and the origin, that are in the right one of eight compass bins.
    facing: The share of T's members with a facing that have it right, or 1 if there are none.
    overall: The mean of those three.
"""

import math
from collections.abc import Collection, Mapping

from spatialkit.suites.rooms.world.directions import direction_score
from spatialkit.suites.rooms.world.places import Place, Places, as_seen_from
from spatialkit.suites.rooms.world.scene import AGENT

PARTS = ("position", "direction", "facing", "overall")
Scores = dict[str, float]
STEADY_CAP, STEADY_CHANGE = 200, 1  # an entity's evidence is steady if its capped candidate count is


def error(believed: Place, true: Place) -> float:
    return math.hypot(believed.x - true.x, believed.y - true.y)


def within(believed: Place, true: Place, tolerance: float) -> bool:
    return abs(believed.x - true.x) <= tolerance and abs(believed.y - true.y) <= tolerance


def uniform_scores(value: float) -> Scores:
    return dict.fromkeys(PARTS, value)


def map_scores(believed: Places, true: Places, scale: float) -> Scores:
    """Score a map against a true one, which must not be empty. Things beyond that do not count."""
    errors = [error(believed[name], place) for name, place in true.items() if name in believed]
    position = 0.0
    if errors:
        position = len(errors) / len(true) * math.exp(-math.hypot(*errors) / math.sqrt(len(errors)) / scale)
    facings = [name in believed and believed[name].facing == p.facing for name, p in true.items() if p.facing]
    parts = position, direction_score(believed, true), sum(facings) / len(facings) if facings else 1.0
    return dict(zip(PARTS, (*parts, sum(parts) / 3), strict=True))


def consistency(
    local: Places, whole: Places, heading: str, scale: float, doors: Collection[str]
) -> Scores | None:
    """A local map against the same agent's global one; None if that does not place the agent."""
    agent = whole.get(AGENT)
    if agent is None or agent.facing is None:
        return None
    if not local:
        return uniform_scores(1.0)
    # Positions are put in the frame that the agent believes it has, and facings in its true one.
    positions = as_seen_from(agent, whole, local)
    facings = as_seen_from(agent._replace(facing=heading), whole, local)
    shared = {
        name: place._replace(facing=None if name in doors else facings[name].facing)
        for name, place in positions.items()
    }
    return map_scores(local, shared, scale) if shared else uniform_scores(0.0)


def steady(before: Mapping[str, int], after: Mapping[str, int]) -> set[str]:
    """The entities that were seen before a turn, and about which it told next to nothing."""
    return {
        name
        for name, count in before.items()
        if abs(min(count, STEADY_CAP) - min(after[name], STEADY_CAP)) <= STEADY_CHANGE
    }


def stability(
    before: Places, after: Places, true: Places, seen: Collection[str], unmoved: Collection[str]
) -> tuple[float | None, float | None]:
    """The shares of beliefs whose position, and whose facing, got no worse from one map to the next."""
    both = [name for name in seen if name in before and name in after]
    positions = [error(after[n], true[n]) <= error(before[n], true[n]) for n in both if n in unmoved]
    facings = [after[n].facing in (before[n].facing, true[n].facing) for n in both if true[n].facing]
    return mean(positions), mean(facings)


def f1(chosen: Collection[object], right: Collection[object]) -> float:
    hits = len(set(chosen) & set(right))
    return 2 * hits / (len(set(chosen)) + len(set(right))) if hits else 0.0


def mean(values: Collection[float | None]) -> float | None:
    """The mean of the values that are not None, or None if there are none."""
    defined = [value for value in values if value is not None]
    return sum(defined) / len(defined) if defined else None
