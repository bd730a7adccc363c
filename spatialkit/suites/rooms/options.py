"""The options of the rooms suite, and what its presets make of a seed."""

import math
import os
import re
from collections.abc import Mapping
from typing import Any, Literal, Self, get_args

from pydantic import Field, field_validator, model_validator

from spatialkit.core.episode import Json
from spatialkit.core.errors import InputError
from spatialkit.core.options import LevelledSettings, dial, option, unchecked
from spatialkit.suites.rooms.levels import (
    ONLY_THE_SCORE,
    PICTURE_LEVELS,
    WITH_PICTURES,
    QuestionSettings,
    Rules,
    SceneDials,
)
from spatialkit.suites.rooms.questions.base import QuestionType
from spatialkit.suites.rooms.questions.catalogue import BUILT_IN, PAPER_TASKS, question_type
from spatialkit.suites.rooms.world.generate import Layout
from spatialkit.suites.rooms.world.scene import Scene
from spatialkit.suites.rooms.world.scene_input import read_scene

Probe = Literal["global", "local", "fog"]
GRID_SIZES = ((2, 2), (3, 2), (4, 2), (3, 3), (4, 3), (4, 4))
GRID_OBJECTS = (3, 4, 5, 6, 7, 8)
GRID_KINDS = len(GRID_SIZES) * len(GRID_OBJECTS)  # three seeds of each are the 108 scenarios
SIZES = ("rooms", "objects_per_room", "room_size")  # the grid preset has its own for each seed

_NINE, _ALL = tuple(PAPER_TASKS), tuple(BUILT_IN)
# A rough map often answers the other four.
_EXACTING = tuple(name for name in _ALL if name not in ("direction", "perc.dec", "view2act", "ment.rot"))
_NOTHING = ("world", "score", "beliefs", "revision")  # it changes only how much is measured


class RoomsOptions(Rules, LevelledSettings):
    """The options of the rooms suite. Most of its dials are declared in `levels`.

    Attributes:
        preset: `grid` gives 108 scenarios on seeds 0 to 107: three scenes each of 2x2, 3x2, 4x2, 3x3, 4x3 and
            4x4 rooms of side 8, with 3 to 8 objects a room. The column `scenario` names them.
        max_turns: The budget of turns, in place of the one that `looks_per_object` gives.
        scene: Your own scene: a dict, a JSON file, one of the authors' `runNN` folders, or their parent, in
            which case the seed is the run's number. A level then sets only the rules and questions.
        image_size: The side of each picture. By default it is 512 pixels, or 384 for `dataset`.
        mode: In `passive` the agent reads a proxy's transcript. In `described` it is told the scene.
        proxy: The explorer that a passive agent follows. It is `scout` by default in the vision world.
        probes: `global` asks for the whole map, `local` for the latest view in the agent's frame, and `fog`
            for the lettered cells of a floor plan that it has not seen. `[]` asks for none.
        probe_every: Probe after every so many turns. The final map and revision maps are always asked.
        probe_style: With `inline`, the map comes with each action and stays in the history. It is scored as
            the belief after the previous turn.
        questions: The number of questions of each task. With 0, an episode has no `score`.
        ask_every: Also ask the questions after every so many turns, on a copy of the conversation. The agent
            still expects its whole budget. `turns.question_score` has the results.
        scaffold: What comes before each question: the true map, the agent's own, or with `map_first` a map
            that the agent writes in the same reply.
        revision: Add a phase in which four objects have changed. It needs the active mode.
        revision_prompt: `facts` says that four objects changed, and `vague` that something did. `distrust`
            tells the agent to doubt its old map, and `differences` to list them first.
        tolerance: A believed position is right if it is within this many cells in x and in y.
        tasks: The types of question to ask, which may include a plug-in's.
    """

    preset: Literal["paper", "grid"] = "paper"
    max_turns: int | None = Field(None, ge=1, le=1000)
    scene: str | Json | None = option(None, may_be_path=True)
    image_size: int | None = option(None, ge=128, le=2048, only_if=WITH_PICTURES)
    mode: Literal["active", "passive", "described"] = "active"
    proxy: Literal["strategist", "scout", "random"] = dial("strategist", only_if={"mode": ("passive",)})
    probes: tuple[Probe, ...] = option(get_args(Probe), no_effect_on=_NOTHING)
    probe_every: int = option(1, ge=1, no_effect_on=("world", "score"))
    probe_style: Literal["aside", "inline"] = option("aside", no_effect_on=("world",))
    questions: int = option(3, ge=0, le=100, no_effect_on=_NOTHING)
    ask_every: int | None = option(None, ge=1, no_effect_on=_NOTHING)
    scaffold: Literal["none", "true_map", "own_map", "map_first"] = option("none", no_effect_on=("world",))
    revision: bool = option(False, no_effect_on=("score", "beliefs", "revision"))
    revision_prompt: Literal["facts", "vague", "distrust", "differences"] = option(
        "facts", no_effect_on=("score", "beliefs")
    )
    tolerance: int = option(1, ge=0, no_effect_on=("world",))
    tasks: tuple[str, ...] = dial(
        *(_NINE, _NINE, _ALL, _ALL, _ALL, _EXACTING),
        no_effect_on=ONLY_THE_SCORE,
        plugins=(QuestionType.extension_kind, BUILT_IN),
    )

    @classmethod
    def at_level(cls, options: Mapping[str, Any]) -> Json:
        """A dial is None where it does not apply, or where the scene or the seed decides it."""
        dials = super().at_level(options)
        if options["world"] != "text":
            dials |= PICTURE_LEVELS.get(options["level"], {})
            dials["floor_lines"] &= options["renderer"] != "dataset"
        if options["scene"] is not None:
            dials |= dict.fromkeys(SceneDials.model_fields)
        elif options["preset"] == "grid":
            dials |= dict.fromkeys(SIZES)
        if options["mode"] != "passive":
            dials["proxy"] = None
        elif options["world"] == "vision":
            dials["proxy"] = "scout"
        return dials

    @classmethod
    def _implied_by_id(cls, options: Mapping[str, Any]) -> Json:
        return {"tasks": list(super().at_level(options)["tasks"])}

    @model_validator(mode="before")
    @classmethod
    def _other_spellings(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        return {name: _respelled(str(name).strip().lower(), value) for name, value in data.items()}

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
    def _known_tasks(cls, value: Any) -> Any:
        """Put the names in a fixed order, so that equal sets are one condition."""
        if not isinstance(value, str | list | tuple | set):
            return value
        given = re.findall(r"[^\s,]+", value) if isinstance(value, str) else value
        names = {question_type(str(name).strip().lower()).name for name in given}
        if not names:
            raise ValueError("needs at least one question type. For none, set questions=0")
        return (*(name for name in BUILT_IN if name in names), *sorted(names - BUILT_IN.keys()))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self._check_layout()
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

    def _check_layout(self) -> None:
        given = [name for name in SceneDials.model_fields if name in self.model_fields_set]
        if self.scene is not None and given:
            raise ValueError(f"{given[0]}: is set by `scene`, so leave it out")
        if not given:
            return
        layout = self.layout(0)  # the smallest of a preset
        if layout.room_count == 1 and self.objects_per_room == 2:
            raise ValueError("objects_per_room: the questions need at least 3 objects in all")
        if "loops" in given and self.loops > layout.loops:
            raise ValueError(
                f"loops: {layout.room_count} {self.room_shapes} rooms can have {layout.loops} at most, "
                f"not {self.loops}"
            )

    @property
    def picture_size(self) -> int:
        return self.image_size or (384 if self.renderer == "dataset" else 512)

    @property
    def question_settings(self) -> QuestionSettings:
        return unchecked(QuestionSettings, vars(self))

    def layout(self, seed: int) -> Layout:
        """What a seed's scene is generated by, if there is no `scene`. It has as many loops as fit."""
        values = {name: value for name, value in vars(self).items() if value is not None}
        if self.preset == "grid":
            objects, size = divmod(seed % GRID_KINDS, len(GRID_SIZES))
            sizes = {"rooms": GRID_SIZES[size], "objects_per_room": GRID_OBJECTS[objects], "room_size": 8}
            values = sizes | {"lattice": True, "allow_collinear": True} | values
        layout = unchecked(Layout, values)
        return layout.model_copy(update={"loops": min(layout.loops, layout.most_loops)})

    def trial_layout(self, seed: int, scene: Scene) -> Layout:
        """The layout on which guesses are tried. For a given scene, it is the paper's with as many rooms."""
        return unchecked(Layout, {"rooms": len(scene.floor)}) if self.scene else self.layout(seed)

    def scenario(self, seed: int) -> str | None:
        """The name of a grid scenario, such as "4x3-5-2": columns x rows, objects a room, and variant."""
        if self.preset != "grid" or self.scene:
            return None
        layout = self.layout(seed)
        if layout.varied or isinstance(layout.rooms, int):
            return None
        return f"{layout.rooms[0]}x{layout.rooms[1]}-{layout.objects_per_room}-{seed // GRID_KINDS + 1}"

    def budget(self, scene: Scene) -> int:
        """The turns for exploring. The paper has 20, or from 30 for 4 rooms to 80 for 16."""
        rooms = len(scene.floor)
        if self.max_turns:
            return self.max_turns
        if self.looks_per_object is not None:
            return 1 + 3 * rooms + round(self.looks_per_object * len(scene.objects))
        if self.preset == "paper" and rooms <= 4:
            return 20
        return 30 + math.ceil(max(0, rooms - 4) * 50 / 12)


def _respelled(name: str, value: Any) -> Any:
    if name == "scaffold" and value is None:
        return "none"
    if name == "probes" and (value is None or isinstance(value, str)):
        return [probe for probe in re.findall(r"[^\s,]+", value or "") if probe.lower() != "none"]
    return value
