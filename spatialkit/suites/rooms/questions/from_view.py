"""The three tasks that give a view, and ask where it is seen from."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import product

import numpy as np

from spatialkit.core.episode import Json
from spatialkit.core.headings import HEADINGS, VECTOR, turned
from spatialkit.core.reading.answer import only
from spatialkit.core.reading.values import read_number, read_pairs
from spatialkit.suites.rooms import prompts
from spatialkit.suites.rooms.questions.base import QuestionType, Solution, clue_of, mentioned
from spatialkit.suites.rooms.questions.belief_map import BeliefMap, Viewpoint
from spatialkit.suites.rooms.questions.names import read_names
from spatialkit.suites.rooms.questions.poses import (
    choose_viewpoint,
    draw_clue,
    draw_free_pose,
    draw_route,
    draw_step,
    draw_stepped_anchor,
    origin_in_words,
    step_in_words,
    then_step,
)
from spatialkit.suites.rooms.world.actions import MOTIONS, Action, read_actions
from spatialkit.suites.rooms.world.scene import AGENT, MAX_ROOM_SIDE, name_spelled, spellings
from spatialkit.suites.rooms.world.sight import Sighting, sighting_offsets

Point = tuple[float, float]
Route = tuple[Action, ...]
_ORIGIN = re.compile(r"(?<=\d\)).{0,40}\borigin[ a-z]{0,9}\(0, ?0\)")  # as in "(2, 3) from the origin (0, 0)"


def _view(question: Json) -> str:
    return f"Among what is in view are:\n{prompts.sightings(clue_of(question))}"


def _rooms_of(clue: list[Sighting], belief_map: BeliefMap) -> tuple[int, ...]:
    placed = (told.name for told in clue if told.name in belief_map.places)
    return tuple(sorted({room for name in placed for room in belief_map.rooms[name]}))


def _is_new(question: Json, truth: BeliefMap, anchor: str | None = None) -> bool:
    """Whether no observation can repeat the clue, and the one most like it is not from the answer."""
    clue = clue_of(question)
    observable = product([AGENT, *truth.members(_rooms_of(clue, truth))], HEADINGS)
    likest, misfit = truth.best_fitting(clue, {pose: truth.standing_on(*pose) for pose in observable})
    return misfit > 0 and all(name != anchor for name, _ in likest)


def _clue_after(truth: BeliefMap, viewer: Viewpoint, step: list[int], rng: np.random.Generator) -> Json:
    return {"clue": draw_clue(truth, viewer.stepped(step), rng), "step": step}


class PerspectiveDecision(QuestionType[str]):
    """Which object is this view seen from?

    Given: Up to three sightings, from an object and as it faces.

    Answer: That object.

    Score: 1 if the view from the answer has those sightings.

    Fair: The view is from a stated step away, no observation can repeat it, and only one object fits it.
    """

    name, level = "perc.dec", "route"
    open_ended = True

    def draw(self, truth: BeliefMap, rng: np.random.Generator) -> tuple[Json, str] | None:
        anchors = [name for name in truth.objects() if truth.places[name].facing]
        index = choose_viewpoint(truth, [truth.standing_on(name) for name in anchors], rng)
        if index is None:
            return None
        return {"clue": draw_clue(truth, truth.standing_on(anchors[index]), rng)}, anchors[index]

    def draw_fair(self, truth: BeliefMap, rng: np.random.Generator) -> tuple[Json, str] | None:
        if not (stepped := draw_stepped_anchor(truth, rng)):
            return None
        anchor, step = stepped
        question = _clue_after(truth, truth.standing_on(anchor), step, rng)
        is_fair = anchor not in mentioned(question) and _is_new(question, truth, anchor)
        return (question, anchor) if is_fair else None

    def text(self, question: Json) -> str:
        asked = "Which object did you step from?" if "step" in question else "Which object is it?"
        return (
            f"You stand on the cell of one of the objects, and face the way it faces.{then_step(question)} "
            f"{_view(question)}\n{asked} Answer with its name."
        )

    def solve(self, question: Json, belief_map: BeliefMap) -> Solution[str] | None:
        clue, in_clue = clue_of(question), mentioned(question)
        viewers = {
            name: belief_map.standing_on(name).stepped(question.get("step"))
            for name in belief_map.members(_rooms_of(clue, belief_map))
            if belief_map.places[name].facing and name not in in_clue and not belief_map.is_door(name)
        }
        return Solution(*belief_map.best_fitting(clue, viewers)) if viewers else None

    def read(self, question: Json, answer: str, truth: BeliefMap) -> str | None:
        return only(self.stated(question, answer, truth))

    def stated(self, question: Json, text: str, truth: BeliefMap) -> list[str]:
        names = read_names(text, truth)
        return [name for name in names if name not in mentioned(question)] or names  # it may quote the clue

    def score(self, question: Json, answer: str, right: str, belief_map: BeliefMap) -> float:
        return float(
            answer in belief_map.places
            and not belief_map.misfit(
                clue_of(question), belief_map.standing_on(answer).stepped(question.get("step"))
            )
        )

    def guesses(self, question: Json, objects: Sequence[str]) -> Sequence[str]:
        in_clue = mentioned(question)
        return [next(name for name in objects if name not in in_clue)]


class ViewToAction(QuestionType[Route]):
    """Which actions lead to this view?

    Given: Up to three sightings, from an object or door.

    Answer: Turns and jumps from the start.

    Score: 1 if every jump is allowed and the last view has those sightings.

    Fair: The view is from a stated step away, no observation can repeat it, and only one pose fits it.
    """

    name, level = "view2act", "route"
    open_ended = True

    def draw(self, truth: BeliefMap, rng: np.random.Generator) -> tuple[Json, Route] | None:
        route = draw_route(truth, 3, rng)
        if route is None:
            return None
        jumps, end = route
        return {"clue": draw_clue(truth, end, rng)}, tuple(
            truth.walk(truth.places[AGENT], jumps, end.heading)
        )

    def draw_fair(self, truth: BeliefMap, rng: np.random.Generator) -> tuple[Json, Route] | None:
        route = draw_route(truth, 3, rng)
        if not route or not (step := draw_step(truth, route[1], rng)):
            return None
        jumps, end = route
        question = _clue_after(truth, end, step, rng)
        from_start = (truth.standing_on(AGENT, heading).stepped(step) for heading in HEADINGS)
        if jumps[-1] in mentioned(question) or not all(
            truth.misfit(clue_of(question), v) for v in from_start
        ):
            return None
        actions = tuple(truth.walk(truth.places[AGENT], jumps, end.heading))
        return (question, actions) if _is_new(question, truth, jumps[-1]) else None

    def text(self, question: Json) -> str:
        goal = "that have this view"
        if "step" in question:
            step = step_in_words(question["step"])
            goal = f"from which stepping {step}, without turning, would give this view"
        return (
            "You are back on your starting cell, facing as you did at the start. Get to a place and heading "
            f"{goal}. {_view(question)}\n"
            "JumpTo(name) moves you onto an object or door that is in your view at that moment, and keeps "
            "your heading. Rotate(degrees) turns you clockwise by a multiple of 90. Answer with these "
            "actions, separated by commas."
        )

    def solve(self, question: Json, belief_map: BeliefMap) -> Solution[Route] | None:
        clue = clue_of(question)
        ends = product(belief_map.members(_rooms_of(clue, belief_map)), HEADINGS)
        viewers = {end: belief_map.standing_on(*end).stepped(question.get("step")) for end in ends}
        best, least = belief_map.best_fitting(clue, viewers)
        routes = [
            tuple(belief_map.walk(belief_map.places[AGENT], jumps, heading))
            for goal, heading in best
            if (jumps := belief_map.way(AGENT, goal))
        ]
        return Solution(routes, least) if routes else None

    def read(self, question: Json, answer: str, truth: BeliefMap) -> Route | None:
        names = spellings(truth.objects(), truth.places.keys() - {AGENT})
        motions = [action for action in read_actions(answer).actions if action.verb in MOTIONS]
        jumps = {a: name_spelled(a.argument, names) for a in motions if a.verb == "JumpTo"}
        return tuple(Action(a.verb, jumps.get(a) or a.argument) for a in motions) or None

    def write(self, answer: Route) -> str:
        return ", ".join(map(str, answer))

    def score(self, question: Json, answer: Route, right: Route, belief_map: BeliefMap) -> float:
        here, heading = AGENT, belief_map.standing_on(AGENT).heading
        for action in answer:
            if action.verb == "Rotate":
                angle = read_number(action.argument)
                if angle is None or angle % 90:
                    return 0.0
                heading = turned(heading, int(angle))
                continue
            viewer, here = belief_map.standing_on(here, heading), action.argument
            if here == AGENT or here not in belief_map.places or not belief_map.labels(here, viewer)[2]:
                return 0.0
        end = belief_map.standing_on(here, heading).stepped(question.get("step"))
        return float(not belief_map.misfit(clue_of(question), end))

    def guesses(self, question: Json, objects: Sequence[str]) -> Sequence[Route]:
        return [(Action("Rotate", str(angle)),) for angle in (0, 90, 180, -90)]


def _could_be_floor(belief_map: BeliefMap, room: int, cell: Point) -> bool:
    members = belief_map.members((room,))
    if any(belief_map.places[name][:2] == cell for name in members):
        return False
    if belief_map.floor is not None:
        return cell in belief_map.floor[room]
    doors = [
        (belief_map.places[name], VECTOR[belief_map.walls[name, room]])
        for name in members
        if belief_map.is_door(name)
    ]
    return all((door.x - cell[0]) * dx + (door.y - cell[1]) * dy > 0 for door, (dx, dy) in doors)


class ViewToLocation(QuestionType[Point]):
    """At which cell is this view seen?

    Given: A heading, up to three sightings from an empty cell, and the start or a door as the origin.

    Answer: The cell.

    Score: exp(−error / the true cell's distance from the origin).

    Fair: No observation can repeat the view, and only one cell fits it, wherever the walls are.
    """

    name, level = "view2loc", "survey"

    def draw(self, truth: BeliefMap, rng: np.random.Generator) -> tuple[Json, Point] | None:
        pose = draw_free_pose(truth, rng)
        if pose is None:
            return None
        origin, viewer = pose
        question = {"origin": origin, "heading": viewer.heading, "clue": draw_clue(truth, viewer, rng)}
        return question, (viewer.x - truth.places[origin].x, viewer.y - truth.places[origin].y)

    def draw_fair(self, truth: BeliefMap, rng: np.random.Generator) -> tuple[Json, Point] | None:
        drawn = self.draw(truth, rng)
        return drawn if drawn and _is_new(drawn[0], truth) else None

    def text(self, question: Json) -> str:
        return (
            f"{origin_in_words(question['origin'])} You stand on an empty cell, "
            f"facing {question['heading']}. {_view(question)}\n"
            "Where are you? Answer with one coordinate, (x, y)."
        )

    def solve(self, question: Json, belief_map: BeliefMap) -> Solution[Point] | None:
        clue, heading = clue_of(question), question["heading"]
        origin = belief_map.places.get(question["origin"])
        votes: Counter[Point] = Counter()
        for told in clue:
            if place := belief_map.places.get(told.name):
                offsets = sighting_offsets(heading, told.direction, told.distance, MAX_ROOM_SIDE)
                x, y = round(place.x), round(place.y)
                votes.update([(x - dx, y - dy) for dx, dy in offsets])
        if origin is None or not votes:
            return None
        most = max(votes.values())
        misfits = {
            (cell, room): belief_map.misfit(clue, Viewpoint(*cell, heading, (room,)))
            + (not _could_be_floor(belief_map, room, cell))
            for cell, count in votes.items()
            if count == most
            for room in belief_map.rooms[question["origin"]]
        }
        least = min(misfits.values())
        cells = dict.fromkeys(cell for (cell, _), misfit in misfits.items() if misfit == least)
        return Solution([(x - origin.x, y - origin.y) for x, y in cells], least)

    def read(self, question: Json, answer: str, truth: BeliefMap) -> Point | None:
        return only(read_pairs(answer))

    def stated(self, question: Json, text: str, truth: BeliefMap) -> list[Point]:
        return read_pairs(_ORIGIN.sub("", text))

    def write(self, answer: Point) -> str:
        return f"({answer[0]:g}, {answer[1]:g})"

    def score(self, question: Json, answer: Point, right: Point, belief_map: BeliefMap) -> float:
        scale = math.hypot(*right)
        return math.exp(-math.dist(answer, right) / scale) if scale else float(answer == right)

    def guesses(self, question: Json, objects: Sequence[str]) -> Sequence[Point]:
        return list(product(range(-3, 4), range(-3, 4)))
