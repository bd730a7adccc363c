"""What a suite provides. Runs, tables and viewers know a suite only through this class."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Generic, TypeVar

from spatialkit.core.agent import Baseline, ContextOracle
from spatialkit.core.episode import Episode, Header, Journal, Json
from spatialkit.core.errors import PluginError
from spatialkit.core.messages import Reply, Request, ToolDefinition
from spatialkit.core.parts import Figures, HumanInput, Importer, Needs, Training
from spatialkit.core.ranges import Range
from spatialkit.core.replay import Frame, Reading
from spatialkit.core.settings import Settings

Options = TypeVar("Options", bound=Settings)
Play = Generator[Request, Reply, None]

_RESERVED = {
    *("suite", "agents", "seeds", "out", "vary", "repeats", "concurrency", "max_cost", "scheduler"),
    *("progress", "plugins", "render_mode", "label", "episode", "agent", "seed", "repeat", "scene_id"),
    *("status", "protocol", "score", "floor", "ceiling", "turns", "replies", "error", "low", "high"),
    *("scenes", "episodes", "condition", "dials_given", "missing", "retention", "reuse"),
    *("adapt", "adapted", "linear"),
}


@dataclass
class Rows:
    """One episode's share of the tables, as plain JSON values; None is a missing value.

    The run adds `episode`, `agent`, `scene_id` and the options. Each of `answers` has `task`, `outcome`
    and `score`. `episode` may hold `floor` and `ceiling`; its `score` is by default the answers' mean.

    `causes` say where the points went, for `sk.diagnose`. Each has a `cause` in plain words, the points of
    the episode's score that were `lost` to it, and the `turn` (the frame of the replay) that shows it, or
    None. It may have `chance`, the points that would match it by luck. `lost` sums to 1 − score.
    Where the same points fit several causes, `fits` lists them all, and the run decides among them.
    For the viewer, `answer` is the row of `answers` that lost the points, and `marks` are the names in
    that turn's drawing that show the error.
    """

    episode: Json = field(default_factory=dict)
    turns: list[Json] = field(default_factory=list)
    beliefs: list[Json] = field(default_factory=list)
    answers: list[Json] = field(default_factory=list)
    causes: list[Json] = field(default_factory=list)

    @property
    def results(self) -> Json:
        """`episode`, with what it leaves out taken from the other rows."""
        scores = [answer["score"] for answer in self.answers if answer["score"] is not None]
        derived = {
            "score": sum(scores) / len(scores) if scores else None,
            "turns": len(self.turns),
            "unparsable": sum(row.get("outcome") == "unparsable" for row in (*self.turns, *self.answers)),
        }
        return self.episode | {name: value for name, value in derived.items() if name not in self.episode}


class Extension(ABC):
    """The base of what a user can register: a suite, a rooms question type or a tabletop task."""

    name: ClassVar[str]
    extension_kind: ClassVar[str]  # names are unique within a kind

    @classmethod
    def trial(cls) -> tuple[str, Json]:
        """The suite and the options of a quick episode that uses this class."""
        return cls.name, {}

    @classmethod
    def validate_class(cls) -> None:
        """Raise `PluginError` for what is wrong with the class, as far as can be told without playing."""
        name = vars(cls).get("name")
        if not (isinstance(name, str) and re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name)):
            raise PluginError(
                "needs a `name` of its own, of up to 40 lower-case letters, digits and underscores"
            )
        if cls.__abstractmethods__:
            raise PluginError(f"lacks {', '.join(sorted(cls.__abstractmethods__))}")


class Suite(Extension, Generic[Options]):
    """A benchmark: how its episodes are drawn, played and scored.

    A subclass needs `name`, `setup`, `play` and `rows`. One instance serves every episode.
    """

    extension_kind = "suite"
    protocol: ClassVar[int] = 1  # raise it when rules or prompts change
    options_type: type[Options] = Settings  # type: ignore[assignment]
    baselines: ClassVar[Mapping[str, type[Baseline]]] = {"oracle": ContextOracle}
    ranges: ClassVar[Mapping[str, Range]] = {}  # of its own columns; one that is left out has no limits
    atoms: Mapping[str, Sequence[str]] = {}  # each task's tags in the taxonomy
    measures_atoms: ClassVar[bool] = False  # each task isolates its atom, and does not just rely on it
    # A method that gives an episode's actions, for a model with `actions="tools"`. `play` gets a reply's
    # calls as its final answer, written `Name(argument=JSON, ...), ...`.
    tools: Callable[[Header], list[ToolDefinition]] | None = None

    # The optional parts, with `figures` below.
    needs: ClassVar[Needs] = Needs()
    human_input: ClassVar[HumanInput] = HumanInput()
    training: ClassVar[Training] = Training()
    importer: ClassVar[Importer | None] = None

    @abstractmethod
    def setup(self, options: Options, seed: int) -> Json:
        """Everything that is drawn before play, as data, with the scene under "scene"."""

    @abstractmethod
    def play(self, header: Header, journal: Journal) -> Play:
        """The order of an episode: yield each request and receive its reply.

        A resume runs this again from the top with the recorded replies, so the requests must follow from
        the header, the replies and the journal alone. Whatever is rendered or simulated goes through the
        journal, as does the state after each turn. A request with `wait=False` gets None back. An exception
        ends the episode in `error`.
        """

    @abstractmethod
    def rows(self, episode: Episode) -> Rows:
        """Score a record, which may be unfinished, without a model, a generator or a simulator."""

    def frames(self, episode: Episode) -> list[Frame]:
        """The replay of a record, which may be unfinished. By default, each request and then its reply."""
        frames = [Frame("Start")] if episode.calls else []
        for key, call in episode.calls.items():
            asked = call.conversation.last
            frames[-1] = replace(frames[-1], shown=asked.text, images=asked.images)
            frames.append(
                Frame(key, call.reply.text, call.reply.reasoning, readings=(Reading(key, "Reply"),))
            )
        return frames

    def default_seeds(self, options: Options) -> Sequence[int]:
        """The seeds to play if the user names none: about ten, and a fair sample of the suite's scenes."""
        return range(10)

    def figures(self) -> Figures:
        """The suite's own figures. Import what draws them here, so that scoring does without matplotlib."""
        return Figures()

    def options(self, given: Mapping[str, Any], source: str | None = None) -> Options:
        """Check what a user gave. There is no need to override this."""
        return self.options_type.parse(given, source or f"{self.name} options")

    @classmethod
    def validate_class(cls) -> None:
        super().validate_class()
        options: Any = cls.options_type
        if not (isinstance(options, type) and issubclass(options, Settings)):
            raise PluginError("needs an `options_type` that derives from Settings")
        for name, option in options.model_fields.items():
            if name in _RESERVED or name != name.lower():
                raise PluginError(
                    f"cannot have an option {name!r}: use lower case, and no name that sk.run or a table has"
                )
            if option.is_required():
                raise PluginError(f"needs a default for its option {name!r}")
        if not {"oracle", cls.needs.forecaster} <= cls.baselines.keys():
            raise PluginError('needs "oracle" and its `forecaster` among its `baselines`')
