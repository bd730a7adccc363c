"""The loop of a tabletop episode: a briefing, then one call and one picture a step."""

import sys
from collections.abc import Sequence
from typing import Any

from spatialkit.core.episode import Json
from spatialkit.core.errors import SpatialkitError
from spatialkit.core.messages import Pixels, ToolDefinition
from spatialkit.core.parts import Environment
from spatialkit.core.reading.labels import ANSWER_LABEL
from spatialkit.suites.tabletop import aids, tools
from spatialkit.suites.tabletop.options import TabletopOptions
from spatialkit.suites.tabletop.parsing import Unreadable, read_action
from spatialkit.suites.tabletop.physics.pose import CM
from spatialkit.suites.tabletop.physics.scene import GRID, IMAGE_SIZE, OBLIQUE_FOV, WANDER_DEGREES
from spatialkit.suites.tabletop.physics.world import UnstableError, World
from spatialkit.suites.tabletop.pictures import picture
from spatialkit.suites.tabletop.task import get_task

_BRIEFING = """\
You work on a table that you see only through cameras.

Task: {instructions}

Tools:
{tools}

{names}

The world axes are fixed and right-handed: x and y lie along the table, and z points up from it. {sight} \
The workspace is \
{workspace}. Pictures are {size} by {size} pixels.

Forces are limited. A motion stops where it meets something solid, nothing snaps into place, and you are not \
told when a motion stops short: only the pictures show it.

{aid}You have {budget} steps. Every reply uses one, valid or not. When they run out, the scene is scored as \
it stands. Think as you wish, then end each reply with exactly one call, like this:
{label} {example}"""


def _sight(dials: TabletopOptions) -> str:
    """What the pictures offer to measure by."""
    arrows = 'show them, where "out" points at the camera and "in" away from it.'
    said = [
        f"The arrows in the corner of a picture {arrows}"
        if dials.axes
        else "The cameras round the table do not show which way x and y run: where you need that, work it "
        f"out from the task, or from what a motion does. Arrows in the corner of any other picture {arrows}",
        f"The lines on the table are {GRID / CM:g} cm apart, and the two dark ones cross at the origin."
        if dials.grid
        else "The table has no lines. Its round spots are paint, of any size and anywhere.",
        "A scale bar is true at the middle of the scene, and nearer things look larger."
        if dials.scale_bar
        else "Nearer things look larger.",
    ]
    if dials.cameras != "aligned":
        lens = f"span {OBLIQUE_FOV} degrees" if dials.grid else "have different lenses and aims"
        said.append(
            f"The numbered cameras are fixed and upright, look along no axis, and {lens}."
            if dials.cameras == "oblique"
            else f"The numbered cameras are upright and {lens}. They are handheld: each takes every picture "
            f"from a new place, up to {WANDER_DEGREES[0]} degrees round the scene and {WANDER_DEGREES[1]} up "
            "or down from its first and up to a tenth farther away, and stays there until its next."
        )
        if dials.axes:
            said.append("The arrows show the axes as they run at the middle of the picture.")
    return " ".join(said)


class EpisodeOver(SpatialkitError):
    """A step was asked for after the last."""


class TabletopEnv(Environment):
    """A tabletop task's world, its briefing and its steps.

    With `images=False` nothing is rendered, and no OpenGL is needed.
    """

    def __init__(self, options: TabletopOptions) -> None:
        self.options, self._task_type = options, get_task(options.task, options.variant)
        self.budget = self._task_type.budget(options)
        self.marks_goal, self.gives_state = options.aid in ("goal", "both"), options.aid in ("state", "both")
        self.image_shape = IMAGE_SIZE, IMAGE_SIZE, 3

    def reset(self, seed: int) -> tuple[Json, Json]:
        self.load(seed)
        return self.briefing(), {"steps": 0}

    def load(self, seed: int, state: Json | None = None) -> None:
        """Build a seed's world, at its start or in a state from `save`."""
        self.task = self._task_type(seed, self.options)
        self.world, self._seed = World(self.task.scene), seed
        self._goal: tuple[World, list[str]] | None = None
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

    def picture(self, camera: str, goal: bool = False) -> Pixels:
        """A camera's picture. The goal is marked in a world of its own, so that it can change nothing."""
        if not (goal or self.marks_goal) or not self.world.is_drawn:
            return picture(self.world, camera)
        marked, _ = self._find_goal()
        marked.restore(self.world.save())
        return picture(marked, camera)

    def _find_goal(self) -> tuple[World, list[str]]:
        """A world that shows where the oracle leaves things, and the same in words."""
        if self._goal is None:
            env = rehearsal(self.options, self._seed)
            env.budget = sys.maxsize
            start, before = World(env.task.scene), env._in_words()
            start.restore(env.world.save())
            for call in env.task.solve(env.world):
                env.step(call)
            marked = World(aids.marked(start, env.world, env.task.mark_shift))
            self._goal = marked, aids.changed(env._in_words(), before)
        return self._goal

    def _in_words(self) -> list[str]:
        return aids.lines(self.task.in_view(self.world))

    def _aid(self) -> str:
        paragraphs = []
        if self.gives_state:
            paragraphs.append([aids.STATE_GIVEN, *self._in_words()])
        if self.marks_goal:
            paragraphs.append([aids.GOAL_MARKED])
        if self.marks_goal and self.gives_state:
            paragraphs[-1] += [aids.GOAL_GIVEN, *self._find_goal()[1]]
        return "".join("\n".join(paragraph) + "\n\n" for paragraph in paragraphs)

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
            sight=_sight(self.options),
            workspace=", ".join(
                f"{axis} from {a:g} to {b:g} cm" for axis, a, b in zip("xyz", low, high, strict=True)
            ),
            size=IMAGE_SIZE,
            aid=self._aid(),
            budget=self.budget,
            label=ANSWER_LABEL,
            example=tools.written(tools.look, world.camera) if tools.look in self.tools else "Submit()",
        )
        pictures: dict[str, Pixels] = {}
        if self.options.images:
            pictures = {f"camera {camera}": self.picture(camera) for camera in world.scene.cameras}
            state = world.save()
            pictures |= self.task.references(world)
            world.restore(state)
            text += f"\n\nThe pictures, in order: {'; '.join(pictures)}."
        return {"text": f"{text} The current camera is {world.camera}.", "images": tuple(pictures.values())}

    def native_tools(self) -> list[ToolDefinition]:
        """The task's tools as function calls, in the words of the briefing."""
        kinds = {
            name: {"type": "string", "enum": list(words)} for name, words in tools.choices(self.world).items()
        }
        return [
            ToolDefinition(
                tools.tool_name(tool),
                tools.described(tool, self.world.scene.rings),
                {name: kinds.get(name, {"type": "number"}) for name in tools.parameters(tool)},
            )
            for tool in self.tools
        ]

    def step(self, action: str) -> tuple[dict[str, Any], float, bool, bool, Json]:
        """Carry out a reply. `info["ok"]` says only that the call was valid, even if a move was blocked."""
        if self.over:
            raise EpisodeOver("The episode is over. Call reset() to start another.")
        before = self._in_words() if self.gives_state else []
        self.world.share_made, self.world.not_reached = None, []
        try:
            info, fault = self._carry_out(action)
            submitted = info["action"] == tools.written(tools.submit)
            if not submitted:
                self.steps += 1
                self.world.wander(self.steps)
            self.over = submitted or self.steps >= self.budget
            if self.over:
                self.task.finish(self.world)
            self.world.check_stable()
        except UnstableError:
            self.over = True
            raise
        reward = float(self.task.score(self.world)) if self.over else 0.0
        observation = self.observation(fault, before)
        return observation, reward, submitted, self.over and not submitted, {**info, "steps": self.steps}

    def observation(self, fault: str = "", before: Sequence[str] = ()) -> dict[str, Any]:
        """What follows a step. `before` is the state in words as it was, if the agent is given that."""
        lines = [f"Invalid call, so nothing changed. {fault}"] if fault else []
        lines.append(f"Steps used: {self.steps} of {self.budget}.")
        lines.append(f"The picture is from camera {self.world.camera}.")
        if self.over:
            lines.append("The episode is over.")
        images = (self.picture(self.world.camera),) if self.options.images else ()
        news = aids.changed(self._in_words(), before) if self.gives_state else []
        return {"text": "\n".join([" ".join(lines), *news]), "images": images}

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
            self.world.share_made = None
            parsed = not isinstance(fault, Unreadable)
            return {"ok": False, "action": call, "parsed": parsed}, str(fault)
        if action.tool not in (tools.look, tools.submit):
            self.task.after_step(self.world)
        return {"ok": True, "action": call, "parsed": True}, ""


def rehearsal(options: TabletopOptions, seed: int) -> TabletopEnv:
    """A second world of the same scene, with no pictures or aids, in which to try calls out."""
    env = TabletopEnv(options.model_copy(update={"images": False, "aid": "none"}))
    env.load(seed)
    return env
