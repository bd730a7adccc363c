"""Telling an order from a mention in a reply with no answer label."""

import pytest

from spatialkit.suites.tabletop.parsing import Unreadable, read_action
from spatialkit.suites.tabletop.tools import InvalidCall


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
        "FINAL ANSWER: Submit()?",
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
        "The pins are hidden, so my next action is Look(top).",
        "After that view, my move is:\nLook(top)",
        "FINAL ANSWER: Look(top)\nThen: Submit()",
        "FINAL ANSWER: Look(top), then I will Submit()",
        "Previous action: Look(top)",  # what leads in to a call is not interpreted
        "FINAL ANSWER: I think Look(top) is best",
    ],
)
def test_an_order_is_carried_out(reply):
    assert read(reply) == "Look(top)"


@pytest.mark.parametrize(
    "reply",
    [
        "Let me Look(top) to check. Then I will Submit().",
        "Let me Look(top) to check.\n\nThen I will Submit().",
        "Look(top)\n\nAfter that comes\nSubmit()",
        "Look(top)\nThen: Submit()",
        "Submit()\nOn second thoughts, the call is\nLook(top)",
        "FINAL ANSWER: Submit()\nWait, it is too high.\nLook(top)",
        "It is not seated so I use Look(top).\nI am not ready to Submit().",
    ],
)
def test_no_call_is_picked_out_of_two(reply):
    with pytest.raises(InvalidCall):
        read(reply)
