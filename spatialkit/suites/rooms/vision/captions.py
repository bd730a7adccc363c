"""The sentences that explain the briefing's pictures, and the calibration scene that one of them shows."""

from spatialkit.core.messages import Image
from spatialkit.suites.rooms.vision.building import WALL_HEIGHT
from spatialkit.suites.rooms.vision.camera import DROP, EYE_HEIGHT, HALF_WIDTH
from spatialkit.suites.rooms.vision.shapes import Parts, disc
from spatialkit.suites.rooms.world.scene import Cell, Pose, Scene

PRACTICE_ROOM = Scene(((1,) * 6,) * 7, (), (), Pose((3, 0), "north"))
# Colour, cells to the right, and cells ahead.
POSTS = (("blue", 0, 2), ("red", 0, 4), ("yellow", -2, 2), ("green", 1, 3))
POST_HEIGHT = 0.6

CALIBRATION = (
    "A practice view, from a room that is not part of this place. Views are pictures like this one, and the "
    "lines on the floor mark the cells. The blue post is 2 cells straight ahead (front, near). The red post "
    "is 4 ahead (front, mid distance). The yellow post is 2 ahead and 2 to the left (front-left, mid "
    "distance): exactly 45° off, the edge of your sight, beyond which no object or door is drawn. The green "
    "post is 3 ahead and 1 to the right (front-slight-right, mid distance). Walls and doors stand in the "
    "middle of their cells. From a doorway, the end of the wall looks like a dark post."
)

PLAIN_FLOOR = CALIBRATION.replace(
    "and the lines on the floor mark the cells", "except that only this one has lines to mark the cells"
) + (
    " The camera is the same in every view. An object stands in the middle of its cell. If that is r cells "
    f"to the right and f ahead, it is {50 / HALF_WIDTH:.1f} × r/f percent of the picture's width right of "
    f"the middle, and meets the floor {50 * (1 - DROP / HALF_WIDTH):.1f} + {50 * EYE_HEIGHT / HALF_WIDTH:.1f}"
    "/f percent of the picture's height from the top. A wall that is f cells ahead is "
    f"{50 * WALL_HEIGHT / HALF_WIDTH:.0f}/f percent high."
)

SHEET = (
    "The objects and their names. One that has a front is shown twice: on the left it faces you, which in a "
    "view is facing backward, and on the right it is facing left. A colour in a name is the main colour of "
    "that object or door."
)
MORE_SHEETS = "More of the objects, shown in the same way."


def posts(viewer: Cell) -> list[Parts]:
    """The posts of the practice view, for a viewer who faces north."""
    return [
        disc(colour, (viewer[0] + right, viewer[1] + ahead, POST_HEIGHT / 2), 0.1, POST_HEIGHT)
        for colour, right, ahead in POSTS
    ]


def captioned(calibration: Image, sheets: list[Image], floor_lines: bool = True) -> list[tuple[str, Image]]:
    return [
        (CALIBRATION if floor_lines else PLAIN_FLOOR, calibration),
        *((MORE_SHEETS if i else SHEET, page) for i, page in enumerate(sheets)),
    ]
