"""The scene of a seed: generated, or read from a file or from the Theory of Space authors' folders."""

import re
from functools import lru_cache
from pathlib import Path

from spatialkit.core.errors import InputError
from spatialkit.core.files import read_json_file
from spatialkit.suites.rooms.options import RoomsOptions
from spatialkit.suites.rooms.questions.drawing import suits_every_task
from spatialkit.suites.rooms.world.changes import changes_between, draw_changes
from spatialkit.suites.rooms.world.generate import Layout, generate
from spatialkit.suites.rooms.world.scene import Scene
from spatialkit.suites.rooms.world.scene_input import read_scene

METADATA, CHANGED_METADATA = "meta_data.json", "falsebelief_exp.json"


def numbered_scenes(options: RoomsOptions) -> dict[int, Path]:
    """The runNN folders by number, if `scene` names their parent."""
    parent = Path(options.scene).expanduser() if isinstance(options.scene, str) else None
    if parent is None or not parent.is_dir() or (parent / METADATA).exists():
        return {}
    runs: dict[int, Path] = {}
    for folder in sorted(parent.iterdir()):
        match = re.fullmatch(r"(?i)run(\d+)", folder.name)
        if match and folder.is_dir() and (other := runs.setdefault(int(match[1]), folder)) != folder:
            raise InputError(f"scene: {parent} has both {other.name} and {folder.name}")
    if not runs:
        raise InputError(f"scene: {parent} holds neither {METADATA} nor folders named like run00")
    return runs


def scene_file(options: RoomsOptions, seed: int) -> Path | None:
    if not isinstance(options.scene, str):
        return None
    path = Path(options.scene).expanduser()
    if runs := numbered_scenes(options):
        if seed not in runs:
            raise InputError(
                f"scene: {path} has no run{seed:02} for seed {seed}; they go from {min(runs)} to {max(runs)}"
            )
        path = runs[seed]
    return path / METADATA if path.is_dir() else path


def scene_folder(options: RoomsOptions, seed: int) -> Path | None:
    path = scene_file(options, seed)
    return path and path.parent


def scene_at(path: Path) -> Scene:
    path = path / METADATA if path.is_dir() else path
    return read_scene(read_json_file(path), str(path))


@lru_cache(maxsize=1024)  # a sweep draws all its scenes as a check, and then plays them
def _generated(seed: int, layout: Layout) -> Scene:
    return generate(seed, layout, lambda scene: suits_every_task(scene, seed))


def scene_of(options: RoomsOptions, seed: int) -> Scene:
    if path := scene_file(options, seed):
        return scene_at(path)
    if isinstance(options.scene, dict):
        return Scene.from_dict(options.scene)
    return _generated(seed, options.layout(seed))


def changed_scene(options: RoomsOptions, seed: int, scene: Scene) -> Scene:
    """The scene after the authors' changes if their folder has them, and otherwise after drawn ones."""
    path = scene_file(options, seed)
    if path is None or path.name != METADATA or not (path := path.with_name(CHANGED_METADATA)).exists():
        return draw_changes(scene, seed)
    changed = scene_at(path)
    fixed = [(s.mask, s.start, s.doors, [thing.name for thing in s.objects]) for s in (scene, changed)]
    if fixed[0] != fixed[1]:
        raise InputError(f"{path}: its walls, doors, start or object names differ from those of {METADATA}")
    if not changes_between(scene, changed):
        raise InputError(f"{path}: objects: none differs from {METADATA}")
    return changed
