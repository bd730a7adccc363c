"""Choosing a renderer by name, and finding out before a run whether it can draw the scenes."""

from collections.abc import Sequence
from pathlib import Path

from spatialkit.core.gl import require_gl
from spatialkit.envs.rooms.scene import Scene
from spatialkit.envs.rooms.vision.base import Renderer
from spatialkit.envs.rooms.vision.looks import check_looks
from spatialkit.envs.rooms.vision.mujoco_renderer import MujocoRenderer


def open_renderer(name: str, scene: Scene, size: int, folder: Path | None) -> Renderer:
    return MujocoRenderer(scene, size)


def check_renderer(
    name: str, scenes: Sequence[tuple[Scene, Path | None]], size: int, revision: bool, fog: bool
) -> None:
    for scene, _ in scenes:
        check_looks(scene)
    require_gl()
