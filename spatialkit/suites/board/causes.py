"""Why an answer was wrong: the wrong rule or skipped action that reproduces it, and the chance of that."""

from collections import Counter

from spatialkit.core.episode import Json
from spatialkit.core.parsing import read_pairs
from spatialkit.suites.board.queries import CHOICES, spell
from spatialkit.suites.board.world import simulate, sizes_of, tile_at
from spatialkit.suites.board.wrong_rules import WRONG_RULES, answer_under

SKIPPED, UNEXPLAINED = "one action skipped", "unexplained"


def causes_of(problem: Json, answer: str, truth: str, skipping: list[str]) -> list[Json]:
    """The cause of a wrong answer, and after it those that could have matched by luck.

    `skipping` has the answer without each action.
    """
    explained: dict[str, str] = {}
    for rule, cause in WRONG_RULES.items():
        explained.setdefault(spell(answer_under(rule, problem)), cause)
    explained = dict.fromkeys(skipping, SKIPPED) | explained
    explained.pop(truth, None)
    alike, count = _alike(problem, answer, truth, list(explained))
    matches, found = Counter(explained[other] for other in alike), explained.get(answer, UNEXPLAINED)
    is_one_action = found == SKIPPED and skipping.count(answer) == 1
    turn = skipping.index(answer) + 1 if is_one_action else len(problem["actions"])
    chances = {cause: {"chance": number / count} for cause, number in matches.items()}
    return [
        {"cause": found, "lost": 1.0, "turn": turn} | chances.pop(found, {}),
        *({"cause": cause, "lost": 0.0, "turn": None} | chance for cause, chance in chances.items()),
    ]


def _alike(problem: Json, answer: str, truth: str, others: list[str]) -> tuple[list[str], float]:
    """Those of `others` that luck could as well have given as `answer`, and how many such there are in all.

    A near miss matches a rule more easily than a wild guess does, so a place is held against the places
    that are just as far from the truth.
    """
    query = problem["query"]
    if query["kind"] in CHOICES:
        return others, 3
    if query["kind"] == "tile":
        tiles = tile_at(simulate(problem), query["of"], sizes_of(problem))[2] ** 2
        return [other for other in others if 1 <= int(other) <= tiles], tiles - 1

    def distance(place: str) -> float:
        points = read_pairs(f"{place} {truth}")  # a number too long to read is out of any rule's reach
        return max(abs(a - b) for a, b in zip(*points, strict=True)) if len(points) == 2 else float("inf")

    radius = distance(answer)
    return [other for other in others if distance(other) == radius], 8 * radius
