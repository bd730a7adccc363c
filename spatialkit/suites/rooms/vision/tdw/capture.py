"""Taking pictures of pieces. The episodes of one process share one build, and take turns with it."""

import io
import itertools
import math
import threading
from collections.abc import Sequence

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from spatialkit.core.episode import Json
from spatialkit.core.errors import SpatialkitError
from spatialkit.core.headings import VECTOR
from spatialkit.core.messages import Pixels
from spatialkit.suites.rooms.vision import camera
from spatialkit.suites.rooms.vision.tdw.connection import Link
from spatialkit.suites.rooms.vision.tdw.models import Piece, vector
from spatialkit.suites.rooms.world.scene import Pose

_SETUP: list[Json] = [
    {"$type": "create_empty_environment"},
    {"$type": "simulate_physics", "value": False},
    {"$type": "set_post_process", "value": False},  # it blurs what is far away
    {"$type": "set_shadow_strength", "strength": 0.0},  # the ceiling would shade the whole room
    {"$type": "set_ambient_intensity", "intensity": 1.0},
    {"$type": "set_img_pass_encoding", "value": True},  # PNG
    {"$type": "create_avatar", "type": "A_Img_Caps_Kinematic", "id": "a"},
    {"$type": "set_pass_masks", "pass_masks": ["_img", "_id"], "avatar_id": "a"},
    {"$type": "set_camera_clipping_planes", "near": 0.1, "far": 100.0, "avatar_id": "a"},
]


class Studio:
    """The shared ThreeDWorld build that takes the pictures.

    The build starts with the first picture, and stops when its last user leaves.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._users = 0
        self._link: Link | None = None
        self._numbers = itertools.count(1)
        self._staged: dict[Piece, int] = {}
        self.is_checked = False  # whether this build's camera has been tried out

    def enter(self) -> None:
        with self._lock:
            self._users += 1

    def leave(self) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._stop()

    def _stop(self) -> None:
        link, self._link, self._staged, self.is_checked = self._link, None, {}, False
        if link:
            link.close()

    def shoot(
        self, groups: Sequence[Sequence[Piece]], pose: Pose, size: int
    ) -> tuple[Pixels, NDArray[np.int_]]:
        """A picture of exactly these pieces, and the index of the group at each of its pixels, or -1."""
        # Unity's camera cannot shift its lens, so the picture is the bottom of a taller one.
        height = round(size * (1 + camera.DROP / camera.HALF_WIDTH))
        with self._lock:
            try:
                if self._link is None:
                    self._link = Link()
                    self._link.send(list(_SETUP))
                self._link.send(self._restage(groups) + _camera(pose, size, height))
                owners = {self._staged[piece]: index for index, group in enumerate(groups) for piece in group}
                # A frame later, since Unity resizes and destroys only at the end of a frame.
                output = self._link.send(
                    [
                        {"$type": "send_segmentation_colors", "ids": list(owners), "frequency": "once"},
                        {"$type": "send_images", "ids": ["a"], "frequency": "once"},
                    ]
                )
                picture, groups_at = _develop(output, owners, (size, height))
            except BaseException:
                self._stop()  # what is on the stage is no longer known
                raise
        return picture[-size:], groups_at[-size:]

    def _restage(self, groups: Sequence[Sequence[Piece]]) -> list[Json]:
        wanted = dict.fromkeys(piece for group in groups for piece in group)
        stale = [piece for piece in self._staged if piece not in wanted]
        commands = [{"$type": "destroy_object", "id": self._staged.pop(piece)} for piece in stale]
        for piece in wanted:
            if piece not in self._staged:
                self._staged[piece] = next(self._numbers)
                commands += piece.commands(self._staged[piece])
        return commands


def _camera(pose: Pose, width: int, height: int) -> list[Json]:
    (x, y), (dx, dy) = pose.position, VECTOR[pose.facing]
    upright = 2 * math.degrees(math.atan(camera.HALF_WIDTH * height / width))
    return [
        {"$type": "set_screen_size", "width": width, "height": height},
        {"$type": "set_field_of_view", "field_of_view": upright, "avatar_id": "a"},
        {"$type": "teleport_avatar_to", "position": vector(x, camera.EYE_HEIGHT, y), "avatar_id": "a"},
        {
            "$type": "look_at_position",
            "position": vector(x + dx, camera.EYE_HEIGHT, y + dy),
            "avatar_id": "a",
        },
    ]


def _develop(
    output: dict[str, bytes], owners: dict[int, int], size: tuple[int, int]
) -> tuple[Pixels, NDArray[np.int_]]:
    from tdw.output_data import Images, SegmentationColors

    if not {"imag", "segm"} <= output.keys():
        raise SpatialkitError("The ThreeDWorld build sent no picture, or no segmentation.")
    images, colours = Images(output["imag"]), SegmentationColors(output["segm"])
    passes = {}
    for index in range(images.get_num_passes()):
        with PIL.Image.open(io.BytesIO(images.get_image(index))) as image:
            if image.size != size:
                raise SpatialkitError(
                    f"The ThreeDWorld build sent {image.size} pixels, not {size}. Is its display smaller?"
                )
            passes[images.get_pass_mask(index)] = np.array(image.convert("RGB"))
    weights = np.array([1, 1 << 8, 1 << 16])
    by_code = {
        int(colours.get_object_color(index) @ weights): owners.get(colours.get_object_id(index), -1)
        for index in range(colours.get_num())
    }
    codes, where = np.unique(passes["_id"] @ weights, return_inverse=True)
    return passes["_img"], np.array([by_code.get(code, -1) for code in codes.tolist()])[where]


STUDIO = Studio()
