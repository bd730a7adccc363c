"""The question types, by name."""

from functools import cache
from typing import Any

from spatialkit.core.registry import find_plugin
from spatialkit.suites.rooms.questions.base import QuestionType
from spatialkit.suites.rooms.questions.from_view import PerspectiveDecision, ViewToAction, ViewToLocation
from spatialkit.suites.rooms.questions.layout import AllocentricMap, MentalRotation
from spatialkit.suites.rooms.questions.locating import (
    ActionToView,
    Direction,
    LocationToView,
    PerspectiveTaking,
)
from spatialkit.suites.rooms.questions.several_steps import DoorRoute, FacingToDirection, MovesToView

_PAPER: tuple[QuestionType[Any], ...] = (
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
_SEVERAL_STEPS: tuple[QuestionType[Any], ...] = (FacingToDirection(), DoorRoute(), MovesToView())
# Frozen: a generated scene must suit each of these, so one more would change the scene of a seed.
PAPER_TASKS = {task.name: task for task in _PAPER}
BUILT_IN = PAPER_TASKS | {task.name: task for task in _SEVERAL_STEPS}


def question_type(name: str) -> QuestionType[Any]:
    return BUILT_IN.get(name) or _instance(find_plugin(QuestionType.extension_kind, name, BUILT_IN))


@cache
def _instance(registered: type[QuestionType[Any]]) -> QuestionType[Any]:
    return registered()
