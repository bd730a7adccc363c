"""A note for each batch that may have been bought, kept in the run's folder until it is collected."""

import json
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from spatialkit.core.errors import RecordError
from spatialkit.records.folder import write_whole, writing

BATCHES = "batches"


@dataclass
class BatchNote:
    """What a batch holds. The note is saved first, so a batch with no `id` may or may not exist."""

    token: str
    agent: str
    since: float  # no batch that the service created before this time is the one
    requests: dict[str, dict[str, str]]  # by episode: each request's `custom_id`, by its key
    held: dict[str, float]  # by episode: the US dollars that `max_cost` sets aside
    id: str | None = None

    @property
    def custom_ids(self) -> set[str]:
        return {custom_id for requests in self.requests.values() for custom_id in requests.values()}

    def path(self, folder: Path) -> Path:
        return folder / BATCHES / f"{self.token}.json"

    def save(self, folder: Path) -> None:
        write_whole(self.path(folder), json.dumps(vars(self)).encode(), sync=True)

    def discard(self, folder: Path) -> None:
        with writing(self.path(folder)):
            self.path(folder).unlink(missing_ok=True)


def batch_notes(folder: Path) -> list[BatchNote]:
    notes = []
    for path in sorted((folder / BATCHES).glob("[!.]*.json")):
        try:
            note = TypeAdapter(BatchNote).validate_json(path.read_bytes())
        except FileNotFoundError:  # another process has just collected it
            continue
        except (OSError, ValidationError):
            note = None
        if note is None or note.token != path.stem or any(Path(name).name != name for name in note.requests):
            raise RecordError(
                f"{path}: not the note of a batch. Restore it, or delete it to ask its requests again."
            )
        notes.append(note)
    return notes
