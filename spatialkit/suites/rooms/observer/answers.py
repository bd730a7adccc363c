"""The best answer to a question, given the maps that are held possible."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from spatialkit.core.episode import Json
from spatialkit.suites.rooms.observer.posterior import Posterior
from spatialkit.suites.rooms.questions.base import mentioned
from spatialkit.suites.rooms.questions.belief_map import BeliefMap
from spatialkit.suites.rooms.questions.catalogue import question_type
from spatialkit.suites.rooms.world.places import Places


class Best(NamedTuple):
    """The best answer to a question, and whether the evidence settles it."""

    text: str
    determined: bool  # it is right in every map that fits the question


def best_answer(question: Json, belief_maps: Sequence[BeliefMap]) -> Best:
    """The answer with the least expected loss, among the maps that best fit what the question says.

    Where no map has an answer, the blind one is given.
    """
    task = question_type(question["task"])
    distinct = {id(belief_map): belief_map for belief_map in belief_maps}
    solutions = {key: task.solution(question, belief_map) for key, belief_map in distinct.items()}
    solved = [(belief_map, solution) for belief_map in belief_maps if (solution := solutions[id(belief_map)])]
    if not solved:
        return Best(question["blind"], False)
    least = min(solution.misfit for _, solution in solved)
    fitting = [(belief_map, solution.answers) for belief_map, solution in solved if solution.misfit == least]
    chances: Counter[Any] = Counter()
    for _, answers in fitting:
        for answer in dict.fromkeys(answers):
            chances[answer] += 1 / len(answers)  # type: ignore[assignment]
    if task.open_ended:
        copies = Counter(id(belief_map) for belief_map, _ in fitting)
        rights = {id(belief_map): answers[0] for belief_map, answers in fitting}
        cases = [(rights[key], distinct[key], float(count)) for key, count in copies.most_common()]
    else:
        cases = [(right, fitting[0][0], float(chance)) for right, chance in chances.items()]
    best, least_loss = None, math.inf
    for answer in task.contenders(chances):
        loss = 0.0
        for right, belief_map, weight in cases:
            loss += weight * (1 - task.credit(question, answer, right, belief_map))
            if loss >= least_loss:
                break
        else:
            best, least_loss = answer, loss
    return Best(task.write(best), not least and least_loss < 1e-9)


def ideal_answer(question: Json, posterior: Posterior) -> Best:
    unseen = not mentioned(question) <= posterior.evidence.facings.keys()
    if not posterior.evidence.views:
        return Best(question["blind"], False)
    text, determined = best_answer(question, posterior.belief_maps)
    return Best(text, determined and not unseen)


def map_answer(question: Json, truth: BeliefMap, places: Places, with_floor: bool = False) -> Best:
    """What follows mechanically from one map. The truth supplies only the rooms, and perhaps their floors."""
    return best_answer(question, [truth.redrawn(places, with_floor)])
