"""Trying the renderers, for `spatialkit doctor`."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from spatialkit.core.errors import InputError, SpatialkitError
from spatialkit.core.gl import require_gl
from spatialkit.core.parts import Finding
from spatialkit.suites.rooms.vision import object_sheet
from spatialkit.suites.rooms.vision.appearance import Look
from spatialkit.suites.rooms.vision.mujoco_renderer import MujocoRenderer
from spatialkit.suites.rooms.vision.objects import KINDS
from spatialkit.suites.rooms.vision.renderer import Renderer
from spatialkit.suites.rooms.vision.tdw.connection import build_path, controller_class
from spatialkit.suites.rooms.world import sight
from spatialkit.suites.rooms.world.scene import DOOR_Y, Scene

SIZE = 512
_SCENE = {
    "mask": [[0] * 9, *[[0, 1, 1, 1, 1, 1, DOOR_Y if x == 2 else 0, 2, 0] for x in range(5)], [0] * 9],
    "objects": [
        {"name": "chair", "position": [2, 4], "facing": "south", "room": 1},
        {"name": "duck", "position": [5, 4], "facing": "west", "room": 1},
    ],
    "doors": [{"name": "red door", "position": [3, 6], "rooms": [1, 2]}],
    "agent": {"position": [3, 1], "facing": "north"},
}


def findings(pictures: Path | None) -> Iterator[Finding]:
    """Try the renderers. With a folder for `pictures`, ThreeDWorld is started too."""
    try:
        backend = require_gl()
        _try_out(MujocoRenderer(Scene.from_dict(_SCENE), SIZE))
        yield Finding("ok", "rendering", f"MuJoCo draws through {backend}.")
    except SpatialkitError as error:
        yield Finding("FAILED", "rendering", f"{error} Text worlds work without it.")
    try:
        path = build_path()
        controller_class()
        if pictures is None:
            note = f"Found {path}. `spatialkit doctor --tdw DIR` starts and checks it."
        else:
            _try_out_tdw(pictures)
            note = (
                f"The camera is true. Look at the sheets in {pictures}: each object should fit its name, and "
                "one shown twice should face you and then face left."
            )
        yield Finding("ok", "ThreeDWorld", note)
    except SpatialkitError as error:
        yield Finding("absent" if pictures is None else "FAILED", "ThreeDWorld", str(error))


def _try_out(renderer: Renderer) -> bytes:
    scene = renderer.scene
    renderer.check(revision=False)
    view = renderer.view(scene.start)
    for entity in sight.visible(scene, scene.start):
        if not (view.pixels or {}).get(entity.name):
            raise SpatialkitError(f"A trial view lacks its {entity.name}. Update the graphics driver.")
    return view.image.read()


def _try_out_tdw(folder: Path) -> None:
    from spatialkit.suites.rooms.vision.tdw.renderer import TdwRenderer

    tiles = [
        object_sheet.Tile(kind.name, Look(kind.name, kind.colour), object_sheet.yaws(bool(kind.front)))
        for kind in KINDS.values()
    ]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with closing(TdwRenderer(Scene.from_dict(_SCENE), SIZE)) as renderer:
            (folder / "tdw-view.png").write_bytes(_try_out(renderer))
            for number, page in enumerate(object_sheet.paged(tiles), 1):
                (folder / f"tdw-sheet-{number}.png").write_bytes(renderer.sheet(page).read())
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror}") from None
