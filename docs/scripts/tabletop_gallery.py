"""Write docs/generated/tabletop-gallery.md and its pictures. Name tasks to draw only their pictures."""

import re
import sys
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

from spatialkit.core.taxonomy import FAMILIES
from spatialkit.suites.tabletop.env import TabletopEnv
from spatialkit.suites.tabletop.options import TabletopOptions
from spatialkit.suites.tabletop.pictures import picture
from spatialkit.suites.tabletop.scripted import SUBMIT, play_oracle
from spatialkit.suites.tabletop.task import get_task
from spatialkit.suites.tabletop.tasks import task_names

GENERATED = Path(__file__).resolve().parents[1] / "generated"
TILE, GAP, COLUMNS = 256, 4, 5
SEEDS = {0: 0, 3: 0, 5: 1}  # by level
INTRODUCTION = """\
# Tabletop tasks

<!-- Written by docs/scripts/tabletop_gallery.py from the docstrings of the task files. -->

Each picture shows what an agent is given at a level, at half size, and last the scene as `oracle` leaves it.
Levels 0 and 3 show seed 0, and level 5 seed 1. A card describes level 0, and under "Hard" what changes from
level 3. [Tabletop](../tabletop.md) has the rules that all tasks share, and the levels.
"""


def card(task: type) -> dict[str, str]:
    """A task's title, the paragraphs of its file's docstring by their headings, and its atoms."""
    pieces = re.split(r"^(Goal|Tools|Varies|Score|Hard):", sys.modules[task.__module__].__doc__, flags=re.M)
    texts = ["Title", *(" ".join(piece.split()) for piece in pieces)]
    return dict(zip(texts[::2], texts[1::2], strict=True)) | {"Atoms": f"{', '.join(task.atoms)}."}


def picture_name(name: str, level: int) -> str:
    return f"{name}-level{level}.webp" if level else f"{name}.webp"


def contact_sheet(name: str, level: int) -> Image.Image:
    env = TabletopEnv(TabletopOptions(task=name, level=level))
    tiles = list(env.reset(seed=SEEDS[level])[0]["images"])
    camera = env.world.camera
    play_oracle(env)
    env.step(SUBMIT)
    tiles.append(picture(env.world, camera, f"solved ({camera})"))
    columns = len(tiles) if len(tiles) <= COLUMNS else (len(tiles) + 1) // 2
    rows = int(np.ceil(len(tiles) / columns))
    sheet = Image.new("RGB", (columns * (TILE + GAP) - GAP, rows * (TILE + GAP) - GAP), "white")
    for index, tile in enumerate(tiles):
        row, column = divmod(index, columns)
        small = Image.fromarray(tile).resize((TILE, TILE), Image.Resampling.LANCZOS)
        sheet.paste(small, (column * (TILE + GAP), row * (TILE + GAP)))
    return sheet


def atom_table() -> str:
    rows = ["| Family | Atom | Tabletop tasks |", "|---|---|---|"]
    for family, atoms in FAMILIES.items():
        for atom in atoms:
            names = ", ".join(f"`{name}`" for name in task_names() if atom in get_task(name).atoms)
            rows.append(f"| {family} | {atom} | {names or 'none'} |")
    return "\n".join(rows) + "\n"


def page() -> str:
    sections = [INTRODUCTION]
    for goal in ("marked", "inferred"):
        sections.append(f"## {goal.title()} goals\n")
        for task in (task for task in map(get_task, task_names()) if task.goal == goal):
            paragraphs = card(task)
            title = paragraphs.pop("Title")
            facts = "".join(f"- **{heading}:** {text}\n" for heading, text in paragraphs.items())
            sections.append(f"### `{task.name}`\n\n{title}\n\n{facts}")
            for level in SEEDS:
                options = TabletopOptions(level=level)
                steps = get_task(task.name, options.variant).budget(options)
                image = f"![{task.name} at level {level}](images/tabletop/{picture_name(task.name, level)})"
                sections.append(f"Level {level}, with {steps} steps:\n\n{image}\n")
    return "\n".join([*sections, "## Atoms\n", atom_table()])


if __name__ == "__main__":
    folder = GENERATED / "images" / "tabletop"
    folder.mkdir(parents=True, exist_ok=True)
    for name, level in product(sys.argv[1:] or task_names(), SEEDS):
        contact_sheet(name, level).save(folder / picture_name(name, level), quality=85)
    (GENERATED / "tabletop-gallery.md").write_text(page(), encoding="utf-8")
