"""Drawing a scene's questions, and grading a reply to one."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import zip_longest
from typing import Any

import numpy as np

from spatialkit.core.episode import Json
from spatialkit.core.errors import InputError, PluginError
from spatialkit.core.floors import TRIAL_SEED
from spatialkit.core.reading.answer import read_answer
from spatialkit.core.seeding import stream
from spatialkit.suites.rooms.levels import PAPER_QUESTIONS, QuestionSettings
from spatialkit.suites.rooms.questions.base import QuestionType
from spatialkit.suites.rooms.questions.belief_map import BeliefMap
from spatialkit.suites.rooms.questions.catalogue import PAPER_TASKS, question_type
from spatialkit.suites.rooms.questions.fair import Drawn, choose
from spatialkit.suites.rooms.world.generate import Layout, generate
from spatialkit.suites.rooms.world.scene import Scene

RESERVED_KEYS = ("task", "truth", "blind", "exact", "recorded")  # kept beside a question's own
REDRAWS = 20
TRIAL_ROOMS, TRIAL_QUESTIONS = 120, 120  # simulated to find a task's best blind guess
FEWEST_TRIALS, MAX_TRIAL_SIZE = 4, 30
SCATTERED_TRIALS = 8  # scenes, as these are large and slow to draw


def with_scoring_rule(question: Json, settings: QuestionSettings) -> Json:
    """A question that says so if it gives no partial credit."""
    return question if settings.partial_credit else {**question, "exact": True}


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


def _drawn(
    task: QuestionType[Any],
    truth: BeliefMap,
    seed: int,
    count: int,
    settings: QuestionSettings,
    answers: set[str],
) -> Iterator[Drawn]:
    # `choose` uses the random stream otherwise, so it would change the questions of level 0.
    if not settings.fair_questions and settings.close_calls == 1 and not task.has_steps:
        return _draw(task, truth, seed, count)
    return choose(task, truth, seed, count, settings, answers)


def trial_questions(
    task: QuestionType[Any], truth: BeliefMap, seed: int, count: int, settings: QuestionSettings
) -> Iterator[Drawn]:
    """Draw questions without choosing close calls, which would take seconds on every trial scene."""
    if not settings.fair_questions:
        return _draw(task, truth, seed, count)
    rng = stream(seed, f"question/{task.name}")
    return filter(None, (task.draw_under(settings, truth, rng) for _ in range(count)))


def suits_every_task(scene: Scene, seed: int) -> bool:
    truth = BeliefMap.of(scene)
    return all(any(_draw(task, truth, seed, 1)) for task in PAPER_TASKS.values())


@cache
def trial_maps(layout: Layout) -> tuple[dict[int, BeliefMap], int]:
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
        return trial_maps(layout.model_copy(update={"room_size": layout.room_size + 1}))
    return found, TRIAL_QUESTIONS // len(found)


@cache
def _best_guess(task: QuestionType[Any], layout: Layout, settings: QuestionSettings = PAPER_QUESTIONS) -> int:
    """The way of guessing that scores best on other scenes of this layout."""
    scores, (maps, count) = [], trial_maps(layout)
    for seed, truth in maps.items():
        for question, right in trial_questions(task, truth, seed, count, settings):
            guesses = task.guesses(question, truth.objects())
            if len(guesses) == 1:
                break
            marked = with_scoring_rule(question, settings)
            scores.append([task.credit(marked, guess, right, truth) for guess in guesses])
    return int(np.argmax([sum(column) for column in zip_longest(*scores, fillvalue=0)])) if scores else 0


def blind_answer(
    task: QuestionType[Any],
    question: Json,
    truth: BeliefMap,
    layout: Layout,
    settings: QuestionSettings = PAPER_QUESTIONS,
) -> str:
    guesses = task.guesses(question, truth.objects())
    return task.write(
        guesses[min(_best_guess(task, layout, settings), len(guesses) - 1) if guesses[1:] else 0]
    )


def _check_keys(task: QuestionType[Any], question: Json) -> None:
    if taken := [key for key in RESERVED_KEYS if key in question]:
        raise PluginError(
            f"the question type {task.name!r} draws a question with the key {taken[0]!r}. Rename it, "
            f"since spatialkit keeps these keys for itself: {', '.join(RESERVED_KEYS)}"
        )


def can_ask(name: str, scene: Scene, seed: int, settings: QuestionSettings) -> bool:
    """Whether `draw_questions` would find a question of this task."""
    task, quick = (
        question_type(name),
        settings.model_copy(update={"close_calls": min(settings.close_calls, 2)}),
    )
    for question, _ in _drawn(task, BeliefMap.of(scene), seed, 1, quick, set()):
        _check_keys(task, question)
        return True
    return False


def draw_questions(
    scene: Scene,
    seed: int,
    count: int,
    layout: Layout,
    tasks: Iterable[str] = PAPER_TASKS,
    settings: QuestionSettings = PAPER_QUESTIONS,
) -> list[Json]:
    """Up to `count` of each task, with the true and the best blind answer as text."""
    truth, questions, answers = BeliefMap.of(scene), [], set[str]()
    for task in map(question_type, tasks):
        for question, right in _drawn(task, truth, seed, count, settings, answers):
            _check_keys(task, question)
            texts = {
                "truth": task.write(right),
                "blind": blind_answer(task, question, truth, layout, settings),
            }
            questions.append({"task": task.name, **with_scoring_rule(question, settings), **texts})
    return questions


def grade(question: Json, reply: str, truth: BeliefMap) -> tuple[str | None, float]:
    """The answer as it was understood (None if unparsable), and its score."""
    task = question_type(question["task"])
    answer = read_answer(
        reply, lambda text: task.stated(question, text, truth), partial(task.is_complete, question)
    )
    if answer is None:
        return None, 0.0
    right = task.read(question, question["truth"], truth)
    return task.write(answer), task.credit(question, answer, right, truth)
