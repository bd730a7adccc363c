"""Scripted play, through the same text as any agent's."""

from collections.abc import Callable
from functools import partial

import numpy as np

from spatialkit.core.seeding import stream
from spatialkit.suites.tabletop import tools
from spatialkit.suites.tabletop.env import TabletopEnv, rehearsal
from spatialkit.suites.tabletop.options import TabletopOptions
from spatialkit.suites.tabletop.parsing import read_action
from spatialkit.suites.tabletop.physics.scene import IMAGE_SIZE

SUBMIT = tools.written(tools.submit)
_RANDOM_CM, _RANDOM_DEGREES = 5.0, 45.0
PIXELS, _LENGTHS = ("u", "v"), ("dx", "dy", "dz")


def play_oracle(env: TabletopEnv, alter: Callable[[str], str] = str) -> list[str]:
    """Carry out the task's own solution, short of submitting, and return its calls."""
    calls = []
    for call in map(alter, env.task.solve(env.world)):
        calls.append(call)
        env.step(call)
        if env.over:
            break
    return calls


def rehearsed(options: TabletopOptions, seed: int, cm: float, degrees: float, repeat: int) -> list[str]:
    """The calls of a whole episode by the oracle, if it misjudges lengths and angles by so much."""
    env, rng = rehearsal(options, seed), stream(seed, f"tabletop/clumsy/{options.task}", repeat)
    return [*play_oracle(env, partial(misjudged, env, rng, cm, degrees) if cm or degrees else str), SUBMIT]


def misjudged(env: TabletopEnv, rng: np.random.Generator, cm: float, degrees: float, call: str) -> str:
    """A call with a normal error added to each of its lengths and angles."""
    action = read_action(call, env.tools, tools.choices(env.world))
    arguments = dict(zip(tools.parameters(action.tool), action.arguments, strict=True))
    for name, value in arguments.items():
        if not isinstance(value, str) and name not in PIXELS:
            arguments[name] = value + rng.normal(0, cm if name in _LENGTHS else degrees)
    return tools.written(action.tool, *arguments.values())


def random_call(env: TabletopEnv, rng: np.random.Generator) -> str:
    """Any tool but `Submit`, with arguments of a plausible size."""
    words = tools.choices(env.world)

    def argument(name: str) -> str | float:
        if name in words:
            return str(rng.choice(words[name]))
        if name in PIXELS:
            return int(rng.integers(IMAGE_SIZE))
        limit = _RANDOM_CM if name in _LENGTHS else _RANDOM_DEGREES
        return round(rng.uniform(-limit, limit), 1)

    options = env.task.tools()
    tool = options[int(rng.integers(len(options)))]
    return tools.written(tool, *map(argument, tools.parameters(tool)))
