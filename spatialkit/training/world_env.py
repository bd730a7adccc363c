"""`sk.make`: a suite's world as a Gymnasium environment that can be rendered and pickled."""

from typing import Any, ClassVar

import gymnasium
import numpy as np

from spatialkit.core.driver import Driver
from spatialkit.core.episode import Episode, Journal, Json
from spatialkit.core.errors import InputError
from spatialkit.core.headers import new_header
from spatialkit.core.messages import Pixels, Reply
from spatialkit.core.notices import warn
from spatialkit.core.options import changed_options, idle_options
from spatialkit.core.plugins import Plugins, load_plugins, pack, unpack
from spatialkit.core.registry import get_suite, plugins_of
from spatialkit.core.settings import Settings
from spatialkit.training.suite_env import SuiteEnv

_PLAN_INCHES = 4


class WorldEnv(gymnasium.Env[Json, str]):
    """A suite's own environment, with the seed and the actions from which it can be played again."""

    metadata: ClassVar[Json] = {"render_modes": ["rgb_array"], "render_fps": 2}  # type: ignore[misc]

    def __init__(self, suite: str, options: Settings, render_mode: str | None = None) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise InputError(f'render_mode: needs "rgb_array" or None, not {render_mode!r:.60}')
        self.render_mode, self._suite, self._options = render_mode, get_suite(suite), options
        self._world = self._suite.make(options) or SuiteEnv(self._suite, options)
        self.action_space, self.observation_space = self._world.action_space, self._world.observation_space
        self._seed: int | None = None
        self._actions: list[str] = []
        self._picture: Pixels | None = None

    def reset(self, *, seed: int | None = None, options: Json | None = None) -> tuple[Json, Json]:
        if options:
            warn("reset() ignores its options. Give them to sk.make or gymnasium.make.")
        super().reset(seed=seed)
        if seed is None:
            seeds = self._suite.only_seeds(self._options)
            seed = int(self.np_random.choice(seeds) if seeds else self.np_random.integers(2**31))
        observation, info = self._world.reset(seed=seed)
        self._seed, self._actions, self._picture = seed, [], next(iter(observation["images"]), None)
        return observation, info

    def step(self, action: str) -> tuple[Json, Any, bool, bool, Json]:
        result = self._world.step(action)
        self._actions.append(action)
        self._picture = next(iter(result[0]["images"]), self._picture)
        return result

    def render(self) -> Any:
        """The latest picture that the agent was shown or, in a text world, the true plan."""
        if self.render_mode is None:
            return None
        if self._seed is None:
            raise gymnasium.error.ResetNeeded("Call reset() to start an episode.")
        return self._plan(self._seed) if self._picture is None else self._picture.copy()

    def _plan(self, seed: int) -> Pixels:
        from matplotlib.backends.backend_agg import FigureCanvasAgg

        from spatialkit.viz.plot import overlay
        from spatialkit.viz.style import new_figure

        header = new_header(self._suite, self._options, seed, 0, self._suite.name, "callable", {})
        driver, turn = Driver(Journal(Episode(header))), 0
        for action in self._actions:
            if act := next((request for request in driver.pending.values() if request.kind == "act"), None):
                driver.answer(act.key, Reply(str(action)))
                turn += 1
        figure = new_figure(_PLAN_INCHES, _PLAN_INCHES)
        ax = figure.add_subplot()
        if frames := self._suite.frames(driver.journal.episode):
            overlay(driver.journal.episode, min(turn, len(frames) - 1), ax)
        else:
            ax.set_axis_off()
        canvas = FigureCanvasAgg(figure)
        canvas.draw()  # type: ignore[no-untyped-call]
        return np.array(canvas.buffer_rgba())[..., :3]  # type: ignore[no-untyped-call]

    def close(self) -> None:
        self._world.close()

    def __reduce__(self) -> tuple[Any, ...]:
        """A simulator cannot be copied, so the copy plays the same actions again."""
        made = self._suite.name, self._options, self.render_mode
        state = made, self._seed, self._actions, self._np_random, self._np_random_seed, self.spec
        return _restored, (pack(state, plugins_of(self._suite.name, self._options.model_dump(mode="json"))),)


def _restored(packed: bytes) -> WorldEnv:
    made, seed, actions, generator, generator_seed, spec = unpack(packed, prefer_files=True)
    env = WorldEnv(*made)
    if seed is not None:
        env.reset(seed=seed)
        for action in actions:
            env.step(action)
    env._np_random, env._np_random_seed, env.spec = generator, generator_seed, spec
    return env


def make(
    suite: str, *, render_mode: str | None = None, plugins: Plugins = None, **options: Any
) -> gymnasium.Env[Any, str]:
    """A suite's world as a Gymnasium environment, whose actions are text. `rollout` gives a whole episode.

    Args:
        suite: A suite's name.
        render_mode: "rgb_array" lets `render()` give a picture.
        plugins: Files or modules that define suites, question types or tabletop tasks.
        **options: The suite's options.
    """
    load_plugins(plugins)
    found = get_suite(suite)
    parsed = found.options(options)
    given = changed_options(parsed)
    if ignored := [name for name in idle_options(found.options_type, "world") if given.get(name)]:
        warn(
            f"sk.make ignores {', '.join(ignored)}, since it gives only the world. sk.rollout takes them all."
        )
    return WorldEnv(found.name, parsed, render_mode)


make.metadata = WorldEnv.metadata  # type: ignore[attr-defined]  # gymnasium.make looks for the render modes here
