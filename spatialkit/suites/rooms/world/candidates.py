"""The cells where each entity may still be, by arc consistency over the sightings.

A set of cells is one integer with a bit a cell, and a relation is a set of shifts. Columns are padded to
twice their height, so that a shift never wraps into a real cell.
"""

from collections.abc import Iterable
from functools import cache, lru_cache

from spatialkit.suites.rooms.world.scene import AGENT, Cell
from spatialkit.suites.rooms.world.sight import Nearby, Sighting, nearby_offsets, sighting_offsets

Shifts = frozenset[int]


def _shifts(offsets: Iterable[Cell], reach: int) -> tuple[Shifts, Shifts]:
    """A relation and its converse."""
    shifts = frozenset(dx * (4 * reach + 1) + dy for dx, dy in offsets)
    return shifts, frozenset(-shift for shift in shifts)


@cache
def _sighting_shifts(heading: str, direction: str, distance: str, reach: int) -> tuple[Shifts, Shifts]:
    return _shifts(sighting_offsets(heading, direction, distance, 2 * reach), reach)


@cache
def _nearby_shifts(heading: str, direction: str, reach: int) -> tuple[Shifts, Shifts]:
    return _shifts(nearby_offsets(heading, direction), reach)


@cache
def _all_cells(reach: int) -> int:
    column = (1 << 2 * reach + 1) - 1
    return sum(column << x * (4 * reach + 1) for x in range(2 * reach + 1))


@lru_cache(maxsize=4096)
def _packed(shifts: Shifts) -> tuple[int, tuple[int, ...], int]:
    """The lowest shift, the others' distances from it, and those as bits."""
    lowest = min(shifts)
    steps = tuple(shift - lowest for shift in shifts)
    return lowest, steps, sum(1 << step for step in steps)


def _reachable(cells: int, shifts: Shifts) -> int:
    lowest, steps, bits = _packed(shifts)
    skipped = (cells & -cells).bit_length() - 1
    cells >>= skipped  # short integers shift faster
    if cells != 1:
        bits = 0
        for step in steps:
            bits |= cells << step
    back = skipped + lowest
    return bits << back if back >= 0 else bits >> -back


class Candidates:
    """The cells where each entity may still be.

    Cells are offsets from `origin`, up to `reach` in x and y. The evidence must be true of some scene.
    """

    def __init__(self, reach: int, origin: str = AGENT) -> None:
        self.reach = reach
        self._cells = {origin: self._bit((0, 0))}
        self.counts = {origin: 1}
        self._relations: dict[str, dict[str, Shifts]] = {origin: {}}

    def _bit(self, cell: Cell) -> int:
        return 1 << (cell[0] + self.reach) * (4 * self.reach + 1) + cell[1] + self.reach

    def add_view(self, anchor: str, heading: str, seen: Iterable[Sighting], near: Iterable[Nearby]) -> None:
        changed: dict[str, None] = {}
        for sighting in seen:
            shifts = _sighting_shifts(heading, sighting.direction, sighting.distance, self.reach)
            self._relate(anchor, sighting.name, *shifts, changed)
        for pair in near:
            self._relate(pair.b, pair.a, *_nearby_shifts(heading, pair.direction, self.reach), changed)
        self._propagate(changed)

    def fix(self, name: str, cell: Cell) -> None:
        self._cells[name], self.counts[name] = self._bit(cell), 1
        self._relations.setdefault(name, {})
        self._propagate({name: None})

    def frozen(self) -> "Candidates":
        """A copy to read cells from, which later evidence leaves alone."""
        copy = Candidates(self.reach)
        copy._cells, copy.counts = dict(self._cells), dict(self.counts)
        return copy

    def allows(self, name: str, cell: Cell) -> bool:
        return max(map(abs, cell)) <= self.reach and bool(self._cells[name] & self._bit(cell))

    def allows_sighting(self, anchor: str, heading: str, sighting: Sighting) -> bool:
        """False only if this sighting contradicts the evidence so far."""
        shifts, _ = _sighting_shifts(heading, sighting.direction, sighting.distance, self.reach)
        shifts &= self._relations[anchor].get(sighting.name, shifts)
        return bool(shifts and _reachable(self._cells[anchor], shifts) & self._cells[sighting.name])

    def cells(self, name: str) -> list[Cell]:
        found, bits = [], self._cells[name]
        while bits:
            index = bits.bit_length() - 1
            bits ^= 1 << index
            x, y = divmod(index, 4 * self.reach + 1)
            found.append((x - self.reach, y - self.reach))
        return found[::-1]

    def _relate(
        self, source: str, target: str, shifts: Shifts, back: Shifts, changed: dict[str, None]
    ) -> None:
        for name in source, target:
            if name not in self._cells:
                self._cells[name], self._relations[name] = _all_cells(self.reach), {}
                self.counts[name] = (2 * self.reach + 1) ** 2
        known = self._relations[source].get(target)
        if known is not None:
            if known <= shifts:
                return
            shifts, back = shifts & known, back & self._relations[target][source]
        self._relations[source][target], self._relations[target][source] = shifts, back
        self._revise(source, target, shifts, changed)
        self._revise(target, source, back, changed)

    def _revise(self, source: str, target: str, shifts: Shifts, changed: dict[str, None]) -> None:
        if self.counts[target] == 1:  # the true cell is never ruled out
            return
        before = self._cells[target]
        after = before & _reachable(self._cells[source], shifts)
        if after != before:
            self._cells[target], self.counts[target] = after, after.bit_count()
            changed[target] = None

    def _propagate(self, changed: dict[str, None]) -> None:
        while changed:
            source = min(changed, key=self.counts.__getitem__)  # the tightest first saves passes
            del changed[source]
            for target, shifts in self._relations[source].items():
                self._revise(source, target, shifts, changed)
