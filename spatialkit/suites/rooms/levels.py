"""The levels of the rooms suite: each is a bundle of dials, and each dial is an option too."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from spatialkit.suites.rooms import prompts
from spatialkit.suites.rooms.questions.catalogue import BUILT_IN, PAPER_TASKS
from spatialkit.suites.rooms.world.rules import Rules


@dataclass(frozen=True)
class Dials:
    """What makes an episode hard. The defaults are the paper's, and each field is an option."""

    rooms: int | tuple[int, int] = 3
    objects_per_room: int = 4
    room_size: int = 6
    placement: str = "lattice"
    room_shapes: str = "equal"
    loops: int = 0
    pair_lines: bool = True
    allow_query: bool = True
    floor_lines: bool = True
    tasks: tuple[str, ...] = tuple(PAPER_TASKS)
    fair_questions: bool = False
    close_calls: int = 1
    question_steps: int = 2
    partial_credit: bool = True


_FORGIVING = ("direction", "perc.dec", "view2act", "ment.rot")  # a rough map often answers these
# What each level changes in the one before.
_CHANGES: tuple[dict[str, Any], ...] = (
    {"placement": "free", "fair_questions": True},
    {"room_shapes": "varied", "room_size": 7, "loops": 1, "tasks": tuple(BUILT_IN)}
    | {"pair_lines": False, "allow_query": False},
    {"rooms": 4, "room_size": 10, "objects_per_room": 6, "loops": 2, "floor_lines": False}
    | {"partial_credit": False, "close_calls": 3, "question_steps": 3},
    {"rooms": 3, "room_size": 17, "objects_per_room": 7, "loops": 1, "placement": "scattered"}
    | {"close_calls": 8, "question_steps": 4},
    {"room_size": 26, "objects_per_room": 11, "close_calls": 16, "question_steps": 6}
    | {"tasks": tuple(name for name in BUILT_IN if name not in _FORGIVING)},
)
LEVELS = [Dials()]
for _changes in _CHANGES:
    LEVELS.append(replace(LEVELS[-1], **_changes))
# With pictures the rooms stay small, as what stands 20 cells away would test eyesight.
_WITH_PICTURES: dict[int, dict[str, Any]] = {
    3: {"rooms": 4, "room_size": 7, "objects_per_room": 4, "loops": 1, "placement": "free"},
    4: {"rooms": 4, "room_size": 8, "objects_per_room": 5, "loops": 1, "placement": "free"},
    5: {"rooms": 4, "room_size": 10, "objects_per_room": 6, "loops": 2, "placement": "free"},
}
PICTURE_LEVELS = [replace(dials, **_WITH_PICTURES.get(level, {})) for level, dials in enumerate(LEVELS)]
# Turns for each object, beyond those of one look round every room. Level 0 has the paper's budget.
LOOKS_PER_OBJECT = {1: 0.8, 2: 0.8, 3: 0.7, 4: 0.8, 5: 0.8}

SIZES = ("rooms", "objects_per_room", "room_size")
DIALS = tuple(field.name for field in fields(Dials) if field.name not in SIZES)


def dials_of(options: Mapping[str, Any]) -> Dials:
    """The level's dials, but for those that are given. `options` may be those of an older record."""
    given = {name: value for name in (*SIZES, *DIALS) if (value := options.get(name)) is not None}
    levels = LEVELS if options["world"] == "text" else PICTURE_LEVELS
    return replace(levels[int(options.get("level", 0))], **given)


def rules_of(options: Mapping[str, Any]) -> Rules:
    """`options` are as a record holds them."""
    dials, generated = dials_of(options), options.get("scene") is None
    scattered = generated and dials.placement == "scattered"
    notes = {
        prompts.VARIED_ROOMS: generated and dials.room_shapes == "varied",
        prompts.LOOPS: generated and dials.loops,
        prompts.FREE_PLACEMENT: generated and dials.placement == "free",
        prompts.SCATTERED: scattered,
        prompts.CLOSE_CALLS: dials.close_calls > 1,
        prompts.NO_PARTIAL_CREDIT: not dials.partial_credit,
    }
    return Rules(
        options.get("level", 0),
        dials.pair_lines,
        dials.allow_query,
        dials.floor_lines,
        # The authors' images have no floor lines, and their camera is not stated.
        exact_cells=options["world"] != "text" and options["renderer"] != "dataset",
        scattered=scattered,
        notes=tuple(note for note, applies in notes.items() if applies),
    )
