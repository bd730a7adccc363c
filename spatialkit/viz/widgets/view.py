"""`sk.view`: stepping through episodes in a notebook."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from spatialkit.core.episode import Episode
from spatialkit.core.errors import InputError
from spatialkit.results.run import Folder, Run, load
from spatialkit.viz.episodes import whole_number
from spatialkit.viz.mpl.side_by_side import MOST_SIDE_BY_SIDE, Sheet
from spatialkit.viz.widgets.backend import ViewerBackend
from spatialkit.viz.widgets.widget import Page


class Viewer(Page):
    """The widget that replays episodes."""

    def __init__(self, backend: ViewerBackend, turn: int | None) -> None:
        super().__init__("viewer")
        self._backend, self._turn = backend, turn

    def _handlers(self) -> Mapping[str, Callable[..., object]]:
        return self._backend.handlers()

    def _stand_in(self) -> tuple[str, bytes | None]:
        opened = self._backend.opened
        if not opened:
            return "No episode has begun yet.", None
        sheet = Sheet([self._backend.run[name] for name in opened])
        turn = sheet.length - 1 if self._turn == -1 else self._turn
        return f"<Viewer of {', '.join(opened)}>", sheet.png(turn)


def _is_from(given: Episode, recorded: Episode) -> bool:
    """Two runs may share an id. The record may have grown since `given` was read."""
    replies = {key: call.reply for key, call in recorded.calls.items()}
    return given.header == recorded.header and all(
        replies.get(key) == call.reply for key, call in given.calls.items()
    )


def _names(run: Run, episodes: Any) -> list[str]:
    several = isinstance(episodes, Iterable) and not isinstance(episodes, str)
    names = []
    for which in episodes if several else [episodes]:
        key = which.header.episode if isinstance(which, Episode) else which
        try:
            found = run[key if isinstance(key, str) else whole_number(key, "episodes")]
        except LookupError as error:
            raise InputError(f"episodes: {error.args[0]}") from None
        if isinstance(which, Episode) and not _is_from(which, found):
            raise InputError(
                f"episodes: that {key} is not this run's. To compare runs, give sk.view a list of episodes."
            )
        names.append(found.header.episode)
    if len(set(names)) > MOST_SIDE_BY_SIDE:
        raise InputError(f"episodes: at most {MOST_SIDE_BY_SIDE} fit side by side, not {len(set(names))}")
    return list(dict.fromkeys(names))


def view(
    run: Run | Folder | Episode | Iterable[Episode],
    episodes: int | str | Iterable[int | str] = (),
    *,
    turn: int | None = None,
) -> Viewer:
    """A widget that steps through episodes. It follows a run that is still going.

    Args:
        run: A run or its folder; or an episode, or several to show side by side.
        episodes: Which of the run's episodes to open first, by row or by id. Up to four stand side by side.
        turn: The turn to open at; -1 is the last. By default the start.
    """
    start = 0 if turn is None else whole_number(turn, "turn")
    if start < -1:
        raise InputError(f"turn: needs a turn from 0 on, or -1 for the last, not {turn}")
    if isinstance(run, str | os.PathLike):
        run = load(run)
    if isinstance(run, Run):
        return Viewer(ViewerBackend.following(run, _names(run, episodes), start), turn)
    given = list(run) if isinstance(run, Iterable) else [run]
    if not given or not all(isinstance(episode, Episode) for episode in given):
        raise InputError("view: needs a run, its folder, or episodes such as run[0]")
    if episodes != ():
        raise InputError("episodes: chooses among the episodes of a run, so give the run")
    return Viewer(ViewerBackend.holding(given, start), turn)
