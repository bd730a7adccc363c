"""The tools that most tasks share, and how a call of any tool is written.

A tool is a function of the world. Its name in CamelCase, its other parameters and its docstring are what the
agent is told. A `str` parameter takes one of `choices`, and a `float` one any finite number.
"""

import inspect
import re
import warnings
from collections.abc import Callable

import numpy as np
from scipy.spatial.transform import Rotation

from spatialkit.suites.tabletop.physics import servo
from spatialkit.suites.tabletop.physics.pose import CM, Array, Pose, turn
from spatialkit.suites.tabletop.physics.world import World

Tool = Callable[..., None]

MAX_DEGREES = 360


class InvalidCall(Exception):
    """A call that cannot be carried out.

    Uses a step and changes nothing. The agent reads the message, so it must give nothing hidden away.
    """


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


def described(tool: Tool, rings: bool) -> str:
    """The docstring, less its clause on the rings where there are none."""
    text = " ".join((inspect.getdoc(tool) or "").split())
    return text if rings else re.sub(r", which [^.,]* with a small ring", "", text)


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
    angles = euler_angles(goal.rotation * now.rotation.inv())
    return written(move, part, *(goal.position - now.position) / CM, *angles)


def euler_angles(rotation: Rotation) -> Array:
    """The rx, ry and rz of a `Move` that makes this turn."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Gimbal lock")  # many angles then fit, and any will do
        return np.array(rotation.as_euler("xyz", degrees=True))
