"""The scripted agents of the tabletop suite."""

from typing import ClassVar

from spatialkit.core.agent import Baseline
from spatialkit.core.messages import Request
from spatialkit.core.parsing import ANSWER_LABEL
from spatialkit.core.seeding import stream


class Oracle(Baseline):
    """Reads the state, but acts only through the tools."""

    privileged: ClassVar[bool] = True

    def reply(self, request: Request, seed: int, repeat: int) -> str:
        calls, turn = request.context.solution, request.context.turn
        return f"{ANSWER_LABEL} {calls[min(turn, len(calls)) - 1]}"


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
        from spatialkit.suites.tabletop.scripted import SUBMIT

        return f"{ANSWER_LABEL} {SUBMIT}"
