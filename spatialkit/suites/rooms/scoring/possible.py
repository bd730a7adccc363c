"""Where the views so far allow each entity to be."""

from spatialkit.core.episode import EXPLORE
from spatialkit.suites.rooms.scoring.timeline import Step, Timeline
from spatialkit.suites.rooms.world.candidates import Candidates
from spatialkit.suites.rooms.world.places import Place


class Possible:
    """The cells that each entity may be in, updated a step at a time.

    After the changes, a moved object is placed by the new turns alone, as is one that is new to the agent.
    """

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._before, self._after = (Candidates(timeline.scene.side) for _ in range(2))
        self._moved: set[str] = set()

    def add(self, step: Step) -> None:
        if not (turn := step.turn):
            return
        candidates = self._before if turn.phase == EXPLORE else self._after
        candidates.add_view(turn.anchor, turn.pose.facing, turn.seen, turn.near)
        if self._timeline.options.exact_cells:
            for seen in turn.seen:
                candidates.fix(seen.name, step.scene.to_global(step.scene.entities[seen.name].position))
        if turn.located:
            candidates.fix(turn.located.name, turn.located.position)
        if turn.phase != EXPLORE:
            old = self._timeline.explored.truth
            self._moved |= {name for name in turn.shown if old[name][:2] != step.truth[name][:2]}

    def _of(self, name: str) -> Candidates:
        return self._before if name in self._before.counts and name not in self._moved else self._after

    def count(self, name: str) -> int | None:
        """How many cells an entity may be in, or None if no view has shown it."""
        return self._of(name).counts.get(name)

    def allows(self, name: str, place: Place) -> bool:
        return self.count(name) is not None and self._of(name).allows(name, (round(place.x), round(place.y)))
