"""Finding the names of objects and doors in an answer."""

from spatialkit.core.reading.values import one_of, words
from spatialkit.suites.rooms.questions.belief_map import BeliefMap
from spatialkit.suites.rooms.world.scene import AGENT


def read_names(answer: str, belief_map: BeliefMap) -> list[str]:
    """The names in an answer, in order. Numbers alone stand for the briefing's numbered objects."""
    said = words(answer)
    if all(word.isdigit() for word in said):
        numbered = {str(number): name for number, name in enumerate(belief_map.objects(), 1)}
        return [numbered[word] for word in said] if numbered.keys() >= set(said) else []
    return one_of(belief_map.places.keys() - {AGENT})(answer)
