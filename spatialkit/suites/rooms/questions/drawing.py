"""Drawing a scene's questions, and grading a reply to one."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from spatialkit.core.episode import Json
from spatialkit.core.errors import PluginError
from spatialkit.core.reading.answer import read_answer
from spatialkit.suites.rooms.levels import PAPER_QUESTIONS, QuestionSettings
from spatialkit.suites.rooms.questions.base import QuestionType
from spatialkit.suites.rooms.questions.belief_map import BeliefMap
from spatialkit.suites.rooms.questions.catalogue import PAPER_TASKS, question_type
from spatialkit.suites.rooms.questions.choosing import choose, draw_plainly, with_scoring_rule
from spatialkit.suites.rooms.questions.guessing import blind_answer
from spatialkit.suites.rooms.world.generate import Layout
from spatialkit.suites.rooms.world.scene import Scene

RESERVED_KEYS = ("task", "truth", "blind", "exact", "recorded")  # kept beside a question's own


def suits_every_task(scene: Scene, seed: int) -> bool:
    truth = BeliefMap.of(scene)
    return all(any(draw_plainly(task, truth, seed, 1)) for task in PAPER_TASKS.values())


def _check_keys(task: QuestionType[Any], question: Json) -> None:
    if taken := [key for key in RESERVED_KEYS if key in question]:
        raise PluginError(
            f"the question type {task.name!r} draws a question with the key {taken[0]!r}. Rename it, "
            f"since spatialkit keeps these keys for itself: {', '.join(RESERVED_KEYS)}"
        )


def can_ask(name: str, scene: Scene, seed: int, settings: QuestionSettings) -> bool:
    """Whether `draw_questions` would find a question of this task."""
    task = question_type(name)
    quick = settings.model_copy(update={"close_calls": min(settings.close_calls, 2)})
    for question, _ in choose(task, BeliefMap.of(scene), seed, 1, quick, set()):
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
        for question, right in choose(task, truth, seed, count, settings, answers):
            _check_keys(task, question)
            blind = blind_answer(task, question, truth, layout, settings)
            asked = with_scoring_rule(question, settings)
            questions.append({"task": task.name, **asked, "truth": task.write(right), "blind": blind})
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
