"""The world that `sk.make("rooms")` gives."""

from typing import Any

from spatialkit.core.episode import EXPLORE, Episode, Journal, Json
from spatialkit.core.headers import new_header
from spatialkit.core.messages import Image
from spatialkit.core.parts import Environment
from spatialkit.core.suite import Suite
from spatialkit.suites.rooms.game import Game
from spatialkit.suites.rooms.options import RoomsOptions
from spatialkit.suites.rooms.scenes import numbered_scenes
from spatialkit.suites.rooms.world.actions import read_turn
from spatialkit.suites.rooms.world.knowledge import Knowledge


class RoomsEnv(Environment):
    """Explore rooms, one turn a step. The reward is the information that a turn gained.

    With a revision phase, the end of exploring brings the notice of changes and the episode goes on.
    In the passive and described modes the first observation holds everything, and any step ends the episode.
    """

    def __init__(self, suite: Suite[Any], options: RoomsOptions) -> None:
        self._suite, self._options = suite, options.model_copy(update={"questions": 0})
        self.image_shape = options.picture_size, options.picture_size, 3
        self.seeds = sorted(numbered_scenes(options))
        self._game: Game | None = None

    def reset(self, seed: int) -> tuple[Json, Json]:
        self.close()
        self.episode = Episode(new_header(self._suite, self._options, seed))
        self._game = Game(self._options, Journal(self.episode))
        text, images = self._game.open()
        self._knowledge = Knowledge(self._game.stage.scene)
        for turn in self._game.world.turns:
            self._knowledge.add(turn)
        self._gain = self._knowledge.information_gain()
        return _observation(text, images), self._info(self._game)

    def step(self, action: str) -> tuple[Json, float, bool, bool, Json]:
        game = self._game
        assert game is not None, "reset comes first"
        if not game.turns_left:
            return _observation("There is nothing to explore.", ()), 0.0, True, False, self._info(game)
        turn, shown = game.step(read_turn(action))
        self._knowledge.add(turn)
        before, self._gain = self._gain, self._knowledge.information_gain()
        text = shown.data["text"]
        if not game.turns_left and turn.phase == EXPLORE and game.stage.changed:
            text += "\n\n" + game.revise()
        is_over, stopped = not game.turns_left, turn.final == "Term"
        info = self._info(game) | {key: shown.data[key] for key in ("ok", "pose", "seen", "near")}
        observation = _observation(text, shown.images)
        return observation, self._gain - before, is_over and stopped, is_over and not stopped, info

    def close(self) -> None:
        if self._game:
            self._game.close()
        self._game = None

    def _info(self, game: Game) -> Json:
        """The info of a step in which nothing was seen."""
        known = {"candidates": self._knowledge.counts(), "information_gain": self._gain}
        return {"ok": True, "pose": game.world.pose.to_dict(), "seen": [], "near": [], **known}


def _observation(text: str, images: tuple[Image, ...]) -> Json:
    return {"text": text, "images": tuple(image.pixels() for image in images)}
