"""Telling an order from a mention in a reply with no answer label."""

import pytest

from spatialkit.suites.tabletop.parsing import Unreadable, read_action


def look(task, camera: str) -> str:
    return camera


def submit(task) -> None:
    pass


def read(reply):
    return str(read_action(reply, [look, submit], {"camera": ["top"]}))


@pytest.mark.parametrize(
    "reply",
    [
        "I could Submit() now, but the gap worries me.",
        "If it is seated, I will Submit().",
        "Submit() would end the episode.",
        "The tools are Look(top) and more.",
        "I called Look(top) and saw a gap.",
        "Should I Submit()?",
        "Previous action: Look(top)",
        "Calling Submit() is risky.",
    ],
)
def test_a_mention_is_no_call(reply):
    with pytest.raises(Unreadable):
        read(reply)


@pytest.mark.parametrize(
    "reply",
    [
        "I will now call Look(top).",
        "Let me Look(top) to check. Then I will Submit().",
        "The pins are hidden, so my next action is Look(top).",
        "After that view, my move is:\nLook(top)",
        "Look(top)\n\nAfter that comes\nSubmit()",
        "Look(top)\nThen: Submit()",
        "FINAL ANSWER: I think Look(top) is best",
    ],
)
def test_an_order_is_carried_out(reply):
    assert read(reply) == "Look(top)"
