"""The two tasks about how several objects lie around the start."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from spatialkit.core.episode import Json
from spatialkit.core.headings import bearing, to_local
from spatialkit.core.reading.values import read_pairs
from spatialkit.suites.rooms.questions.base import QuestionType, Solution, shuffled
from spatialkit.suites.rooms.questions.belief_map import BeliefMap
from spatialkit.suites.rooms.questions.names import read_names
from spatialkit.suites.rooms.questions.poses import origin_in_words
from spatialkit.suites.rooms.world.directions import direction_score
from spatialkit.suites.rooms.world.scene import AGENT

Points = tuple[tuple[float, float], ...]
Order = tuple[str, ...]
FEWEST, MOST = 3, 5
SEPARATIONS = (30, 15, 7.5, 1)  # degrees between objects in a sweep, relaxed until three are found
FAIR_SEPARATION = 2  # so that the order needs more than the quarter that each object is in
TRIES = 5


def _size(available: int, rng: np.random.Generator) -> int:
    return int(rng.integers(FEWEST, min(MOST, available) + 1))


class AllocentricMap(QuestionType[Points]):
    """What are the coordinates of these objects?

    Given: Three to five objects.

    Answer: Their global coordinates.

    Score: ½ for closeness, and ½ for the compass directions between them.
    """

    name, level = "alloc.map", "survey"

    def draw(self, truth: BeliefMap, rng: np.random.Generator) -> tuple[Json, Points] | None:
        objects = shuffled(rng, truth.objects())
        if len(objects) < FEWEST:
            return None
        names = objects[: _size(len(objects), rng)]
        return {"names": names}, tuple(truth.places[name][:2] for name in names)

    def text(self, question: Json) -> str:
        return (
            f"{origin_in_words(AGENT)} Where are these objects: {', '.join(question['names'])}? "
            "Answer with one coordinate each, in that order, like (x, y); (x, y); ..."
        )

    def solve(self, question: Json, belief_map: BeliefMap) -> Solution[Points] | None:
        """An object that the map lacks is put at the start, since the others still earn their share."""
        places = [belief_map.places.get(name, belief_map.places[AGENT]) for name in question["names"]]
        return Solution([tuple(place[:2] for place in places)])

    def read(self, question: Json, answer: str, truth: BeliefMap) -> Points | None:
        points, named = read_pairs(answer), read_names(answer, truth)
        if len(points) == len(named) and sorted(named) == sorted(question["names"]):
            points = [points[named.index(name)] for name in question["names"]]
        return tuple(points) or None

    def is_complete(self, question: Json, answer: Points) -> bool:
        return len(answer) == len(question["names"])

    def write(self, answer: Points) -> str:
        return "; ".join(f"({x:g}, {y:g})" for x, y in answer)

    def score(self, question: Json, answer: Points, right: Points, belief_map: BeliefMap) -> float:
        if len(answer) != len(right):
            return 0.0
        error = math.hypot(*map(math.dist, answer, right))
        spread = math.hypot(*(math.hypot(*point) for point in right))
        closeness = math.exp(-error / spread) if spread else float(not error)
        believed, true = (dict(zip(question["names"], points, strict=True)) for points in (answer, right))
        return (closeness + direction_score(believed, true, in_order=True)) / 2

    def guesses(self, question: Json, objects: Sequence[str]) -> Sequence[Points]:
        """Guess that everything is at the start, or in a row beside it."""
        count = len(question["names"])
        steps = ((0, 0), (1, 0), (0, 1), (1, 1))
        return [
            tuple((dx * (i - count // 2), dy * (i - count // 2)) for i in range(count)) for dx, dy in steps
        ]

    def contenders(self, answers: Counter[Points]) -> list[Points]:
        mean = np.average(list(answers), axis=0, weights=list(answers.values()))
        middles = [tuple((x, y) for x, y in (mean.round(digits) + 0.0).tolist()) for digits in (0, 1)]
        return [*middles, answers.most_common(1)[0][0]]


def _sweep_angle(belief_map: BeliefMap, name: str, clockwise: bool) -> float:
    angle = bearing(*to_local(*belief_map.places[name][:2], belief_map.standing_on(AGENT).heading))
    return (angle if clockwise else -angle) % 360


class MentalRotation(QuestionType[Order]):
    """In what order do these objects pass during one full turn?

    Given: Three to five objects, over 30° apart from the start if the scene allows; and a way to turn.

    Answer: Their order.

    Score: 1 for the exact order.

    Fair: The objects need be only 2° apart.
    """

    name, level = "ment.rot", "survey"

    def draw(self, truth: BeliefMap, rng: np.random.Generator) -> tuple[Json, Order] | None:
        return self._draw(truth, rng, SEPARATIONS)

    def draw_fair(self, truth: BeliefMap, rng: np.random.Generator) -> tuple[Json, Order] | None:
        return self._draw(truth, rng, [FAIR_SEPARATION])

    def _draw(
        self, truth: BeliefMap, rng: np.random.Generator, separations: Sequence[float]
    ) -> tuple[Json, Order] | None:
        clockwise = bool(rng.integers(2))
        angles = {name: angle for name in truth.objects() if (angle := _sweep_angle(truth, name, clockwise))}
        for separation in np.repeat(separations, TRIES):
            kept: list[str] = []
            for name in shuffled(rng, list(angles)):
                if all(abs(angles[name] - angles[other]) > separation for other in kept):
                    kept.append(name)
            if len(kept) >= FEWEST:
                order = sorted(kept, key=angles.__getitem__)[: _size(len(kept), rng)]
                return {"names": sorted(order), "clockwise": clockwise}, tuple(order)
        return None

    def text(self, question: Json) -> str:
        return (
            "You are back on your starting cell, facing as you did at the start, and can see through walls. "
            f"You make one full turn {'clockwise' if question['clockwise'] else 'counterclockwise'}. In what "
            f"order do these objects pass straight ahead of you: {', '.join(question['names'])}? "
            "Answer with their names, separated by commas."
        )

    def solve(self, question: Json, belief_map: BeliefMap) -> Solution[Order] | None:
        if any(name not in belief_map.places for name in question["names"]):
            return None
        angles = {name: _sweep_angle(belief_map, name, question["clockwise"]) for name in question["names"]}
        return Solution([tuple(sorted(angles, key=angles.__getitem__))], 0 in angles.values())

    def read(self, question: Json, answer: str, truth: BeliefMap) -> Order | None:
        return tuple(read_names(answer, truth)) or None

    def is_complete(self, question: Json, answer: Order) -> bool:
        return len(answer) == len(question["names"])

    def write(self, answer: Order) -> str:
        return ", ".join(answer)

    def guesses(self, question: Json, objects: Sequence[str]) -> Sequence[Order]:
        return [tuple(question["names"])]
