"""The four tasks that are answered with a direction and a distance."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import ClassVar

import numpy as np

from spatialkit.core.episode import Json
from spatialkit.core.headings import COMPASS, bearing, compass, to_local, turned
from spatialkit.core.reading.answer import only
from spatialkit.suites.rooms.questions.base import QuestionType, Solution, pick, shuffled
from spatialkit.suites.rooms.questions.belief_map import BeliefMap, Viewpoint
from spatialkit.suites.rooms.questions.labels import Labels, read_labels
from spatialkit.suites.rooms.questions.poses import (
    draw_clue,
    draw_free_pose,
    draw_route,
    draw_step,
    draw_stepped_anchor,
    origin_in_words,
    step_in_words,
    then_step,
)
from spatialkit.suites.rooms.world.scene import AGENT
from spatialkit.suites.rooms.world.sight import DIRECTIONS, DISTANCES, distance_label


class LocatingQuestion(QuestionType[Labels]):
    """A question type that is answered with a direction and a distance."""

    directions: ClassVar[tuple[str, ...]] = DIRECTIONS
    distances: ClassVar[tuple[str, ...]] = tuple(DISTANCES)[1:]

    def form(self) -> str:
        return (
            f"Answer with one direction ({', '.join(self.directions)}) and one distance "
            f"({', '.join(self.distances)}), separated by a comma."
        )

    def read(self, question: Json, answer: str, truth: BeliefMap) -> Labels | None:
        return only(self.stated(question, answer, truth))

    def stated(self, question: Json, text: str, truth: BeliefMap) -> list[Labels]:
        return read_labels(text, self.directions)

    def is_complete(self, question: Json, answer: Labels) -> bool:
        return None not in answer

    def difficulty(self, wrong: Counter[Labels | None]) -> int:
        """Count only the commonest. Otherwise "front", which any slip spoils, would be a safe guess."""
        return max(wrong.values(), default=0)

    def write(self, answer: Labels) -> str:
        return ", ".join(label or "?" for label in answer)

    def score(self, question: Json, answer: Labels, right: Labels, belief_map: BeliefMap) -> float:
        return ((answer[0] == right[0]) + (answer[1] == right[1])) / 2

    def guesses(self, question: Json, objects: Sequence[str]) -> Sequence[Labels]:
        return list(product(self.directions, self.distances))

    def contenders(self, answers: Counter[Labels]) -> list[Labels]:
        """The pairs worth scoring. Each half is scored alone, so the best may be one that no sample gives."""
        return list(product(dict.fromkeys(a for a, _ in answers), dict.fromkeys(b for _, b in answers)))

    def answered(self, question: Json, truth: BeliefMap) -> tuple[Json, Labels]:
        solution = self.solution(question, truth)
        assert solution is not None and not solution.misfit
        return question, solution.answers[0]

    def if_step_matters(self, question: Json, truth: BeliefMap) -> tuple[Json, Labels] | None:
        """The question with its answer, unless that can be copied from the view before its step."""
        drawn, unstepped = self.answered(question, truth), self.solution(question | {"step": None}, truth)
        return None if unstepped and drawn[1] in unstepped.answers else drawn


def _look(belief_map: BeliefMap, viewer: Viewpoint, target: str, misfit: int = 0) -> Solution[Labels] | None:
    if target not in belief_map.places:
        return None
    direction, distance, in_view = belief_map.labels(target, viewer)
    return Solution([(direction, distance)], misfit + (not in_view))


class Direction(LocatingQuestion):
    """Where is one thing from another, on the map?

    Given: Two objects.

    Answer: A compass direction, and a distance.

    Score: ½ for each label.
    """

    name, level = "direction", "route"
    directions = COMPASS

    def draw(self, truth: BeliefMap, rng: np.random.Generator) -> tuple[Json, Labels] | None:
        names = shuffled(rng, truth.objects())[:2]
        return self.answered({"names": names}, truth) if len(names) == 2 else None

    def text(self, question: Json) -> str:
        target, reference = question["names"]
        return f"Seen from above with north up, where is the {target} from the {reference}? {self.form()}"

    def solve(self, question: Json, belief_map: BeliefMap) -> Solution[Labels] | None:
        target, reference = map(belief_map.places.get, question["names"])
        if target is None or reference is None:
            return None
        offset = target.x - reference.x, target.y - reference.y
        return Solution([(compass(*offset), distance_label(*offset))])


class PerspectiveTaking(LocatingQuestion):
    """Where is one thing, as another sees it?

    Given: An object to stand on and face as it does, and a target in view.

    Answer: A direction in the view, and a distance.

    Score: ½ for each label.

    Fair: The viewer then steps onto an empty cell, which changes the answer.
    """

    name, level = "persp.take", "route"

    def draw(self, truth: BeliefMap, rng: np.random.Generator) -> tuple[Json, Labels] | None:
        for anchor in shuffled(rng, [name for name in truth.objects() if truth.places[name].facing]):
            if targets := [n for n in truth.visible(truth.standing_on(anchor)) if not truth.is_door(n)]:
                return self.answered({"names": [pick(rng, targets), anchor]}, truth)
        return None

    def draw_fair(self, truth: BeliefMap, rng: np.random.Generator) -> tuple[Json, Labels] | None:
        if not (stepped := draw_stepped_anchor(truth, rng)):
            return None
        anchor, step = stepped
        targets = [name for name in truth.visible(truth.standing_on(anchor).stepped(step)) if name != anchor]
        return self.if_step_matters({"names": [pick(rng, targets), anchor], "step": step}, truth)

    def text(self, question: Json) -> str:
        target, anchor = question["names"]
        return (
            f"You stand on the cell of the {anchor} and face the way it faces.{then_step(question)} "
            f"Where in your view is the {target}? {self.form()}"
        )

    def solve(self, question: Json, belief_map: BeliefMap) -> Solution[Labels] | None:
        target, anchor = question["names"]
        if anchor not in belief_map.places or not belief_map.places[anchor].facing:
            return None
        return _look(belief_map, belief_map.standing_on(anchor).stepped(question.get("step")), target)


def _ranked(belief_map: BeliefMap, viewer: Viewpoint, names: list[str]) -> tuple[list[str], list[str]]:
    """Order things from left to right, and from near to far. Each order breaks its ties by the other."""
    polar = {}
    for name in names:
        offset = to_local(
            belief_map.places[name].x - viewer.x, belief_map.places[name].y - viewer.y, viewer.heading
        )
        polar[name] = bearing(*offset), math.hypot(*offset)
    return sorted(names, key=polar.__getitem__), sorted(names, key=lambda name: polar[name][::-1])


def _likeliest(belief_map: BeliefMap, viewer: Viewpoint, step: Json) -> tuple[list[str], int]:
    """The things that best fit the labels of an unnamed jump, and how badly they do."""
    misfits = {}
    for name in belief_map.members(viewer.rooms):
        direction, distance, in_view = belief_map.labels(name, viewer)
        misfits[name] = (direction != step["direction"]) + (distance != step["distance"]) + 3 * (not in_view)
    least = min(misfits.values(), default=0)
    return [name for name, misfit in misfits.items() if misfit == least], least


class ActionToView(LocatingQuestion):
    """Where is a thing after these actions?

    Given: Turns and two jumps from the start, each onto what is seen with stated labels; and a target.

    Answer: A direction in the view, and a distance.

    Score: ½ for each label.

    Fair: Three jumps, and then a step onto an empty cell, which changes the answer.
    """

    name, level = "act2view", "route"

    def draw(self, truth: BeliefMap, rng: np.random.Generator) -> tuple[Json, Labels] | None:
        route = draw_route(truth, 2, rng)
        return self.answered(self._asked(truth, *route, {}, rng), truth) if route else None

    def draw_fair(self, truth: BeliefMap, rng: np.random.Generator) -> tuple[Json, Labels] | None:
        route = draw_route(truth, 3, rng)
        step = draw_step(truth, route[1], rng) if route else None
        if not route or not step:
            return None
        return self.if_step_matters(self._asked(truth, *route, {"step": step}, rng), truth)

    def _asked(
        self, truth: BeliefMap, jumps: list[str], end: Viewpoint, last: Json, rng: np.random.Generator
    ) -> Json:
        here, heading, steps = AGENT, truth.standing_on(AGENT).heading, []
        for action in truth.walk(truth.places[AGENT], jumps, end.heading):
            if action.verb == "Rotate":
                heading = turned(heading, int(action.argument))
                steps.append({"rotate": int(action.argument)})
                continue
            viewer, here = truth.standing_on(here, heading), action.argument
            direction, distance, _ = truth.labels(here, viewer)
            step: Json = {"direction": direction, "distance": distance}
            by_side, by_nearness = _ranked(truth, viewer, _likeliest(truth, viewer, step)[0])
            ranks = {"from_left": by_side.index(here) + 1, "by_nearness": by_nearness.index(here) + 1}
            steps.append({**step, "among": len(by_side), **ranks})
        in_view = truth.visible(end.stepped(last.get("step")))
        target = pick(rng, [name for name in in_view if name != here])
        return {"steps": steps, "names": [target], **last}

    def text(self, question: Json) -> str:
        lines = ["You are back on your starting cell, facing as you did at the start. You then:"]
        for number, step in enumerate(question["steps"], 1):
            if "rotate" in step:
                way = "clockwise" if step["rotate"] > 0 else "counterclockwise"
                lines.append(f"{number}. turn {abs(step['rotate'])}° {way}")
                continue
            line = f"{number}. jump onto the object or door that is {step['direction']}, {step['distance']}"
            if step["among"] > 1:
                line += (
                    f" (of the {step['among']} that are, number {step['from_left']} from the left "
                    f"and number {step['by_nearness']} from the nearest)"
                )
            lines.append(line)
        if "step" in question:
            lines.append(f"{len(lines)}. step {step_in_words(question['step'])}, without turning")
        return "\n".join([*lines, f"Where in your view is the {question['names'][0]} now? {self.form()}"])

    def solve(self, question: Json, belief_map: BeliefMap) -> Solution[Labels] | None:
        here, heading, misfit = AGENT, belief_map.standing_on(AGENT).heading, 0
        for step in question["steps"]:
            if "rotate" in step:
                heading = turned(heading, step["rotate"])
                continue
            viewer = belief_map.standing_on(here, heading)
            names, wrong = _likeliest(belief_map, viewer, step)
            if not names:
                return None
            here = _ranked(belief_map, viewer, names)[0][min(step.get("from_left", 1), len(names)) - 1]
            among = step.get("among", 1)  # None is "several"
            misfit += wrong + (len(names) != among if among else len(names) < 2)
        end = belief_map.standing_on(here, heading).stepped(question.get("step"))
        return _look(belief_map, end, question["names"][0], misfit)


class LocationToView(LocatingQuestion):
    """Where is a thing, as seen from this cell and heading?

    Given: An empty cell, counted from the start or from a door of its room; a heading; and a target.

    Answer: A direction in the view, and a distance.

    Score: ½ for each label.
    """

    name, level = "loc2view", "survey"

    def draw(self, truth: BeliefMap, rng: np.random.Generator) -> tuple[Json, Labels] | None:
        pose = draw_free_pose(truth, rng)
        if pose is None:
            return None
        origin, viewer = pose
        question = {
            "origin": origin,
            "position": [viewer.x - truth.places[origin].x, viewer.y - truth.places[origin].y],
            "heading": viewer.heading,
            "names": [draw_clue(truth, viewer, rng)[0]["name"]],
        }
        return self.answered(question, truth)

    def text(self, question: Json) -> str:
        return (
            f"{origin_in_words(question['origin'])} You stand at {tuple(question['position'])}, facing "
            f"{question['heading']}. Where in your view is the {question['names'][0]}? {self.form()}"
        )

    def solve(self, question: Json, belief_map: BeliefMap) -> Solution[Labels] | None:
        origin, (x, y), (target,) = question["origin"], question["position"], question["names"]
        if origin not in belief_map.places:
            return None
        at = belief_map.places[origin]
        return _look(
            belief_map, Viewpoint(at.x + x, at.y + y, question["heading"], belief_map.rooms[origin]), target
        )
