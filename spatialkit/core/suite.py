"""What a suite provides. Runs, tables and viewers know a suite only through this class."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeVar

import gymnasium

from spatialkit.core.agent import Baseline
from spatialkit.core.drawing import Frame
from spatialkit.core.episode import Episode, Header, Journal, Json
from spatialkit.core.errors import InputError
from spatialkit.core.messages import Reply, Request
from spatialkit.core.settings import Settings

Options = TypeVar("Options", bound=Settings)
Play = Generator[Request, Reply, None]


@dataclass
class Rows:
    """One episode's share of the tables, as plain JSON values; None is a missing value.

    The run adds `episode`, `agent`, `scene_id` and the options. `episode` holds `score` and `turns`,
    and where the suite has them `floor`, `ceiling` and `unparsable` (a count of replies).
    """

    episode: Json
    turns: list[Json] = field(default_factory=list)
    beliefs: list[Json] = field(default_factory=list)
    answers: list[Json] = field(default_factory=list)


@dataclass(frozen=True)
class Control:
    """A button for a person playing. It appends `text` to the reply, and sends the reply if `final`."""

    label: str
    text: str
    final: bool = False


@dataclass(frozen=True)
class Figures:
    """A suite's paper figures, and what `spatialkit figures` needs in order to draw them."""

    drawers: Sequence[Callable[..., Any]] = ()  # each draws the figure of its own name from a `Selection`
    # Each notebook, with the examples that it shows when a user brings no run.
    notebooks: Mapping[str, Sequence[str]] = field(default_factory=dict)
    examples: Mapping[str, Json] = field(default_factory=dict)  # scripted sweeps, as arguments of `sk.run`


class Finding(NamedTuple):
    """One line of `spatialkit doctor`."""

    verdict: Literal["ok", "absent", "FAILED"]
    subject: str
    note: str


class Suite(ABC, Generic[Options]):
    """A module in this package defines one subclass, and names an instance of it `SUITE`."""

    name: ClassVar[str]
    protocol: ClassVar[int]  # raise it when rules or prompts change
    baselines: ClassVar[Mapping[str, type[Baseline]]]
    forecaster: ClassVar[str]  # the baseline whose episode stands in for a model's in a dry run
    atoms: ClassVar[Mapping[str, tuple[str, ...]]]  # each task's tags in the taxonomy
    varied_by_default: ClassVar[Mapping[str, Sequence[Any]]] = {}  # swept unless the user gives them
    incidental_to_beliefs: ClassVar[Sequence[str]] = ()  # options that cannot change what is believed
    options_type: type[Options]

    def options(self, given: Mapping[str, Any], source: str | None = None) -> Options:
        return self.options_type.parse(given, source or f"{self.name} options")

    def check(self, options: Options, seeds: Sequence[int]) -> None:
        """Raise now, before any paid call, if a file or a renderer that these episodes need is lacking."""

    def most_images(self, options: Options) -> int:
        """The most images that one request can hold; 0 in a text world."""
        return 0

    def is_heavy(self, options: Options) -> bool:
        """Whether the world renders or simulates, and so gains from worker processes."""
        return self.most_images(options) > 0

    def is_privileged(self, baseline: Baseline, options: Options) -> bool:
        return baseline.privileged

    def check_model(self, options: Options) -> None:
        """Raise if calls to a model would be wasted under these options."""

    @abstractmethod
    def make(self, options: Options) -> gymnasium.Env[Any, str]: ...

    @abstractmethod
    def setup(self, options: Options, seed: int) -> Json:
        """Everything that is drawn before play, as data, with the scene under "scene"."""

    @abstractmethod
    def play(self, header: Header, journal: Journal) -> Play:
        """The order of an episode: yield each request and receive its reply.

        A resume runs this again from the top with the recorded replies, so the requests must follow from
        the header, the replies and the journal alone. Whatever is rendered or simulated goes through the
        journal, as does the state after each turn. An exception ends the episode in `error`.
        """

    @abstractmethod
    def rows(self, episode: Episode) -> Rows:
        """Score a record, which may be unfinished, without a model, a generator or a simulator."""

    @abstractmethod
    def frames(self, episode: Episode) -> list[Frame]:
        """The replay of a record, which may be unfinished."""

    def controls(self, request: Request) -> list[Control]:
        """Buttons for a person who is asked this. They must give away nothing hidden."""
        return []

    def export(self, options: Options, seed: int) -> Json:
        """One problem with its prompt and answer, for other harnesses."""
        raise InputError(f"{self.name} is interactive, so it has no fixed prompts to export")

    def figures(self) -> Figures:
        """Import what draws them here, so that reading a record does without matplotlib."""
        return Figures()

    def doctor(self, pictures: Path | None) -> Iterable[Finding]:
        """Try what the suite needs of this machine. With a folder for `pictures`, try the slow things too."""
        return ()

    def foreign_logs(self, folder: Path) -> list[Path]:
        """Episodes under `folder` in another tool's format, each of which `import_log` can read."""
        return []

    def import_log(self, path: Path) -> Episode:
        """Raises `RecordError` if the log is damaged."""
        raise NotImplementedError
