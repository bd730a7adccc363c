"""The dials of the rooms suite, each with its value at levels 0 to 5. Level 0 is the paper's task."""

import re
from typing import Any, Literal

from pydantic import field_validator

from spatialkit.core.options import dial, option
from spatialkit.core.settings import Settings

MAX_ROOMS_ACROSS = 8
ONLY_THE_SCORE = ("world", "beliefs", "revision")  # what an option of the questions has no effect on
WITH_PICTURES = {"world": ("vision", "both")}

# With pictures the rooms stay small, as what stands 20 cells away would test eyesight.
PICTURE_LEVELS: dict[int, dict[str, Any]] = {
    3: {"rooms": 4, "room_size": 7, "objects_per_room": 4, "loops": 1, "placement": "free"},
    4: {"rooms": 4, "room_size": 8, "objects_per_room": 5, "loops": 1, "placement": "free"},
    5: {"rooms": 4, "room_size": 10, "objects_per_room": 6, "loops": 2, "placement": "free"},
}


class SceneDials(Settings):
    """The dials by which a scene is generated.

    Attributes:
        rooms: A count up to 64, or (columns, rows) up to 8 by 8.
        objects_per_room: The number of objects in each room. Dials that leave no possible scene are refused.
        room_size: The side of a room, in cells.
        placement: `lattice` puts objects mostly on every second cell. `free` puts them anywhere, so long as
            the words of all possible views fix every cell. `scattered` is like `free`, but each is over 4
            cells from all else in its room, and shares no row, column or diagonal with it.
        room_shapes: `varied` gives oblong rooms whose sides are within 2 of `room_size`, with up to 2 objects
            more or fewer.
        loops: The number of doors beyond those that connect the rooms.
    """

    rooms: int | tuple[int, int] = dial(3, 3, 3, 4, 3, 3, sets="n_rooms")
    objects_per_room: int = dial(4, 4, 4, 6, 7, 11, ge=2)
    room_size: int = dial(6, 6, 7, 10, 17, 26, ge=3, le=30)
    placement: Literal["lattice", "free", "scattered"] = dial("lattice", "free", "free", "free", "scattered")
    room_shapes: Literal["equal", "varied"] = dial("equal", "equal", "varied")
    loops: int = dial(0, 0, 1, 2, 1, 1, ge=0)

    @field_validator("rooms", mode="before")
    @classmethod
    def _room_count(cls, value: Any) -> Any:
        if isinstance(value, str) and re.fullmatch(r"(?i)\s*\d{1,9}(\s*[x×,]\s*\d{1,9})?\s*", value):
            numbers = [int(number) for number in re.findall(r"\d+", value)]
            value = numbers if len(numbers) == 2 else numbers[0]
        is_pair = isinstance(value, list | tuple) and len(value) == 2
        most = MAX_ROOMS_ACROSS if is_pair else MAX_ROOMS_ACROSS**2
        if not all(number in range(1, most + 1) for number in (value if is_pair else [value])):
            raise ValueError(
                f"needs a count from 1 to {MAX_ROOMS_ACROSS**2}, or (columns, rows) of up to "
                f"{MAX_ROOMS_ACROSS} each, not {value!r:.60}"
            )
        return value


class QuestionSettings(Settings):
    """The dials by which questions are drawn and scored.

    Attributes:
        fair_questions: Each question has one right answer, and no observation states that answer.
        question_steps: The number of swaps and moves in `move2view`.
        close_calls: Each question is chosen from up to this many, as the one that maps with things one cell
            out get wrong most often.
        partial_credit: Without it, an answer that would score below 1 scores 0.
    """

    fair_questions: bool = dial(False, True, no_effect_on=ONLY_THE_SCORE)
    question_steps: int = dial(2, 2, 2, 3, 4, 6, ge=1, le=8, no_effect_on=ONLY_THE_SCORE)
    close_calls: int = dial(1, 1, 1, 3, 8, 16, ge=1, le=50)
    partial_credit: bool = dial(True, True, True, False)


class Rules(QuestionSettings, SceneDials):
    """The options that decide what an agent may do, and what it is told and shown.

    Attributes:
        world: Whether a view is given in words, as a picture, or as both.
        renderer: What draws the pictures. `dataset` reads the Theory of Space authors' images.
        pair_lines: Whether a text view also relates things that are at most 2 cells apart.
        allow_query: Without it, `Query` uses a turn and tells nothing.
        floor_lines: Whether pictures mark the cells. Without them, the briefing states the projection.
        wording: `revised` corrects the known faults of level 0's prompts, and explains more fully.
        strategy: How the agent `strategist` chooses its views. With `survey` it takes the view that best
            tells apart the scenes that still fit.
        looks_per_object: The budget is one turn, three for each room, and this many for each object. With
            None it is the paper's: 20 turns, or more for the `grid` preset and for over 4 rooms.
    """

    world: Literal["text", "vision", "both"] = "text"
    renderer: Literal["mujoco", "tdw", "dataset"] = option("mujoco", only_if=WITH_PICTURES)
    pair_lines: bool = dial(True, True, False)
    allow_query: bool = dial(True, True, False)
    floor_lines: bool = dial(True, True, True, False, only_if=WITH_PICTURES)
    wording: Literal["original", "revised"] = dial("original", "revised")
    strategy: Literal["vote", "survey"] = dial("vote", "survey")
    looks_per_object: float | None = dial(None, 0.8, 0.8, 0.7, 0.8, 0.8, ge=0, le=10)

    @property
    def in_words(self) -> bool:
        """Whether views are described in text. They may be pictures too."""
        return self.world != "vision"

    @property
    def exact_cells(self) -> bool:
        """Whether views are pictures from a known camera. That of the authors' images is not stated."""
        return self.world != "text" and self.renderer != "dataset"


PAPER_QUESTIONS = QuestionSettings()
PAPER_RULES = Rules()
