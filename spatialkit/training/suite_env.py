"""The Gymnasium environment of a suite that has none of its own."""

from typing import Any

import gymnasium

from spatialkit.core.driver import Driver
from spatialkit.core.episode import Episode, Journal, Json
from spatialkit.core.headers import new_header
from spatialkit.core.messages import Reply
from spatialkit.core.settings import Settings
from spatialkit.core.spaces import AnyText, observation_space
from spatialkit.core.suite import Suite


class SuiteEnv(gymnasium.Env[Json, str]):
    """An episode a request at a time. The last step's reward is the episode's score."""

    def __init__(self, suite: Suite[Any], options: Settings) -> None:
        self.action_space, self.observation_space = AnyText(), observation_space()
        self._suite, self._options = suite, options
        self._driver: Driver | None = None

    def reset(self, *, seed: int | None = None, options: Json | None = None) -> tuple[Json, Json]:
        super().reset(seed=seed)
        assert seed is not None, "WorldEnv draws it"
        header = new_header(self._suite, self._options, seed, 0, "agent", "callable", {})
        self._driver = Driver(Journal(Episode(header)))
        return _observation(self._driver), {}

    def step(self, action: str) -> tuple[Json, float, bool, bool, Json]:
        driver = self._driver
        if driver is None or driver.request is None:
            raise gymnasium.error.ResetNeeded("Call reset() to start an episode.")
        driver.answer(driver.request.key, Reply(action))
        is_over = not driver.pending
        score = self._suite.rows(driver.journal.episode).results["score"] if is_over else None
        return _observation(driver), float(score or 0), is_over, False, {}


def _observation(driver: Driver) -> Json:
    """All that the request says after the agent's last reply."""
    messages = driver.request.conversation.messages() if driver.request else []
    said = [index for index, message in enumerate(messages) if message.role == "assistant"]
    new = messages[max(said, default=-1) + 1 :]
    images = tuple(image.pixels() for message in new for image in message.images)
    return {"text": "\n\n".join(message.text for message in new), "images": images}
