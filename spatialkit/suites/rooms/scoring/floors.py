"""The floor of a question: what the best way of guessing expects on such questions about other scenes."""

from collections.abc import Hashable
from functools import cache
from typing import Any

from spatialkit.core.episode import Json
from spatialkit.suites.floors import best_expected, measured_floors
from spatialkit.suites.rooms.questions.base import QuestionType
from spatialkit.suites.rooms.questions.belief_map import BeliefMap
from spatialkit.suites.rooms.questions.drawing import trial_maps, trial_questions
from spatialkit.suites.rooms.questions.fair import Asking
from spatialkit.suites.rooms.world.generate import Layout


def condition_name(layout: Layout, asking: Asking) -> str:
    return f"{layout}, {asking}"


def guess_scores(
    task: QuestionType[Any], question: Json, right: Any, truth: BeliefMap
) -> dict[Hashable, float]:
    """What each way of guessing earns on one question."""
    guesses = task.guesses(question, truth.objects())
    return {way: task.credit(question, guess, right, truth) for way, guess in enumerate(guesses)}


@cache
def floor_of(task: QuestionType[Any], layout: Layout, asking: Asking) -> float | None:
    """The floor as it was measured in advance, or else from a few trial scenes. None if there are none."""
    measured = measured_floors("rooms").get(condition_name(layout, asking), {})
    if task.name in measured:
        return measured[task.name]
    maps, count = trial_maps(layout)
    trials = [
        guess_scores(task, asking.marked(question), right, truth)
        for seed, truth in maps.items()
        for question, right in trial_questions(task, truth, seed, count, asking)
    ]
    return best_expected(trials) if trials else None
