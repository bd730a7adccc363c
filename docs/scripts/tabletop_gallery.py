"""Write docs/tabletop-tasks.md and its pictures from the task cards. Run it after a task changes."""

from pathlib import Path

import numpy as np
from PIL import Image

from spatialkit.core.taxonomy import FAMILIES
from spatialkit.suites.tabletop.env import TabletopEnv
from spatialkit.suites.tabletop.pictures import picture
from spatialkit.suites.tabletop.scripted import SUBMIT, play_oracle
from spatialkit.suites.tabletop.task import CARD_HEADINGS
from spatialkit.suites.tabletop.tasks import get_task, task_names

DOCS = Path(__file__).resolve().parents[1]
SEED, TILE, GAP, COLUMNS = 0, 256, 4, 5
INTRODUCTION = f"""\
# Tabletop tasks

<!-- Written by docs/scripts/tabletop_gallery.py from the docstrings of the task files. -->

Each picture shows what an agent is given for seed {SEED}, at half size, and last the scene as `oracle` leaves
it. [Tabletop](tabletop.md) has the rules that all tasks share.
"""


def contact_sheet(name: str) -> Image.Image:
    env = TabletopEnv(name)
    tiles = list(env.reset(seed=SEED)[0]["images"])
    camera, env.images = env.world.camera, False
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
            title = task.card["Title"]
            facts = "".join(
                f"- **{heading}:** {task.card[heading]}\n"
                for heading in CARD_HEADINGS
                if heading in task.card
            )
            sections.append(
                f"### `{task.name}`\n\n{title}\n\n![{title}](images/tabletop/{task.name}.webp)\n\n{facts}"
            )
    return "\n".join([*sections, "## Atoms\n", atom_table()])


if __name__ == "__main__":
    folder = DOCS / "images" / "tabletop"
    folder.mkdir(parents=True, exist_ok=True)
    for name in task_names():
        contact_sheet(name).save(folder / f"{name}.webp", quality=85)
    (DOCS / "tabletop-tasks.md").write_text(page(), encoding="utf-8")
