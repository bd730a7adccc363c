"""Placing the seen entities so that every rule holds.

Each room is solved alone by adding one entity at a time to every partial solution, and the rooms are then
joined at their doors. That enumerates all solutions while they are few. When they are many, an even random
share of them is kept at each step, so the result stays close to uniform.
"""

from collections.abc import Iterator
from functools import cache, lru_cache, reduce
from itertools import combinations
from typing import Literal

import numpy as np

from spatialkit.core.seeding import stream
from spatialkit.suites.rooms.observer.evidence import Evidence, Relation, Rule
from spatialkit.suites.rooms.observer.narrowing import narrowed
from spatialkit.suites.rooms.observer.relations import REACH, Bools, Ints, allows
from spatialkit.suites.rooms.world.scene import AGENT

BEAM = 1000  # partial solutions kept
EFFORTS = (1, 8, 64)  # the beam widens while too few of them survive
ENOUGH = 30
MOST_TRIED = 2_000_000  # extensions at one step, which bounds memory
LOOP_SURPLUS = 10  # so many times more scenes are kept until every loop is closed, as few of them close it
_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")

# Within a room a cell is one integer, so that a relation is a table indexed by a difference of cells.
_WIDTH = 4 * REACH + 1
_OFFSETS = np.stack(np.divmod(np.arange(_WIDTH**2), _WIDTH), axis=-1) - 2 * REACH
_CENTRE = _WIDTH**2 // 2
_SAME_ROOM = np.isin(np.abs(_OFFSETS).max(axis=-1), range(1, REACH + 1))


@lru_cache(maxsize=512)
def _table(relation: Relation, reverse: bool) -> Bools:
    if relation[0] == "at":  # pictures give hundreds of these, so the table is not searched
        shift = relation[1] * _WIDTH + relation[2]
        table = np.zeros(len(_OFFSETS), bool)
        table[_CENTRE + (-shift if reverse else shift)] = True
        return table
    return allows(relation, -_OFFSETS if reverse else _OFFSETS)


def _spread(count: int, size: int, rng: np.random.Generator) -> Ints:
    """`size` random indices below `count`, each used as evenly as can be."""
    return ((np.arange(size) + rng.random()) * (count / size)).astype(int).clip(max=count - 1)


def _thinned(rows: Ints, size: int, rng: np.random.Generator) -> Ints:
    return rows if len(rows) <= size else rows[rng.choice(len(rows), size, replace=False)]


def _extend(tables: dict[tuple[int, int], Bools], size: int, beam: int) -> tuple[Ints, bool]:
    """Solutions as rows of cells, and whether they are all that there are."""
    rng = stream(0, "room", beam)
    counts = {pair: int(np.count_nonzero(table)) for pair, table in tables.items()}
    rows, placed, complete = np.zeros((1, 1), np.int32), [0], True
    while len(placed) < size and len(rows):
        # The most constrained entity next, which keeps the partial solutions few.
        tightness = {
            new: sorted((counts[old, new], column) for column, old in enumerate(placed))
            for new in range(size)
            if new not in placed
        }
        new = min(tightness, key=lambda new: np.log([count + 1 for count, _ in tightness[new][:3]]).sum())
        source, *others = (column for _, column in tightness[new])
        steps = (np.flatnonzero(tables[placed[source], new]) - _CENTRE).astype(np.int32)
        room = min(beam, MOST_TRIED // max(1, len(steps)))
        complete &= len(rows) <= room
        rows = _thinned(rows, room, rng)
        parents, cells = np.arange(len(rows)).repeat(len(steps)), (rows[:, source, None] + steps).ravel()
        for column in others:
            fits = tables[placed[column], new][cells - rows[parents, column] + _CENTRE]
            parents, cells = parents[fits], cells[fits]
        kept = _thinned(np.arange(len(cells)), 4 * beam, rng)
        complete &= len(kept) == len(cells)
        rows = np.column_stack([rows[parents[kept]], cells[kept]])
        placed.append(new)
    return (rows[:, np.argsort(placed)] if len(rows) else np.zeros((0, size), np.int32)), complete


@lru_cache(maxsize=256)
def _solve_room(names: tuple[str, ...], rules: tuple[Rule, ...], least_effort: int) -> Ints:
    """Solve one room. The axes are solution, entity and (x, y), counted from the first entity."""
    index = {name: number for number, name in enumerate(names)}
    parts: dict[tuple[int, int], list[Bools]] = {
        (a, b): [_SAME_ROOM] for a in range(len(names)) for b in range(a + 1, len(names))
    }
    for source, target, relation in rules:
        a, b = index[source], index[target]
        parts[min(a, b), max(a, b)].append(_table(relation, a > b))
    tables = {pair: reduce(np.logical_and, part) for pair, part in parts.items()}
    tables |= {(b, a): table[::-1] for (a, b), table in tables.items()}
    for attempt, effort in enumerate(EFFORTS[EFFORTS.index(least_effort) :]):
        if attempt == 1:  # a few survivors of a thinned search would pass for certainty
            tables = narrowed(tables, _OFFSETS)
        rows, complete = _extend(tables, len(names), BEAM * effort)
        if complete or len(rows) >= ENOUGH:
            break
    solutions: Ints = _OFFSETS[rows + _CENTRE].astype(np.int16)
    return solutions


def _matching(old: Ints, new: Ints, most: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """An even share of the pairs of rows that put the doors of a loop alike, as indices into each."""
    shapes = np.concatenate([cells[:, 1:] - cells[:, :1] for cells in (old, new)])
    keys = shapes.reshape(len(shapes), -1) @ rng.integers(2**40, size=shapes[0].size)
    order = rng.permutation(len(new))
    order = order[np.argsort(keys[len(old) :][order], kind="stable")]
    first, last = (np.searchsorted(keys[len(old) :][order], keys[: len(old)], side) for side in _SIDES)
    ends = np.cumsum(last - first)
    total = int(ends[-1])
    pairs = np.arange(total) if total <= most else rng.choice(total, most, replace=False)
    parents = np.searchsorted(ends, pairs, "right")
    return parents, order[last[parents] - (ends[parents] - pairs)]


def _join(
    worlds: Ints, placed: dict[str, int], room: Ints, names: list[str], rules: list[Rule], size: int
) -> Ints:
    """Add a room to partial worlds at its first entity, and its other entities to `placed`."""
    rng = stream(0, "join", len(placed))
    shared = [i for i, name in enumerate(names) if name in placed]
    fresh = [i for i, name in enumerate(names) if name not in placed]
    binding = any(relation[0] != "apart" for _, _, relation in rules)
    tries = min(size * (32 if binding else 1), MOST_TRIED // len(names))
    if not len(room):
        return worlds[:0]
    if len(shared) > 1:
        parents, choices = _matching(
            worlds[:, [placed[names[i]] for i in shared]], room[:, shared], tries, rng
        )
    elif len(worlds) * len(room) <= tries:
        parents, choices = np.divmod(np.arange(len(worlds) * len(room)), len(room))
    else:
        parents, choices = _spread(len(worlds), tries, rng), rng.permutation(_spread(len(room), tries, rng))
    cells = room[choices] + worlds[parents, placed[names[0]]][:, None]

    @cache
    def where(name: str) -> Ints:
        at: Ints = worlds[parents, placed[name]] if name in placed else cells[:, names.index(name)]
        return at

    fits = np.ones(len(cells), bool)
    for source, target, relation in rules:
        fits &= allows(relation, where(target) - where(source))
    kept = _thinned(np.flatnonzero(fits), size, rng)
    old, new = worlds[parents[kept]], np.ascontiguousarray(cells[kept][:, fresh])
    # Each (x, y) viewed as one number, to find entities of different rooms on one cell.
    apart = ~(new.view(np.int32) == old.view(np.int32).transpose(0, 2, 1)).any(axis=(1, 2))
    placed.update({names[i]: number for number, i in enumerate(fresh, len(placed))})
    return np.concatenate([old[apart], new[apart]], axis=1)


def _tightest_first(rooms: dict[int, list[str]], counts: dict[int, int]) -> dict[int, list[str]]:
    """An order in which each room adjoins an earlier one, and those with few solutions come early."""
    ordered: dict[int, list[str]] = {}
    while len(ordered) < len(rooms):
        placed = set[str]().union(*ordered.values())
        waiting = (room for room in rooms if room not in ordered)
        room = min(waiting, key=lambda room: (placed.isdisjoint(rooms[room]), counts[room]))
        ordered[room] = rooms[room]
    return ordered


def _doors_as_placed(worlds: Ints, placed: dict[str, int], shared: list[str]) -> Iterator[Rule]:
    """What the rooms placed so far allow of the doors that the next one shares with them."""
    for a, b in combinations(shared, 2):
        offsets = worlds[:, placed[b]] - worlds[:, placed[a]]
        yield Rule(
            a, b, ("among", frozenset(map(tuple, offsets[abs(offsets).max(axis=1) <= REACH].tolist())))
        )


def _place_all(evidence: Evidence, count: int, effort: int) -> Ints:
    rooms = {room: names for room, names in evidence.members.items() if len(names) > 1}
    inside, across = {room: list[Rule]() for room in rooms}, list[Rule]()
    for rule in evidence.rules():
        common = [room for room in evidence.rooms[rule.source] if room in evidence.rooms[rule.target]]
        (inside[common[0]] if common else across).append(rule)
    solved = {room: _solve_room(tuple(names), tuple(inside[room]), effort) for room, names in rooms.items()}
    has_loop = 0 < len(rooms) <= sum(map(len, rooms.values())) - len(set[str]().union(*rooms.values()))
    if has_loop:  # a sample of a loose room would seldom hold the doors that a tight one needs
        rooms = _tightest_first(rooms, {room: len(solutions) for room, solutions in solved.items()})
    worlds, placed = np.zeros((1, 1, 2), np.int16), {next(iter(rooms.values()), [AGENT])[0]: 0}
    for order, (room, names) in enumerate(rooms.items(), 1):
        solutions, shared = solved[room], [name for name in names if name in placed]
        if len(shared) > 1 and len(solutions) >= ENOUGH:  # fewer are all that there are
            rules = (*inside[room], *_doors_as_placed(worlds, placed, shared))
            solutions = _solve_room(tuple(names), rules, effort)
        if first := names.index(shared[0]):
            solutions = np.roll(solutions - solutions[:, first, None], -first, axis=1)
            names = names[first:] + names[:first]
        known = placed.keys() | names
        due = [
            r for r in across if known >= {r.source, r.target} and not placed.keys() >= {r.source, r.target}
        ]
        size = 2 * count * effort * (LOOP_SURPLUS if has_loop and order < len(rooms) else 1)
        worlds = _join(worlds, placed, solutions, names, due, size)
        if not len(worlds):
            return worlds
    from_start: Ints = worlds[:, [placed[name] for name in evidence.facings]] - worlds[:, placed[AGENT], None]
    return from_start


def sample_positions(evidence: Evidence, count: int) -> Ints | None:
    """Sample scenes, as an array by sample, entity of `evidence.facings` and (x, y). None if none fits."""
    for effort in EFFORTS:
        worlds = _place_all(evidence, count, effort)
        if len(worlds):
            rng = stream(0, "samples")
            return rng.permutation(worlds)[_spread(len(worlds), count, rng)]
    return None
