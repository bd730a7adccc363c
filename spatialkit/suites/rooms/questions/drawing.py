"""Drawing a scene's questions, and grading a reply to one."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from spatialkit.core.episode import Json
from spatialkit.core.remarks import readings
from spatialkit.core.seeding import stream
from spatialkit.suites.rooms.questions.base import QuestionType
from spatialkit.suites.rooms.questions.belief_map import BeliefMap
from spatialkit.suites.rooms.questions.from_view import PerspectiveDecision, ViewToAction, ViewToLocation
from spatialkit.suites.rooms.questions.layout import AllocentricMap, MentalRotation
from spatialkit.suites.rooms.questions.locating import (
    ActionToView,
    Direction,
    LocationToView,
    PerspectiveTaking,
)
from spatialkit.suites.rooms.world.generate import Layout, generate
from spatialkit.suites.rooms.world.scene import Scene

_ALL: tuple[QuestionType[Any], ...] = (
    Direction(),
    PerspectiveTaking(),
    PerspectiveDecision(),
    ActionToView(),
    ViewToAction(),
    AllocentricMap(),
    MentalRotation(),
    LocationToView(),
    ViewToLocation(),
)
TASKS = {task.name: task for task in _ALL}
REDRAWS = 20
TRIAL_ROOMS, TRIAL_QUESTIONS = 120, 120  # simulated to find a task's best blind guess
TRIAL_SEED = 10**12  # far from the seeds that people run


def _draw(task: QuestionType[Any], truth: BeliefMap, seed: int, count: int) -> Iterator[tuple[Json, Any]]:
    """Questions with their answers. One repeats only if redrawing finds no other."""
    rng, earlier = stream(seed, f"question/{task.name}"), []
    for _ in range(count):
        drawn = None
        for _ in range(REDRAWS):
            drawn = task.draw(truth, rng) or drawn
            if drawn and drawn[0] not in earlier:
                break
        if drawn is None:
            return
        earlier.append(drawn[0])
        yield drawn


def suits_every_task(scene: Scene, seed: int) -> bool:
    truth = BeliefMap.of(scene)
    return all(any(_draw(task, truth, seed, 1)) for task in _ALL)


@cache
def _best_guesses(layout: Layout) -> dict[str, int]:
    """For each task, the way of guessing that scores best on other scenes of this layout."""
    scenes = max(4, TRIAL_ROOMS // max(3, layout.room_count))
    scores: dict[str, list[list[float]]] = {name: [] for name in TASKS}
    for seed in range(TRIAL_SEED, TRIAL_SEED + scenes):
        truth = BeliefMap.of(generate(seed, layout))
        for task in _ALL:
            for question, right in _draw(task, truth, seed, TRIAL_QUESTIONS // scenes):
                guesses = task.guesses(question, truth.objects())
                if len(guesses) == 1:
                    break
                scores[task.name].append([task.score(question, guess, right, truth) for guess in guesses])
    return {name: int(np.sum(rows, axis=0).argmax()) if rows else 0 for name, rows in scores.items()}


def draw_questions(scene: Scene, seed: int, count: int, layout: Layout) -> list[Json]:
    """Up to `count` of each task, with the true and the best blind answer as text."""
    truth = BeliefMap.of(scene)
    return [
        {
            "task": task.name,
            **question,
            "truth": task.write(right),
            "blind": task.write(task.guesses(question, truth.objects())[_best_guesses(layout)[task.name]]),
        }
        for task in _ALL
        for question, right in _draw(task, truth, seed, count)
    ]


def grade(question: Json, reply: str, truth: BeliefMap) -> tuple[str | None, float]:
    """The answer as it was understood (None if unparsable), and its score."""
    task = TASKS[question["task"]]
    for text in readings(reply):
        answer = task.read(question, text, truth)
        if answer is not None and task.is_complete(question, answer):
            break
    if answer is None:
        return None, 0.0
    right = task.read(question, question["truth"], truth)
    return task.write(answer), task.score(question, answer, right, truth)
