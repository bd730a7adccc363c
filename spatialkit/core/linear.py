"""An episode as one conversation that only grows, which multi-turn trainers and assistants need."""

from dataclasses import replace
from itertools import takewhile

from spatialkit.core.messages import Conversation, Message, Request
from spatialkit.core.suite import Play

NEXT_TURN = "Now return to your task, and take your next turn."


def in_one_conversation(play: Play) -> Play:
    """The same requests, each of which adds only what is new to all that has been said and replied."""
    history: Conversation | None = None
    shown: set[str] = set()  # the digests of the suite's own histories, as far as they have been said
    request = next(play, None)
    while request:
        for message in _unsaid(request, shown):
            if history and message.role == "system":
                message = replace(message, role="user")
            history = Conversation(message, history)
        assert history is not None
        reply = yield replace(request, conversation=history, wait=True)
        history = history.hear(reply)
        shown.update(link.digest for link in _new_links(request.conversation.hear(reply), shown))
        try:
            request = play.send(reply if request.wait else None)  # type: ignore[arg-type]
        except StopIteration:
            return


def _new_links(conversation: Conversation, shown: set[str]) -> list[Conversation]:
    return [*takewhile(lambda link: link.digest not in shown, conversation.links())][::-1]


def _unsaid(request: Request, shown: set[str]) -> list[Message]:
    if links := _new_links(request.conversation, shown):
        return [link.last for link in links]
    # The last turn's feedback came with a probe, or else this very question has been asked before.
    return [Message("user", NEXT_TURN) if request.kind == "act" else request.conversation.last]
