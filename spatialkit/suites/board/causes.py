"""Why an answer was wrong: the mistake that reproduces it, and the chance of that.

A wrong answer is held against the answers that known mistakes would give, so no probes are needed. A cause's
chance rate is the share of wrong facings, or of places just as far from the truth, that it would match.

`answers.error_kind` has one answer to go on. It names the first cause that fits unless `error_chance` is
above a half, and so it names many pure guesses too. Report causes from `sk.diagnose`, which removes lucky
matches. The viewer names a cause only if the agent matches it more often than chance, by a binomial test at
5% with Bonferroni's correction.
"""

import math
from collections import Counter
from collections.abc import Callable
from functools import partial

from spatialkit.extend import Json, read_pairs
from spatialkit.suites.board.queries import CHOICES, answer_to, spell
from spatialkit.suites.board.world import BOARD, Pose, simulate, sizes_of, start_of, tile_centre
from spatialkit.suites.board.wrong_rules import WRONG_RULES, answer_under

IGNORED, SKIPPED, UNEXPLAINED = "actions ignored", "one action skipped", "unexplained"


class Accounts:
    """The wrong answers to one problem that have a cause. `skipping` has the answer without each action."""

    def __init__(self, problem: Json, truth: str, skipping: list[str]) -> None:
        self.problem, self.truth, self.skipping = problem, truth, skipping
        by_rule = [(spell(answer_under(rule, problem)), cause) for rule, cause in WRONG_RULES.items()]
        at_start = spell(answer_to(problem["query"], start_of(problem), sizes_of(problem)))
        # A place that has not changed was likelier copied than worked out. A facing often comes round again.
        by_rule.insert(len(by_rule) if problem["query"]["kind"] in CHOICES else 0, (at_start, IGNORED))
        self.explained: dict[str, tuple[str, ...]] = {}
        for answer, cause in [*by_rule, *dict.fromkeys(skipping, SKIPPED).items()]:
            if answer != truth:
                self.explained[answer] = (*self.explained.get(answer, ()), cause)

    def causes_of(self, answer: str) -> list[Json]:
        """The cause of a wrong answer, and after it those that could have matched by luck.

        Where several causes give one answer, the first is named, and `fits` has them all.
        """
        alike, count = _alike(self.problem, answer, self.truth, list(self.explained))
        matches = Counter(self.explained[other] for other in alike)
        found = self.explained.get(answer, (UNEXPLAINED,))
        is_one_action = found == (SKIPPED,) and self.skipping.count(answer) == 1
        turn = self.skipping.index(answer) + 1 if is_one_action else len(self.problem["actions"])
        causes = {found: {"cause": found[0], "fits": found, "lost": 1.0, "turn": turn}}
        for fits, number in matches.items():
            causes.setdefault(fits, {"cause": fits[0], "fits": fits, "lost": 0.0, "turn": None})
            causes[fits]["chance"] = number / count
        return list(causes.values())


def named(causes: list[Json]) -> Json:
    """What a single answer may be said to show: not a cause that most wrong answers would match too."""
    if not causes:
        return {"error_kind": None, "error_chance": None}
    cause = causes[0]["cause"]
    chance = sum(each.get("chance", 0) for each in causes if cause in each.get("fits", ()))
    if chance > 0.5:
        return {"error_kind": UNEXPLAINED, "error_chance": None}
    return {"error_kind": cause, "error_chance": chance or None}


def _alike(problem: Json, answer: str, truth: str, others: list[str]) -> tuple[list[str], float]:
    """List the `others` that luck could as well have given as `answer`, and count all such answers.

    A near miss matches a rule more easily than a wild guess does, and a place off the board hardly ever. So a
    place or tile is held against those that are just as far from the truth, and possible if it is possible.
    """
    if problem["query"]["kind"] in CHOICES:
        return others, 3
    points, reach = _places(problem)
    [(x, y)] = points(truth)

    def ring(text: str) -> tuple[float, bool] | None:
        for a, b in points(text):
            if (a - x) % 1 == (b - y) % 1 == 0:
                return max(abs(a - x), abs(b - y)), max(abs(a), abs(b)) <= reach
        return None

    def possible_within(radius: float) -> float:
        return math.prod(min(at + radius, reach) - max(at - radius, -reach) + 1 for at in (x, y))

    if (own := ring(answer)) is None:
        return [], 1
    radius, is_possible = own
    possible = possible_within(radius) - possible_within(radius - 1)
    count = possible if is_possible else 8 * radius - possible
    return [other for other in others if ring(other) == own], count


def _places(problem: Json) -> tuple[Callable[[str], list[tuple[float, float]]], float]:
    """How to read an answer as one point or none, and the largest coordinate that a true one can have."""
    query, sizes = problem["query"], sizes_of(problem)
    if query["kind"] == "location" and query["of"] == BOARD:
        return read_pairs, math.inf
    state = simulate(problem)
    if query["kind"] == "tile":
        size = sizes[state[query["of"]].on]
        return partial(_tile_centres, size), (size - 1) / 2

    def riders(name: str) -> set[str]:
        return set() if name == BOARD else {name} | riders(state[name].on)

    between = riders(query["of"]) ^ riders(query.get("relative_to", BOARD))
    reach = sum((sizes[state[name].on] - 1) / 2 for name in between)
    if query["kind"] == "location":
        return partial(_offsets, state[BOARD]), reach
    return read_pairs, reach


def _offsets(board: Pose, place: str) -> list[tuple[float, float]]:
    return [(x - board.x, y - board.y) for x, y in read_pairs(place)]


def _tile_centres(size: int, tile: str) -> list[tuple[float, float]]:
    row, column = divmod(int(tile) - 1, size)
    if not 0 <= row < size:
        return []
    return [(tile_centre(size - 1 - column if row % 2 else column, size), tile_centre(row, size))]
