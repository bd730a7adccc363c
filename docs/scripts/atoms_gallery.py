"""Write docs/generated/atoms-gallery.md and its pictures from the tasks and their cards."""

import inspect
import io

from PIL import Image

from docs.scripts.pages import GENERATED, document, save
from spatialkit.suites.atoms.options import size_at
from spatialkit.suites.atoms.parsing import spell
from spatialkit.suites.atoms.problems import problem
from spatialkit.suites.atoms.scoring import floor_of
from spatialkit.suites.atoms.tasks import TASKS

SEED, LEVELS, SIDE, GAP = 0, (0, 3, 5), 440, 20
INTRODUCTION = (
    "This page shows each task of the [atoms suite](../atoms.md) at its smallest size, a middle one and its "
    "largest. The pictures are reduced: a model sees them 720 to 1,024 px wide or high."
)


def strip(name: str, sizes: list[int]) -> Image.Image:
    sheet = Image.new("RGB", (len(sizes) * (SIDE + GAP) - GAP, SIDE), "white")
    for place, size in enumerate(sizes):
        picture = Image.open(io.BytesIO(TASKS[name].picture(problem(name, size, SEED)))).convert("RGB")
        picture.thumbnail((SIDE, SIDE))
        sheet.paste(picture, (place * (SIDE + GAP), (SIDE - picture.height) // 2))
    return sheet


def section(name: str) -> str:
    sizes, path = [size_at(name, level) for level in LEVELS], f"images/atoms/{name}.webp"
    strip(name, sizes).save(GENERATED / path, quality=60)
    title, *card = (" ".join(part.split()) for part in inspect.getmodule(TASKS[name]).__doc__.split("\n\n"))
    facts = "\n".join("- **{}:**{}".format(*line.split(":", 1)) for line in card)
    floors = ", ".join(f"{floor_of(name, size):.2f}" for size in sizes)
    return (
        f"## `{name}`\n\n{title}\n\n![{name} at three sizes]({path})\n\n"
        f"The sizes are {', '.join(map(str, sizes))}, and their floors {floors}. "
        f"The first answer is `{spell(problem(name, sizes[0], SEED)['answer'])}`.\n\n{facts}"
    )


if __name__ == "__main__":
    (GENERATED / "images" / "atoms").mkdir(exist_ok=True)
    save("atoms-gallery.md", document("Atoms gallery", __file__, [INTRODUCTION, *map(section, TASKS)]))
