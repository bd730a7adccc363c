"""The tools that most tasks share, and the reading of a reply as one call of a tool.

A tool is a function of the world. Its name in CamelCase, its other parameters and its docstring are what the
agent is told. A `str` parameter takes one of `choices`, and a `float` one any finite number.
"""

import inspect
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from spatialkit.core.errors import suggest
from spatialkit.core.parsing import ANSWER_LABEL, final_answer, name_key, read_calls
from spatialkit.envs.tabletop import servo
from spatialkit.envs.tabletop.pose import CM, Pose, turn
from spatialkit.envs.tabletop.world import World

Tool = Callable[..., None]

MAX_DEGREES = 360
_MAX_NUMBER = 1e6
_UNIT = re.compile(r"\s?(?:cm|°|º|deg|degrees?|px)$", re.I)
_BARE_LINE = re.compile(r"[\W\d]*+(?:[\w ]{1,20}: *+)?(?:\w++ ?\([^()]*+\)\W*+)+")
_KEYWORD = re.compile(r"[\"']?(\w+)[\"']?\s*[=:](.*)", re.S)


class InvalidCall(Exception):
    """Uses a step and changes nothing. The agent reads the message, so it must give nothing hidden away."""


def look(world: World, camera: str) -> None:
    """Switch to another camera. The picture after each step comes from the current one."""
    world.camera = camera


def move(world: World, object: str, dx: float, dy: float, dz: float, rx: float, ry: float, rz: float) -> None:
    """Shift an object by centimetres along the world axes, and turn it by degrees about the world axes
    through its centre, which the pictures mark with a small ring. The turn is rx, then ry, then rz, each by
    the right-hand rule. The object goes to the resulting pose in one smooth motion, shifting and turning
    together, and stays where the motion ends. Its centre must stay in the workspace."""
    shift, angles = np.array([dx, dy, dz]) * CM, np.array([rx, ry, rz])
    check_degrees(*angles)
    check_workspace(world, world.pose(object).position + shift)
    # A turn about one axis goes the way that was asked, even past 180 degrees.
    single = np.count_nonzero(angles) == 1
    servo.move(world, object, shift, np.radians(angles) if single else turn(rx, ry, rz).as_rotvec())


def submit(world: World) -> None:
    """End the episode, and have the scene scored as it stands. This uses no step."""


def check_degrees(*angles: float) -> None:
    if max(map(abs, angles)) > MAX_DEGREES:
        raise InvalidCall(f"An angle must be between -{MAX_DEGREES} and {MAX_DEGREES} degrees.")


def check_workspace(world: World, point: np.ndarray) -> None:
    low, high = world.scene.workspace
    if (point < low).any() or (point > high).any():
        raise InvalidCall("That would go beyond the workspace.")


def tool_name(tool: Tool) -> str:
    return tool.__name__.title().replace("_", "")


def parameters(tool: Tool) -> list[str]:
    return list(inspect.signature(tool).parameters)[1:]


def usage(tool: Tool) -> str:
    return f"{tool_name(tool)}({', '.join(parameters(tool))})"


def choices(world: World) -> dict[str, list[str]]:
    """The words that each named parameter takes."""
    scene = world.scene
    return {"camera": list(scene.cameras), "object": scene.parts} | scene.choices


def written(tool: Tool, *arguments: str | float) -> str:
    """A call as an agent would write it."""
    texts = [each if isinstance(each, str) else f"{round(float(each), 4) + 0.0:.10g}" for each in arguments]
    return f"{tool_name(tool)}({', '.join(texts)})"


def move_to(world: World, part: str, goal: Pose) -> str:
    """The one `Move` from where a part is to `goal`."""
    now = world.pose(part)
    angles = (goal.rotation * now.rotation.inv()).as_euler("xyz", degrees=True, suppress_warnings=True)
    return written(move, part, *(goal.position - now.position) / CM, *angles)


@dataclass(frozen=True)
class Action:
    tool: Tool
    arguments: tuple[str | float, ...]

    def __str__(self) -> str:
        return written(self.tool, *self.arguments)


class Unreadable(InvalidCall):
    """A reply with no call in it."""


def _final_calls(answer: str, keys: Collection[str]) -> list[tuple[str, str]]:
    """The last run of lines that are nothing but calls, or else the last line of prose that holds one."""

    def calls_in(text: str) -> list[tuple[str, str]]:
        return [call for call in read_calls(text) if name_key(call[0]) in keys]

    lines = [line for line in answer.splitlines() if line.strip()]
    for is_bare, run in groupby(reversed(lines), lambda line: bool(_BARE_LINE.fullmatch(line[:500]))):
        if is_bare and (calls := calls_in("\n".join(run))):
            return calls
    # A call may also be spread over several lines.
    return next(filter(None, map(calls_in, [*reversed(lines), answer])), [])


def read_action(reply: str, tools: Sequence[Tool], words: dict[str, list[str]]) -> Action:
    """The one call that a reply settles on."""
    by_key = {name_key(tool_name(tool)): tool for tool in tools}
    answer = final_answer(reply)
    calls = [(answer, "")] if name_key(answer) in by_key else _final_calls(answer, by_key)
    if not calls:
        usages = ", ".join(map(usage, tools))
        raise Unreadable(f"No call of a tool was found. End with {ANSWER_LABEL} and one of: {usages}.")
    if len(calls) > 1:
        raise InvalidCall("Give exactly one call in each reply.")
    tool = by_key[name_key(calls[0][0])]
    given = _by_parameter(tool, calls[0][1])
    return Action(tool, tuple(_value(name, given[name], words) for name in parameters(tool)))


def _by_parameter(tool: Tool, text: str) -> dict[str, str]:
    names, given = parameters(tool), {}
    items = text.rstrip(", \n").split(",") if text else []
    if len(items) > len(names):
        raise InvalidCall(f"Too many arguments. Write {usage(tool)}.")
    for name, item in zip(names, items, strict=False):
        value = item.strip(" \t\r\n[]{}")
        if keyword := _KEYWORD.fullmatch(value):
            name, value = keyword[1].lower(), keyword[2]
        if name not in names or name in given:
            raise InvalidCall(f"The argument {name[:40]!r} is unknown or repeated. Write {usage(tool)}.")
        given[name] = value.strip(" \t\r\n\"'")
    if missing := [name for name in names if not given.get(name)]:
        raise InvalidCall(f"Missing {', '.join(missing)}. Write {usage(tool)}.")
    return given


def _value(name: str, text: str, words: dict[str, list[str]]) -> str | float:
    if name in words:
        for word in words[name]:
            if name_key(word) == name_key(text):
                return word
        raise InvalidCall(f"Unknown {name} {text[:40]!r}. {suggest(text[:40], words[name])}")
    try:
        number = float(_UNIT.sub("", text))
    except ValueError:
        number = np.nan
    if not abs(number) <= _MAX_NUMBER:
        raise InvalidCall(f"{name} must be a finite number of a sensible size, not {text[:40]!r}.")
    return number
