"""`sk.play`: a person is the agent, or watches one play a turn at a time."""

import os
import sys
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from spatialkit.agents.keys import safe_description
from spatialkit.core.episode import Episode, Header, Json
from spatialkit.core.errors import InputError, SpatialkitError
from spatialkit.core.headers import id_stem
from spatialkit.core.messages import Reply, Request
from spatialkit.core.plugins import Plugins, load_plugins
from spatialkit.core.registry import get_suite
from spatialkit.records.folder import DiskError
from spatialkit.sweep.single_episode import OpenEpisode, checked_label, open_episode
from spatialkit.viz.episodes import find_turn, frames_of
from spatialkit.viz.mpl.side_by_side import Sheet
from spatialkit.viz.widgets.backend import ViewerBackend
from spatialkit.viz.widgets.widget import Page

DEFAULT_FOLDER = "runs/play"
_Place = tuple[Path | None, str, int]  # the folder, the stem of the id, and the seed


class PlayWidget(Page):
    """One episode in play. `reply` and `step` do from code what the widget's buttons do."""

    def __init__(self, opened: OpenEpisode, folder: Path | None, draft: Json) -> None:
        super().__init__("player")
        self._opened, self._folder = opened, folder
        self._driver = opened.driver
        self._ended: str | None = None  # why this widget takes no more replies
        self._backend: ViewerBackend | None = None
        self._asked_at = time.monotonic()
        self._stepping: Future[None] | None = None
        self._is_interrupted = False
        self._draft = draft  # what the page holds but has not sent, so that a reload loses nothing
        self._leave_if_over()

    @property
    def episode(self) -> Episode:
        """The episode so far."""
        return self._opened.journal.episode

    def reply(self, text: str) -> None:
        """Answer what is being asked, as the person playing."""
        self._reply(text, None)

    def _reply(self, text: str, aid: str | None) -> None:
        if self._opened.agent is not None:
            raise InputError(f"{self.episode.header.agent} is playing, so use step()")
        if not isinstance(text, str):
            raise InputError(f"reply: needs text, not a {type(text).__name__}")
        with self._busy:
            seconds = round(time.monotonic() - self._asked_at, 3)
            self._answer(Reply(text, seconds=seconds, cost_usd=0.0, notes={"aid": aid} if aid else None))

    def step(self) -> None:
        """Let the agent take one action and answer the probes after it, or answer one probe or question."""
        stepping = self._begin_step()
        try:
            while not wait([stepping], 0.1).done:  # an endless wait cannot be interrupted everywhere
                pass
        except KeyboardInterrupt:
            self._is_interrupted = True
            print("The call in flight will still be recorded, and the widget then goes on.", file=sys.stderr)
            raise
        stepping.result()

    def _begin_step(self) -> Future[None]:
        """Begin a step in a thread, so that neither the page nor an interrupt waits for a slow agent."""
        if self._opened.agent is None:
            raise InputError("A person is playing, so use reply(text)")
        with self._busy:
            if self._stepping is None or self._stepping.done():
                first, self._is_interrupted = self._expected(), False
                self._stepping = Future()
                threading.Thread(target=self._step, args=(first, self._stepping)).start()
            return self._stepping

    def _step(self, first: Request, outcome: Future[None]) -> None:
        request: Request | None = first
        try:
            while request:
                reply = self._opened.reply(request)
                with self._busy:
                    self._answer(reply)
                    following = None if self._is_interrupted or first.kind != "act" else self._request
                    request = following if following and following.kind == "probe" else None
        except BaseException as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(None)
        self._changes += 1

    @property
    def _request(self) -> Request | None:
        return None if self._ended else self._driver.request

    def _expected(self) -> Request:
        if self._request is None:
            raise SpatialkitError(self._ended)
        return self._request

    def _answer(self, reply: Reply) -> None:
        key = self._expected().key
        try:
            self._driver.answer(key, reply)
        except BaseException as error:
            if isinstance(error, Exception):
                with suppress(DiskError):
                    self._opened.journal.end("error", safe_description(error))
            self._leave("Play has stopped. Run the cell again to resume it.")
            raise
        finally:
            self._backend, self._asked_at, self._draft = None, time.monotonic(), {}
            self._leave_if_over()
            self._changes += 1

    def _leave_if_over(self) -> None:
        if self.episode.status == "done":
            self._leave("The episode is over.")

    def _leave(self, why: str) -> None:
        self._ended = self._ended or why
        self._opened.close()

    def _hand_over(self) -> Json:
        """Stop playing, and return the unsent draft."""
        if self._stepping:
            self._is_interrupted = True
            wait([self._stepping])  # its reply is paid for
        with self._busy:
            self._leave("A newer widget has taken over this episode.")
            self._changes += 1
        return self._draft

    @property
    def _shows_truth(self) -> bool:
        """Whether the true state is shown, which it never is to a person who may play on."""
        return self._opened.agent is not None or self.episode.status == "done"

    def _latest_turn(self) -> int:
        """The turn to show. A suite may have frames for later turns, which the agent has not reached."""
        calls, frames = list(self.episode.calls.values()), frames_of(self.episode)
        return find_turn(frames, None if calls[-1].kind == "probe" else -1) if calls and frames else 0

    def _truth(self) -> ViewerBackend:
        self._backend = self._backend or ViewerBackend.holding([self.episode], self._latest_turn())
        return self._backend

    def _state(self) -> Json:
        header, request, person = self.episode.header, self._request, self._opened.agent is None
        links = list(request.conversation.links())[::-1] if request and person else []
        suite, stepping = get_suite(header.suite), self._stepping
        controls = suite.human_input.controls(request) if request and person else []
        grid = suite.human_input.grid(request, self.episode) if request and person else None
        failure = stepping.exception() if stepping and stepping.done() else None
        repeat = f", repeat {header.repeat}" if header.repeat else ""
        saved = f"Saved in {self._folder}." if self._folder else "Not saved."
        return {
            "title": f"{header.suite}, seed {header.seed}{repeat}",
            "note": f"{self._ended or ''} {saved}".strip(),
            "person": person,
            "key": request and request.key,
            "asked": request and self._title(request),
            "heading": request and suite.human_input.heading(request),
            "draft": self._draft if request and self._draft.get("key") == request.key else {},
            "thinking": bool(stepping and not stepping.done()),
            "fault": safe_description(failure) if isinstance(failure, Exception) else "",
            "grid": grid and asdict(grid),
            "messages": [
                {
                    "digest": link.digest,
                    "role": link.last.role,
                    "text": link.last.text,
                    "images": [image.digest for image in link.last.images],
                }
                for link in links
            ],
            "controls": [vars(control) for control in controls],
            "index": self._truth().index() if self._shows_truth else None,
        }

    def _title(self, request: Request) -> str:
        before = sum(call.kind == request.kind for call in self.episode.calls.values())
        if request.kind == "question":
            left = sum(each.kind == "question" for each in self._driver.pending.values())
            return f"Question {before + 1} of {before + left}"
        return f"Your move: turn {before + 1}" if request.kind == "act" else "Probe"

    def _submit(self, text: str, aid: str | None, confirmed: bool) -> str | None:
        """Send a person's reply, or give the reason why they should confirm it first."""
        human_input = get_suite(self.episode.header.suite).human_input
        caution = None if confirmed else human_input.caution(self._expected(), text)
        if caution is None:
            self._reply(text, aid)
        return caution

    def _shown_image(self, digest: str, id: None = None) -> str:
        messages = self._expected().conversation.messages()
        return {i.digest: i for message in messages for i in message.images}[digest].data_url()

    def _handlers(self) -> Mapping[str, Callable[..., object]]:
        def current(key: str) -> "PlayWidget":
            """A second click, or a second view of the widget, must not answer what it has not shown."""
            if key != self._expected().key:
                raise SpatialkitError("That was answered already, so nothing was sent.")
            return self

        handlers: dict[str, Callable[..., object]] = {
            "state": self._state,
            "reply": lambda key, text, aid=None, confirmed=False: current(key)._submit(text, aid, confirmed),
            "draft": lambda **draft: current(draft["key"])._draft.update(draft),
            "step": lambda key: current(key)._begin_step().done(),
            "image": self._shown_image,
        }
        if self._shows_truth:
            handlers |= self._truth().handlers()
        return handlers

    def _stand_in(self) -> tuple[str, bytes | None]:
        if self._shows_truth:
            return repr(self.episode), Sheet([self.episode]).png(self._latest_turn())
        message = self._expected().conversation.last
        return message.text, message.images[0].read() if message.images else None


_in_play: WeakValueDictionary[_Place, PlayWidget] = WeakValueDictionary()


def _place(folder: Path | None, header: Header) -> _Place:
    suite = get_suite(header.suite)
    return (
        folder and folder.resolve(),
        id_stem(suite, suite.options(header.options), header.agent),
        header.seed,
    )


def play(
    suite: str,
    seed: int = 0,
    *,
    agent: Any = None,
    label: str = "person",
    out: str | os.PathLike[str] | None = DEFAULT_FOLDER,
    plugins: Plugins = None,
    **options: Any,
) -> PlayWidget:
    """A widget in which you are the agent. The same call resumes the episode or, once it is over, repeats it.

    Args:
        suite: A suite's name.
        seed: The scene's seed.
        agent: One of `run`'s agents, to watch a turn at a time instead of playing.
        label: Your name in the `agent` column.
        out: The folder to record in, which `load` opens. None records nothing.
        plugins: Files or modules that define suites, question types or tabletop tasks.
        **options: The suite's options.
    """
    label = checked_label(label)
    if agent is not None and label != "person":
        raise InputError("label: names a person. Label an agent as {'name': ..., 'label': ...}.")
    load_plugins(plugins)
    folder = None if out is None else Path(out).expanduser()

    draft: Json = {}

    def take_over(header: Header) -> None:
        """Running a cell again leaves its old widget alive, and that one holds the episode's lock."""
        if earlier := _in_play.get(_place(folder, header)):
            draft.update(earlier._hand_over())

    opened = open_episode(suite, seed, options, folder, agent, label, take_over)
    try:
        widget = _in_play[_place(folder, opened.journal.episode.header)] = PlayWidget(opened, folder, draft)
    except BaseException:
        opened.close()
        raise
    return widget
