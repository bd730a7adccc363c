"""The routes of the scripted explorers. As in the paper's proxies, only travel uses true positions."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from spatialkit.core.headings import HEADINGS, VECTOR, turned
from spatialkit.suites.rooms.baselines.best_view import best_view
from spatialkit.suites.rooms.levels import PAPER_RULES, Rules
from spatialkit.suites.rooms.observer.evidence import Evidence
from spatialkit.suites.rooms.questions.belief_map import BeliefMap, rotation
from spatialkit.suites.rooms.world.actions import Action, ParsedTurn
from spatialkit.suites.rooms.world.candidates import Candidates
from spatialkit.suites.rooms.world.exploration import Exploration
from spatialkit.suites.rooms.world.knowledge import room_pairs
from spatialkit.suites.rooms.world.scene import AGENT, Scene
from spatialkit.suites.rooms.world.sight import visible
from spatialkit.suites.rooms.world.turn import Turn

VOTERS = 30  # candidate cells of each entity that vote on a heading
MOST_REFINEMENTS = 100  # observations in a room, after its sweep


class Walker:
    """Tries a route out in a world of its own."""

    def __init__(self, scene: Scene, rules: Rules = PAPER_RULES) -> None:
        self.scene = scene
        self.world = Exploration(scene, rules)
        self._truth = BeliefMap.of(scene)

    def look(self, anchor: str, heading: str) -> Turn:
        """Go to something that has been observed, and observe from it."""
        world, places = self.world, self._truth.places
        known = self._truth.redrawn({name: places[name] for name in places if name in world.observed})
        jumps = known.way(world.anchor, anchor)
        assert jumps is not None
        actions = known.walk(places[world.anchor]._replace(facing=world.pose.facing), jumps, heading)
        return world.play(ParsedTurn((*actions, Action("Observe"))))


def _entries(scene: Scene) -> dict[int, str]:
    """The rooms, depth first by number, each with the door that leads into it."""
    entries: dict[int, str] = {}
    stack = [(scene.rooms_at(scene.start.position)[0], AGENT)]
    while stack:
        room, entry = stack.pop()
        if room not in entries:
            entries[room] = entry
            doors = (entity for entity in scene.entities_in((room,)) if entity.is_door)
            stack += sorted(((sum(door.rooms) - room, door.name) for door in doors), reverse=True)
    return entries


def _headings(scene: Scene, room: int, entry: str) -> Sequence[str]:
    """The headings whose views cover a room from its entry."""
    if entry == AGENT:
        return HEADINGS
    inward = turned(scene.wall_of(scene.entities[entry], room), 180)
    return [turned(inward, angle) for angle in ((0, 90, 270) if scene.is_rectangular else (0, 90, 270, 180))]


def _sweep(walker: Walker, room: int, entry: str, unseen: set[str]) -> Iterator[Turn]:
    scene = walker.scene
    for heading in _headings(scene, room, entry):
        if not unseen:
            return
        turn = walker.look(entry, heading)
        unseen.difference_update(seen.name for seen in turn.seen if room in scene.entities[seen.name].rooms)
        yield turn


def scout(walker: Walker) -> Iterator[Turn]:
    """Look round from the start and from each room's door, until everything has been seen."""
    unseen = set(walker.scene.entities)
    for room, entry in _entries(walker.scene).items():
        yield from _sweep(walker, room, entry, unseen)


class _Survey:
    """What is known of one room, with its entry as the origin."""

    def __init__(self, scene: Scene, room: int, entry: str) -> None:
        self.members = {entity.name for entity in scene.entities_in((room,))}
        self.candidates = Candidates(scene.side, entry)
        self.unknown = room_pairs(scene, room)
        self.visited = {entry}

    def add(self, turn: Turn) -> Turn:
        seen = [sighting for sighting in turn.seen if sighting.name in self.members]
        near = [pair for pair in turn.near if {pair.a, pair.b} <= self.members]
        self.candidates.add_view(turn.anchor, turn.pose.facing, seen, near)
        self.unknown -= {frozenset((turn.anchor, sighting.name)) for sighting in seen}
        return turn

    def refine(self, walker: Walker) -> Iterator[Turn]:
        counts = self.candidates.counts
        while anchors := [name for name in set().union(*self.unknown) - self.visited if name in counts]:
            anchor = min(anchors, key=lambda name: (-counts[name], name))
            self.visited.add(anchor)
            unused = list(HEADINGS)
            while max(counts.values()) > 1 and (heading := self._vote(anchor, unused)):
                unused.remove(heading)
                yield self.add(walker.look(anchor, heading))

    def _vote(self, anchor: str, unused: list[str]) -> str | None:
        """The heading along which the anchor's unknown partners most likely lie."""
        partners = [
            name
            for name in self.candidates.counts
            if name not in self.visited and frozenset((anchor, name)) in self.unknown
        ]
        if not partners or not unused:
            return None
        here, *there = (self._voters(name) for name in (anchor, *partners))
        offsets = (np.concatenate(there)[:, None] - here).reshape(-1, 2)
        nearest = (offsets[offsets.any(axis=1)] @ np.array([VECTOR[h] for h in HEADINGS]).T).argmax(axis=1)
        votes = dict(zip(HEADINGS, np.bincount(nearest, minlength=4).tolist(), strict=True))
        best = max(unused, key=votes.__getitem__)
        return best if votes[best] else None

    def _voters(self, name: str) -> list[tuple[int, int]]:
        cells = self.candidates.cells(name)
        return cells[:: math.ceil(len(cells) / VOTERS)]


def strategist(walker: Walker, budgeted: bool = False) -> Iterator[Turn]:
    """Sweep each room, and refine what is least certain in it. On a budget, all sweeps come first."""
    unseen, postponed = set(walker.scene.entities), []
    for room, entry in _entries(walker.scene).items():
        survey = _Survey(walker.scene, room, entry)
        yield from map(survey.add, _sweep(walker, room, entry, unseen))
        refinements = islice(survey.refine(walker), MOST_REFINEMENTS)
        if budgeted:
            postponed.append(refinements)
        else:
            yield from refinements
    while postponed:  # one look a room, in turn
        refinements = postponed.pop(0)
        if turn := next(refinements, None):
            yield turn
            postponed.append(refinements)


def surveyor(walker: Walker) -> Iterator[Turn]:
    """Sweep every room, then take the most telling view until only one scene fits the words of all views."""
    for room, entry in _entries(walker.scene).items():  # in full, so that each door is seen from both sides
        for heading in _headings(walker.scene, room, entry):
            yield walker.look(entry, heading)
    in_words = walker.world.rules.model_copy(update={"world": "text"})
    for _ in range(len(HEADINGS) * len(walker.scene.entities)):
        view = best_view(Evidence.gather(walker.scene, walker.world.turns, in_words))
        if view is None:
            return
        yield walker.look(*view)


def wander(walker: Walker, rng: np.random.Generator) -> Iterator[Turn]:
    """Take random turns for ever: perhaps jump to something in view, then observe along any heading."""
    world = walker.world
    while True:
        targets = [e.name for e in visible(walker.scene, world.pose) if e.name in world.observed]
        choice = int(rng.integers(len(targets) + 1))
        jump = [Action("JumpTo", targets[choice])] if choice < len(targets) else []
        turn = rotation(world.pose.facing, HEADINGS[rng.integers(4)])
        yield world.play(ParsedTurn((*jump, *turn, Action("Observe"))))


def route(explorer: str, walker: Walker, rng: np.random.Generator, budget: int | None) -> list[str]:
    """An explorer's observing turns, as replies."""
    if explorer == "random":
        turns = wander(walker, rng)
    elif explorer == "scout":
        turns = scout(walker)
    elif walker.world.rules.strategy == "survey" or not walker.world.rules.pair_lines:
        turns = surveyor(walker)
    else:
        turns = strategist(walker, budgeted=budget is not None)
    return [turn.action for turn in islice(turns, budget)]
