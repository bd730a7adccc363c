"""The one episode loop. Running, resuming and a person playing all go through it."""

from spatialkit.core.episode import Call, Journal
from spatialkit.core.errors import RecordError
from spatialkit.core.messages import Reply, Request
from spatialkit.core.registry import get_suite


class Driver:
    """Plays an episode as far as its recorded replies reach, then waits at `request` for `answer`."""

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        header = journal.episode.header
        self._play = get_suite(header.suite).play(header, journal)
        self.request: Request | None = None
        self._advance(None)

    def answer(self, reply: Reply) -> None:
        """Record the reply, and only then use it."""
        assert self.request is not None, "the episode is over"
        self.journal.add_call(self.request.key, Call(self.request.kind, self.request.conversation, reply))
        self._advance(reply)

    def _advance(self, reply: Reply | None) -> None:
        episode = self.journal.episode
        self.request = None
        while True:
            try:
                request = next(self._play) if reply is None else self._play.send(reply)
            except StopIteration:
                if episode.status != "done":
                    self.journal.end("done")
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
