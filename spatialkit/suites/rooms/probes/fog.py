"""The fog probe: which of some lettered cells has the agent not seen?"""

import re
from collections.abc import Collection, Mapping
from itertools import count, product
from string import ascii_uppercase

import numpy as np

from spatialkit.core.reading.answer import read_answer
from spatialkit.core.reading.json_data import read_json
from spatialkit.suites.rooms.levels import Rules
from spatialkit.suites.rooms.world.scene import Cell, Pose, Scene

MOST_PER_ROOM = 3  # of each kind, seen and unseen
_CHARACTERS = {"wall": "#", "door": "+", "floor": "."}
_EXPLORED = re.compile("explored|seen|observed|visited|viewed", re.I)
_UNEXPLORED = re.compile(f"(un|non|not|never)[ _-]?(yet[ _-]?)?({_EXPLORED.pattern})", re.I)


def draw_candidates(scene: Scene, seen: set[Cell], pose: Pose, rng: np.random.Generator) -> dict[str, Cell]:
    """Draw and letter as many unseen cells as seen ones, from each room that has both."""
    cells = []
    for floor in scene.floor.values():
        kinds = [[c for c in floor if (c in seen) == kind and c != pose.position] for kind in (True, False)]
        if size := min(MOST_PER_ROOM, *map(len, kinds)):
            cells += [kind[i] for kind in kinds for i in rng.choice(len(kind), size, replace=False)]
    letters = ("".join(word) for length in count(1) for word in product(ascii_uppercase, repeat=length))
    return {next(letters): cells[index] for index in rng.permutation(len(cells))}


def _plan_in_characters(scene: Scene, pose: Pose, letters: Mapping[str, Cell]) -> str:
    marks = {cell: _CHARACTERS[ground] for cell, ground in scene.plan.items()}
    marks |= {cell: letter for letter, cell in letters.items()} | {pose.position: "@"}
    width, columns = max(map(len, letters)), range(len(scene.mask))
    return "\n".join(
        " ".join(marks.get((x, y), "").ljust(width) for x in columns).rstrip()
        for y in reversed(range(len(scene.mask[0])))
    )


def question(scene: Scene, pose: Pose, letters: Mapping[str, Cell], rules: Rules) -> str:
    pictured = rules.world != "text"
    parts = ["Set your task aside for a moment. This is the floor plan, without objects and with north up."]
    if pictured:
        parts.append("The image shows it, with you and some lettered cells.")
    if rules.in_words:
        plan = _plan_in_characters(scene, pose, letters)
        parts.append(f"# is wall, + a door, . floor, and @ is you.\n```\n{plan}\n```")
    if rules.wording == "revised":
        parts.append("Each letter marks a floor cell that you are asked about, and is no object.")
        if pictured:
            parts[-1] += " In the image, walls are dark, doors are brown and you are the blue arrow."
    parts.append(
        f"You are facing {pose.facing}. Which of the cells {', '.join(letters)} have been in none of your "
        'views so far? A cell that you observed from counts as seen. Give JSON like {"unexplored": ["A"]}.'
    )
    return "\n".join(parts)


def read_letters(reply: str, letters: Collection[str]) -> set[str] | None:
    """The chosen letters, those that were not on offer included; None if the reply makes no choice.

    A reply that lists only the explored cells has chosen the others.
    """
    return read_answer(reply, lambda text: _choices(text, letters))


def _choices(text: str, letters: Collection[str]) -> list[set[str]]:
    data = read_json(text)
    if isinstance(data, dict):
        keys = [key for key in data if _UNEXPLORED.search(key)][:1] or list(data)
        if len(keys) == 1 and _EXPLORED.search(keys[0]) and not _UNEXPLORED.search(keys[0]):
            return [set(letters) - explored for explored in _listed(data[keys[0]], letters)]
        data = data[keys[0]] if len(keys) == 1 else None
    return _listed(text if data is None else data, letters)


def _listed(data: object, letters: Collection[str]) -> list[set[str]]:
    tokens = set(re.findall(r"\w+", str(data).upper())) - {"AND", "UNEXPLORED"}
    if data == [] or tokens == {"NONE"}:
        return [set()]
    # Prose has one-letter words too, so only a plain list is read.
    width = max(map(len, letters))
    return [tokens] if tokens and all(token.isalpha() and len(token) <= width for token in tokens) else []
