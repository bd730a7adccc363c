"""Finding the names of objects and doors in an answer."""

from spatialkit.core.parsing import words_and_names
from spatialkit.suites.rooms.questions.belief_map import BeliefMap
from spatialkit.suites.rooms.world.scene import AGENT


def read_names(answer: str, belief_map: BeliefMap) -> list[str]:
    """In order, whatever their case and spacing."""
    names = belief_map.places.keys() - {AGENT}
    return [word for word in words_and_names(answer, names) if word in names]
