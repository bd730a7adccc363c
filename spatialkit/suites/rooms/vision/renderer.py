"""The small interface that every renderer of rooms sits behind."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from spatialkit.core.messages import Image
from spatialkit.suites.rooms.world.scene import Cell, Pose, Scene


@dataclass(frozen=True)
class View:
    """A first-person picture, and how many pixels each thing has in it."""

    image: Image
    pixels: dict[str, int] | None  # visible pixels by entity; None if the renderer cannot tell


def pixels_by_name(names: Sequence[str], owners: NDArray[np.int_]) -> dict[str, int]:
    """Count each entity's pixels. `owners` has an index into `names` at each pixel that shows one."""
    counts = np.bincount(owners.ravel() + 1, minlength=len(names) + 1)[1:]
    return dict(zip(names, counts.tolist(), strict=False))


class Renderer(ABC):
    """Pictures of one scene, all square and of one size. Making a renderer is cheap; drawing starts it."""

    def __init__(self, scene: Scene, size: int, floor_lines: bool = True) -> None:
        self.scene = scene
        self.size = size
        self.floor_lines = floor_lines

    @abstractmethod
    def briefing(self) -> list[tuple[str, Image]]:
        """The calibration view and the object sheet, each after the sentences that explain it."""

    @abstractmethod
    def view(self, pose: Pose) -> View:
        """What is seen from a pose, without the entity stood on."""

    @abstractmethod
    def check(self, revision: bool) -> None:
        """Raise now if a picture that an episode may need could not be had."""

    def floor_plan(self, pose: Pose, letters: Mapping[str, Cell]) -> Image:
        """The fog probe's picture: the empty plan, north up, with the agent and the lettered cells."""
        from spatialkit.suites.rooms.vision.fog_picture import draw_plan

        return draw_plan(self.scene, pose, letters, self.size)

    def change(self, scene: Scene) -> None:
        """From now on show `scene`, which is this scene after the revision changes."""
        self.scene = scene

    def close(self) -> None:  # noqa: B027
        """Release what drawing started."""
