"""Scripted play, through the same text as any agent's."""

import numpy as np

from spatialkit.envs.tabletop import tools
from spatialkit.envs.tabletop.env import TabletopEnv
from spatialkit.envs.tabletop.scene import IMAGE_SIZE

SUBMIT = tools.written(tools.submit)
_RANDOM_CM, _RANDOM_DEGREES = 5.0, 45.0


def play_oracle(env: TabletopEnv) -> list[str]:
    """Carry out the task's own solution, short of submitting, and return its calls."""
    calls = []
    for call in env.task.solve(env.world):
        calls.append(call)
        env.step(call)
        if env.over:
            break
    return calls


def random_call(env: TabletopEnv, rng: np.random.Generator) -> str:
    """Any tool but `Submit`, with arguments of a plausible size."""
    words = tools.choices(env.world)

    def argument(name: str) -> str | float:
        if name in words:
            return str(rng.choice(words[name]))
        if name in ("u", "v"):
            return int(rng.integers(IMAGE_SIZE))
        limit = _RANDOM_CM if name in ("dx", "dy", "dz") else _RANDOM_DEGREES
        return round(rng.uniform(-limit, limit), 1)

    options = env.task.tools()
    tool = options[int(rng.integers(len(options)))]
    return tools.written(tool, *map(argument, tools.parameters(tool)))
