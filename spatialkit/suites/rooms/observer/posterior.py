"""The scenes that the ideal observer holds possible."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np

from spatialkit.core.headings import HEADINGS, VECTOR
from spatialkit.core.seeding import stream
from spatialkit.suites.rooms.observer.evidence import Evidence
from spatialkit.suites.rooms.observer.relations import Bools, Ints, allows
from spatialkit.suites.rooms.observer.sampler import sample_positions
from spatialkit.suites.rooms.questions.belief_map import BeliefMap
from spatialkit.suites.rooms.world.places import Place

SAMPLES = 200
# Room sizes are never told, so an object that was never seen needs a guess at how far its room reaches.
GUESSED_ROOM_SIDE = 7
SPOTS_PER_ROOM = 24


class Posterior:
    """A sample of the scenes that fit the evidence."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.positions = sample_positions(evidence, SAMPLES)
        self._column = {name: column for column, name in enumerate(evidence.facings)}

    def best_map(self) -> dict[str, Place]:
        """The start and what has been seen, each on the cell nearest to its mean."""
        if self.positions is None:
            return {}
        means = self.positions.mean(axis=0).round().astype(int).tolist()
        facings = self.evidence.facings.items()
        return {name: Place(x, y, facing) for (name, facing), (x, y) in zip(facings, means, strict=True)}

    @cached_property
    def belief_maps(self) -> list[BeliefMap]:
        """A map for each sample. Unseen objects stand where no view reached; unseen doors are left out."""
        if self.positions is None:
            return []
        evidence, rng = self.evidence, stream(0, "unseen")
        unseen = [name for name in evidence.objects if name not in evidence.facings]
        spots = self._hidden_spots(self.positions, rng) if unseen else None
        belief_maps, alike = list[BeliefMap](), dict[bytes, BeliefMap]()
        for sample, cells in enumerate(self.positions.tolist()):
            key = self.positions[sample].tobytes()
            if key in alike and not unseen:  # one object for equal samples, so that it is solved once
                belief_maps.append(alike[key])
                continue
            places = {
                n: Place(x, y, f) for (n, f), (x, y) in zip(evidence.facings.items(), cells, strict=True)
            }
            rooms = evidence.rooms
            if spots and len(free := np.flatnonzero(spots[1][sample])):
                chosen = rng.choice(free, len(unseen), replace=len(free) < len(unseen))
                facings = [HEADINGS[i] for i in rng.integers(4, size=len(unseen))]
                for name, (x, y), facing in zip(
                    unseen, spots[0][sample, chosen].tolist(), facings, strict=True
                ):
                    places[name] = Place(x, y, facing)
                rooms = rooms | {
                    n: (i,) for n, i in zip(unseen, (chosen // SPOTS_PER_ROOM).tolist(), strict=True)
                }
            alike[key] = BeliefMap(places, rooms, evidence.walls)
            belief_maps.append(alike[key])
        return belief_maps

    def _hidden_spots(self, positions: Ints, rng: np.random.Generator) -> tuple[Ints, Bools]:
        """Random cells for each sample, room by room, and which of them could have escaped notice."""
        evidence, shape = self.evidence, (len(positions), SPOTS_PER_ROOM)
        cells, hidden = list[Ints](), list[Bools]()
        for room in range(max(len(evidence.members), evidence.room_count)):
            if room not in evidence.members:  # it lies beside a known one, behind a door not yet seen
                sides = np.array(list(VECTOR.values()))[rng.integers(4, size=len(positions))]
                cells.append(cells[rng.integers(room)] + (GUESSED_ROOM_SIDE * sides)[:, None])
                hidden.append(np.ones(shape, bool))
                continue
            known = positions[:, [self._column[name] for name in evidence.members[room]]]
            low, high = known.min(axis=1), known.max(axis=1)
            slack = np.maximum(GUESSED_ROOM_SIDE - 1 - (high - low), 0)
            low, high = low - slack // 2, high + (slack + 1) // 2
            for name in evidence.members[room]:
                if wall := evidence.walls.get((name, room)):  # slide the room up to its door
                    axis, outward = int(wall in ("north", "south")), sum(VECTOR[wall])
                    door = positions[:, self._column[name], axis]
                    shift = door - outward - (high if outward > 0 else low)[:, axis]
                    low[:, axis] += shift
                    high[:, axis] += shift
            spots = rng.integers(low[:, None], high[:, None] + 1, size=(*shape, 2))
            escaped = ~(spots[:, :, None] == known[:, None]).all(axis=-1).any(axis=-1)
            for view in evidence.views:
                if room in evidence.rooms[view.anchor]:
                    offsets = spots - positions[:, self._column[view.anchor], None]
                    escaped &= allows(("unseen", view.heading), offsets)
            cells.append(spots)
            hidden.append(escaped)
        return np.concatenate(cells, axis=1), np.concatenate(hidden, axis=1)


@lru_cache(maxsize=1024)
def ideal_map(evidence: Evidence) -> Mapping[str, Place]:
    """The ideal observer's map. It is cached, as many episodes share a route, and each turn needs it."""
    return Posterior(replace(evidence)).best_map()  # a copy, so that the key holds no worked-out rooms
