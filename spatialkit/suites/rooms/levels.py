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
    """The dials by which a scene is generated."""

    rooms: int | tuple[int, int] = dial(3, 3, 3, 4, 3, 3, sets="n_rooms")  # a count, or (columns, rows)
    objects_per_room: int = dial(4, 4, 4, 6, 7, 11, ge=2)
    room_size: int = dial(6, 6, 7, 10, 17, 26, ge=3, le=30)
    placement: Literal["lattice", "free", "scattered"] = dial("lattice", "free", "free", "free", "scattered")
    room_shapes: Literal["equal", "varied"] = dial("equal", "equal", "varied")
    loops: int = dial(0, 0, 1, 2, 1, 1, ge=0)  # doors beyond those that connect the rooms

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
    """The dials by which questions are drawn and scored."""

    fair_questions: bool = dial(False, True, no_effect_on=ONLY_THE_SCORE)
    question_steps: int = dial(2, 2, 2, 3, 4, 6, ge=1, le=8, no_effect_on=ONLY_THE_SCORE)
    close_calls: int = dial(1, 1, 1, 3, 8, 16, ge=1, le=50)  # how many each question is chosen from
    partial_credit: bool = dial(True, True, True, False)


class Rules(QuestionSettings, SceneDials):
    """The options that decide what an agent may do, and what it is told and shown."""

    world: Literal["text", "vision", "both"] = "text"
    renderer: Literal["mujoco", "tdw", "dataset"] = option("mujoco", only_if=WITH_PICTURES)
    pair_lines: bool = dial(True, True, False)
    allow_query: bool = dial(True, True, False)
    floor_lines: bool = dial(True, True, True, False, only_if=WITH_PICTURES)
    wording: Literal["original", "revised"] = dial("original", "revised")
    strategy: Literal["vote", "survey"] = dial("vote", "survey")  # how `strategist` chooses its views
    # Turns beyond those of one look round every room. None gives the paper's budget.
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
