"""Write docs/generated/rooms-gallery.md and its pictures from the task cards and real episodes."""

import re
from pathlib import Path

import numpy as np
from PIL import Image

import spatialkit as sk
from spatialkit.suites.rooms.questions.catalogue import BUILT_IN
from spatialkit.suites.rooms.suite import SUITE

GENERATED = Path(__file__).resolve().parents[1] / "generated"
SEED, SHOWN_LEVELS, TILE, GAP = 3, (0, 3, 5), 256, 4
HEADINGS = {"Given": "Given", "Answer": "Answer", "Score": "Score", "Fair": "With `fair_questions`"}
INTRODUCTION = f"""\
# Rooms gallery

<!-- Written by docs/scripts/rooms_gallery.py from the docstrings of the question types. -->

Real prompts and pictures for seed {SEED}, and a card for each task. [Rooms](../rooms.md) has the rules and
the levels. Scores are those with partial credit.
"""


def quoted(text: str) -> str:
    return f"```text\n{text}\n```\n"


def strip(level: int) -> Image.Image:
    """The four views from the start, at half size."""
    env = sk.make("rooms", level=level, world="vision")
    env.reset(seed=SEED)
    sheet = Image.new("RGB", (4 * (TILE + GAP) - GAP, TILE), "white")
    for index, angle in enumerate((0, 90, 90, 90)):
        view: np.ndarray = env.step(f"Rotate({angle}), Observe()")[0]["images"][0]
        sheet.paste(
            Image.fromarray(view).resize((TILE, TILE), Image.Resampling.LANCZOS), (index * (TILE + GAP), 0)
        )
    return sheet


def opening(level: int) -> str:
    env = sk.make("rooms", level=level)
    briefing = env.reset(seed=SEED)[0]["text"]
    view = env.step("Rotate(90), Observe()")[0]["text"]
    return (
        f"## Level {level}\n\nThe briefing in the text world:\n\n{quoted(briefing)}\n"
        f"After `Rotate(90), Observe()`:\n\n{quoted(view)}\n"
        "In the vision world, the views north, east, south and west from the start:\n\n"
        f"![The views from the start at level {level}](images/rooms-level-{level}.webp)\n"
    )


def card(name: str, asked: dict[int, dict[str, dict]]) -> str:
    task = BUILT_IN[name]
    pieces = re.split(rf"^ *({'|'.join(HEADINGS)}):", type(task).__doc__, flags=re.M)
    title, *texts = (" ".join(piece.split()) for piece in pieces)
    facts = "".join(f"- **{HEADINGS[h]}:** {text}\n" for h, text in zip(texts[::2], texts[1::2], strict=True))
    level = max(level for level in SHOWN_LEVELS if name in SUITE.options({"level": level}).tasks)
    question = asked[level][name]
    return (
        f"### `{name}`\n\n{title}\n\n{facts}- **Atoms:** {', '.join(SUITE.atoms[name])}.\n\n"
        f"At level {level}, where the answer is `{question['truth']}`:\n\n{quoted(task.text(question))}"
    )


def page() -> str:
    setups = {
        level: SUITE.setup(SUITE.options({"level": level, "questions": 1}), SEED) for level in SHOWN_LEVELS
    }
    asked = {level: {q["task"]: q for q in setup["questions"]} for level, setup in setups.items()}
    cards = (card(name, asked) for name in BUILT_IN)
    return "\n".join([INTRODUCTION, *map(opening, SHOWN_LEVELS), "## Tasks\n", *cards])


if __name__ == "__main__":
    for level in SHOWN_LEVELS:
        strip(level).save(GENERATED / "images" / f"rooms-level-{level}.webp", quality=85)
    (GENERATED / "rooms-gallery.md").write_text(page(), encoding="utf-8")
