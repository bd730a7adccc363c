"""The Gymnasium face of the board: one problem, one reply, one reward."""

from typing import Any

import gymnasium

from spatialkit.core.episode import Json
from spatialkit.core.spaces import AnyText, observation_space
from spatialkit.suites.board.generate import problem_for
from spatialkit.suites.board.options import BoardOptions
from spatialkit.suites.board.parsing import read_answer
from spatialkit.suites.board.picture import SIDE, picture
from spatialkit.suites.board.prompts import prompt
from spatialkit.suites.board.queries import case_of, truth_of


class BoardEnv(gymnasium.Env[Json, str]):
    """The board as a Gymnasium environment.

    `reset` poses a problem. `step` takes a reply, gives 1 or 0 for it, and ends the episode.
    """

    def __init__(self, options: BoardOptions) -> None:
        self.options = options
        self.action_space = AnyText()
        self.observation_space = observation_space(SIDE, SIDE)
        self._problem: Json | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Json, Json]:
        super().reset(seed=seed)
        seed = int(self.np_random.integers(2**31)) if seed is None else seed
        problem = self._problem = problem_for(self.options, seed)
        pictured = self.options.world == "both"
        observation = {"text": prompt(problem, pictured), "images": (picture(problem),) if pictured else ()}
        return observation, {"case": case_of(problem), "n_actions": len(problem["actions"])}

    def step(self, action: str) -> tuple[Json, float, bool, bool, Json]:
        problem, self._problem = self._problem, None
        if problem is None:
            raise gymnasium.error.ResetNeeded("A problem takes one answer. Call reset() for another.")
        answer, truth = read_answer(str(action), problem["query"]["kind"]), truth_of(problem)
        info = {"ok": answer is not None, "answer": answer, "truth": truth}
        return {"text": "The episode is over.", "images": ()}, float(answer == truth), True, False, info
