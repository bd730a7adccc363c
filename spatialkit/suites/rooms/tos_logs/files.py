"""The parts of the authors' log files that are read. Other keys are ignored."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from spatialkit.core.episode import Json
from spatialkit.core.files import read_json_file
from spatialkit.core.headings import nearest_heading
from spatialkit.suites.rooms.world.scene import Cell, Pose, Scene
from spatialkit.suites.rooms.world.scene_input import Foreign, read_scene

MAX_LOG_BYTES = 500_000_000  # a log repeats the whole scene many times a turn


class _Logged(Foreign):
    """A part of a log."""

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, data: Any) -> Any:
        """The logs write an absent record as null or as {}."""
        if not isinstance(data, Mapping):
            return data
        return {name: value for name, value in data.items() if value not in (None, {})}


class Thing(_Logged):
    """An object or a door as logged."""

    name: str = ""
    pos: Cell
    ori: tuple[float, float]
    has_orientation: bool = True

    @property
    def pose(self) -> Pose:
        return Pose(self.pos, nearest_heading(*self.ori))


class Agent(Thing):
    """The agent as logged."""

    init_pos: Cell
    init_ori: tuple[float, float]


class Room(_Logged):
    """A whole scene as logged."""

    mask: list[list[int]]
    objects: list[Thing]
    gates: list[Thing] = Field(default_factory=list)

    def scene(self, start: Agent, source: Path) -> Scene:
        scene = {
            "mask": self.mask,
            "objects": [
                {"name": o.name, "position": o.pos, "facing": o.pose.facing if o.has_orientation else None}
                for o in self.objects
            ],
            "doors": [{"name": door.name, "position": door.pos} for door in self.gates],
            "agent": {"position": start.init_pos, "facing": nearest_heading(*start.init_ori)},
        }
        return read_scene(scene, str(source))


class _Prompting(_Logged):
    """The logged settings of the prompts."""

    enable_think: bool = True


class _Condition(_Logged):
    """The logged settings of the observations."""

    render_mode: Literal["text", "vision"]
    exp_type: Literal["active", "passive"]
    proxy_agent: str | None = None
    prompt_config: _Prompting = _Prompting()


class State(_Logged):
    """The file that holds an episode's scene and settings."""

    observation_config: _Condition
    room_dict: Room
    agent_dict: Agent
    seed: Annotated[int, Field(ge=0)]


class _Probe(_Logged):
    """The logged reply to one probe."""

    original_response: str | None = None


class _Exploring(_Logged):
    """The log of an exploring turn."""

    information_gain: float | None = None
    is_action_fail: bool | None = None
    all_candidate_coords: list[Cell] = Field(default_factory=list)
    all_correct_coords: list[Cell] = Field(default_factory=list)


class _Change(_Logged):
    """One logged change of the revision phase."""

    name: str
    pos: bool = False
    ori: bool = False


class _Revising(_Logged):
    """The log of a turn of the revision phase."""

    room_state: Room | None = None
    agent_state: Thing | None = None
    reported_changes: list[_Change] | None = None
    f1_overall: float | None = None
    cogmap_log: _Probe = _Probe()


class _Info(_Logged):
    """The logged remarks on a turn."""

    is_valid_action: bool | None = None


class LoggedTurn(_Logged):
    """One turn as logged."""

    user_message: str = ""
    assistant_raw_message: str = ""
    is_last_exp: bool = False
    agent_state: Thing | None = None
    info: _Info = _Info()
    exploration_log: _Exploring = _Exploring()
    false_belief_log: _Revising = _Revising()
    cogmap_log: Json = Field(default_factory=dict)

    def probe(self, name: str) -> str | None:
        found = self.cogmap_log.get(name)
        text = found.get("original_response") if isinstance(found, dict) else None
        return text if isinstance(text, str) else None

    @property
    def is_last(self) -> bool:
        return self.is_last_exp or self.false_belief_log.f1_overall is not None


class _Item(_Logged):
    """A question's text and truth as logged."""

    question: str = ""
    answer: Any = None


class _Evaluation(_Logged):
    """A question's answer and score as logged."""

    user_answer: str = ""
    score: bool | Annotated[float, Field(ge=0, le=1)] | None = None
    evaluation_data: _Item = _Item()


class LoggedQuestion(_Logged):
    """One question as logged."""

    evaluation_log: _Evaluation


class LoggedMessage(_Logged):
    """One message of the conversation as logged."""

    role: str
    content: str = ""


def read_log(path: Path, missing: Any = None) -> Any:
    return read_json_file(path, MAX_LOG_BYTES) if missing is None or path.exists() else missing
