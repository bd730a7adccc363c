"""What an agent may do in a scene, and what it is shown."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rules:
    """What an agent may do in a scene, and what it is shown. The defaults are the paper's text world."""

    level: int = 0  # above 0, the prompts say more
    pair_lines: bool = True
    allow_query: bool = True
    floor_lines: bool = True
    exact_cells: bool = False  # views are pictures from a known camera, which show each thing's cell
    scattered: bool = False  # the briefing says that no object is close to another thing, or in line with it
    notes: tuple[str, ...] = ()  # what the briefing says of how the scene and the questions were drawn


PAPER_RULES = Rules()
