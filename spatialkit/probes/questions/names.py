"""Finding the names of objects and doors in an answer."""

from spatialkit.core.parsing import words_and_names
from spatialkit.envs.rooms.scene import AGENT
from spatialkit.probes.sketch import Sketch


def read_names(answer: str, sketch: Sketch) -> list[str]:
    """In order, whatever their case and spacing."""
    names = sketch.places.keys() - {AGENT}
    return [word for word in words_and_names(answer, names) if word in names]
