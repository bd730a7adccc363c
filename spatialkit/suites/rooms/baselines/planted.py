"""A scripted agent with one planted fault, which is written apart from the code that must find it."""

import re
from dataclasses import replace
from typing import Literal, get_args

import numpy as np

from spatialkit.core.episode import EXPLORE
from spatialkit.core.headings import COMPASS, HEADINGS, from_local, turned
from spatialkit.core.reading.values import read_pairs
from spatialkit.core.seeding import stream
from spatialkit.suites.rooms.baselines.base import Seed
from spatialkit.suites.rooms.baselines.observers import Strategist
from spatialkit.suites.rooms.baselines.situation import Situation
from spatialkit.suites.rooms.observer.answers import map_answer
from spatialkit.suites.rooms.questions.base import pick, shuffled
from spatialkit.suites.rooms.questions.catalogue import question_type
from spatialkit.suites.rooms.world.places import Place, Places, as_seen_from
from spatialkit.suites.rooms.world.scene import AGENT
from spatialkit.suites.rooms.world.sight import DIRECTIONS

MapFault = Literal[
    "mirrored", "turned", "viewer's frame", "lost pose", "swapped", "stale", "dropped", "random map"
]
AnswerFault = Literal["left-right", "reversed", "wrong frame", "one off", "random answers"]
_MIRROR = {"left": "right", "right": "left", "east": "west", "west": "east"}
_SHARE, _REACH = 0.3, 6  # of the entities that a fault touches, and how far a random one moves them


def _coordinates(points: list[tuple[float, float]]) -> str:
    return "; ".join(f"({x:g}, {y:g})" for x, y in points)


class Planted(Strategist):
    """The strategist with one `fault`: in its map, from which it then answers, or in its answers alone."""

    privileged = True  # answering from one map takes from the truth what is in which room

    fault: MapFault | AnswerFault = "mirrored"

    def believe(self, situation: Situation, seed: Seed) -> Places:
        places, rng = dict(super().believe(situation, seed)), stream(seed[0], "planted", seed[1])
        names, first_seen = shuffled(rng, list(situation.scene.entities)), situation.first_seen()
        some = names[: 2 * max(1, round(_SHARE * len(names) / 2))]
        match self.fault:
            case "mirrored":
                return {n: Place(-x, y, f and _MIRROR.get(f, f)) for n, (x, y, f) in places.items()}
            case "turned":
                turns = int(rng.integers(1, 4))
                return {
                    name: Place(*from_local(x, y, HEADINGS[turns]), facing and turned(facing, 90 * turns))
                    for name, (x, y, facing) in places.items()
                }
            case "viewer's frame":
                for name, turn in first_seen.items():
                    viewer = self._as_after(turn, situation, seed)[AGENT]
                    places |= as_seen_from(viewer, places, [name])
            case "lost pose":  # it misjudges its first jump
                jump = next((turn.number for turn in situation.turns if turn.path), None)
                dx, dy = from_local(3, 2, pick(rng, HEADINGS))
                for name, (x, y, facing) in places.items():
                    if jump and first_seen.get(name, jump) >= jump:
                        places[name] = Place(x + dx, y + dy, facing)
            case "swapped":
                for a, b in zip(some[::2], some[1::2], strict=True):
                    if a in places and b in places:
                        places[a], places[b] = places[b], places[a]
            case "stale":  # it keeps each first guess
                places |= {n: self._as_after(turn, situation, seed)[n] for n, turn in first_seen.items()}
            case "dropped":
                return {name: place for name, place in places.items() if name not in some}
            case "random map":
                shifts = rng.integers(-_REACH, _REACH + 1, (len(some), 3)).tolist()
                for name, (dx, dy, turns) in zip(some, shifts, strict=True):
                    if at := places.get(name):
                        places[name] = Place(at.x + dx, at.y + dy, at.facing and HEADINGS[turns % 4])
        return places

    def _as_after(self, turn: int, situation: Situation, seed: Seed) -> Places:
        earlier = replace(situation, phase=EXPLORE, turns=situation.turns[:turn])
        return situation.remember(("sound", turn), lambda: Strategist().believe(earlier, seed))

    def answer(self, situation: Situation, seed: Seed) -> str:
        question, places = situation.question, self._belief(situation, seed)
        if self.fault in get_args(MapFault):
            return map_answer(question, situation.truth, places).text
        sound, task = super().answer(situation, seed), question["task"]
        rng = stream(seed[0], f"planted/{question_type(task).text(question)}", seed[1])
        match self.fault:
            case "left-right":
                return _left_for_right(task, sound)
            case "reversed" if task in ("direction", "persp.take"):
                return map_answer(question | {"names": question["names"][::-1]}, situation.truth, places).text
            case "wrong frame" if task in ("direction", "alloc.map", "ment.rot"):
                return map_answer(question, situation.truth, as_seen_from(places[AGENT], places, places)).text
            case "wrong frame" if task == "loc2view":
                return map_answer(question | {"heading": "north"}, situation.truth, places).text
            case "one off":
                return _one_off(task, sound, rng)
            case "random answers" if rng.random() < 0.5:
                return _at_random(situation, rng)
        return sound


def _left_for_right(task: str, answer: str) -> str:
    if task in ("ment.rot", "move2view"):
        return ", ".join(answer.split(", ")[::-1])
    if task in ("alloc.map", "view2loc"):
        return _coordinates([(-x, y) for x, y in read_pairs(answer)])
    answer = re.sub(r"-?90", lambda angle: str(-int(angle[0])), answer)
    return re.sub(r"\b(left|right|east|west)\b", lambda word: _MIRROR[word[0]], answer)


def _one_off(task: str, answer: str, rng: np.random.Generator) -> str:
    if task in ("alloc.map", "view2loc"):
        return _coordinates([(x + pick(rng, (-1, 1)), y) for x, y in read_pairs(answer)])
    direction, _, distance = answer.partition(", ")
    for labels in COMPASS, DIRECTIONS:
        if direction in labels and distance:
            return f"{labels[abs(labels.index(direction) - 1)]}, {distance}"
    return answer


def _at_random(situation: Situation, rng: np.random.Generator) -> str:
    question = situation.question
    task = question_type(question["task"])
    if task.name == "ment.rot":
        return ", ".join(shuffled(rng, question["names"]))
    if task.name == "alloc.map":
        return _coordinates(rng.integers(-_REACH, _REACH + 1, (len(question["names"]), 2)).tolist())
    return task.write(pick(rng, task.guesses(question, shuffled(rng, situation.truth.objects()))))
