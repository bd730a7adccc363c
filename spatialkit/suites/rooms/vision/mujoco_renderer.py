"""The default renderer. Its pictures depend only on their arguments, so all episodes share one cache."""

from functools import cache, lru_cache

from spatialkit.core.gl import require_gl
from spatialkit.core.headings import HEADINGS
from spatialkit.core.messages import Image
from spatialkit.suites.rooms.vision import building, canvas, captions, object_sheet
from spatialkit.suites.rooms.vision.appearance import Look, check_looks, look_of
from spatialkit.suites.rooms.vision.canvas import Batch
from spatialkit.suites.rooms.vision.renderer import Renderer, View, pixels_by_name
from spatialkit.suites.rooms.vision.shapes import box, rotation
from spatialkit.suites.rooms.world import sight
from spatialkit.suites.rooms.world.scene import Entity, Pose, Scene

CACHED_VIEWS = 1024
SHEET_TILT = 20  # degrees: about how an object four cells away is seen


class MujocoRenderer(Renderer):
    """Pictures of a scene, drawn by MuJoCo."""

    def briefing(self) -> list[tuple[str, Image]]:
        pages = [_sheet(tiles, self.size) for tiles in object_sheet.pages(self.scene)]
        return captions.captioned(_calibration(self.size), pages, self.floor_lines)

    def view(self, pose: Pose) -> View:
        image, pixels = _view(self.scene, pose, self.size, self.floor_lines)
        return View(image, dict(pixels))

    def check(self, revision: bool) -> None:
        check_looks(self.scene)
        require_gl()


@cache
def figure(look: Look) -> Batch:
    return Batch.of(building.figure(look))


def compose(
    scene: Scene, pose: Pose, lines: bool = True
) -> tuple[dict[str, Batch], list[Batch], list[Batch]]:
    """The entities that the sight rule admits, the walls and the backdrop, in the viewer's frame."""
    rooms, (x, y) = scene.rooms_at(pose.position), pose.position
    facing = rotation("z", 90 * HEADINGS.index(pose.facing))

    def seen(batch: Batch) -> Batch:
        return batch.placed(facing, facing @ (-x, -y, 0))

    def standing(entity: Entity) -> Batch:
        turned = rotation("z", -building.yaw_of(scene, entity))
        return seen(figure(look_of(entity)).placed(turned, (*entity.position, 0)))

    visible = sight.visible(scene, pose)
    entities = {entity.name: standing(entity) for entity in visible}
    ground = seen(Batch.of(building.ground(scene, pose, lines)))
    shadows = [entities[entity.name].shadow() for entity in visible if not entity.is_door]
    walls = seen(Batch.of(building.walls(scene, rooms, pose.position)))
    return entities, [walls], [*shadows, ground, Batch.of(building.shell((0, 60), 120))]


@lru_cache(maxsize=CACHED_VIEWS)
def _view(scene: Scene, pose: Pose, size: int, lines: bool) -> tuple[Image, dict[str, int]]:
    entities, walls, backdrop = compose(scene, pose, lines)
    solid = [*entities.values(), *walls]
    image = Image.from_pixels(canvas.picture(solid + backdrop, size))
    if not entities:
        return image, {}
    return image, pixels_by_name(list(entities), canvas.owners(solid, size))


@cache
def _calibration(size: int) -> Image:
    room = captions.PRACTICE_ROOM
    _, walls, backdrop = compose(room, room.start)
    posts = [Batch.of(post) for post in captions.posts((0, 0))]
    return Image.from_pixels(canvas.picture(posts + [p.shadow() for p in posts] + walls + backdrop, size))


@lru_cache(maxsize=64)
def _sheet(tiles: tuple[object_sheet.Tile, ...], size: int) -> Image:
    batches = [Batch.of(box("paper", (0, 2, 0), (2, 0.01, 2)))]
    for look, yaw, across, down in object_sheet.spots(tiles):
        matrix = 0.15 * rotation("x", SHEET_TILT) @ rotation("z", -yaw)
        batches.append(figure(look).placed(matrix, (across - 0.5, 1, 0.435 - down)))
    return object_sheet.lettered(canvas.picture(batches, size, "flat"), tiles)
