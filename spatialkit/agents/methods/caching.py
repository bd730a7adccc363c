"""How much of a method's call a later call may begin with, and so is worth writing to a prompt cache."""

from spatialkit.core.messages import Kind, Message


def reusable(sent: list[Message], given: list[Message], kind: Kind, continues: bool, is_shared: bool) -> int:
    """The number of leading messages, for a call that sends `sent` when the method was `given` a request.

    `continues` says that the call's last reply answered just the history before it, and `is_shared` that
    side requests may read what this call writes.
    """
    asked_at = next((at for at in reversed(range(len(sent))) if sent[at] == given[-1]), len(sent) - 1)
    if continues and _replies(sent[asked_at:]):  # a dialogue of the method's own, which may go on
        return len(sent)
    if kind != "act":
        return asked_at
    if continues or is_shared or _replies(sent) >= _replies(given):
        return asked_at + 1  # what the method adds after the turn is not in the next one
    # It leaves turns out, so only the opening stays as it is.
    opening = given[: next(at for at, message in enumerate(given) if message.role == "assistant")]
    for at, message in enumerate(sent):
        if message.role != "system" and message not in opening:
            return at
    return len(sent)


def _replies(messages: list[Message]) -> int:
    return sum(message.role == "assistant" for message in messages)
