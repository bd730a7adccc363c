"""The names that a plug-in needs. docs/extending.md describes them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spatialkit.agents.methods.context import ChatMessages, MethodContext
    from spatialkit.agents.methods.sandbox import run_python
    from spatialkit.core.agent import Baseline
    from spatialkit.core.drawing import Frame
    from spatialkit.core.episode import Fact
    from spatialkit.core.messages import Conversation, Image, Message, Request, ToolDefinition
    from spatialkit.core.reading.answer import read_answer
    from spatialkit.core.reading.labels import final_answer
    from spatialkit.core.reading.reasoning import without_reasoning
    from spatialkit.core.reading.values import one_of, read_numbers
    from spatialkit.core.seeding import stream
    from spatialkit.core.settings import Settings
    from spatialkit.core.suite import Rows, Suite
    from spatialkit.suites.rooms.questions.base import QuestionType
    from spatialkit.suites.tabletop.physics.pose import CM, Pose
    from spatialkit.suites.tabletop.physics.shapes import box, cylinder, sphere
    from spatialkit.suites.tabletop.task import TabletopTask
    from spatialkit.suites.tabletop.tools import move_to
    from spatialkit.sweep.contract import check

__all__ = [
    "CM",
    "Baseline",
    "ChatMessages",
    "Conversation",
    "Fact",
    "Frame",
    "Image",
    "Message",
    "MethodContext",
    "Pose",
    "QuestionType",
    "Request",
    "Rows",
    "Settings",
    "Suite",
    "TabletopTask",
    "ToolDefinition",
    "box",
    "check",
    "cylinder",
    "final_answer",
    "move_to",
    "one_of",
    "read_answer",
    "read_numbers",
    "run_python",
    "sphere",
    "stream",
    "without_reasoning",
]

# Each is imported on first use, so that a text suite does without MuJoCo.
_HOMES = {
    "agents.methods.context": ("ChatMessages", "MethodContext"),
    "agents.methods.sandbox": ("run_python",),
    "core.agent": ("Baseline",),
    "core.drawing": ("Frame",),
    "core.episode": ("Fact",),
    "core.messages": ("Conversation", "Image", "Message", "Request", "ToolDefinition"),
    "core.reading.answer": ("read_answer",),
    "core.reading.labels": ("final_answer",),
    "core.reading.reasoning": ("without_reasoning",),
    "core.reading.values": ("one_of", "read_numbers"),
    "core.seeding": ("stream",),
    "core.settings": ("Settings",),
    "core.suite": ("Rows", "Suite"),
    "suites.rooms.questions.base": ("QuestionType",),
    "suites.tabletop.physics.pose": ("CM", "Pose"),
    "suites.tabletop.physics.shapes": ("box", "cylinder", "sphere"),
    "suites.tabletop.task": ("TabletopTask",),
    "suites.tabletop.tools": ("move_to",),
    "sweep.contract": ("check",),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"spatialkit.{home}"), name)
    raise AttributeError(f"spatialkit.extend has no {name!r}. It has: {', '.join(__all__)}")


def __dir__() -> list[str]:
    return __all__
