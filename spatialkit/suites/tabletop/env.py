"""The loop of a tabletop episode: a briefing, then one call and one picture a step."""

from typing import Any

import gymnasium
from gymnasium.error import ResetNeeded

from spatialkit.core.episode import Json
from spatialkit.core.errors import SpatialkitError
from spatialkit.core.messages import Pixels
from spatialkit.core.parsing import ANSWER_LABEL
from spatialkit.core.spaces import AnyText, observation_space
from spatialkit.suites.tabletop import tools
from spatialkit.suites.tabletop.levels import LEVELS, Dials
from spatialkit.suites.tabletop.options import BUDGET
from spatialkit.suites.tabletop.parsing import Unreadable, read_action
from spatialkit.suites.tabletop.physics.pose import CM
from spatialkit.suites.tabletop.physics.scene import GRID, IMAGE_SIZE, OBLIQUE_FOV
from spatialkit.suites.tabletop.physics.world import UnstableError, World
from spatialkit.suites.tabletop.pictures import picture
from spatialkit.suites.tabletop.tasks import get_task

_BRIEFING = """\
You work on a table that you see only through cameras.

Task: {instructions}

Tools:
{tools}

{names}

The world axes are fixed and right-handed: x and y lie along the table, and z points up from it. The arrows \
in the corner of a picture show them, where "out" points at the camera and "in" away from it. The lines on \
the table are {grid:g} cm apart, and the two dark ones cross at the origin. {cameras} The workspace is \
{workspace}. Pictures are {size} by {size} pixels.

Forces are limited. A motion stops where it meets something solid, nothing snaps into place, and you are not \
told when a motion stops short: only the pictures show it.

You have {budget} steps. Every reply uses one, valid or not. When they run out, the scene is scored as it \
stands. Think as you wish, then end each reply with exactly one call, like this:
{label} {example}"""
_SCALE_BAR = "A scale bar is true at the middle of the scene, and nearer things look larger."
_NO_SCALE_BAR = "Nearer things look larger."
_OBLIQUE = (
    f" The numbered cameras are fixed and upright, look along no axis, and span {OBLIQUE_FOV} degrees. The "
    "arrows show the axes as they run at the middle of the picture."
)


class NoEpisodeError(SpatialkitError, ResetNeeded):
    """`step` was called before `reset`, or after the episode's end."""


class TabletopEnv(gymnasium.Env[dict[str, Any], str]):
    """A tabletop task as a Gymnasium environment.

    With `images=False` nothing is rendered, and no OpenGL is needed.
    """

    def __init__(
        self, task: str, images: bool = True, budget: int = BUDGET, dials: Dials = LEVELS[0]
    ) -> None:
        self._task_type, self.images, self.dials = get_task(task, dials.variant), images, dials
        self.budget = self._task_type.budget(dials, budget)
        self.action_space = AnyText()
        self.observation_space = observation_space(IMAGE_SIZE, IMAGE_SIZE)
        self.steps, self.over = 0, True

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], Json]:
        super().reset(seed=seed)
        self.load(int(self.np_random.integers(2**31)) if seed is None else seed)
        return self.briefing(), {"steps": 0}

    def load(self, seed: int, state: Json | None = None) -> None:
        """Build a seed's world, at its start or in a state from `save`."""
        self.task = self._task_type(seed, self.dials)
        self.world = World(self.task.scene)
        self.tools: tuple[tools.Tool, ...] = (*self.task.tools(), tools.submit)
        self.steps, self.over = 0, False
        if state is None:
            self.task.prepare(self.world)
        else:
            self.restore(state)

    def save(self) -> Json:
        return {"steps": self.steps, "over": self.over, **self.world.save()}

    def restore(self, state: Json) -> None:
        self.steps, self.over = state["steps"], state["over"]
        self.world.restore(state)

    def briefing(self) -> dict[str, Any]:
        world, words = self.world, tools.choices(self.world)
        used = {name for tool in self.tools for name in tools.parameters(tool)}
        low, high = world.scene.workspace / CM
        text = _BRIEFING.format(
            instructions=self.task.stated(),
            tools="\n".join(
                f"- {tools.usage(tool)}: {tools.described(tool, world.scene.rings)}" for tool in self.tools
            ),
            names="\n".join(f"{kind.title()}s: {', '.join(words[kind])}." for kind in words if kind in used),
            grid=GRID / CM,
            cameras=(_SCALE_BAR if self.dials.scale_bar else _NO_SCALE_BAR)
            + (_OBLIQUE if self.dials.cameras == "oblique" else ""),
            workspace=", ".join(
                f"{axis} from {a:g} to {b:g} cm" for axis, a, b in zip("xyz", low, high, strict=True)
            ),
            size=IMAGE_SIZE,
            budget=self.budget,
            label=ANSWER_LABEL,
            example=tools.written(tools.look, world.camera) if tools.look in self.tools else "Submit()",
        )
        pictures: dict[str, Pixels] = {}
        if self.images:
            pictures = {f"camera {camera}": picture(world, camera) for camera in world.scene.cameras}
            state = world.save()
            pictures |= self.task.references(world)
            world.restore(state)
            text += f"\n\nThe pictures, in order: {'; '.join(pictures)}."
        return {"text": f"{text} The current camera is {world.camera}.", "images": tuple(pictures.values())}

    def step(self, action: str) -> tuple[dict[str, Any], float, bool, bool, Json]:
        """`info["ok"]` says that the call was valid, and nothing of whether a move went all the way."""
        if self.over:
            raise NoEpisodeError("No episode is under way. Call reset() first.")
        try:
            info, fault = self._carry_out(action)
            submitted = info["action"] == tools.written(tools.submit)
            self.steps += not submitted
            self.over = submitted or self.steps >= self.budget
            if self.over:
                self.task.finish(self.world)
            self.world.check_stable()
        except UnstableError:
            self.over = True
            raise
        reward = float(self.task.score(self.world)) if self.over else 0.0
        lines = [f"Invalid call, so nothing changed. {fault}"] if fault else []
        lines.append(f"Steps used: {self.steps} of {self.budget}.")
        lines.append(f"The picture is from camera {self.world.camera}.")
        lines += ["The episode is over."] if self.over else []
        images = (picture(self.world, self.world.camera),) if self.images else ()
        observation = {"text": " ".join(lines), "images": images}
        return observation, reward, submitted, self.over and not submitted, {**info, "steps": self.steps}

    def _carry_out(self, reply: str) -> tuple[Json, str]:
        before, call = self.world.save(), ""
        # Starting from the saved form makes a resumed episode the same, bit for bit, as an unbroken one.
        self.world.restore(before)
        try:
            action = read_action(reply, self.tools, tools.choices(self.world))
            call = str(action)
            action.tool(self.world, *action.arguments)
        except tools.InvalidCall as fault:
            self.world.restore(before)
            parsed = not isinstance(fault, Unreadable)
            return {"ok": False, "action": call, "parsed": parsed}, str(fault)
        if action.tool not in (tools.look, tools.submit):
            self.task.after_step(self.world)
        return {"ok": True, "action": call, "parsed": True}, ""
