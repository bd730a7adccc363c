"""The same views as MuJoCo's, through the same lens, drawn by ThreeDWorld."""

import math
import weakref

import numpy as np
import PIL.Image

from spatialkit.core.errors import SpatialkitError
from spatialkit.core.messages import Image
from spatialkit.suites.rooms.vision import building, camera, captions, object_sheet
from spatialkit.suites.rooms.vision.appearance import check_looks, look_of
from spatialkit.suites.rooms.vision.renderer import Renderer, View, pixels_by_name
from spatialkit.suites.rooms.vision.shapes import PALETTE, box
from spatialkit.suites.rooms.vision.tdw import models
from spatialkit.suites.rooms.vision.tdw.capture import STUDIO
from spatialkit.suites.rooms.vision.tdw.connection import build_path, controller_class
from spatialkit.suites.rooms.world import sight
from spatialkit.suites.rooms.world.scene import Pose, Scene

SHEET_DISTANCE = 2.5
LENS_TOLERANCE = 0.02  # of the picture's side


class TdwRenderer(Renderer):
    """Pictures of a scene, drawn by ThreeDWorld."""

    def __init__(self, scene: Scene, size: int, floor_lines: bool = True) -> None:
        super().__init__(scene, size, floor_lines)
        build_path()
        controller_class()
        self._views: dict[tuple[Scene, Pose], View] = {}
        STUDIO.enter()
        # Also run at exit, so that a build outlives no Python.
        self._leave = weakref.finalize(self, STUDIO.leave)

    def briefing(self) -> list[tuple[str, Image]]:
        return captions.captioned(
            self._calibration(),
            [self.sheet(tiles) for tiles in object_sheet.pages(self.scene)],
            self.floor_lines,
        )

    def view(self, pose: Pose) -> View:
        scene = self.scene
        if (scene, pose) not in self._views:
            visible = sight.visible(scene, pose)
            groups = [models.standing(look_of(e), e.position, building.yaw_of(scene, e)) for e in visible]
            picture, owners = STUDIO.shoot([*groups, _room(scene, pose, self.floor_lines)], pose, self.size)
            pixels = pixels_by_name([entity.name for entity in visible], owners)
            self._views[scene, pose] = View(Image.from_pixels(picture), pixels)
        return self._views[scene, pose]

    def check(self, revision: bool) -> None:
        check_looks(self.scene)
        if not STUDIO.is_checked:
            self._calibration()

    def close(self) -> None:
        self._leave()

    def sheet(self, tiles: tuple[object_sheet.Tile, ...]) -> Image:
        """A page of the object sheet, on which each figure is cut from a picture of it alone."""
        size, origin = self.size, Pose((0, 0), "north")
        paper = tuple(round(255 * shade) for shade in PALETTE["paper"])
        page, side = PIL.Image.new("RGB", (size, size), paper), size // (2 * object_sheet.COLUMNS)
        ground = models.from_parts(box("paper", (0, 0, -0.01), (99, 99, 0.01)))
        column, row = camera.project(0, SHEET_DISTANCE, 0.45, size)
        reach = camera.project(0.7, SHEET_DISTANCE, 0, size)[0] - column
        for look, yaw, across, down in object_sheet.spots(tiles):
            picture, _ = STUDIO.shoot([models.standing(look, (0, SHEET_DISTANCE), yaw), ground], origin, size)
            cut = (column - reach, row - reach, column + reach, row + reach)
            tile = PIL.Image.fromarray(picture).resize((side, side), PIL.Image.Resampling.LANCZOS, cut)
            page.paste(tile, (round(across * size - side / 2), round(down * size - side / 2)))
        return object_sheet.lettered(np.array(page), tiles)

    def _calibration(self) -> Image:
        """The practice view, which also shows whether the build's camera and primitives are as we assume."""
        room = captions.PRACTICE_ROOM
        posts = [models.from_parts(post) for post in captions.posts(room.start.position)]
        picture, owners = STUDIO.shoot([*posts, _room(room, room.start, True)], room.start, self.size)
        for index, (colour, right, ahead) in enumerate(captions.POSTS):
            rows, columns = np.nonzero(owners == index)
            expected = camera.project(right, ahead, captions.POST_HEIGHT / 2, self.size)
            found = (columns.mean() + 0.5, rows.mean() + 0.5) if rows.size else (math.inf, math.inf)
            if math.dist(found, expected) > 1 + LENS_TOLERANCE * self.size:
                raise SpatialkitError(
                    f"The ThreeDWorld build does not draw what it was sent: the {colour} post "
                    f"should be at pixel ({expected[0]:.0f}, {expected[1]:.0f}), but is "
                    + (f"at ({found[0]:.0f}, {found[1]:.0f})." if rows.size else "not in the picture.")
                )
        STUDIO.is_checked = True
        return Image.from_pixels(picture)


def _room(scene: Scene, pose: Pose, lines: bool) -> list[models.Piece]:
    walls = building.walls(scene, scene.rooms_at(pose.position), pose.position)
    return models.from_parts(walls + building.ground(scene, pose, lines) + building.shell((0, 0), 600))
