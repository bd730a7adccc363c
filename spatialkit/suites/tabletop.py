"""The tabletop suite: physics tasks that are solved from camera images alone."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field, field_validator

from spatialkit.agents.base import Baseline
from spatialkit.core.drawing import Frame
from spatialkit.core.episode import Call, Episode, Fact, Header, Journal, Json
from spatialkit.core.errors import InputError, RecordError, suggest
from spatialkit.core.gl import require_gl
from spatialkit.core.messages import Conversation, Image, Message, Request
from spatialkit.core.parsing import ANSWER_LABEL
from spatialkit.core.seeding import stream
from spatialkit.core.settings import Settings
from spatialkit.envs.tabletop import BUDGET
from spatialkit.envs.tabletop.tasks import get_task, task_names
from spatialkit.suites.base import Control, Play, Rows, Suite

# MuJoCo is imported only to simulate, so that reading a record does without it.
if TYPE_CHECKING:
    from spatialkit.envs.tabletop.env import TabletopEnv
    from spatialkit.envs.tabletop.task import Task

_MOST_BRIEFING_IMAGES = 8


class TabletopOptions(Settings):
    task: str = "four_pin_insertion"
    max_steps: int = Field(BUDGET, ge=1, le=1000)
    images: bool = True  # without them, scripted agents run faster and need no OpenGL

    @field_validator("task")
    @classmethod
    def _known_task(cls, task: str) -> str:
        if task.strip().lower() not in task_names():
            raise ValueError(f"{task!r} is not valid. {suggest(task, task_names())}")
        return task.strip().lower()


def _make(options: TabletopOptions) -> "TabletopEnv":
    from spatialkit.envs.tabletop.env import TabletopEnv

    return TabletopEnv(options.task, options.images, options.max_steps)


def _scene(task: "Task", seed: int) -> Json:
    return {"task": task.name, "seed": seed, "mjcf": task.scene.xml()}


class _Simulator:
    """An episode's world, which is built only when the record has no answer."""

    def __init__(self, header: Header) -> None:
        self.header, self.options = header, TabletopOptions.parse(header.options, header.episode)
        self.turn = 0

    @cached_property
    def env(self) -> "TabletopEnv":
        env = _make(self.options)
        env.load(self.header.seed)
        if _scene(env.task, self.header.seed) != self.header.setup["scene"]:
            raise RecordError(
                f"{self.header.episode}: this release builds another scene for the seed, so the episode "
                "cannot be resumed. Use the release that began it, or a new folder."
            )
        return env

    @cached_property
    def solution(self) -> list[str]:
        """The oracle's calls, worked out in a world of their own."""
        from spatialkit.envs.tabletop.scripted import SUBMIT, play_oracle

        env = _make(self.options.model_copy(update={"images": False}))
        env.load(self.header.seed)
        return [*play_oracle(env), SUBMIT]

    def briefing(self) -> Fact:
        return self._fact(self.env.briefing())

    def step(self, state: Json, reply: str) -> Fact:
        self.env.restore(state)
        observation, reward, submitted, _, info = self.env.step(reply)
        return self._fact(observation, **info, submitted=submitted, score=reward if self.env.over else None)

    def _fact(self, observation: dict[str, Any], **more: Any) -> Fact:
        images = tuple(map(Image.from_pixels, observation["images"]))
        return Fact({"text": observation["text"], "state": self.env.save(), **more}, images)


class Oracle(Baseline):
    """Reads the state, but acts only through the tools."""

    privileged: ClassVar[bool] = True

    def reply(self, request: Request, seed: int, repeat: int) -> str:
        calls, turn = request.context.solution, request.context.turn
        return f"{ANSWER_LABEL} {calls[min(turn, len(calls)) - 1]}"


class Random(Baseline):
    """Calls tools at random until the steps run out."""

    def reply(self, request: Request, seed: int, repeat: int) -> str:
        from spatialkit.envs.tabletop.scripted import random_call

        env = request.context.env
        rng = stream(seed, f"tabletop/random/{env.task.name}", repeat, request.context.turn)
        return f"{ANSWER_LABEL} {random_call(env, rng)}"


class Blind(Baseline):
    """Submits at once."""

    def reply(self, request: Request, seed: int, repeat: int) -> str:
        from spatialkit.envs.tabletop.scripted import SUBMIT

        return f"{ANSWER_LABEL} {SUBMIT}"


def _steps(episode: Episode) -> Iterator[tuple[int, Call, Fact]]:
    turn = 1
    while (fact := episode.facts.get(f"step/{turn}")) is not None:
        yield turn, episode.calls[f"act/{turn}"], fact
        turn += 1


class _Atoms(Mapping[str, tuple[str, ...]]):
    """Each task's atoms, read from its card when they are asked for."""

    def __getitem__(self, name: str) -> tuple[str, ...]:
        if name not in task_names():
            raise KeyError(name)
        return get_task(name).atoms

    def __iter__(self) -> Iterator[str]:
        return iter(task_names())

    def __len__(self) -> int:
        return len(task_names())


class Tabletop(Suite[TabletopOptions]):
    name = "tabletop"
    protocol = 1
    baselines: ClassVar = {"oracle": Oracle, "random": Random, "blind": Blind}
    forecaster = "random"  # it uses every step, which is what a model that fails costs
    atoms = _Atoms()
    varied_by_default: ClassVar = {"task": tuple(task_names())}
    options_type = TabletopOptions

    def check(self, options: TabletopOptions, seeds: Sequence[int]) -> None:
        if options.images:
            require_gl()

    def check_model(self, options: TabletopOptions) -> None:
        if not options.images:
            raise InputError("images: a model would see no scene without them, so leave this option out")

    def most_images(self, options: TabletopOptions) -> int:
        return _MOST_BRIEFING_IMAGES + options.max_steps - 1 if options.images else 0

    def is_heavy(self, options: TabletopOptions) -> bool:
        return True

    def make(self, options: TabletopOptions) -> "TabletopEnv":
        return _make(options)

    def setup(self, options: TabletopOptions, seed: int) -> Json:
        task = get_task(options.task)(seed)
        return {"scene": _scene(task, seed), "goal": task.goal}

    def play(self, header: Header, journal: Journal) -> Play:
        simulator = _Simulator(header)
        fact = journal.keep("step/0", simulator.briefing)
        conversation = Conversation(Message("user", fact.data["text"], fact.images))
        while not fact.data["state"]["over"]:
            simulator.turn += 1
            reply = yield Request(f"act/{simulator.turn}", "act", conversation, simulator)
            step = partial(simulator.step, fact.data["state"], reply.readable)
            fact = journal.keep(f"step/{simulator.turn}", step)
            conversation = conversation.hear(reply).say(fact.data["text"], *fact.images)

    def rows(self, episode: Episode) -> Rows:
        turns, last = [], {}
        for turn, call, fact in _steps(episode):
            last = fact.data
            turns.append(
                {
                    "turn": turn,
                    "phase": "act",
                    "action": last["action"],
                    "ok": last["ok"],
                    "outcome": call.reply.outcome(last["parsed"]),
                    "camera": last["state"]["camera"],
                }
            )
        score = last.get("score")
        summary = {
            "score": score,
            "floor": 0.0,
            "ceiling": 1.0,
            "solved": None if score is None else score == 1,
            "goal": episode.header.setup["goal"],
            "turns": len(turns),
            "steps": last.get("steps", 0),
            "submitted": last.get("submitted", False),
            "invalid": sum(not turn["ok"] for turn in turns),
            "unparsable": sum(turn["outcome"] == "unparsable" for turn in turns),
        }
        return Rows(summary, turns)

    def frames(self, episode: Episode) -> list[Frame]:
        briefing = episode.facts.get("step/0")
        frames = [Frame("Briefing", shown=briefing.data["text"], images=briefing.images)] if briefing else []
        for turn, call, fact in _steps(episode):
            data = fact.data
            action = data["action"] if data["ok"] else "invalid call"
            frames.append(
                Frame(
                    action if data["submitted"] else f"Step {turn}: {action}",
                    said=call.reply.text,
                    reasoning=call.reply.reasoning,
                    shown=data["text"],
                    images=fact.images,
                    scores={} if data["score"] is None else {"score": data["score"]},
                )
            )
        return frames

    def controls(self, request: Request) -> list[Control]:
        from spatialkit.envs.tabletop.scripted import shortcuts

        return [Control(*shortcut) for shortcut in shortcuts(request.context.env)]


SUITE = Tabletop()
