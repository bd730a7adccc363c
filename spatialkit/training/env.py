"""`sk.make`: a suite's world as a Gymnasium environment that can be rendered and pickled."""

from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from spatialkit.core.episode import Episode, Journal, Json
from spatialkit.core.errors import InputError, SpatialkitError
from spatialkit.core.headers import new_header
from spatialkit.core.messages import Pixels
from spatialkit.core.notices import warn
from spatialkit.core.options import changed_options, idle_options
from spatialkit.core.parts import Environment
from spatialkit.core.plugins import Plugins, load_plugins, pack, unpack
from spatialkit.core.registry import get_suite, plugins_of
from spatialkit.core.settings import Settings
from spatialkit.core.suite import Suite
from spatialkit.training.rollout import Rollout

_PLAN_INCHES = 4


class NoEpisodeError(SpatialkitError, ResetNeeded):
    """An environment was used before `reset`, or after its episode's end."""


class AnyText(spaces.Text):
    """The space of all strings, since no reply is out of bounds."""

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)


class AnyPicture(spaces.Box):
    """The space of colour pictures of any size, for a suite whose pictures may differ from seed to seed."""

    def contains(self, x: Any) -> bool:
        return isinstance(x, np.ndarray) and x.dtype == self.dtype and x.shape[2:] == (3,)


class _Requests(Environment):
    """The world of a suite that has no environment of its own: a rollout, with one step a request."""

    def __init__(self, suite: Suite[Any], options: Settings) -> None:
        usual = suite.options({})
        idle = {name: getattr(usual, name) for name in idle_options(suite.options_type, "world")}
        self._suite, self._options = suite, options.model_copy(update=idle)
        if images := self.reset(suite.default_seeds(options)[0])[0]["images"]:
            self.image_shape = images[0].shape

    def reset(self, seed: int) -> tuple[Json, Json]:
        self.episode = Episode(new_header(self._suite, self._options, seed))
        self._rollout = Rollout(Journal(self.episode))
        return self._observation(), {}

    def step(self, action: str) -> tuple[Json, float, bool, bool, Json]:
        reward = self._rollout.reply(action)
        return self._observation(), reward, self._rollout.done, False, self._rollout.info

    def _observation(self) -> Json:
        """All that the next request says after the agent's last reply."""
        messages = self._rollout._prompt
        said = [index for index, message in enumerate(messages) if message.role == "assistant"]
        new = messages[max(said, default=-1) + 1 :]
        images = tuple(image.pixels() for message in new for image in message.images)
        return {"text": "\n\n".join(message.text for message in new), "images": images}


class SuiteEnv(gymnasium.Env[Json, str]):
    """Any suite's world, with the seed and the actions from which it can be played again."""

    metadata: ClassVar[Json] = {"render_modes": ["rgb_array"], "render_fps": 2}  # type: ignore[misc]

    def __init__(self, suite: str, options: Settings, render_mode: str | None = None) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise InputError(f'render_mode: needs "rgb_array" or None, not {render_mode!r:.60}')
        self.render_mode, self._suite, self._options = render_mode, get_suite(suite), options
        self._world = self._suite.training.environment(options) or _Requests(self._suite, options)
        picture = AnyPicture if isinstance(self._world, _Requests) else spaces.Box
        images = spaces.Sequence(picture(0, 255, self._world.image_shape, np.uint8))
        self.action_space = AnyText(max_length=40)
        self.observation_space = spaces.Dict({"text": AnyText(max_length=40), "images": images})
        self._seed: int | None = None
        self._actions: list[str] = []
        self._picture: Pixels | None = None
        self._is_over = True

    def reset(self, *, seed: int | None = None, options: Json | None = None) -> tuple[Json, Json]:
        if options:
            warn("reset() ignores its options. Give them to sk.make or gymnasium.make.")
        super().reset(seed=seed)
        if seed is None:
            seeds = self._world.seeds
            seed = int(self.np_random.choice(seeds) if seeds else self.np_random.integers(2**31))
        observation, info = self._world.reset(seed)
        self._seed, self._actions, self._is_over = seed, [], False
        self._picture = next(iter(observation["images"]), None)
        return observation, info

    def step(self, action: str) -> tuple[Json, float, bool, bool, Json]:
        if self._is_over:
            raise NoEpisodeError("No episode is under way. Call reset() to start one.")
        self._is_over = True  # a step that raises leaves the world in no known state
        observation, reward, terminated, truncated, info = self._world.step(str(action))
        self._is_over = terminated or truncated
        self._actions.append(action)
        self._picture = next(iter(observation["images"]), self._picture)
        return observation, reward, terminated, truncated, info

    def render(self) -> Any:
        """The latest picture that the agent was shown or, in a text world, the true plan."""
        if self.render_mode is None:
            return None
        if self._seed is None:
            raise NoEpisodeError("No episode is under way. Call reset() to start one.")
        return self._plan() if self._picture is None else self._picture.copy()

    def _plan(self) -> Pixels:
        from matplotlib.backends.backend_agg import FigureCanvasAgg

        from spatialkit.viz.mpl.canvas import new_figure
        from spatialkit.viz.plot import overlay

        figure, episode = new_figure(_PLAN_INCHES, _PLAN_INCHES), self._world.episode
        if episode and (frames := self._suite.frames(episode)):
            overlay(episode, min(len(self._actions), len(frames) - 1), figure.add_subplot())
        canvas = FigureCanvasAgg(figure)
        canvas.draw()  # type: ignore[no-untyped-call]
        return np.array(canvas.buffer_rgba())[..., :3]  # type: ignore[no-untyped-call]

    def close(self) -> None:
        self._world.close()

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle it as its seed and actions, since a simulator cannot be copied."""
        made = self._suite.name, self._options, self.render_mode
        state = made, self._seed, self._actions, self._np_random, self._np_random_seed, self.spec
        return _restored, (pack(state, plugins_of(self._suite.name, dict(self._options))),)


def _restored(packed: bytes) -> SuiteEnv:
    made, seed, actions, generator, generator_seed, spec = unpack(packed, prefer_files=True)
    env = SuiteEnv(*made)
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
    return SuiteEnv(found.name, parsed, render_mode)


make.metadata = SuiteEnv.metadata  # type: ignore[attr-defined]  # gymnasium.make looks for the render modes here
