"""Choosing a renderer by name, and finding out before a run whether it can draw the scenes."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from spatialkit.suites.rooms.vision.renderer import Renderer
from spatialkit.suites.rooms.world.scene import Scene


def open_renderer(
    name: str, scene: Scene, size: int, folder: Path | None, floor_lines: bool = True
) -> Renderer:
    """The renderer of this name. `folder` is the authors' folder that the scene came from, if any."""
    if name == "mujoco":
        from spatialkit.suites.rooms.vision.mujoco_renderer import MujocoRenderer

        return MujocoRenderer(scene, size, floor_lines)
    if name == "tdw":
        from spatialkit.suites.rooms.vision.tdw.renderer import TdwRenderer

        return TdwRenderer(scene, size, floor_lines)
    from spatialkit.suites.rooms.vision.tos_images import DatasetRenderer

    return DatasetRenderer(scene, size, folder)


def check_renderer(name: str, scenes: Sequence[tuple[Scene, Path | None]], size: int, revision: bool) -> None:
    """Raise if a picture of these scenes could not be had. The fog probe's plan always can."""
    # All stay open to the end, so that they share whatever the first one started.
    with ExitStack() as opened:
        for scene, folder in scenes:
            renderer = opened.enter_context(closing(open_renderer(name, scene, size, folder)))
            renderer.check(revision)
