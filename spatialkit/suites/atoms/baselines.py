"""The scripted agents. A request's context is the episode's header."""

import math
from typing import ClassVar

from pydantic import Field

from spatialkit.extend import ANSWER_LABEL, TRIAL_SEED, Baseline, Request, stream
from spatialkit.suites.atoms.parsing import spell
from spatialkit.suites.atoms.problems import labels_of, problem
from spatialkit.suites.atoms.scoring import floor_of


class Oracle(Baseline):
    """Gives the right answer."""

    privileged: ClassVar[bool] = True

    def reply(self, request: Request, seed: int, repeat: int) -> str:
        return f"{ANSWER_LABEL} {spell(request.context.setup['scene']['answer'])}"


class Blind(Baseline):
    """Never looks. It always gives the answer to one other problem of the same task and size."""

    def reply(self, request: Request, seed: int, repeat: int) -> str:
        options = request.context.options
        return f"{ANSWER_LABEL} {spell(problem(options['task'], options['size'], TRIAL_SEED)['answer'])}"


class Limited(Baseline):
    """Scores half way between the floor and 1 at the size `limit`. When it fails, it gets one label wrong."""

    privileged: ClassVar[bool] = True

    limit: float = Field(10, gt=0, allow_inf_nan=False)
    slope: float = Field(4, gt=0, le=100)  # of the log odds of solving a problem, against the log of its size

    def reply(self, request: Request, seed: int, repeat: int) -> str:
        task, size = request.context.options["task"], request.context.options["size"]
        scene, rng = request.context.setup["scene"], stream(seed, f"limited {task}", size, repeat)
        solves = rng.logistic() > self.slope * math.log(size / self.limit)
        answer = set(scene["answer"])
        if not solves and rng.random() >= floor_of(task, size):
            answer ^= {int(rng.choice(sorted(labels_of(scene))))}
        return f"{ANSWER_LABEL} {spell(answer)}"
