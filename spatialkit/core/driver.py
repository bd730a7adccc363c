"""The one episode loop. Running, resuming and a person playing all go through it."""

from collections.abc import Callable, Generator
from typing import Any

from spatialkit.core.episode import Call, Episode, Header, Journal
from spatialkit.core.errors import PluginError, RecordError, located
from spatialkit.core.linear import in_one_conversation
from spatialkit.core.messages import KINDS, Conversation, Reply, Request
from spatialkit.core.presentation import Presentation
from spatialkit.core.registry import get_suite

MAX_PENDING = 100_000


class Driver:
    """Plays an episode as far as its recorded replies reach, then waits for `answer`.

    `pending` holds the requests that have no reply yet, in the order in which they were made. Only the last
    can be holding play up, and they may be answered in any order.
    """

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.pending: dict[str, Request] = {}
        self.requests: dict[str, Request] = {}  # all so far, in order
        self._numbers: dict[str, int] = {}
        self._has_ended = False
        header = journal.episode.header
        suite = get_suite(header.suite)
        self._presentation = Presentation(suite, journal)
        self._play = suite.play(header, journal)
        if not isinstance(self._play, Generator):
            raise PluginError(f"{located(type(suite))}.play must yield its requests.")
        if header.linear:
            self._play = in_one_conversation(self._play)
        self._advance(None)
        self._end_if_complete()

    @classmethod
    def start(cls, header: Header) -> "Driver":
        """Begin an episode that is kept in memory alone."""
        return cls(Journal(Episode(header)))

    @property
    def request(self) -> Request | None:
        """The oldest request with no reply, or None if the episode is over."""
        return next(iter(self.pending.values()), None)

    def answer(self, key: str, reply: Reply) -> None:
        """Record the reply to a pending request, and only then use it."""
        request = self.pending[key]
        self.journal.add_call(key, Call(request.kind, request.conversation, reply, self._numbers[key]))
        del self.pending[key]
        if request.wait:
            self._advance(reply)
        self._end_if_complete()

    def finish(self, reply: Callable[[Request], str]) -> Episode:
        """Answer each request in turn, until the episode is over."""
        while request := self.request:
            self.answer(request.key, Reply(reply(request)))
        return self.journal.episode

    def _end_if_complete(self) -> None:
        if self._has_ended and not self.pending and self.journal.episode.status != "done":
            self.journal.end("done")

    def _advance(self, reply: Any) -> None:
        episode = self.journal.episode
        while True:
            try:
                request = self._play.send(reply)
            except StopIteration:
                self._has_ended = True
                return
            self._admit(request)
            request = self._presentation.of(request)
            self.requests[request.key] = request
            recorded = episode.calls.get(request.key)
            if recorded is None:
                self.pending[request.key] = request
                if request.wait:
                    return
            elif recorded.conversation.digest != request.conversation.digest:
                raise RecordError(
                    f"{episode.header.episode}: request {request.key} differs from the recorded one, so the "
                    "episode cannot be resumed. Use the release or plug-in that began it, or a new folder."
                )
            # Even a recorded reply is withheld, or a resume would play otherwise than the first run.
            reply = recorded.reply if recorded and request.wait else None

    def _admit(self, request: object) -> None:
        if not isinstance(request, Request):
            raise self._misplayed(f"yields a {type(request).__name__}, and not a Request")
        if not (isinstance(request.key, str) and isinstance(request.conversation, Conversation)):
            raise self._misplayed("yields a Request that lacks a key in text, or a Conversation")
        if request.kind not in KINDS:
            raise self._misplayed(f"yields the kind {request.kind!r}, and not one of {', '.join(KINDS)}")
        if request.key in self._numbers:
            raise self._misplayed(f"yields the key {request.key!r} twice. Give each request its own")
        if len(self.pending) >= MAX_PENDING:
            raise self._misplayed(f"yields more than {MAX_PENDING:,} requests without waiting for a reply")
        self._numbers[request.key] = len(self._numbers)

    def _misplayed(self, fault: str) -> PluginError:
        generator: Any = self._play
        while hasattr(generator.gi_yieldfrom, "gi_frame"):
            generator = generator.gi_yieldfrom
        frame = generator.gi_frame
        return PluginError(f"{frame.f_code.co_filename}, line {frame.f_lineno}: play {fault}.")
