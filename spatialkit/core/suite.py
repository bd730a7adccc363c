"""What a suite provides. Runs, tables and viewers know a suite only through this class."""

import pkgutil
from abc import abstractmethod
from collections.abc import Callable, Collection, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeVar

import gymnasium

from spatialkit.core.agent import Baseline, ContextOracle
from spatialkit.core.controls import Control, Grid
from spatialkit.core.drawing import Frame, Reading
from spatialkit.core.episode import Episode, Header, Journal, Json
from spatialkit.core.errors import RecordError
from spatialkit.core.extension import Extension
from spatialkit.core.messages import Reply, Request, ToolDefinition
from spatialkit.core.ranges import Range
from spatialkit.core.settings import Settings

Options = TypeVar("Options", bound=Settings)
Play = Generator[Request, Reply, None]

SUITES_PACKAGE = "spatialkit.suites"
_RESERVED = {
    *("suite", "agents", "seeds", "out", "vary", "repeats", "concurrency", "max_cost", "scheduler"),
    *(
        "progress",
        "plugins",
        "render_mode",
        "label",
        "episode",
        "agent",
        "seed",
        "repeat",
        "scene_id",
        "status",
        "protocol",
    ),
    *("score", "floor", "ceiling", "turns", "replies", "error", "low", "high", "scenes", "episodes"),
    *("condition", "dials_given", "missing", "retention", "reuse"),
}


@cache
def _built_in_names() -> list[str]:
    folders = pkgutil.iter_modules(import_module(SUITES_PACKAGE).__path__)
    return sorted(folder.name for folder in folders if folder.ispkg)


@dataclass
class Rows:
    """One episode's share of the tables, as plain JSON values; None is a missing value.

    The run adds `episode`, `agent`, `scene_id` and the options. Each of `answers` has `task`, `outcome`
    and `score`. `episode` may hold `floor` and `ceiling`; its `score` is by default the answers' mean.

    `causes` say where the points went, for `sk.diagnose`. Each has a `cause` in plain words, the points of
    the episode's score that were `lost` to it, and the `turn` (the frame of the replay) that shows it, or
    None. It may have `chance`, the points that would match it by luck. `lost` sums to 1 − score.
    Where the same points fit several causes, `fits` lists them all, and the run decides among them.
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


@dataclass(frozen=True)
class Figures:
    """A suite's paper figures, and what `spatialkit figures` needs in order to draw them. Internal."""

    drawers: Sequence[Callable[..., Any]] = ()  # each draws the figure of its own name from a `Selection`
    # Each notebook, with the examples that it shows when a user brings no run.
    notebooks: Mapping[str, Sequence[str]] = field(default_factory=dict)
    examples: Mapping[str, Json] = field(default_factory=dict)  # scripted sweeps, as arguments of `sk.run`
    playable: Callable[[Json], Json] = dict  # gives an example as this machine can play it
    colours: Mapping[str, int] = field(default_factory=dict)  # scripted agents' places in the palette


class Credit(NamedTuple):
    """One reply's score, and its weight in the episode's."""

    score: float
    weight: float = 1.0


class Finding(NamedTuple):
    """One line of `spatialkit doctor`."""

    verdict: Literal["ok", "absent", "FAILED"]
    subject: str
    note: str


class Suite(Extension, Generic[Options]):
    """A benchmark: how its episodes are drawn, played and scored.

    A subclass needs `name`, `setup`, `play` and `rows`. One instance serves every episode.
    """

    extension_kind = "suite"
    protocol: ClassVar[int] = 1  # raise it when rules or prompts change
    baselines: ClassVar[Mapping[str, type[Baseline]]] = {"oracle": ContextOracle}
    forecaster: ClassVar[str] = "oracle"  # the baseline whose episode stands in for a model's in a dry run
    atoms: ClassVar[Mapping[str, tuple[str, ...]]] = {}  # each task's tags in the taxonomy
    ranges: ClassVar[Mapping[str, Range]] = {}  # of its own columns; one that is left out has no limits
    options_type: type[Options] = Settings  # type: ignore[assignment]

    @classmethod
    def built_in_names(cls) -> Collection[str]:
        return _built_in_names()

    @classmethod
    def trial(cls) -> tuple[str, Json]:
        return cls.name, {}

    @classmethod
    def flaw(cls) -> str | None:
        if flaw := super().flaw():
            return flaw
        options: Any = cls.options_type
        if not (isinstance(options, type) and issubclass(options, Settings)):
            return "needs an `options_type` that derives from Settings"
        for name, option in options.model_fields.items():
            if name in _RESERVED or name != name.lower():
                return (
                    f"cannot have an option {name!r}: use lower case, and no name that sk.run or a table has"
                )
            if option.is_required():
                return f"needs a default for its option {name!r}"
        if not {"oracle", cls.forecaster} <= cls.baselines.keys():
            return 'needs "oracle" and its `forecaster` among its `baselines`'
        return None

    def plugin_parts(self, options: Json) -> Iterable[tuple[str, str]]:
        """The kind and name of each part that these options call for and that is not built in."""
        return ()

    def reads_scene_files(self, options: Options) -> bool:
        """Whether a seed's scene comes from a file, and so can change while the options stay the same."""
        return False

    def options(self, given: Mapping[str, Any], source: str | None = None) -> Options:
        return self.options_type.parse(given, source or f"{self.name} options")

    def check(self, options: Options, seeds: Sequence[int]) -> None:
        """Raise now, before any paid call, if a file or a renderer that these episodes need is lacking."""

    def default_seeds(self, options: Options) -> Sequence[int]:
        """The seeds to play if the user names none: about ten, and a fair sample of the suite's scenes."""
        return range(10)

    def only_seeds(self, options: Options) -> Sequence[int]:
        """The seeds that have a scene, if not all do."""
        return ()

    def most_images(self, options: Options) -> int:
        """The most images that one request can hold; 0 in a text world."""
        return 0

    def is_heavy(self, options: Options) -> bool:
        """Whether the world renders or simulates, and so gains from worker processes."""
        return self.most_images(options) > 0

    def check_model(self, options: Options) -> None:
        """Raise if calls to a model would be wasted under these options."""

    def make(self, options: Options) -> gymnasium.Env[Any, str] | None:
        """The world as a Gymnasium environment. Without one, `sk.make` steps through the requests."""
        return None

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

    def tools(self, header: Header) -> list[ToolDefinition]:
        """An episode's actions, for a model with `actions="tools"`.

        `play` gets a reply's calls as its final answer, written `Name(argument=JSON, ...), ...`.
        """
        return []

    def controls(self, request: Request) -> list[Control]:
        """Buttons for a person who is asked this. They must give away nothing hidden."""
        return []

    def grid(self, request: Request, episode: Episode) -> Grid | None:
        """Cells for a person to answer on, if that suits the request."""
        return None

    def caution(self, request: Request, text: str) -> str | None:
        """Why a person should confirm this reply: it cannot be read, or it ends a phase."""
        return None

    def credit(self, header: Header, request: Request, reply: Reply) -> Credit | None:
        """What one reply earns, for training. A suite that credits none pays its score for the last reply."""
        return None

    def export(self, header: Header, request: Request) -> Json:
        """More fields for the exported line of a single-turn problem."""
        return {}

    def figures(self) -> Figures:
        """The suite's own paper figures. Internal: they are built from parts that are not public.

        Import what draws them here, so that reading a record does without matplotlib.
        """
        return Figures()

    def doctor(self, pictures: Path | None) -> Iterable[Finding]:
        """Try what the suite needs of this machine. With a folder for `pictures`, try the slow things too."""
        return ()

    def foreign_logs(self, folder: Path) -> list[Path]:
        """Episodes under `folder` in another tool's format, each of which `import_log` can read."""
        return []

    def import_log(self, path: Path) -> Episode:
        """One of `foreign_logs` as an episode. Raises `RecordError` if it is damaged."""
        raise RecordError(f"{path}: {self.name} imports no logs")

    def add_pictures(self, episode: Episode, scenes: Path) -> None:
        """Give an imported episode's facts the pictures that its log lacks, from the folder `scenes`."""
