"""The tasks that take several steps of reasoning on an exact map."""

import heapq
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from spatialkit.core.episode import Json
from spatialkit.core.headings import VECTOR, bearing, from_local, to_local
from spatialkit.core.reading.values import words_and_names
from spatialkit.suites.rooms.levels import PAPER_QUESTIONS, QuestionSettings
from spatialkit.suites.rooms.questions.base import QuestionType, Solution, pick, shuffled
from spatialkit.suites.rooms.questions.belief_map import BeliefMap
from spatialkit.suites.rooms.questions.labels import Labels
from spatialkit.suites.rooms.questions.locating import LocatingQuestion
from spatialkit.suites.rooms.questions.names import read_names
from spatialkit.suites.rooms.questions.poses import STEPS, step_in_words
from spatialkit.suites.rooms.world.scene import is_rectangle
from spatialkit.suites.rooms.world.sight import AROUND, distance_label

Order = tuple[str, ...]
Walk = tuple[Order | None, int | None]  # its doors and its length; None where an answer does not say
SECTOR_MARGIN = 1  # degrees from a sector's edge, so that no answer hangs on the last digit of an angle
WALK_GUESSES = range(4, 31)
FEWEST_IN_VIEW = 3
TRIES_PER_CHANGE = 12
_LIST_NUMBER = re.compile(r"^ {0,9}\d{1,2}[.)] ", re.M)


def _angle(belief_map: BeliefMap, names: Sequence[str]) -> float:
    """Degrees clockwise from the second thing to the third, as seen from the first."""
    (x, y, _), *others = (belief_map.places[name] for name in names)
    faced, target = (bearing(other.x - x, other.y - y) for other in others)
    return (target - faced) % 360


class FacingToDirection(LocatingQuestion):
    """Standing at one object and facing another, where is a third?

    Given: Three objects, which may be in different rooms.

    Answer: One of eight directions around the viewer, and a distance.

    Score: ½ for each label.
    """

    name, level = "face2dir", "survey"
    directions = AROUND

    def draw(self, truth: BeliefMap, rng: np.random.Generator) -> tuple[Json, Labels] | None:
        names = shuffled(rng, truth.objects())[:3]
        if len(names) < 3 or abs(_angle(truth, names) % 45 - 22.5) < SECTOR_MARGIN:
            return None
        return self.answered({"names": names}, truth)

    def text(self, question: Json) -> str:
        anchor, faced, target = question["names"]
        return (
            f"You stand on the cell of the {anchor}, and can see through walls. You turn, by whatever angle "
            f"it takes, until the {faced} is exactly ahead. Where is the {target} from you? Each direction "
            f"is the 45° sector around its bearing, so ahead is up to 22.5° off either way. {self.form()}"
        )

    def solve(self, question: Json, belief_map: BeliefMap) -> Solution[Labels] | None:
        anchor, _, target = (belief_map.places[name] for name in question["names"])
        sector = int((_angle(belief_map, question["names"]) + 22.5) // 45) % 8
        return Solution([(AROUND[sector], distance_label(target.x - anchor.x, target.y - anchor.y))])


def _steps_across(belief_map: BeliefMap, room: int, a: str, b: str) -> float:
    """The steps between two things of a rectangular room. Two doors in one wall need a detour."""
    (ax, ay, _), (bx, by, _) = belief_map.places[a], belief_map.places[b]
    wall = belief_map.walls.get((a, room))
    return abs(ax - bx) + abs(ay - by) + (2 if wall and wall == belief_map.walls.get((b, room)) else 0)


class DoorRoute(QuestionType[Walk]):
    """Which doors lie on the shortest walk from one object to another, and how long is it?

    Given: Two objects in different rooms, with one shortest way between them. Rooms must be rectangles.

    Answer: The doors in order, and the number of steps.

    Score: ½ for the doors, and ½ for the exact number.
    """

    name, level = "door.route", "route"

    def draw(self, truth: BeliefMap, rng: np.random.Generator) -> tuple[Json, Walk] | None:
        assert truth.floor is not None
        if len(truth.objects()) < 2 or not all(map(is_rectangle, truth.floor.values())):
            return None
        doors = sorted(name for name in truth.places if truth.is_door(name))
        question = {"names": shuffled(rng, truth.objects())[:2], "doors": doors}
        solution = self.solve(question, truth)
        return (question, solution.answers[0]) if solution and self.is_fair(question, truth) else None

    def text(self, question: Json) -> str:
        start, goal = question["names"]
        return (
            f"You walk from the cell of the {start} to the cell of the {goal}. A step is one cell north, "
            "east, south or west, onto floor or a door. Objects are not in your way, but walls are. Which "
            "doors does the shortest walk pass, and how many steps does it take? Answer with the doors in "
            "order and then the number, like: <door>, <door>, <number> steps"
        )

    def solve(self, question: Json, belief_map: BeliefMap) -> Solution[Walk] | None:
        start, goal = question["names"]
        if not {start, goal} <= belief_map.places.keys():
            return None
        # Each entry is a length, the things passed, and the room that lies ahead.
        queue: list[tuple[float, Order, int]] = [(0.0, (start,), belief_map.rooms[start][0])]
        reached: dict[tuple[str, int], list[float]] = {}
        walks: list[Walk] = []
        while queue and not (walks and queue[0][0] > reached[goal, -1][0]):
            length, passed, room = heapq.heappop(queue)
            lengths = reached.setdefault((passed[-1], room), [])
            if lengths and (length > lengths[0] or len(lengths) > 1):  # two ways are enough to show a tie
                continue
            lengths.append(length)
            if passed[-1] == goal:
                walks.append((passed[1:-1], round(length)))
                continue
            for name in belief_map.members((room,)):
                if name == goal or (belief_map.is_door(name) and name not in passed):
                    beyond = -1 if name == goal else sum(belief_map.rooms[name]) - room
                    further = length + _steps_across(belief_map, room, passed[-1], name)
                    heapq.heappush(queue, (further, (*passed, name), beyond))
        return Solution(walks, not walks[0][0]) if walks else None

    def read(self, question: Json, answer: str, truth: BeliefMap) -> Walk | None:
        """A colour alone names its door. Two different numbers are no length."""
        doors = {name: name for name in question["doors"]}
        short = {name.removesuffix(" door"): name for name in doors} | doors
        said = words_and_names(_LIST_NUMBER.sub("", answer), [*short, *truth.objects()])
        numbers = {word for word in said if re.fullmatch("[0-9]{1,6}", word)}
        passed = tuple(short[word] for word in said if word in short) or None
        length = int(numbers.pop()) if len(numbers) == 1 else None
        return None if passed is None and length is None else (passed, length)

    def is_complete(self, question: Json, answer: Walk) -> bool:
        return None not in answer

    def write(self, answer: Walk) -> str:
        doors, length = answer
        return ", ".join([*(doors or ()), f"{'?' if length is None else length} steps"])

    def score(self, question: Json, answer: Walk, right: Walk, belief_map: BeliefMap) -> float:
        return ((answer[0] == right[0]) + (answer[1] == right[1])) / 2

    def guesses(self, question: Json, objects: Sequence[str]) -> Sequence[Walk]:
        return list(product((tuple(question["doors"][:count]) for count in (1, 2)), WALK_GUESSES))


def _changed(belief_map: BeliefMap, changes: Sequence[Json]) -> BeliefMap | None:
    """The map after the changes; None if one is given from an object that has no facing in it."""
    places, rooms = dict(belief_map.places), dict(belief_map.rooms)
    for change in changes:
        a, b = change["names"]
        moved, other = places[a], places[b]
        if "step" not in change:
            places[a], places[b] = other._replace(facing=moved.facing), moved._replace(facing=other.facing)
            rooms[a], rooms[b] = rooms[b], rooms[a]
        elif other.facing in VECTOR:
            dx, dy = from_local(change["step"][0], change["step"][1], other.facing)
            places[a], rooms[a] = moved._replace(x=other.x + dx, y=other.y + dy), rooms[b]
        else:
            return None
    return replace(belief_map, places=places, rooms=rooms)


def _bearings(belief_map: BeliefMap | None, anchor: str) -> dict[str, float] | None:
    """The bearings of what is seen from an object, from left to right."""
    if belief_map is None or not belief_map.places[anchor].facing:
        return None
    viewer, found = belief_map.standing_on(anchor), []
    for name in belief_map.visible(viewer):
        x, y, _ = belief_map.places[name]
        right, ahead = to_local(x - viewer.x, y - viewer.y, viewer.heading)
        found.append((right / ahead, ahead, name))
    return {name: slope for slope, _, name in sorted(found)}


def _seen_after(belief_map: BeliefMap, changes: Sequence[Json], anchor: str) -> Order:
    return tuple(_bearings(_changed(belief_map, changes), anchor) or ())


class MovesToView(QuestionType[Order]):
    """After these objects are swapped and moved, what is seen from one of them?

    Given: `question_steps` swaps and moves, of which none can be left out without changing the answer. A
    move is given in the frame of an object, which may itself have been moved.

    Answer: Everything in view, from left to right: at least three things.

    Score: 1 for the exact list.
    """

    name, level = "move2view", "survey"
    has_steps = True

    def draw(self, truth: BeliefMap, rng: np.random.Generator) -> tuple[Json, Order] | None:
        return self.draw_under(PAPER_QUESTIONS, truth, rng)

    def draw_under(
        self, settings: QuestionSettings, truth: BeliefMap, rng: np.random.Generator
    ) -> tuple[Json, Order] | None:
        steps = settings.question_steps
        fronted = [name for name in truth.objects() if truth.places[name].facing]
        if not fronted or len(truth.objects()) < 2:
            return None
        anchor, changes = pick(rng, fronted), list[Json]()
        now, seen = truth, _seen_after(truth, [], anchor)
        for _ in range(TRIES_PER_CHANGE * steps):
            change = self._change(now, anchor, changes, rng)
            after = change and _changed(now, [change])
            bearings = _bearings(after or None, anchor) or {}
            order = tuple(bearings)
            is_last = len(changes) + 1 == steps
            if not change or not after or order == seen or len(order) < (FEWEST_IN_VIEW if is_last else 2):
                continue
            longer = [*changes, change]
            shorter = (longer[:i] + longer[i + 1 :] for i in range(len(changes)))
            if any(_seen_after(truth, fewer, anchor) == order for fewer in shorter):
                continue
            if not is_last:
                changes, now, seen = longer, after, order
            elif len(set(bearings.values())) == len(order) and order != _seen_after(truth, [], anchor):
                names = [anchor, *(name for change in longer for name in change["names"])]
                return {"names": list(dict.fromkeys(names)), "changes": longer}, order
        return None

    def _change(
        self, now: BeliefMap, anchor: str, earlier: list[Json], rng: np.random.Generator
    ) -> Json | None:
        """A swap, or a move onto a free cell, that touches the viewer's room. They take turns."""
        assert now.floor is not None
        nearby = [name for name in now.members(now.rooms[anchor]) if not now.is_door(name)]
        if len(earlier) % 2 == 0:
            first = anchor if not earlier and rng.random() < 0.5 else pick(rng, nearby)
            return {"names": [first, pick(rng, [name for name in now.objects() if name != first])]}
        other = pick(rng, [name for name in nearby if now.places[name].facing])
        step, moved = pick(rng, STEPS), pick(rng, [name for name in now.objects() if name != other])
        if not now.is_free(now.standing_on(other).stepped(step)):
            return None
        return {"names": [moved, other], "step": list(step)}

    def text(self, question: Json) -> str:
        lines = ["Imagine these changes, one after another. Every object keeps facing the way it does."]
        for number, change in enumerate(question["changes"], 1):
            a, b = change["names"]
            if "step" in change:
                way = step_in_words(change["step"], "its")
                lines.append(f"{number}. The {a} is put where the {b} would get to by stepping {way}.")
            else:
                lines.append(f"{number}. The {a} and the {b} swap cells.")
        lines.append(
            f"You then stand on the cell of the {question['names'][0]}, and face the way it faces. Name "
            "every object and door in your view, from left to right by direction, separated by commas."
        )
        return "\n".join(lines)

    def solve(self, question: Json, belief_map: BeliefMap) -> Solution[Order] | None:
        seen = _seen_after(belief_map, question["changes"], question["names"][0])
        return Solution([seen]) if seen else None

    def read(self, question: Json, answer: str, truth: BeliefMap) -> Order | None:
        return tuple(read_names(answer, truth)) or None

    def write(self, answer: Order) -> str:
        return ", ".join(answer)

    def guesses(self, question: Json, objects: Sequence[str]) -> Sequence[Order]:
        return [tuple(question["names"][1:])]
