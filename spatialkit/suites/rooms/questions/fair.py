"""Choosing questions that have one right answer, and that a roughly right map gets wrong."""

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
MOST_DRAWS = 300  # for one question
ROUGH_MAPS, SLIP_CHANCE = 6, 0.4


def rough_map(truth: BeliefMap, rng: np.random.Generator, chance: float = SLIP_CHANCE) -> BeliefMap:
    """The truth, with each object and door one cell out by this chance."""
    slips = np.array(list(VECTOR.values()))[rng.integers(4, size=len(truth.places))]
    slips *= (rng.random(len(slips)) < chance)[:, None]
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
