"""Write docs/generated/atoms-gallery.md and its pictures. Run it after a task or its card changes."""

import inspect
import io
from pathlib import Path

from PIL import Image

from spatialkit.suites.atoms.options import size_at
from spatialkit.suites.atoms.parsing import spell
from spatialkit.suites.atoms.problems import problem
from spatialkit.suites.atoms.scoring import floor_of
from spatialkit.suites.atoms.tasks import TASKS

GENERATED = Path(__file__).resolve().parents[1] / "generated"
SEED, LEVELS, SIDE = 0, (0, 3, 5), 440
INTRODUCTION = """\
# Atoms tasks

<!-- Written by docs/scripts/atoms_gallery.py. -->

Each task of the [atoms suite](../atoms.md) at its smallest size, a middle one and its largest. These pictures
are reduced: a model sees them 720 to 1,024 px wide or high.
"""


def sizes_of(name: str) -> list[int]:
    return [size_at(name, level) for level in LEVELS]


def section(name: str) -> str:
    task, sizes = TASKS[name], sizes_of(name)
    title, *card = (" ".join(part.split()) for part in inspect.getmodule(task).__doc__.split("\n\n"))
    facts = "".join("- **{}:**{}\n".format(*line.split(":", 1)) for line in card)
    floors = ", ".join(f"{floor_of(name, size):.2f}" for size in sizes)
    return (
        f"## {name}\n\n{title}\n\n![{name} at three sizes](images/atoms/{name}.webp)\n\n"
        f"The sizes are {', '.join(map(str, sizes))}, and their floors {floors}. "
        f"The first answer is `{spell(problem(name, sizes[0], SEED)['answer'])}`.\n\n{facts}"
    )


def page() -> str:
    return "\n".join([INTRODUCTION, *map(section, TASKS)])


def strip(name: str) -> Image.Image:
    sheet = Image.new("RGB", (len(LEVELS) * (SIDE + 20) - 20, SIDE), "white")
    for place, size in enumerate(sizes_of(name)):
        picture = Image.open(io.BytesIO(TASKS[name].picture(problem(name, size, SEED)))).convert("RGB")
        picture.thumbnail((SIDE, SIDE))
        sheet.paste(picture, (place * (SIDE + 20), (SIDE - picture.height) // 2))
    return sheet


if __name__ == "__main__":
    (GENERATED / "images" / "atoms").mkdir(parents=True, exist_ok=True)
    for name in TASKS:
        strip(name).save(GENERATED / "images" / "atoms" / f"{name}.webp", quality=60)
    (GENERATED / "atoms-gallery.md").write_text(page(), encoding="utf-8")
