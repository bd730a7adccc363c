"""The one episode loop. Running, resuming and a person playing all go through it."""

from collections.abc import Callable

from spatialkit.core.episode import Call, Episode, Fact, Status
from spatialkit.core.errors import RecordError
from spatialkit.core.messages import Reply, Request
from spatialkit.suites import get_suite


class Log:
    """Where a driver writes. This one only holds the episode in memory; a record also writes it to disk."""

    def __init__(self, episode: Episode) -> None:
        self.episode = episode

    def add_call(self, key: str, call: Call) -> None:
        self.episode.calls[key] = call

    def add_fact(self, key: str, fact: Fact) -> Fact:
        self.episode.facts[key] = fact
        return fact

    def end(self, status: Status, error: str | None = None) -> None:
        self.episode.status, self.episode.error = status, error

    def keep(self, key: str, make: Callable[[], Fact]) -> Fact:
        return self.episode.facts.get(key) or self.add_fact(key, make())


class Driver:
    """Plays an episode as far as its recorded replies reach, then waits at `request` for `answer`."""

    def __init__(self, log: Log) -> None:
        self.log = log
        header = log.episode.header
        self._play = get_suite(header.suite).play(header, log)
        self.request: Request | None = None
        self._advance(None)

    def answer(self, reply: Reply) -> None:
        """Record the reply, and only then use it."""
        assert self.request is not None, "the episode is over"
        self.log.add_call(self.request.key, Call(self.request.kind, self.request.conversation, reply))
        self._advance(reply)

    def _advance(self, reply: Reply | None) -> None:
        episode = self.log.episode
        self.request = None
        while True:
            try:
                request = next(self._play) if reply is None else self._play.send(reply)
            except StopIteration:
                if episode.status != "done":
                    self.log.end("done")
                return
            recorded = episode.calls.get(request.key)
            if recorded is None:
                self.request = request
                return
            if recorded.conversation.digest != request.conversation.digest:
                raise RecordError(
                    f"{episode.header.episode}: request {request.key} differs from the recorded one, "
                    "so the episode cannot be resumed. Use the release that began it, or a new folder."
                )
            reply = recorded.reply
