"""Guessing without looking: the way that does best on other scenes, and its score, the floor."""

from contextlib import suppress
from functools import cache
from typing import Any

from spatialkit.core.episode import Json
from spatialkit.core.errors import InputError
from spatialkit.core.floors import TRIAL_SEED, Trial, best_expected, best_strategy, measured_floors
from spatialkit.suites.rooms.levels import QuestionSettings
from spatialkit.suites.rooms.questions.base import QuestionType
from spatialkit.suites.rooms.questions.belief_map import BeliefMap
from spatialkit.suites.rooms.questions.choosing import trial_questions, with_scoring_rule
from spatialkit.suites.rooms.world.generate import Layout, generate

TRIAL_ROOMS, TRIAL_QUESTIONS = 120, 120  # simulated to find a task's best blind guess
FEWEST_TRIALS, MAX_TRIAL_SIZE = 4, 30
SCATTERED_TRIALS = 8  # scenes, as these are large and slow to draw


def condition_name(layout: Layout, settings: QuestionSettings) -> str:
    """The key of a measured floor. It leaves out the defaults, so that a new dial renames nothing."""
    changed = layout.model_dump(exclude_defaults=True) | settings.model_dump(exclude_defaults=True)
    return ", ".join(f"{name}={value}" for name, value in sorted(changed.items())) or "default"


def guess_scores(task: QuestionType[Any], question: Json, right: Any, truth: BeliefMap) -> Trial:
    """What each way of guessing earns on one question."""
    guesses = task.guesses(question, truth.objects())
    return {way: task.credit(question, guess, right, truth) for way, guess in enumerate(guesses)}


@cache
def _trial_maps(layout: Layout) -> tuple[dict[int, BeliefMap], int]:
    """Other scenes of this layout by their seeds, and how many questions to draw on each.

    A crowded layout has no scene for some seeds, and if it has too few, a roomier one stands in.
    """
    if layout.room_size > MAX_TRIAL_SIZE:
        return {}, 0
    wanted, found = max(4, TRIAL_ROOMS // max(3, layout.room_count)), {}
    for seed in range(TRIAL_SEED, TRIAL_SEED + (SCATTERED_TRIALS if layout.scattered else wanted)):
        with suppress(InputError):
            found[seed] = BeliefMap.of(generate(seed, layout))
    if len(found) < FEWEST_TRIALS:
        return _trial_maps(layout.model_copy(update={"room_size": layout.room_size + 1}))
    return found, TRIAL_QUESTIONS // len(found)


def _trials(task: QuestionType[Any], layout: Layout, settings: QuestionSettings) -> list[Trial]:
    maps, count = _trial_maps(layout)
    return [
        guess_scores(task, with_scoring_rule(question, settings), right, truth)
        for seed, truth in maps.items()
        for question, right in trial_questions(task, truth, seed, count, settings)
    ]


@cache
def _best_guess(task: QuestionType[Any], layout: Layout, settings: QuestionSettings) -> Any:
    return best_strategy(_trials(task, layout, settings)) or 0


def blind_answer(
    task: QuestionType[Any], question: Json, truth: BeliefMap, layout: Layout, settings: QuestionSettings
) -> str:
    """The guess that scores best on other scenes of this layout."""
    guesses = task.guesses(question, truth.objects())
    way = _best_guess(task, layout, settings) if len(guesses) > 1 else 0
    return task.write(guesses[min(way, len(guesses) - 1)])


@cache
def floor_of(task: QuestionType[Any], layout: Layout, settings: QuestionSettings) -> float | None:
    """The floor as it was measured in advance, or else from a few trial scenes. None if there are none."""
    measured = measured_floors(__file__).get(condition_name(layout, settings), {})
    if task.name in measured:
        return measured[task.name]
    trials = _trials(task, layout, settings)
    return best_expected(trials) if trials else None
