"""The floor of a question: what the best way of guessing expects on such questions about other scenes."""

from collections.abc import Hashable
from functools import cache
from typing import Any

from spatialkit.core.episode import Json
from spatialkit.core.floors import best_expected, measured_floors
from spatialkit.suites.rooms.levels import QuestionSettings
from spatialkit.suites.rooms.questions.base import QuestionType
from spatialkit.suites.rooms.questions.belief_map import BeliefMap
from spatialkit.suites.rooms.questions.drawing import trial_maps, trial_questions, with_scoring_rule
from spatialkit.suites.rooms.world.generate import Layout


def condition_name(layout: Layout, settings: QuestionSettings) -> str:
    """The key of a measured floor. It leaves out the defaults, so that a new dial renames nothing."""
    changed = layout.model_dump(exclude_defaults=True) | settings.model_dump(exclude_defaults=True)
    return ", ".join(f"{name}={value}" for name, value in sorted(changed.items())) or "default"


def guess_scores(
    task: QuestionType[Any], question: Json, right: Any, truth: BeliefMap
) -> dict[Hashable, float]:
    """What each way of guessing earns on one question."""
    guesses = task.guesses(question, truth.objects())
    return {way: task.credit(question, guess, right, truth) for way, guess in enumerate(guesses)}


@cache
def floor_of(task: QuestionType[Any], layout: Layout, settings: QuestionSettings) -> float | None:
    """The floor as it was measured in advance, or else from a few trial scenes. None if there are none."""
    measured = measured_floors(__file__).get(condition_name(layout, settings), {})
    if task.name in measured:
        return measured[task.name]
    maps, count = trial_maps(layout)
    trials = [
        guess_scores(task, with_scoring_rule(question, settings), right, truth)
        for seed, truth in maps.items()
        for question, right in trial_questions(task, truth, seed, count, settings)
    ]
    return best_expected(trials) if trials else None
