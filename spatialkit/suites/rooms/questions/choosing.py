"""Choosing questions: at random, or so that each has one right answer that a roughly right map misses."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from spatialkit.core.episode import Json
from spatialkit.core.headings import VECTOR
from spatialkit.core.seeding import stream
from spatialkit.suites.rooms.levels import QuestionSettings
from spatialkit.suites.rooms.questions.base import QuestionType
from spatialkit.suites.rooms.questions.belief_map import BeliefMap

Drawn = tuple[Json, Any]
REDRAWS = 20
MOST_DRAWS = 300  # for one question
ROUGH_MAPS, SLIP_CHANCE = 6, 0.4


def with_scoring_rule(question: Json, settings: QuestionSettings) -> Json:
    """A question that says so if it gives no partial credit."""
    return question if settings.partial_credit else {**question, "exact": True}


def draw_plainly(task: QuestionType[Any], truth: BeliefMap, seed: int, count: int) -> Iterator[Drawn]:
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


def trial_questions(
    task: QuestionType[Any], truth: BeliefMap, seed: int, count: int, settings: QuestionSettings
) -> Iterator[Drawn]:
    """Draw questions without choosing close calls, which would take seconds on every trial scene."""
    if not settings.fair_questions:
        return draw_plainly(task, truth, seed, count)
    rng = stream(seed, f"question/{task.name}")
    return filter(None, (task.draw_under(settings, truth, rng) for _ in range(count)))


def rough_map(truth: BeliefMap, rng: np.random.Generator) -> BeliefMap:
    """The truth, with each object and door one cell out by the chance `SLIP_CHANCE`."""
    slips = np.array(list(VECTOR.values()))[rng.integers(4, size=len(truth.places))]
    slips *= (rng.random(len(slips)) < SLIP_CHANCE)[:, None]
    pairs = zip(truth.places.items(), slips.tolist(), strict=True)
    return truth.redrawn({name: at._replace(x=at.x + dx, y=at.y + dy) for (name, at), (dx, dy) in pairs})


def _mistakes(task: QuestionType[Any], drawn: Drawn, truth: BeliefMap, rough_maps: list[BeliefMap]) -> int:
    question, right = drawn
    solutions = (task.solution(question, rough) for rough in rough_maps)
    answers = (found and found.answers[0] for found in solutions)
    wrong = Counter(
        answer for answer in answers if answer is None or task.score(question, answer, right, truth) < 1
    )
    return task.difficulty(wrong)


def _candidates(
    task: QuestionType[Any], truth: BeliefMap, settings: QuestionSettings, rng: np.random.Generator
) -> Iterator[Drawn]:
    unwalled = replace(truth, floor=None)  # an agent is not told where the walls are
    for _ in range(MOST_DRAWS):
        drawn = task.draw_under(settings, truth, rng)
        if drawn and (not settings.fair_questions or task.is_fair(drawn[0], unwalled)):
            yield drawn


def choose(
    task: QuestionType[Any],
    truth: BeliefMap,
    seed: int,
    count: int,
    settings: QuestionSettings,
    answers: set[str],
) -> Iterator[Drawn]:
    """Up to `count` different questions. A fair one repeats none of `answers` if it can, and adds its own."""
    if not settings.fair_questions and settings.close_calls == 1 and not task.has_steps:
        # The loop below uses the random stream otherwise, so it would change the questions of level 0.
        yield from draw_plainly(task, truth, seed, count)
        return
    rng, earlier = stream(seed, f"question/{task.name}"), list[Json]()
    for _ in range(count):
        rough_maps = [rough_map(truth, rng) for _ in range(ROUGH_MAPS)] if settings.close_calls > 1 else []
        ranked, fresh = list[tuple[tuple[bool, int], Drawn]](), 0
        for drawn in _candidates(task, truth, settings, rng):
            if drawn[0] in earlier:
                continue
            is_fresh = not settings.fair_questions or task.write(drawn[1]) not in answers
            mistakes = _mistakes(task, drawn, truth, rough_maps) if is_fresh else 0
            ranked.append(((is_fresh, mistakes), drawn))
            fresh += is_fresh
            if fresh == settings.close_calls or mistakes == ROUGH_MAPS:
                break
        if not ranked:
            return
        question, right = max(ranked, key=lambda item: item[0])[1]
        earlier.append(question)
        answers.add(task.write(right))
        yield question, right
