"""What each sweep was asked to play, kept in the folder so that episodes that never began are counted."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from spatialkit.core.episode import Json
from spatialkit.core.headers import episode_id
from spatialkit.core.notices import warn
from spatialkit.core.seeding import content_hash
from spatialkit.records.folder import write_whole

ASKED = "asked"


@dataclass(frozen=True)
class Series:
    """One agent under one condition."""

    stem: str  # what its episodes' ids begin with
    agent: str
    options: Json


@dataclass(frozen=True)
class Asked:
    """One suite's part of a sweep: every series on every seed, `repeats` times."""

    suite: str
    protocol: int
    series: list[Series]
    seeds: list[int]
    repeats: int

    def episodes(self, series: Series) -> Iterator[tuple[str, int, int]]:
        """Each episode's id, seed and repeat."""
        for repeat in range(self.repeats):
            for seed in self.seeds:
                yield episode_id(series.stem, seed, repeat), seed, repeat

    def save(self, folder: Path) -> None:
        path = folder / ASKED / f"{content_hash(asdict(self))}.json"
        write_whole(path, TypeAdapter(Asked).dump_json(self))


def read_asked(folder: Path) -> list[Asked]:
    found = []
    for path in sorted((folder / ASKED).glob("[!.]*.json")):
        try:
            found.append(TypeAdapter(Asked).validate_json(path.read_bytes()))
        except (OSError, ValidationError):
            warn(f"{path}: cannot be read, so the episodes that its sweep never began are not counted.")
    return found
