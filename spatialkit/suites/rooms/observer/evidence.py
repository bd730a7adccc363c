"""What an agent was told and shown, as rules about offsets. The observer is given nothing else."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, permutations
from typing import Any, NamedTuple

from spatialkit.core.episode import EXPLORE
from spatialkit.core.headings import RELATIVE, quarter_turns, turned
from spatialkit.suites.rooms.levels import PAPER_RULES, Rules
from spatialkit.suites.rooms.world.scene import AGENT, Cell, Scene
from spatialkit.suites.rooms.world.sight import WALLS, Nearby, Sighting
from spatialkit.suites.rooms.world.turn import Located, Turn

Relation = tuple[Any, ...]  # its kind, then its arguments; see `relations.allows`
Side = tuple[str, str]  # a door and a wall: the room that has this door in this wall


class Rule(NamedTuple):
    """Where `target` may be from `source`."""

    source: str
    target: str
    relation: Relation


class View(NamedTuple):
    """What was seen from one place and heading."""

    anchor: str
    heading: str
    seen: tuple[Sighting, ...]
    near: tuple[Nearby, ...]
    offsets: tuple[Cell, ...] = ()  # of each thing seen from the viewer, if a picture shows them


@dataclass(frozen=True)
class Evidence:
    """All that an agent was told and shown of a scene."""

    objects: tuple[str, ...]
    room_count: int
    rectangular: bool
    start_heading: str
    views: tuple[View, ...]
    located: tuple[Located, ...]
    pair_lines: bool = True  # if so, two things that a view does not relate are not near each other
    scattered: bool = False

    @classmethod
    def gather(cls, scene: Scene, turns: Iterable[Turn], rules: Rules = PAPER_RULES) -> Evidence:
        """Collect what the briefing and these turns showed. Nothing else is taken from the scene."""
        turns = list(turns)
        views = (_view(scene, turn, rules) for turn in turns if turn.final == "Observe")
        is_unchanged = all(turn.phase == EXPLORE for turn in turns)  # a moved object may be anywhere
        return cls(
            tuple(thing.name for thing in scene.objects),
            len(scene.floor),
            scene.is_rectangular,
            scene.start.facing,
            tuple(dict.fromkeys(views)),
            tuple(dict.fromkeys(turn.located for turn in turns if turn.located)),
            rules.pair_lines,
            rules.placement == "scattered" and is_unchanged,
        )

    @cached_property
    def facings(self) -> dict[str, str | None]:
        """The facing of the start and of everything seen, in the order in which they were seen."""
        seen = {
            s.name: s.facing and turned(view.heading, 90 * RELATIVE.index(s.facing))
            for view in self.views
            for s in view.seen
        }
        return {AGENT: self.start_heading, **seen}

    @cached_property
    def _room_numbers(self) -> dict[str | Side, int]:
        """Number the rooms, by which things were seen together. A room entered twice may get two."""
        parent: dict[str | Side, str | Side] = {AGENT: AGENT}
        a_wall: dict[str, str] = {}

        def root(node: str | Side) -> str | Side:
            while (above := parent.setdefault(node, node)) != node:
                node = above
            return node

        for view in self.views:
            for seen in view.seen:
                wall = seen.wall and turned(view.heading, 90 * WALLS.index(seen.wall))
                viewer: str | Side = view.anchor
                if view.anchor in a_wall:
                    viewer = view.anchor, _side_seen(a_wall[view.anchor], view.heading, seen, wall)
                node = (seen.name, wall) if wall else seen.name
                # Rooms of other shapes can wrap round a doorway, so that guess must not join two of them.
                if self.rectangular or view.anchor not in a_wall or node not in parent:
                    parent[root(node)] = root(viewer)
                if wall:
                    a_wall[seen.name] = wall
                    root((seen.name, turned(wall, 180)))
        numbers: dict[str | Side, int] = {}
        return {node: numbers.setdefault(root(node), len(numbers)) for node in list(parent)}

    @cached_property
    def walls(self) -> dict[tuple[str, int], str]:
        return {
            (node[0], room): node[1] for node, room in self._room_numbers.items() if isinstance(node, tuple)
        }

    @cached_property
    def rooms(self) -> dict[str, tuple[int, ...]]:
        rooms: dict[str, tuple[int, ...]] = dict.fromkeys(self.facings, ())
        for node, room in self._room_numbers.items():
            rooms[node if isinstance(node, str) else node[0]] += (room,)
        return rooms

    @cached_property
    def members(self) -> dict[int, list[str]]:
        """Each room's entities, the start included. The first is the start, or in an earlier room too."""
        members: dict[int, list[str]] = {}
        for name, rooms in self.rooms.items():
            for room in dict.fromkeys(rooms):
                members.setdefault(room, []).append(name)
        return members

    def rules(self) -> list[Rule]:
        """Every rule that the evidence gives, except that no two things share a cell."""
        rules = [rule for view in self.views for rule in self._view_rules(view)]
        fixed = {AGENT: (0, 0), **{found.name: found.position for found in self.located}}
        for (a, (ax, ay)), (b, (bx, by)) in combinations(fixed.items(), 2):
            rules.append(Rule(a, b, ("at", bx - ax, by - ay)))
        if self.rectangular:
            for room, names in self.members.items():
                for name, door in permutations(names, 2):
                    if wall := self.walls.get((door, room)):
                        kind = "along" if self.walls.get((name, room)) == wall else "toward"
                        rules.append(Rule(name, door, (kind, wall)))
        if self.scattered:
            for names in self.members.values():
                pairs = combinations(names, 2)
                rules += [Rule(a, b, ("clear",)) for a, b in pairs if {a, b} & {AGENT, *self.objects}]
        return list(dict.fromkeys(rules))

    def _view_rules(self, view: View) -> Iterator[Rule]:
        for seen in view.seen:
            yield Rule(view.anchor, seen.name, ("seen", view.heading, seen.direction, seen.distance))
        for seen, offset in zip(view.seen, view.offsets, strict=False):
            yield Rule(view.anchor, seen.name, ("at", *offset))
        near = {(pair.a, pair.b): pair.direction for pair in view.near}
        names = [seen.name for seen in view.seen]
        if self.pair_lines:
            for a, b in combinations(names, 2):
                yield Rule(b, a, ("near", view.heading, near[a, b]) if (a, b) in near else ("apart",))
        # Only rectangles make it certain which room a thing seen from a doorway is in.
        if self.rectangular:
            for room in self.rooms[view.anchor]:
                for name in self.members[room]:
                    if name not in (AGENT, view.anchor, *names):
                        yield Rule(view.anchor, name, ("unseen", view.heading))


def _view(scene: Scene, turn: Turn, rules: Rules) -> View:
    x, y = turn.pose.position
    cells = [scene.entities[seen.name].position for seen in turn.seen] if rules.exact_cells else []
    return View(turn.anchor, turn.pose.facing, turn.seen, turn.near, tuple((a - x, b - y) for a, b in cells))


def _side_seen(door_wall: str, heading: str, seen: Sighting, seen_wall: str | None) -> str:
    """Something is seen from a doorway: which wall of its room is the doorway in?"""
    if quarter_turns(door_wall, heading) % 2 == 0:
        return turned(heading, 180)
    if seen.direction == "front" and seen_wall and quarter_turns(door_wall, seen_wall) % 2 == 0:
        return seen_wall  # another door in the same wall
    return turned(heading, 90 if seen.direction.endswith("left") else -90)
