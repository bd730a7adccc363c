"""What each sweep was asked to play, kept in the folder to count missing episodes and to play them later."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from spatialkit.core.episode import AgentKind, Json
from spatialkit.core.fingerprint import Fingerprint
from spatialkit.core.headers import episode_id
from spatialkit.core.notices import warn
from spatialkit.core.seeding import content_hash
from spatialkit.records.folder import write_whole

ASKED = "asked"


@dataclass(frozen=True)
class Series:
    """One agent under one condition. Like a header, it holds no key and no address."""

    stem: str  # what its episodes' ids begin with
    options: Json
    agent: str
    agent_kind: AgentKind
    agent_settings: Json
    fingerprint: Fingerprint
    connection: Json  # the agent's other settings, such as its price
    adapted: str | None = None  # the option that `adapt` chooses, for which `options` has a stand-in
    values: tuple[int, ...] = ()  # what it chooses from


@dataclass(frozen=True)
class Asked:
    """One suite's part of a sweep: every series on every seed, `repeats` times."""

    suite: str
    protocol: int
    series: list[Series]
    seeds: list[int]
    repeats: int
    max_cost: float | None = None
    began: float = 0.0  # the same for all parts of a sweep

    def episodes(self, series: Series) -> Iterator[tuple[str, int, int]]:
        """Each episode's id, seed and repeat."""
        for repeat in range(self.repeats):
            for seed in self.seeds:
                yield episode_id(series.stem, seed, repeat), seed, repeat

    def save(self, folder: Path) -> None:
        name = content_hash(asdict(self) | {"max_cost": None, "began": None})
        write_whole(folder / ASKED / f"{name}.json", TypeAdapter(Asked).dump_json(self))


def read_asked(folder: Path) -> list[Asked]:
    """What the folder's sweeps were asked, the latest last."""
    found = []
    for path in sorted((folder / ASKED).glob("[!.]*.json")):
        try:
            found.append(TypeAdapter(Asked).validate_json(path.read_bytes()))
        except (OSError, ValidationError):
            warn(f"{path}: cannot be read, so the episodes that its sweep never began are not counted.")
    return sorted(found, key=lambda asked: asked.began)
