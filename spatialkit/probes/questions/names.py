"""Finding the names of objects and doors in an answer."""

from spatialkit.core.parsing import name_key, words
from spatialkit.envs.rooms.scene import AGENT
from spatialkit.probes.sketch import Sketch


def read_names(answer: str, sketch: Sketch) -> list[str]:
    """In order, whatever their case and spacing. The longest name wins, so a red chair is not a chair."""
    by_key = {name_key(name): name for name in sketch.places if name != AGENT}
    longest = 1 + max(len(words(name)) for name in by_key.values())  # "desklamp" may come as "desk lamp"
    tokens, names, start = words(answer), [], 0
    while start < len(tokens):
        spans = range(min(start + longest, len(tokens)), start, -1)
        end = next((end for end in spans if "".join(tokens[start:end]) in by_key), None)
        if end:
            names.append(by_key["".join(tokens[start:end])])
        start = end or start + 1
    return names
