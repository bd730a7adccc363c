"""The scripted agents that believe only what they were shown."""

from spatialkit.core.episode import EXPLORE, REVISE
from spatialkit.suites.rooms.baselines.base import Scripted, Seed
from spatialkit.suites.rooms.baselines.situation import Situation
from spatialkit.suites.rooms.observer.answers import ideal_answer, map_answer
from spatialkit.suites.rooms.observer.evidence import Evidence
from spatialkit.suites.rooms.observer.posterior import Posterior, ideal_map
from spatialkit.suites.rooms.scoring.change_scores import KINDS, Change
from spatialkit.suites.rooms.world.knowledge import Knowledge
from spatialkit.suites.rooms.world.places import Place, Places, true_map
from spatialkit.suites.rooms.world.scene import AGENT


def _posterior(situation: Situation, phase: str) -> Posterior:
    """The scenes that fit a phase's views. Only the latest are kept, as they can take megabytes."""
    scene = situation.scene if phase == REVISE else situation.stage.scene
    evidence = Evidence.gather(scene, situation.turns_of(phase), situation.stage.options)
    posterior: Posterior | None = situation.memo.get(("posterior", phase))
    if posterior is None or posterior.evidence != evidence:
        posterior = situation.memo["posterior", phase] = Posterior(evidence)
    return posterior


def _revised(situation: Situation) -> tuple[dict[str, Place], list[Change]]:
    """The old map, changed wherever a new sighting contradicts the old ones."""
    places, newer = _posterior(situation, EXPLORE).best_map(), _posterior(situation, REVISE)
    fresh, known = newer.best_map(), Knowledge(situation.stage.scene)
    for turn in situation.turns:
        known.add(turn)
    changes: dict[Change, None] = {}
    if fresh and places:
        for anchor, heading, sightings, *_ in newer.evidence.views:
            reliable = anchor in known.candidates.counts and (anchor, "position") not in changes
            for seen in sightings:
                name, new = seen.name, fresh[seen.name]
                comparable = reliable and name in known.first_seen
                if situation.stage.options.exact_cells:
                    moved = name in known.first_seen and places[name][:2] != new[:2]
                else:
                    moved = comparable and not (
                        seen.wall or known.candidates.allows_sighting(anchor, heading, seen)
                    )
                if moved:
                    changes[name, "position"] = None
                if moved or name not in places:
                    shift = places[anchor].x - fresh[anchor].x, places[anchor].y - fresh[anchor].y
                    places[name] = Place(new.x + shift[0], new.y + shift[1], new.facing)
                elif places[name].facing != new.facing:
                    changes[name, "orientation"] = None
                    places[name] = places[name]._replace(facing=new.facing)
    return places, list(changes)


class Strategist(Scripted):
    """Sweeps every room, then looks where most is unknown. It believes and answers as the ideal observer."""

    def believe(self, situation: Situation, seed: Seed) -> Places:
        anchor, pose = situation.standing
        if situation.told_truth:
            return true_map(situation.scene, pose)
        exploring = situation.phase == EXPLORE
        evidence = Evidence.gather(
            situation.stage.scene, situation.turns_of(EXPLORE), situation.stage.options
        )
        places = ideal_map(evidence) if exploring else _revised(situation)[0]
        return {**places, AGENT: places.get(anchor, Place(0, 0))._replace(facing=pose.facing)}

    def answer(self, situation: Situation, seed: Seed) -> str:
        if situation.told_truth:
            truth = situation.truth
            return map_answer(
                situation.question, truth, truth.places, situation.stage.options.mode == "described"
            ).text
        return ideal_answer(situation.question, _posterior(situation, EXPLORE)).text

    def report(self, situation: Situation, seed: Seed) -> list[Change]:
        return _revised(situation)[1]


class Scout(Strategist):
    """Looks round from the start and from each door. It believes and answers as the ideal observer."""

    explorer = "scout"


class Random(Strategist):
    """Takes valid turns at random, but answers as the ideal observer, so it scores far above chance."""

    explorer = "random"
    note = "answers ideally"


class Blind(Scripted):
    """Stops at once, and gives the answers that score best without looking."""

    explorer = None

    def believe(self, situation: Situation, seed: Seed) -> Places:
        return {AGENT: Place(0, 0, situation.scene.start.facing)}

    def answer(self, situation: Situation, seed: Seed) -> str:
        return str(situation.question["blind"])

    def report(self, situation: Situation, seed: Seed) -> list[Change]:
        return [(thing.name, kind) for thing in situation.scene.objects for kind in KINDS]
