"""The scripted agents of the tabletop suite."""

from typing import ClassVar, Literal

from pydantic import Field

from spatialkit.core.agent import Baseline
from spatialkit.core.messages import Request
from spatialkit.core.reading.labels import ANSWER_LABEL
from spatialkit.core.seeding import stream


class Oracle(Baseline):
    """Reads the state, but acts only through the tools."""

    privileged: ClassVar[bool] = True

    def reply(self, request: Request, seed: int, repeat: int) -> str:
        calls, turn = request.context.solution(), request.context.turn
        return f"{ANSWER_LABEL} {calls[min(turn, len(calls)) - 1]}"


class Clumsy(Baseline):
    """The oracle, with a normal error in each length and angle that it asks for.

    It errs in `moving` whatever it is told, in `seeing` unless its briefing has exact positions, and in the
    `goal` unless its briefing says that the goal is marked.
    """

    privileged: ClassVar[bool] = True

    cm: float = Field(0.1, ge=0, le=10)  # standard deviations
    degrees: float = Field(2.0, ge=0, le=90)
    errs_in: Literal["moving", "seeing", "goal"] = "moving"

    def reply(self, request: Request, seed: int, repeat: int) -> str:
        from spatialkit.suites.tabletop.aids import GOAL_MARKED, STATE_GIVEN

        simulator, remedy = request.context, {"seeing": STATE_GIVEN, "goal": GOAL_MARKED}.get(self.errs_in)
        helped = remedy and any(remedy in message.text for message in request.conversation.messages())
        calls = simulator.solution() if helped else simulator.solution(self.cm, self.degrees, repeat)
        return f"{ANSWER_LABEL} {calls[min(simulator.turn, len(calls)) - 1]}"


class Random(Baseline):
    """Calls tools at random until the steps run out."""

    def reply(self, request: Request, seed: int, repeat: int) -> str:
        from spatialkit.suites.tabletop.scripted import random_call

        env = request.context.env
        rng = stream(seed, f"tabletop/random/{env.task.name}", repeat, request.context.turn)
        return f"{ANSWER_LABEL} {random_call(env, rng)}"


class Blind(Baseline):
    """Submits at once."""

    def reply(self, request: Request, seed: int, repeat: int) -> str:
        return f"{ANSWER_LABEL} Submit()"
