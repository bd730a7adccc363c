"""What each of the nine tasks provides."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import ClassVar, Generic, Literal, NamedTuple, TypeVar

import numpy as np

from spatialkit.core.episode import Json
from spatialkit.suites.rooms.questions.belief_map import BeliefMap
from spatialkit.suites.rooms.world.scene import AGENT
from spatialkit.suites.rooms.world.sight import Sighting

Answer = TypeVar("Answer", bound=Hashable)
Item = TypeVar("Item")
MOST_CONTENDERS = 8


class Solution(NamedTuple, Generic[Answer]):
    """What a map answers. The misfit is 0 if the map agrees with all that the question says."""

    answers: Sequence[Answer]  # several if the map leaves it open
    misfit: int = 0


class QuestionType(ABC, Generic[Answer]):
    """A kind of rooms question: how it is drawn, asked, answered from a map and scored.

    A question is plain data. `names`, `clue` and `origin` hold the entities that its text mentions.
    """

    name: ClassVar[str]
    level: ClassVar[Literal["route", "survey"]]
    # If so, an answer is judged by what it does in a map, and not against one true answer.
    open_ended: ClassVar[bool] = False

    @abstractmethod
    def draw(self, truth: BeliefMap, rng: np.random.Generator) -> tuple[Json, Answer] | None:
        """A question and its true answer; None if this try found none."""

    @abstractmethod
    def text(self, question: Json) -> str: ...

    @abstractmethod
    def solve(self, question: Json, belief_map: BeliefMap) -> Solution[Answer] | None:
        """None if the map lacks what the question needs."""

    @abstractmethod
    def read(self, question: Json, answer: str, truth: BeliefMap) -> Answer | None:
        """None if it is unparsable. The map serves only to recognise names."""

    @abstractmethod
    def write(self, answer: Answer) -> str: ...

    @abstractmethod
    def score(self, question: Json, answer: Answer, right: Answer, belief_map: BeliefMap) -> float: ...

    @abstractmethod
    def guesses(self, question: Json, objects: Sequence[str]) -> Sequence[Answer]:
        """What can be answered without looking. An index names the same way of guessing in every question."""

    def is_complete(self, question: Json, answer: Answer) -> bool:
        """Whether it has every part that was asked for."""
        return True

    def contenders(self, answers: Counter[Answer]) -> list[Answer]:
        """The answers worth scoring, given how likely each is to be the right one."""
        return [answer for answer, _ in answers.most_common(MOST_CONTENDERS)]


def pick(rng: np.random.Generator, options: Sequence[Item], weights: Sequence[int] | None = None) -> Item:
    chances = None if weights is None else np.divide(weights, sum(weights))
    return options[int(rng.choice(len(options), p=chances))]


def shuffled(rng: np.random.Generator, options: Sequence[Item]) -> list[Item]:
    return [options[index] for index in rng.permutation(len(options))]


def clue_of(question: Json) -> list[Sighting]:
    return [Sighting(**sighting) for sighting in question["clue"]]


def mentioned(question: Json) -> set[str]:
    clue = (sighting["name"] for sighting in question.get("clue", ()))
    return {*question.get("names", ()), *clue, question.get("origin", AGENT)} - {AGENT}
