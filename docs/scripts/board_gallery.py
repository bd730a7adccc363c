"""Write docs/generated/board-gallery.md and its pictures. Run it after the card or a level changes."""

import inspect
from pathlib import Path

from PIL import Image

from spatialkit.suites.board.generate import problem_for
from spatialkit.suites.board.picture import picture
from spatialkit.suites.board.prompts import prompt
from spatialkit.suites.board.queries import truth_of
from spatialkit.suites.board.suite import SUITE

GENERATED = Path(__file__).resolve().parents[1] / "generated"
SEED, LEVELS = 1, (0, 3, 5)
INTRODUCTION = f"""\
# Board gallery

<!-- Written by docs/scripts/board_gallery.py. -->

The whole prompt for seed {SEED} at three levels, with the picture that `world="both"` adds.
[Board](../board.md) explains the suite.
"""


def card() -> str:
    title, _, *lines = inspect.cleandoc(type(SUITE).__doc__).splitlines()
    return f"{title}\n\n" + "".join("- **{}:**{}\n".format(*line.split(":", 1)) for line in lines)


def section(level: int) -> str:
    problem = problem_for(SUITE.options({"level": level}), SEED)
    path = f"images/board-level{level}.webp"
    Image.fromarray(picture(problem)).save(GENERATED / path, lossless=True)
    return (
        f'## Level {level}\n\n<img src="{path}" width="384" alt="The start at level {level}">\n\n'
        f"```text\n{prompt(problem, False)}\n```\n\nThe answer is `{truth_of(problem)}`.\n"
    )


if __name__ == "__main__":
    page = "\n".join([INTRODUCTION, card(), *map(section, LEVELS)])
    (GENERATED / "board-gallery.md").write_text(page, encoding="utf-8")
