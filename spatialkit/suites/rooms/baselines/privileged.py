"""The scripted agents that read the true scene."""

from typing import Annotated

from pydantic import Field

from spatialkit.core.episode import EXPLORE, REVISE
from spatialkit.core.headings import HEADINGS, VECTOR
from spatialkit.core.seeding import stream
from spatialkit.suites.rooms.baselines.base import Scripted, Seed
from spatialkit.suites.rooms.baselines.situation import Situation
from spatialkit.suites.rooms.observer.answers import map_answer
from spatialkit.suites.rooms.scoring.change_scores import Change
from spatialkit.suites.rooms.scoring.maps import within
from spatialkit.suites.rooms.world.changes import changes_between
from spatialkit.suites.rooms.world.places import Place, Places, true_map
from spatialkit.suites.rooms.world.scene import AGENT

Chance = Annotated[float, Field(ge=0, le=1)]


class Oracle(Scripted):
    """Explores as the strategist does, but believes and answers the truth."""

    privileged = True

    def believe(self, situation: Situation, seed: Seed) -> Places:
        return true_map(situation.scene, situation.standing[1])

    def answer(self, situation: Situation, seed: Seed) -> str:
        return str(situation.question["truth"])

    def report(self, situation: Situation, seed: Seed) -> list[Change]:
        return changes_between(situation.stage.scene, situation.scene)


class Forgetful(Scripted):
    """Believes the truth about what it has seen, and then loses it at known rates, for metrics to recover.

    Each exploring turn it loses a right position or facing for good with the chance `..._drift`. On seeing
    a changed object again, it keeps its old belief with the chance `inertia`. Each map that it writes also
    misreports each entity with the chance `slip`, which changes nothing that it remembers.
    """

    privileged = True
    unrecorded_defaults = ("slip",)

    position_drift: Chance = 0.05
    facing_drift: Chance = 0.05
    inertia: Chance = 0.3
    slip: Chance = 0.0

    def believe(self, situation: Situation, seed: Seed) -> Places:
        stage, pose = situation.stage, situation.standing[1]
        before, after = true_map(stage.scene, pose), true_map(stage.changed or stage.scene, pose)
        if situation.told_truth:
            return before
        now, first_seen = len(situation.turns_of(EXPLORE)), situation.first_seen()
        seen_again, places = situation.first_seen(REVISE), {AGENT: before[AGENT]}
        for name, (position_luck, facing_luck, update_luck, way) in self._luck(situation, seed).items():
            old, new = before[name], after[name]
            if name in seen_again and (
                name not in first_seen or (old != new and update_luck >= self.inertia)
            ):
                places[name] = new
            elif name in first_seen:
                age, lost = now - first_seen[name], _astray(old, new, way, stage.options.tolerance)
                x, y, _ = old if position_luck < (1 - self.position_drift) ** age else lost
                places[name] = Place(
                    x, y, (old if facing_luck < (1 - self.facing_drift) ** age else lost).facing
                )
        return places

    def stated(self, situation: Situation, seed: Seed) -> Places:
        places = dict(self._belief(situation, seed))
        if self.slip:
            stage, pose = situation.stage, situation.standing[1]
            before, after = true_map(stage.scene, pose), true_map(stage.changed or stage.scene, pose)
            rng = stream(seed[0], "forgetful slips", seed[1], len(situation.turns))
            for name in stage.scene.entities:
                if rng.random() < self.slip and name in places:
                    places[name] = _astray(before[name], after[name], rng.random(), stage.options.tolerance)
        return places

    def answer(self, situation: Situation, seed: Seed) -> str:
        places, described = self._belief(situation, seed), situation.stage.options.mode == "described"
        return map_answer(situation.question, situation.truth, places, described).text

    def report(self, situation: Situation, seed: Seed) -> list[Change]:
        luck, seen_again = self._luck(situation, seed), situation.first_seen(REVISE)
        changes = changes_between(situation.stage.scene, situation.scene)
        return [
            (name, kind) for name, kind in changes if name in seen_again and luck[name][2] >= self.inertia
        ]

    def _luck(self, situation: Situation, seed: Seed) -> dict[str, list[float]]:
        names = situation.scene.entities
        draws = stream(seed[0], "forgetful", seed[1]).random((len(names), 4))
        return dict(zip(names, draws.tolist(), strict=True))


def _astray(old: Place, new: Place, way: float, tolerance: int) -> Place:
    """A place that is wrong in position and facing, both before and after the changes."""
    reach = tolerance + 2
    spots = [Place(old.x + reach * dx, old.y + reach * dy) for dx, dy in VECTOR.values()]
    spots = [spot for spot in spots if not within(spot, new, tolerance)]
    facings = [heading for heading in HEADINGS if heading not in (old.facing, new.facing)]
    return spots[int(way * len(spots))]._replace(facing=old.facing and facings[int(way * len(facings))])
