"""Starting facings that a prompt withholds, and the sightings from which they can be worked out."""

from itertools import product
from typing import NamedTuple

from spatialkit.extend import HEADINGS, Json
from spatialkit.suites.board.queries import answer_to
from spatialkit.suites.board.world import State, advance, sizes_of, start_of

MAX_UNKNOWNS = 4  # each multiplies the starts to try by four
_MOST_ACTIONS_BETWEEN = 50  # after 20, a particle's place has too few causes to be hard to trace


class Sighting(NamedTuple):
    """Where a particle is just after one action."""

    after: int
    particle: str
    at: tuple[float, float]


def _possible_starts(problem: Json) -> list[State]:
    start, unknown = start_of(problem), problem["unknown"]
    return [
        start | {name: start[name]._replace(facing=way) for name, way in zip(unknown, ways, strict=True)}
        for ways in product(HEADINGS, repeat=len(unknown))
    ]


def sightings(problem: Json) -> list[Sighting] | None:
    """The sightings that settle the withheld facings, or None if the answer stays open.

    They stop once one start is left, so that none is a check on later work.
    """
    if not problem.get("unknown"):
        return []
    actions, sizes, found = problem["actions"], sizes_of(problem), []
    true, states, done = start_of(problem), _possible_starts(problem), 0
    every = max(1, min(_MOST_ACTIONS_BETWEEN, len(actions) // 4))
    for after in range(every, len(actions), every):
        if len(states) == 1 or not problem["particles"]:
            break
        true, *states = (advance(state, actions[done:after], sizes) for state in (true, *states))
        fitting = {
            name: [s for s in states if s[name][:2] == true[name][:2]] for name in problem["particles"]
        }
        name, done = min(fitting, key=lambda name: len(fitting[name])), after
        if len(fitting[name]) < len(states):
            found.append(Sighting(after, name, (true[name].x, true[name].y)))
            states = fitting[name]
    answers = {answer_to(problem["query"], advance(state, actions[done:], sizes), sizes) for state in states}
    return found if len(answers) == 1 else None


def with_unknowns(problem: Json, count: int) -> Json:
    """The problem with up to `count` facings withheld, the trays' first: as many as sightings can settle."""
    names = [*problem.get("trays", ()), *problem["particles"]][:count]
    while names and sightings(problem | {"unknown": names}) is None:
        names.pop()
    return problem | {"unknown": names} if names else problem
