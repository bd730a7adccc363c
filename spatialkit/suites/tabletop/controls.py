"""The buttons and the cautions that a person gets."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from spatialkit.core.messages import Request
from spatialkit.core.parts import Control
from spatialkit.suites.tabletop import tools
from spatialkit.suites.tabletop.env import TabletopEnv
from spatialkit.suites.tabletop.parsing import read_action
from spatialkit.suites.tabletop.scripted import PIXELS


def _latest_pictures(request: Request) -> dict[str, str]:
    """The digest of the last picture from each camera."""
    cameras = request.context.env.world.scene.cameras
    briefing, *later = request.conversation.messages()
    pictures = dict(zip(cameras, briefing.images, strict=False))
    for message, camera in product(later, cameras):
        if message.images and f"from camera {camera}." in message.text:
            pictures[camera] = message.images[0]
    return {camera: image.digest for camera, image in pictures.items()}


def controls(request: Request) -> Iterator[Control]:
    """A button for each call. Its numbers are zeros to be filled in, or a pixel to be clicked."""
    env: TabletopEnv = request.context.env
    words, parts, pictures = tools.choices(env.world), env.task.scene.parts, _latest_pictures(request)
    for tool in env.tools:
        names = tools.parameters(tool)
        named = [name for name in names if name in words]
        for chosen in product(*(words[name] for name in named)):
            given, is_final = dict(zip(named, chosen, strict=True)), named == names
            picture = pictures.get(given.get("camera", ""), "") if set(PIXELS) <= set(names) else ""
            if picture:
                given |= zip(PIXELS, ("{x}", "{y}"), strict=True)
            label = " ".join([tools.tool_name(tool), *chosen]) + ("" if is_final else "…")
            call = tools.written(tool, *(given.get(name, 0) for name in names))
            yield Control(label, call, is_final, whole=True, picture=picture)
    if tools.move in env.tools and len(parts) == 1:
        for (index, name), sign in product(enumerate(tools.parameters(tools.move)[1:]), (-1, 1)):
            size, unit = (sign, " cm") if index < 3 else (15 * sign, "°")
            call = tools.written(tools.move, parts[0], *np.eye(6)[index] * size)
            yield Control(f"{name} {size:+}{unit}", call, final=True, whole=True)


def caution(env: TabletopEnv, text: str) -> str | None:
    try:
        action = read_action(text, env.tools, tools.choices(env.world))
    except tools.InvalidCall as fault:
        return f"This would be rejected, and cost a step. {fault}"
    if {each for each in action.arguments if not isinstance(each, str)} == {0}:
        return "Every number in this call is still 0, and it would cost a step."
    return "This ends the episode, and has the scene scored." if action.tool is tools.submit else None
