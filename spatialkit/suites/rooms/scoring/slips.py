"""The slips that turn a sound answer into a wrong one, and which of them an episode bears out.

A slip is named only if random answers would match it as often in fewer than 1 episode in 20. The values of
`answers.error_kind` are:
    uncertain: The answer scores as well as the ideal observer's.
    ambiguous: It is another cell that fits a `view2loc` clue.
    incomplete: It lacks a part that was asked for, such as the distance.
    wrong map: It follows from the agent's final map.
    left-right: It has left for right, or east for west.
    reversed: It gives the reference as seen from the target.
    wrong frame: It takes north for ahead, or uses the wrong origin.
    one off: It is one label away, or one cell in each coordinate.
    logged lower: The authors' code gave it less than ours does, in an imported log.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from spatialkit.core.episode import Json
from spatialkit.core.headings import COMPASS, to_local
from spatialkit.core.reading.values import read_number
from spatialkit.suites.rooms.questions.belief_map import BeliefMap
from spatialkit.suites.rooms.questions.catalogue import question_type
from spatialkit.suites.rooms.questions.locating import LocatingQuestion
from spatialkit.suites.rooms.world.actions import Action
from spatialkit.suites.rooms.world.places import Place, as_seen_from
from spatialkit.suites.rooms.world.sight import AROUND

# Of two that give the same answers, the earlier is named.
REVERSED, LEFT_RIGHT, WRONG_FRAME, ONE_OFF = SLIPS = ("reversed", "left-right", "wrong frame", "one off")
MOST_LUCK = 0.05  # a slip is named only if luck would match it this often less than one time in 20
_OTHER_SIDE = {"left": "right", "right": "left", "east": "west", "west": "east"}
_OPTIONS = {"alloc.map": 1000, "view2act": 20}  # about how many wrong answers there are


class Match(NamedTuple):
    """Whether a slip gives an answer, and the chance that it would give one drawn at random."""

    found: bool
    chance: float


def _other_side(words: str) -> str:
    return re.sub(r"\b(?:left|right|east|west)\b", lambda word: _OTHER_SIDE[word[0]], words)


def _mirrored(name: str, answer: Any) -> list[Any]:
    match name:
        case "alloc.map":
            return [tuple((-x, y) for x, y in answer)]
        case "view2loc":
            return [(-answer[0], answer[1])]
        case "ment.rot" | "move2view":
            return [answer[::-1]]
        case "view2act":
            angles = [read_number(a.argument) if a.verb == "Rotate" else None for a in answer]
            turns = zip(answer, angles, strict=True)
            return [tuple(Action("Rotate", f"{-angle:g}") if angle else a for a, angle in turns)]
    if isinstance(question_type(name), LocatingQuestion):
        return [(_other_side(answer[0] or ""), answer[1])]
    return [_other_side(answer)] if isinstance(answer, str) else []


def _solved(question: Json, belief_map: BeliefMap, **changes: Any) -> list[Any]:
    solution = question_type(question["task"]).solution(question | changes, belief_map)
    return list(solution.answers) if solution else []


def _reversed(question: Json, belief_map: BeliefMap) -> list[Any]:
    if question["task"] not in ("direction", "persp.take"):
        return []
    return _solved(question, belief_map, names=question["names"][::-1])


def _wrong_frame(question: Json, belief_map: BeliefMap, last: Place) -> list[Any]:
    """The answers in a wrong frame: from the last pose, with north for ahead, or from another origin."""
    places = belief_map.places
    match question["task"]:
        case "direction" | "alloc.map" | "ment.rot":
            return _solved(question, belief_map.redrawn(as_seen_from(last, places, places)))
        case "persp.take" if (anchor := question["names"][1]) in places:
            facing_north = {**places, anchor: places[anchor]._replace(facing="north")}
            return _solved(question, replace(belief_map, places=facing_north))
        case "loc2view":
            return _solved(question, belief_map, heading="north")
        case "view2loc" if origin := places.get(question["origin"]):
            cells = _solved(question, belief_map)
            from_start = [(x + origin.x, y + origin.y) for x, y in cells]
            return [*from_start, *(to_local(x, y, question["heading"]) for x, y in cells)]
    return []


def _neighbours(label: str | None, labels: Sequence[str]) -> list[str]:
    if label not in labels:
        return []
    at = labels.index(label)
    steps = (at - 1) % len(labels), (at + 1) % len(labels)
    return [labels[i] for i in steps if labels in (COMPASS, AROUND) or abs(i - at) == 1]


def _one_off(name: str, sound: Any, given: Any) -> list[Any]:
    task = question_type(name)
    if isinstance(task, LocatingQuestion):
        direction, distance = sound
        turned = product(_neighbours(direction, task.directions), [distance])
        return [*turned, *product([direction], _neighbours(distance, task.distances))]
    if name == "view2loc":
        return [(sound[0] + dx, sound[1] + dy) for dx, dy in product((-1, 0, 1), repeat=2)]
    if name == "alloc.map" and len(given) == len(sound):  # too many to list
        return [given] if np.abs(np.subtract(given, sound)).max() <= 1 else []
    return []


def matches(
    question: Json, given: Any, sound: Iterable[Any], maps: Sequence[BeliefMap], last: Place
) -> dict[str, Match]:
    """Try each slip on the `sound` answers and on the `maps`, of which the first is the truth."""
    name, task, sound = question["task"], question_type(question["task"]), set(sound)
    slipped = {
        LEFT_RIGHT: {each for answer in sound for each in _mirrored(name, answer)},
        REVERSED: {each for belief_map in maps for each in _reversed(question, belief_map)},
        WRONG_FRAME: {each for belief_map in maps for each in _wrong_frame(question, belief_map, last)},
        ONE_OFF: {each for answer in sound for each in _one_off(name, answer, given)},
    }
    if name == "view2act" and task.score(question, _mirrored(name, given)[0], given, maps[0]):
        slipped[LEFT_RIGHT].add(given)  # many routes are right
    if name in ("ment.rot", "move2view"):
        options = math.factorial(len(task.read(question, question["truth"], maps[0]) or ())) - 1
    else:
        options = _OPTIONS.get(name) or len(task.guesses(question, maps[0].objects())) - 1
    return {
        slip: Match(given in answers, min(1.0, len(answers - sound) / max(1, options)))
        for slip, answers in slipped.items()
    }


def _luck(trials: Sequence[Match]) -> float:
    """The chance of at least as many matches from answers drawn at random."""
    counts = np.ones(1)
    for trial in trials:
        counts = np.convolve(counts, [1 - trial.chance, trial.chance])
    return float(counts[sum(trial.found for trial in trials) :].sum())


def named(wrong: Mapping[int, Mapping[str, Match]]) -> dict[int, str]:
    """The slip of each wrong answer that has one. The one that gives most takes its answers first."""
    left, slips = dict(wrong), dict[int, str]()
    while left:
        trials = {slip: [found[slip] for found in left.values()] for slip in SLIPS}
        if not (borne_out := [slip for slip in SLIPS if _luck(trials[slip]) <= MOST_LUCK]):
            break
        slip = max(borne_out, key=lambda slip: sum(trial.found for trial in trials[slip]))
        slips |= {index: slip for index, found in left.items() if found[slip].found}
        left = {index: found for index, found in left.items() if index not in slips}
    return slips
