"""What an agent may do in a scene, and what it is shown."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rules:
    """What an agent may do in a scene, and what it is shown. The defaults are the paper's text world."""

    exact_cells: bool = False  # views are pictures from a known camera, which show each thing's cell


PAPER_RULES = Rules()
