"""The Theory of Space authors' images, served from one of their `runNN` folders.

The authors' views span 95°, so their edges can show an object that the sight rule leaves out. The files are:
    meta_data.json: The scene.
    instruction.png: The calibration view, in `runNN` or its parent.
    orientation_instruction.png: The object sheet.
    {agent or object_id}_facing_{heading}.png: The views.
    falsebelief_exp.json: The changes of the revision phase, whose views end in `_fbexp.png`.
"""

from functools import lru_cache
from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ImageOps

from spatialkit.core.errors import InputError
from spatialkit.core.files import read_json_file
from spatialkit.core.headings import HEADINGS
from spatialkit.core.messages import Image
from spatialkit.core.reading.values import name_key
from spatialkit.suites.rooms.scenes import CHANGED_METADATA, METADATA
from spatialkit.suites.rooms.vision.renderer import Renderer, View
from spatialkit.suites.rooms.world.scene import AGENT, Cell, Pose, Scene
from spatialkit.suites.rooms.world.scene_input import Foreign, read_scene

CALIBRATION_FILE, SHEET_FILE = "instruction.png", "orientation_instruction.png"
_SUFFIXES = {METADATA: "", CHANGED_METADATA: "_fbexp"}
# Pillow reports a bad checksum as a SyntaxError.
_UNREADABLE = (OSError, SyntaxError, ValueError, PIL.Image.DecompressionBombError)

CALIBRATION = (
    "A practice view, from a room that is not part of this place. Views are pictures like this one. The "
    "tiles on the floor are smaller than the cells. The blue post is 1 cell straight ahead and the red post "
    "is 2 (both front, near). The yellow post is 2 cells away and exactly 45° to the left (front-left, "
    "near), which is the edge of your sight. The green post is 3 cells away and 22.5° to the right "
    "(front-slight-right, mid distance)."
)
SHEET = (
    "The objects, by the number in the corner of each tile: {names}. One that has a front is shown twice: on "
    "the left it faces you, which in a view is facing backward, and on the right it is facing left."
)


class _Entry(Foreign):
    """One image in the authors' index."""

    name: str
    object_id: int | str
    label: int | str | None = None


class _Index(Foreign):
    """The authors' list of a scene's images."""

    objects: list[_Entry]


class _Album:
    """The views of one scene file."""

    def __init__(self, folder: Path, name: str) -> None:
        self.source, self.suffix = folder / name, _SUFFIXES[name]
        data = read_json_file(self.source)
        self.scene = read_scene(data, str(self.source))
        entries = {name_key(entry.name): entry for entry in _Index.parse(data, str(self.source)).objects}
        self.entries = {name: entries[name_key(name)] for name in self.scene.entities}
        self.cameras: dict[Cell, str] = {self.scene.start.position: AGENT}
        for entity in self.scene.entities.values():
            camera = str(self.entries[entity.name].object_id)
            if not camera.isalnum() or camera in self.cameras.values():
                raise InputError(
                    f"{self.source}: the object_id of {entity.name!r} is {camera!r:.40}: "
                    "it must be unique, and of letters and digits"
                )
            self.cameras[entity.position] = camera

    def file(self, pose: Pose) -> Path:
        if pose.position not in self.cameras:
            raise InputError(f"{self.source.parent}: has no view from the cell {list(pose.position)}")
        return self.source.with_name(f"{self.cameras[pose.position]}_facing_{pose.facing}{self.suffix}.png")

    def files(self) -> list[Path]:
        return [self.file(Pose(cell, heading)) for cell in self.cameras for heading in HEADINGS]

    def legend(self) -> str:
        labels = {thing.name: self.entries[thing.name].label for thing in self.scene.objects}
        for name, label in labels.items():
            if label is None:
                raise InputError(
                    f"{self.source}: {name!r} has no label, which is its number on the object sheet"
                )
        return "; ".join(f"{label} is the {name}" for name, label in labels.items())


def _album(folder: Path, name: str, scene: Scene) -> _Album:
    album = _Album(folder, name)
    shown = album.scene
    if (shown.mask, shown.entities, shown.start) != (scene.mask, scene.entities, scene.start):
        raise InputError(f"{album.source}: its images show another scene than the one being played")
    return album


class DatasetRenderer(Renderer):
    """Pictures of a scene, read from the authors' folder."""

    def __init__(self, scene: Scene, size: int, folder: Path | None) -> None:
        super().__init__(scene, size)
        if folder is None:
            raise InputError(
                "renderer: 'dataset' has images only of the authors' scenes. "
                "Set scene to one of their runNN folders, or to the folder that holds them."
            )
        self._folder = folder.resolve()
        self._album = _album(self._folder, METADATA, scene)

    def briefing(self) -> list[tuple[str, Image]]:
        calibration, sheet = (self._image(path) for path in self._briefing_files())
        return [(CALIBRATION, calibration), (SHEET.format(names=self._album.legend()), sheet)]

    def view(self, pose: Pose) -> View:
        return View(self._image(self._album.file(pose)), None)

    def change(self, scene: Scene) -> None:
        self._album = _album(self._folder, CHANGED_METADATA, scene)
        super().change(scene)

    def check(self, revision: bool) -> None:
        self._album.legend()
        files = self._briefing_files() + self._album.files()
        if revision:
            if not (changes := self._folder / CHANGED_METADATA).exists():
                raise InputError(f"{changes}: is missing, and revision needs it and its images")
            files += _Album(self._folder, CHANGED_METADATA).files()
        if missing := [path for path in files if not path.is_file()]:
            others = f", and so are {len(missing) - 1} other images of this scene" if missing[1:] else ""
            raise InputError(f"{missing[0]}: is missing{others}")
        for path in files:
            try:
                with PIL.Image.open(path) as picture:
                    picture.verify()
            except _UNREADABLE as error:
                raise _unreadable(path, error) from None

    def _briefing_files(self) -> list[Path]:
        own = self._folder / CALIBRATION_FILE
        return [own if own.exists() else self._folder.with_name(CALIBRATION_FILE), self._folder / SHEET_FILE]

    def _image(self, path: Path) -> Image:
        try:
            return _fitted(path, path.stat().st_mtime_ns, self.size)
        except _UNREADABLE as error:
            raise _unreadable(path, error) from None


def _unreadable(path: Path, error: Exception) -> InputError:
    return InputError(f"{path}: cannot be read as an image ({error}). Fetch the file again.")


@lru_cache(maxsize=256)
def _fitted(path: Path, modified: int, size: int) -> Image:
    """Read an image, and scale and pad it to a square. `modified` keeps a replaced file out of the cache."""
    with PIL.Image.open(path) as picture:
        square = ImageOps.pad(picture.convert("RGB"), (size, size), PIL.Image.Resampling.LANCZOS, "white")
    return Image.from_pixels(np.array(square))
