"""The options of the rooms suite, and what its presets make of a seed."""

import math
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, ValidationInfo, field_validator, model_validator

from spatialkit.core.episode import Json
from spatialkit.core.errors import InputError
from spatialkit.core.settings import Settings
from spatialkit.suites.rooms.levels import LEVELS, LOOKS_PER_OBJECT, SIZES, Dials, dials_of
from spatialkit.suites.rooms.questions.catalogue import BUILT_IN, question_type
from spatialkit.suites.rooms.questions.fair import Asking
from spatialkit.suites.rooms.world.generate import Layout
from spatialkit.suites.rooms.world.scene import Scene
from spatialkit.suites.rooms.world.scene_input import read_scene

Probe = Literal["global", "local", "fog"]
MAX_ROOMS_ACROSS = 8
GRID_SIZES = ((2, 2), (3, 2), (4, 2), (3, 3), (4, 3), (4, 4))
GRID_OBJECTS = (3, 4, 5, 6, 7, 8)
GRID_KINDS = len(GRID_SIZES) * len(GRID_OBJECTS)  # three seeds of each are the 108 scenarios
_LAYOUT_FIELDS = ("rooms", "objects_per_room", "room_size", "placement", "room_shapes", "loops")


class RoomsOptions(Settings):
    """The options of the rooms suite."""

    level: Annotated[int, Field(ge=0, lt=len(LEVELS))] = 0
    preset: Literal["paper", "grid"] = "paper"
    rooms: int | tuple[int, int] | None = None
    objects_per_room: Annotated[int, Field(ge=2)] | None = None
    room_size: Annotated[int, Field(ge=3, le=30)] | None = None
    max_turns: Annotated[int, Field(ge=1, le=1000)] | None = None
    scene: str | Json | None = None
    world: Literal["text", "vision", "both"] = "text"
    renderer: Literal["mujoco", "tdw", "dataset"] = "mujoco"
    image_size: Annotated[int, Field(ge=128, le=2048)] | None = None
    mode: Literal["active", "passive", "described"] = "active"
    proxy: Literal["strategist", "scout", "random"] | None = None
    probes: tuple[Probe, ...] = get_args(Probe)
    probe_every: Annotated[int, Field(ge=1)] = 1
    probe_style: Literal["aside", "inline"] = "aside"
    questions: Annotated[int, Field(ge=0, le=100)] = 3
    ask_every: Annotated[int, Field(ge=1)] | None = None  # turns; the questions are also asked on the way
    scaffold: Literal["none", "true_map", "own_map", "map_first"] = "none"
    revision: bool = False
    revision_prompt: Literal["facts", "vague", "distrust", "differences"] = "facts"
    tolerance: Annotated[int, Field(ge=0)] = 1
    tasks: tuple[str, ...] | None = None  # question types
    # These, the sizes, `max_turns` and `tasks` are the dials. None means as the level has it.
    placement: Literal["lattice", "free", "scattered"] | None = None
    room_shapes: Literal["equal", "varied"] | None = None
    loops: Annotated[int, Field(ge=0)] | None = None
    pair_lines: bool | None = None
    allow_query: bool | None = None
    floor_lines: bool | None = None
    fair_questions: bool | None = None
    close_calls: Annotated[int, Field(ge=1, le=50)] | None = None
    question_steps: Annotated[int, Field(ge=1, le=8)] | None = None
    partial_credit: bool | None = None

    @model_validator(mode="before")
    @classmethod
    def _other_spellings(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        return {name: _respelled(str(name).strip().lower(), value) for name, value in data.items()}

    @field_validator("rooms", mode="before")
    @classmethod
    def _room_count(cls, value: Any) -> Any:
        if isinstance(value, str) and re.fullmatch(r"(?i)\s*\d{1,9}(\s*[x×,]\s*\d{1,9})?\s*", value):
            numbers = [int(number) for number in re.findall(r"\d+", value)]
            value = numbers if len(numbers) == 2 else numbers[0]
        is_pair = isinstance(value, list | tuple) and len(value) == 2
        most = MAX_ROOMS_ACROSS if is_pair else MAX_ROOMS_ACROSS**2
        numbers = value if is_pair else [value]
        if value is not None and not all(number in range(1, most + 1) for number in numbers):
            raise ValueError(
                f"needs a count from 1 to {MAX_ROOMS_ACROSS**2}, or (columns, rows) of up to "
                f"{MAX_ROOMS_ACROSS} each, not {value!r:.60}"
            )
        return value

    @field_validator("scene", mode="before")
    @classmethod
    def _path_or_scene(cls, value: Any) -> Any:
        if value is None or isinstance(value, str | os.PathLike):
            return value and os.fspath(value)
        try:
            return read_scene(value, "").to_dict()
        except InputError as fault:
            raise ValueError(str(fault).removeprefix(": ")) from None

    @field_validator("probes")
    @classmethod
    def _in_order(cls, value: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(probe for probe in get_args(Probe) if probe in value)

    @field_validator("tasks", mode="before")
    @classmethod
    def _known_tasks(cls, value: Any, info: ValidationInfo) -> Any:
        """In a fixed order, so that equal sets are one condition."""
        if not isinstance(value, str | list | tuple | set):
            return value
        given = re.findall(r"[^\s,]+", value) if isinstance(value, str) else value
        names = {question_type(str(name).strip().lower()).name for name in given}
        if not names:
            raise ValueError("needs at least one question type. For none, set questions=0")
        if names == set(LEVELS[info.data.get("level", 0)].tasks):
            return None
        return (*(name for name in BUILT_IN if name in names), *sorted(names - BUILT_IN.keys()))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        given = [name for name in _LAYOUT_FIELDS if getattr(self, name) is not None]
        if self.scene is not None and given:
            raise ValueError(f"{given[0]}: is set by `scene`, so leave it out")
        if self.layout(0).room_count == 1 and self.objects_per_room == 2:
            raise ValueError("objects_per_room: the questions need at least 3 objects in all")
        layout = self.layout(0)  # the smallest of a preset
        if self.loops and self.loops > layout.loops:
            raise ValueError(
                f"loops: {layout.room_count} {self.dials.room_shapes} rooms can have {layout.loops} at most, "
                f"not {self.loops}"
            )
        if self.floor_lines and self.world != "text" and self.renderer == "dataset":
            raise ValueError("floor_lines: the authors' images have none")
        if self.revision and self.mode != "active":
            raise ValueError(
                f"revision: continues an active episode, so it cannot go with mode={self.mode!r}"
            )
        if self.ask_every and (self.mode != "active" or self.scaffold in ("true_map", "own_map")):
            other = f"mode={self.mode!r}" if self.mode != "active" else f"scaffold={self.scaffold!r}"
            raise ValueError(f"ask_every: asks in the middle of exploring, so it cannot go with {other}")
        if self.ask_every and not self.questions:
            raise ValueError("ask_every: has no effect with questions=0")
        if self.revision_prompt != "facts" and not self.revision:
            raise ValueError("revision_prompt: has no effect without revision=True")
        if "global" not in self.probes and (self.scaffold == "own_map" or self.probe_style == "inline"):
            needy = "scaffold: own_map" if self.scaffold == "own_map" else "probe_style: inline"
            raise ValueError(f"{needy} needs 'global' among the probes")
        if self.world != "text" and self.renderer == "dataset" and not isinstance(self.scene, str):
            raise ValueError("renderer: dataset needs `scene` to name a folder with the authors' images")
        return self

    @property
    def picture_size(self) -> int:
        return self.image_size or (384 if self.renderer == "dataset" else 512)

    @property
    def guide(self) -> str:
        """The proxy of the passive mode."""
        return self.proxy or ("scout" if self.world == "vision" else "strategist")

    @property
    def dials(self) -> Dials:
        return dials_of(vars(self))

    @property
    def asking(self) -> Asking:
        return asking_of(vars(self))

    def layout(self, seed: int) -> Layout:
        return layout_of(vars(self), seed)

    def scenario(self, seed: int) -> str | None:
        """The name of a grid scenario, such as "4x3-5-2": columns x rows, objects a room, and variant."""
        layout = self.layout(seed)
        if self.preset != "grid" or self.scene or layout.varied or isinstance(layout.rooms, int):
            return None
        return f"{layout.rooms[0]}x{layout.rooms[1]}-{layout.objects_per_room}-{seed // GRID_KINDS + 1}"

    def budget(self, scene: Scene) -> int:
        """At level 0, the paper's 20 turns, or from 30 for 4 rooms to 80 for 16, and on at that rate."""
        rooms = len(scene.floor)
        if self.level and not self.max_turns:
            return 1 + 3 * rooms + round(LOOKS_PER_OBJECT[self.level] * len(scene.objects))
        if self.max_turns or (self.preset == "paper" and rooms <= 4):
            return self.max_turns or 20
        return 30 + math.ceil(max(0, rooms - 4) * 50 / 12)


def _respelled(name: str, value: Any) -> Any:
    if name == "scaffold" and value is None:
        return "none"
    if name == "probes" and (value is None or isinstance(value, str)):
        return [probe for probe in re.findall(r"[^\s,]+", value or "") if probe.lower() != "none"]
    return value


def asking_of(options: Mapping[str, Any]) -> Asking:
    dials = dials_of(options)
    return Asking(dials.fair_questions, dials.close_calls, dials.question_steps, dials.partial_credit)


def layout_of(options: Mapping[str, Any], seed: int) -> Layout:
    """The sizes are the level's, unless the grid preset or an option sets them."""
    dials = dials_of(options)
    preset = Layout(dials.rooms, dials.objects_per_room, dials.room_size)
    if options["preset"] == "grid":
        objects, size = divmod(seed % GRID_KINDS, len(GRID_SIZES))
        preset = Layout(GRID_SIZES[size], GRID_OBJECTS[objects], 8, lattice=True, allow_collinear=True)
    sizes: Json = {name: value for name in SIZES if (value := options[name])}
    if isinstance(sizes.get("rooms"), list):  # as a record holds columns and rows
        sizes["rooms"] = tuple(sizes["rooms"])
    layout = replace(
        preset,
        free=dials.placement != "lattice",
        scattered=dials.placement == "scattered",
        varied=dials.room_shapes == "varied",
        **sizes,
    )
    return replace(layout, loops=min(dials.loops, layout.most_loops))


def trial_layout(options: Mapping[str, Any], seed: int, scene: Scene) -> Layout:
    """The layout on which guesses are tried. For a given scene, it is the paper's with as many rooms."""
    return Layout(rooms=len(scene.floor)) if options["scene"] else layout_of(options, seed)
