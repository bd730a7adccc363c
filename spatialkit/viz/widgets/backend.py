"""The episodes behind a page, and the answers to what the page asks about them."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from spatialkit.core.episode import Episode, Json
from spatialkit.core.errors import RecordError
from spatialkit.records.folder import WORK, is_claimed
from spatialkit.results.run import Run, load
from spatialkit.results.sources import InMemory
from spatialkit.viz.mpl.side_by_side import MOST_SIDE_BY_SIDE
from spatialkit.viz.widgets import listing
from spatialkit.viz.widgets.replay import Replay


class ViewerBackend:
    """The source of the episodes, frames and images that a page asks for."""

    def __init__(self, run: Run, opened: Sequence[str] = (), turn: int = 0) -> None:
        self.run, self._opened, self._turn = run, list(opened), turn
        self._version = 0
        self.replay = lru_cache(2 * MOST_SIDE_BY_SIDE)(lambda name: Replay(self.run[name]))

    @classmethod
    def holding(cls, episodes: Sequence[Episode], turn: int = 0) -> "ViewerBackend":
        source = InMemory(Path("memory"), episodes)
        return cls(Run([source]), list(source.rows("episodes"))[:MOST_SIDE_BY_SIDE], turn)

    @classmethod
    def following(cls, run: Run, opened: Sequence[str], turn: int) -> "ViewerBackend":
        """Follow a run through a copy of it, since refreshing the user's would change what `run[i]` is."""
        if any((folder / WORK).is_dir() for folder in run.folders):
            with warnings.catch_warnings(action="ignore"):  # the user has had them from `run`
                run = load(run.folders)
        return cls(run, opened, turn)

    @property
    def opened(self) -> list[str]:
        return [name for name in self._opened if name in self.run] or list(self.run.episodes["episode"][:1])

    def _is_live(self) -> bool:
        """Whether a sweep is playing. It holds a lock, named as its folder of events is, while it lives."""
        channels = ((folder, (folder / WORK / "sweeps").glob("*")) for folder in self.run.folders)
        return any(is_claimed(folder, path.name) for folder, paths in channels for path in paths)

    def index(self, known: object = None) -> Json | None:
        """The list of episodes, or None if the page has it already."""
        live = self._is_live()  # first, so that a sweep's last records are not missed
        if self.run.refresh():
            self._version += 1
            self.replay.cache_clear()
        version = f"{self._version} {live}"
        if known == version:
            return None
        episodes = listing.entries(self.run)
        return {
            "episodes": episodes,
            "open": self.opened,
            "turn": self._turn,
            "live": live,
            "version": version,
        }

    def handlers(self) -> dict[str, Callable[..., object]]:
        """What a page may ask for, by name. All of it gives the truth away."""
        answers = self.index, self.episode, self.frame, self.image, self.call, self.goal
        return {answer.__name__: answer for answer in answers}

    def episode(self, id: str) -> Json:
        replay, scoring = self.replay(id), listing.scorings(self.run, [id])[id]
        return replay.outline(scoring) | {"goal": any(frame.with_goal for frame in replay.frames)}

    def call(self, id: str, key: str) -> Json:
        return self.replay(id).calls.whole(key)

    def goal(self, id: str, turn: int) -> list[str]:
        """A frame's images, rendered anew with the goal marked."""
        render = self.replay(id).frames[turn].with_goal
        return [image.data_url() for image in render()] if render else []

    def frame(self, id: str, turn: int) -> Json:
        """A frame with its images, to save a round trip. The page asks for a lost one, and is told why."""
        frame, addresses = self.replay(id).frame(turn), {}
        for digest in frame["images"]:
            with suppress(RecordError):
                addresses[digest] = self.image(id, digest)
        return frame | {"addresses": addresses}

    def image(self, id: str, digest: str) -> str:
        return self.replay(id).images[digest].data_url()
