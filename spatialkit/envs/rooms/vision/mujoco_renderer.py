"""The default renderer. Its pictures depend only on their arguments, so all episodes share one cache."""

from functools import cache, lru_cache

import numpy as np

from spatialkit.core.frames import HEADINGS
from spatialkit.core.messages import Image
from spatialkit.envs.rooms import sight
from spatialkit.envs.rooms.scene import Entity, Pose, Scene
from spatialkit.envs.rooms.vision import building, canvas, captions, sheet
from spatialkit.envs.rooms.vision.base import Renderer, View
from spatialkit.envs.rooms.vision.canvas import Batch
from spatialkit.envs.rooms.vision.kinds import KINDS
from spatialkit.envs.rooms.vision.looks import DOOR, Look, look_of
from spatialkit.envs.rooms.vision.shapes import box, disc, rotation

CACHED_VIEWS = 1024
SHEET_TILT = 20  # degrees: about how an object four cells away is seen


class MujocoRenderer(Renderer):
    def briefing(self) -> list[tuple[str, Image]]:
        pages = [_sheet(tiles, self.size) for tiles in sheet.pages(self.scene)]
        return captions.captioned(_calibration(self.size), pages)

    def view(self, pose: Pose) -> View:
        image, pixels = _view(self.scene, pose, self.size)
        return View(image, dict(pixels))


@cache
def figure(look: Look) -> Batch:
    return Batch.of(building.door(look) if look.kind == DOOR else KINDS[look.kind].parts(look.colour))


def compose(scene: Scene, pose: Pose) -> tuple[dict[str, Batch], list[Batch], list[Batch]]:
    """In the viewer's frame: the entities that the sight rule admits, the walls, and all that hides nothing."""
    rooms, (x, y) = scene.rooms_at(pose.position), pose.position
    facing = rotation("z", 90 * HEADINGS.index(pose.facing))

    def seen(batch: Batch) -> Batch:
        return batch.placed(facing, facing @ (-x, -y, 0))

    def standing(entity: Entity) -> Batch:
        turned = rotation("z", -building.yaw_of(scene, entity))
        return seen(figure(look_of(entity)).placed(turned, (*entity.position, 0)))

    visible = sight.visible(scene, pose)
    entities = {entity.name: standing(entity) for entity in visible}
    cells = {cell for room in rooms for cell in scene.floor[room]} | {pose.position}
    ground = seen(Batch.of(building.floor(cells) + building.floor_lines(cells, pose)))
    shell = box("border", (0, 45, -0.02), (120, 90, 0.01))
    shell += box("ceiling", (0, 45, building.WALL_HEIGHT), (120, 90, 0.01))
    shadows = [entities[entity.name].shadow() for entity in visible if not entity.is_door]
    walls = seen(Batch.of(building.walls(scene, rooms, pose.position)))
    return entities, [walls], [*shadows, ground, Batch.of(shell)]


@lru_cache(maxsize=CACHED_VIEWS)
def _view(scene: Scene, pose: Pose, size: int) -> tuple[Image, dict[str, int]]:
    entities, walls, backdrop = compose(scene, pose)
    solid = [*entities.values(), *walls]
    image = Image.from_pixels(canvas.picture(solid + backdrop, size))
    if not entities:
        return image, {}
    counts = np.bincount(canvas.owners(solid, size).ravel() + 1, minlength=len(solid) + 1)[1:]
    return image, dict(zip(entities, counts.tolist(), strict=False))


@cache
def _calibration(size: int) -> Image:
    room = captions.PRACTICE_ROOM
    _, walls, backdrop = compose(room, room.start)
    posts = [Batch.of(disc(colour, (right, ahead, 0.3), 0.1, 0.6)) for colour, right, ahead in captions.POSTS]
    return Image.from_pixels(canvas.picture(posts + [p.shadow() for p in posts] + walls + backdrop, size))


@lru_cache(maxsize=64)
def _sheet(tiles: tuple[sheet.Tile, ...], size: int) -> Image:
    batches = [Batch.of(box("paper", (0, 2, 0), (2, 0.01, 2)))]
    for look, yaw, across, down in sheet.spots(tiles):
        matrix = 0.16 * rotation("x", SHEET_TILT) @ rotation("z", -yaw)
        batches.append(figure(look).placed(matrix, (across - 0.5, 1, 0.435 - down)))
    return sheet.lettered(canvas.picture(batches, size, "flat"), tiles)
