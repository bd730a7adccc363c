"""Draw the pictures of docs/vision.md. Run it after a kind or the rooms' look changes."""

from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from spatialkit.core.headings import HEADINGS
from spatialkit.core.seeding import stream
from spatialkit.suites.rooms.options import RoomsOptions
from spatialkit.suites.rooms.probes.fog import draw_candidates
from spatialkit.suites.rooms.scenes import scene_of
from spatialkit.suites.rooms.vision import camera
from spatialkit.suites.rooms.vision.mujoco_renderer import MujocoRenderer
from spatialkit.suites.rooms.vision.objects import KINDS, Kind
from spatialkit.suites.rooms.world import sight
from spatialkit.suites.rooms.world.scene import Entity, Pose, Scene

IMAGES = Path(__file__).resolve().parents[1] / "generated" / "images"
SIZE, SEED, GAP, LABEL = 512, 3, 8, 22
NEAR, FAR = 3, 5
HEIGHT = 108


def cut_out(kind: Kind, facing: str | None, ahead: int, width: int) -> Image.Image:
    """From a real view, and not scaled."""
    scene = Scene(((1,) * 8,) * 9, (Entity(kind.name, (4, ahead), facing, (1,)),), (), Pose((4, 0), "north"))
    view = Image.fromarray(MujocoRenderer(scene, SIZE).view(scene.start).image.pixels())
    column, row = map(round, camera.project(0, ahead, 0.45, SIZE))
    return view.crop((column - width // 2, row - HEIGHT // 2, column + width // 2, row + HEIGHT // 2))


def card(kind: Kind) -> tuple[str, list[Image.Image]]:
    facings = ("south", "west", "north", "east") if kind.front else (None,)
    tiles = [cut_out(kind, f, ahead, width) for ahead, width in ((NEAR, 84), (FAR, 52)) for f in facings]
    return f"{kind.name} (front: {kind.front})" if kind.front else kind.name, tiles


def save(name: str, cards: list[tuple[str, list[Image.Image]]], columns: int) -> None:
    width, height = sum(tile.width for tile in cards[0][1]) + GAP, cards[0][1][0].height + LABEL + GAP
    page = Image.new("RGB", (columns * width + GAP, -(-len(cards) // columns) * height), "white")
    for index, (label, tiles) in enumerate(cards):
        left, top = GAP + index % columns * width, index // columns * height
        ImageDraw.Draw(page).text((left, top + 2), label, "black", ImageFont.load_default(15))
        for tile in tiles:
            page.paste(tile, (left, top + LABEL))
            left += tile.width
    page.save(IMAGES / f"vision-{name}.png", optimize=True)


def episode() -> list[tuple[str, list[Image.Image]]]:
    scene = scene_of(RoomsOptions(), SEED)
    renderer = MujocoRenderer(scene, SIZE)
    poses = [Pose(door.position, heading) for door in scene.doors for heading in HEADINGS]
    pose = max(poses, key=lambda pose: len(sight.visible(scene, pose)))
    letters = draw_candidates(scene, sight.floor_in_view(scene, pose), pose, stream(SEED, "fog"))
    images = [image for _, image in renderer.briefing()]
    images += [renderer.view(pose).image, renderer.floor_plan(pose, letters)]
    labels = ("The calibration view", "The object sheet", "A view from a doorway", "The fog probe's plan")
    return [(label, [Image.fromarray(image.pixels())]) for label, image in zip(labels, images, strict=True)]


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    kinds = sorted(KINDS.values(), key=lambda kind: kind.name)
    save("episode", episode(), 2)
    save("kinds-with-front", [card(kind) for kind in kinds if kind.front], 2)
    save("kinds-without-front", [card(kind) for kind in kinds if not kind.front], 8)
