"""`spatialkit doctor`: what works on this machine, and how to mend what does not."""

from contextlib import closing
from pathlib import Path

from spatialkit.agents.providers import key_status
from spatialkit.core.errors import InputError, SpatialkitError
from spatialkit.core.gl import require_gl
from spatialkit.envs.rooms import sight
from spatialkit.envs.rooms.scene import DOOR_Y, Scene
from spatialkit.envs.rooms.vision import sheet
from spatialkit.envs.rooms.vision.base import Renderer
from spatialkit.envs.rooms.vision.kinds import KINDS
from spatialkit.envs.rooms.vision.looks import Look
from spatialkit.envs.rooms.vision.mujoco_renderer import MujocoRenderer
from spatialkit.envs.rooms.vision.unity.link import build_path, controller_class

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


def doctor(tdw: Path | None = None) -> bool:
    """Print a line for each check. With `tdw`, also start that build and save its pictures in this folder.

    False if something failed. Keys and ThreeDWorld are optional, so their absence is no failure.
    """
    well = True
    try:
        backend = require_gl()
        _try_out(MujocoRenderer(Scene.from_dict(_SCENE), SIZE))
        _say("ok", "rendering", f"MuJoCo draws through {backend}.")
    except SpatialkitError as error:
        _say("FAILED", "rendering", f"{error} Text worlds work without it.")
        well = False
    for prefix, variable, is_set in key_status():
        note = f"{variable} is set (not tried)." if is_set else f"Set {variable} to use {prefix}/… models."
        _say("ok" if is_set else "absent", f"{prefix} key", note)
    try:
        path = build_path()
        controller_class()
        if tdw is None:
            _say("ok", "ThreeDWorld", f"Found {path}. `spatialkit doctor --tdw DIR` starts and checks it.")
        else:
            _try_out_tdw(tdw)
            _say(
                "ok",
                "ThreeDWorld",
                f"The camera is true. Look at the sheets in {tdw}: each object should fit its name, and one "
                "shown twice should face you and then face left.",
            )
    except SpatialkitError as error:
        _say("absent" if tdw is None else "FAILED", "ThreeDWorld", str(error))
        well = well and tdw is None
    return well


def _say(verdict: str, subject: str, note: str) -> None:
    print(f"{verdict:<7} {subject:<15} {note}", flush=True)


def _try_out(renderer: Renderer) -> bytes:
    scene = renderer.scene
    renderer.check(revision=False)
    view = renderer.view(scene.start)
    for entity in sight.visible(scene, scene.start):
        if not (view.pixels or {}).get(entity.name):
            raise SpatialkitError(f"A trial view lacks its {entity.name}. Update the graphics driver.")
    return view.image.read()


def _try_out_tdw(folder: Path) -> None:
    from spatialkit.envs.rooms.vision.unity.renderer import TdwRenderer

    tiles = [
        sheet.Tile(kind.name, Look(kind.name, kind.colour), sheet.yaws(bool(kind.front)))
        for kind in KINDS.values()
    ]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with closing(TdwRenderer(Scene.from_dict(_SCENE), SIZE)) as renderer:
            (folder / "tdw-view.png").write_bytes(_try_out(renderer))
            for number, page in enumerate(sheet.paged(tiles), 1):
                (folder / f"tdw-sheet-{number}.png").write_bytes(renderer.sheet(page).read())
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror}") from None
