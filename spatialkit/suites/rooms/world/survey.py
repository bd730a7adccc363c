"""Whether looking from everywhere in a room fixes where each of its things is."""

from collections.abc import Sequence
from functools import cache
from itertools import product

from spatialkit.core.headings import HEADINGS, VECTOR
from spatialkit.suites.rooms.world.scene import MAX_ROOM_SIDE, Cell
from spatialkit.suites.rooms.world.sight import locate, sighting_offsets

Labels = tuple[tuple[str, str, str], ...]  # a heading, a direction and a distance; two on a diagonal


@cache
def _labels(offset: Cell) -> Labels:
    views = ((heading, *locate(*offset, heading)) for heading in HEADINGS)
    return tuple((heading, direction, distance) for heading, direction, distance, seen in views if seen)


@cache
def _offsets(labels: Labels) -> frozenset[Cell]:
    return frozenset(o for o in sighting_offsets(*labels[0], MAX_ROOM_SIDE + 1) if _labels(o) == labels)


def is_fixed_by_views(cells: Sequence[Cell]) -> bool:
    """Whether no other arrangement gives the same labels between every two of these cells."""
    alike = {(a, b): _offsets(_labels((b[0] - a[0], b[1] - a[1]))) for a in cells for b in cells if a != b}
    for (x, y), (dx, dy) in product(cells, VECTOR.values()):  # the usual fault, which is quick to find
        if all((x + dx - a, y + dy - b) in alike[(a, b), (x, y)] for a, b in cells if (a, b) != (x, y)):
            return False

    def has_rival(spots: dict[Cell, list[Cell]], differs: bool) -> bool:
        """Whether another arrangement fits. `spots` has the possible cells of each unplaced thing."""
        if not spots:
            return differs
        thing = min(spots, key=lambda thing: len(spots[thing]))
        for x, y in spots[thing]:
            narrowed = {
                other: [(a, b) for a, b in options if (a - x, b - y) in alike[thing, other]]
                for other, options in spots.items()
                if other != thing
            }
            if has_rival(narrowed, differs or (x, y) != thing):
                return True
        return False

    (x, y), *others = cells
    return not has_rival({c: [(x + dx, y + dy) for dx, dy in alike[cells[0], c]] for c in others}, False)
