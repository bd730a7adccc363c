"""What each question type provides."""

import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import ClassVar, Generic, Literal, NamedTuple, TypeVar

import numpy as np

from spatialkit.core.episode import Json
from spatialkit.core.errors import PluginError
from spatialkit.core.reading.answer import only
from spatialkit.core.reading.values import one_of
from spatialkit.core.suite import Extension
from spatialkit.suites.rooms.levels import QuestionSettings
from spatialkit.suites.rooms.questions.belief_map import BeliefMap
from spatialkit.suites.rooms.world.scene import AGENT
from spatialkit.suites.rooms.world.sight import Sighting

Answer = TypeVar("Answer", bound=Hashable)
Item = TypeVar("Item")
MOST_CONTENDERS = 8
KNOWLEDGE = ("route", "survey")


class Solution(NamedTuple, Generic[Answer]):
    """What a map answers. The misfit is 0 if the map agrees with all that the question says."""

    answers: Sequence[Answer]  # several if the map leaves it open
    misfit: int = 0


class QuestionType(Extension, Generic[Answer]):
    """A kind of rooms question: how it is drawn, asked, answered from a map and scored.

    A question is a dict of plain data, whose `names`, `clue` and `origin` hold the things that its text
    mentions. An answer is any hashable value but None. A subclass needs `name`, `draw`, `text`, `solve` and
    `guesses`.
    """

    extension_kind = "question type"
    level: ClassVar[Literal["route", "survey"]] = "survey"  # the column `knowledge` of `answers`
    # If so, an answer is judged by what it does in a map, and not against one true answer.
    open_ended: ClassVar[bool] = False
    has_steps: ClassVar[bool] = False  # its `draw_under` reads the dial `question_steps`

    @classmethod
    def trial(cls) -> tuple[str, Json]:
        return "rooms", {"tasks": [cls.name], "probes": ["global"], "max_turns": 4}

    @classmethod
    def validate_class(cls) -> None:
        super().validate_class()
        if cls.level not in KNOWLEDGE:
            raise PluginError('needs the `level` "route" or "survey"')

    @abstractmethod
    def draw(self, truth: BeliefMap, rng: np.random.Generator) -> tuple[Json, Answer] | None:
        """A question and its true answer; None if this try found none."""

    @abstractmethod
    def text(self, question: Json) -> str:
        """The question as the agent reads it."""

    @abstractmethod
    def solve(self, question: Json, belief_map: BeliefMap) -> Solution[Answer] | Answer | None:
        """What follows from a map, which may be wrong or incomplete; None if nothing does."""

    @abstractmethod
    def guesses(self, question: Json, objects: Sequence[str]) -> Sequence[Answer]:
        """What can be answered without looking. An index names the same way of guessing in every question."""

    def read(self, question: Json, answer: str, truth: BeliefMap) -> Answer | None:
        """The answer in a reply's final words, or None. By default, the only one of `guesses` that they name.

        The map serves only to recognise names.
        """
        by_text = {self.write(guess): guess for guess in self.guesses(question, truth.objects())}
        if answer in by_text:
            return by_text[answer]
        # Words leave out signs and decimal points, so only words and whole numbers are looked for in prose.
        spelled = [text for text in by_text if re.fullmatch(r"[\w -]+", text) and text[0] != "-"]
        if len(spelled) < len(by_text) or re.search(r"-\d|\d\.\d", answer):
            return None
        return only([by_text[name] for name in one_of(spelled)(answer)])

    def stated(self, question: Json, text: str, truth: BeliefMap) -> list[Answer]:
        """The type's grammar: every answer that a text states. By default, the one that `read` finds."""
        answer = self.read(question, text, truth)
        return [] if answer is None else [answer]

    def write(self, answer: Answer) -> str:
        """An answer as text that `read` understands."""
        return str(answer)

    def score(self, question: Json, answer: Answer, right: Answer, belief_map: BeliefMap) -> float:
        """Score an answer from 0 to 1. By default, it is whether the answer is the right one."""
        return float(answer == right)

    def credit(self, question: Json, answer: Answer, right: Answer, belief_map: BeliefMap) -> float:
        """What an answer earns: its `score`, unless the question gives no partial credit."""
        score = self.score(question, answer, right, belief_map)
        return float(score > 1 - 1e-9) if question.get("exact") else score

    def draw_fair(self, truth: BeliefMap, rng: np.random.Generator) -> tuple[Json, Answer] | None:
        """As `draw`, but never a question that an observation answers in so many words."""
        return self.draw(truth, rng)

    def draw_under(
        self, settings: QuestionSettings, truth: BeliefMap, rng: np.random.Generator
    ) -> tuple[Json, Answer] | None:
        """A question as the dials ask for it."""
        return self.draw_fair(truth, rng) if settings.fair_questions else self.draw(truth, rng)

    def difficulty(self, wrong: Counter[Answer | None]) -> int:
        """How close a call a question is, given the wrong answers that some rough maps give to it."""
        return wrong.total()

    def is_fair(self, question: Json, truth: BeliefMap) -> bool:
        """Whether the true places leave one right answer."""
        solution = self.solution(question, truth)
        return solution is not None and len(solution.answers) == 1 and not solution.misfit

    def solution(self, question: Json, belief_map: BeliefMap) -> Solution[Answer] | None:
        """The result of `solve` in one form. It is None if `solve` looks up a thing that the map lacks."""
        try:
            found = self.solve(question, belief_map)
        except KeyError as error:
            unplaced = [name for name in belief_map.rooms if name not in belief_map.places]
            if error.args and error.args[0] in unplaced:
                return None
            raise
        return found if found is None or isinstance(found, Solution) else Solution([found])

    def is_complete(self, question: Json, answer: Answer) -> bool:
        """Whether it has every part that was asked for."""
        return True

    def contenders(self, answers: Counter[Answer]) -> list[Answer]:
        """The answers worth scoring, given how likely each is to be the right one."""
        return [answer for answer, _ in answers.most_common(MOST_CONTENDERS)]


def pick(rng: np.random.Generator, options: Sequence[Item], weights: Sequence[int] | None = None) -> Item:
    if weights is None:
        return options[int(rng.integers(len(options)))]
    return options[int(rng.choice(len(options), p=np.divide(weights, sum(weights))))]


def shuffled(rng: np.random.Generator, options: Sequence[Item]) -> list[Item]:
    return [options[index] for index in rng.permutation(len(options))]


def clue_of(question: Json) -> list[Sighting]:
    return [Sighting(**sighting) for sighting in question["clue"]]


def mentioned(question: Json) -> set[str]:
    clue = (sighting["name"] for sighting in question.get("clue", ()))
    return {*question.get("names", ()), *clue, question.get("origin", AGENT)} - {AGENT}
