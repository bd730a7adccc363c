"""How much of a scene the turns so far have revealed: information gain and coverage."""

import math
from functools import cached_property
from itertools import combinations

from spatialkit.core.episode import EXPLORE
from spatialkit.suites.rooms.world.candidates import Candidates
from spatialkit.suites.rooms.world.scene import AGENT, Scene
from spatialkit.suites.rooms.world.turn import Turn

Pair = frozenset[str]


def room_pairs(scene: Scene, room: int) -> set[Pair]:
    """The pairs in a room that can be known by seeing one from the other."""
    names = [entity.name for entity in scene.entities_in((room,))]
    if room in scene.rooms_at(scene.start.position):
        names.append(AGENT)
    return set(map(frozenset, combinations(names, 2)))


class Knowledge:
    """What the turns so far have revealed.

    Follows the exploring phase only: after the changes, the old constraints no longer hold.
    """

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.candidates = Candidates(scene.side)
        self.first_seen: dict[str, int] = {}
        self._known_pairs: set[Pair] = set()

    def add(self, turn: Turn) -> None:
        if turn.phase != EXPLORE:
            return
        for sighting in turn.seen:
            self.first_seen.setdefault(sighting.name, turn.number)
            self._known_pairs.add(frozenset((turn.anchor, sighting.name)))
        self.candidates.add_view(turn.anchor, turn.pose.facing, turn.seen, turn.near)
        if turn.located:
            self.candidates.fix(turn.located.name, turn.located.position)

    def counts(self) -> dict[str, int]:
        """Cells still possible for each entity; the square of the mask's longer side if it is unseen."""
        unseen, counts = self.scene.side**2, self.candidates.counts
        return {name: counts.get(name, unseen) for name in self.scene.entities}

    def information_gain(self) -> float:
        cells = self.scene.side**2
        bits = sum(
            math.log2(cells / count) for name, count in self.candidates.counts.items() if name != AGENT
        )
        return bits / (len(self.scene.entities) * math.log2(cells))

    def node_coverage(self) -> float:
        return len(self.first_seen) / len(self.scene.entities)

    @cached_property
    def _target_pairs(self) -> set[Pair]:
        return set().union(*(room_pairs(self.scene, room) for room in self.scene.floor))

    def edge_coverage(self) -> float:
        return len(self._known_pairs) / len(self._target_pairs)
