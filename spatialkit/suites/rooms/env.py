"""Rooms as a Gymnasium environment."""

from collections.abc import Callable
from typing import Any

import gymnasium

from spatialkit.core.episode import EXPLORE, Json
from spatialkit.core.messages import Image
from spatialkit.core.spaces import AnyText, observation_space
from spatialkit.suites.rooms.game import Game
from spatialkit.suites.rooms.world.actions import read_turn
from spatialkit.suites.rooms.world.knowledge import Knowledge


class RoomsEnv(gymnasium.Env[Json, str]):
    """Explore rooms, one turn a step. The reward is the information that a turn gained.

    With a revision phase, the end of exploring brings the notice of changes and the episode goes on.
    In the passive and described modes the first observation holds everything, and any step ends the episode.
    """

    def __init__(
        self, new_game: Callable[[int], Game], image_size: int, seeds: list[int] | None = None
    ) -> None:
        self.action_space = AnyText()
        self.observation_space = observation_space(image_size, image_size)
        self._new_game = new_game
        self._seeds = seeds  # those that have a scene, if not all do
        self._game: Game | None = None
        self._over = True

    def reset(self, *, seed: int | None = None, options: Json | None = None) -> tuple[Json, Json]:
        super().reset(seed=seed)
        self.close()
        if seed is None:
            seed = int(self.np_random.choice(self._seeds) if self._seeds else self.np_random.integers(2**31))
        self._game = self._new_game(seed)
        text, images = self._game.open()
        self._knowledge = Knowledge(self._game.stage.scene)
        for turn in self._game.world.turns:
            self._knowledge.add(turn)
        self._gain, self._over = self._knowledge.information_gain(), False
        return self._observation(text, images), self._resting_info(self._game)

    def step(self, action: str) -> tuple[Json, float, bool, bool, Json]:
        game = self._game
        if game is None or self._over:
            raise gymnasium.error.ResetNeeded("Call reset() to start an episode.")
        if not game.turns_left:
            self._over = True
            return (
                self._observation("There is nothing to explore.", ()),
                0.0,
                True,
                False,
                self._resting_info(game),
            )
        turn, shown = game.step(read_turn(action if isinstance(action, str) else ""))
        self._knowledge.add(turn)
        before, self._gain = self._gain, self._knowledge.information_gain()
        data = shown.data
        text = data["text"]
        if not game.turns_left and turn.phase == EXPLORE and game.stage.changed:
            text += "\n\n" + game.revise()
        self._over = not game.turns_left
        stopped = turn.final == "Term"
        info = self._info(turn.ok, data["pose"], data["seen"], data["near"])
        observation = self._observation(text, shown.images)
        return observation, self._gain - before, self._over and stopped, self._over and not stopped, info

    def close(self) -> None:
        if self._game:
            self._game.close()
        self._game = None

    def _resting_info(self, game: Game) -> Json:
        return self._info(True, game.world.pose.to_dict(), [], [])

    def _info(self, ok: bool, pose: Json, seen: list[Json], near: list[Json]) -> Json:
        counts = self._knowledge.counts()
        return {
            "ok": ok,
            "pose": pose,
            "seen": seen,
            "near": near,
            "candidates": counts,
            "information_gain": self._gain,
        }

    @staticmethod
    def _observation(text: str, images: tuple[Image, ...]) -> dict[str, Any]:
        return {"text": text, "images": tuple(image.pixels() for image in images)}
