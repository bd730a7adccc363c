"""Reading a set of labels out of a reply."""

import pytest
from hypothesis import given, settings, strategies as st

from spatialkit.suites.atoms.parsing import read_labels, spell


@pytest.mark.parametrize(
    "reply",
    [
        "FINAL ANSWER: 1, 3, 12",
        "FINAL ANSWER: 12,3,1",
        "Loop 2 lies over loop 4 twice.\n\n**Final answer:** 1, 3 and 12.",
        "FINAL ANSWER: [1, 3, 12]",
        'FINAL ANSWER: ["1", "3", "12"]',
        "FINAL ANSWER: Loop 1, Loop 3, and Loop 12",
        "FINAL ANSWER: Sticks 1, 3 and 12 have nothing over them.",
        "FINAL ANSWER: (1, 3), (3, 12)",
        "FINAL ANSWER:\n- 1\n- 3\n- 12",
        "FINAL ANSWER:\n1\n3\n12",
        "FINAL ANSWER: 1, 3, 12 (mark 5 is walled in)",
        "FINAL ANSWER: 1, 3, 12\n\nPiece 4 has 2 teeth exchanged.",
        "FINAL ANSWER: 1, 3, 12\nPiece 4 differs.",
        "FINAL ANSWER:\nLoop 1\nLoop 3\nLoop 12",
        "FINAL ANSWER: 1, 3, 12, not 4",
        "FINAL ANSWER: 2, 4\nWait, I misread.\nFINAL ANSWER: 1, 3, 12",
        r"So the answer is $\boxed{1, 3, 12}$",
        r"FINAL ANSWER: $\{1, 3, 12\}$",
        "<think>2 and 4?</think> 1, 3, 12",
        " 1 3 12.",
        "FINAL ANSWER: １，３，１２",
    ],
)
def test_one_set_is_read_however_it_is_written(reply):
    assert read_labels(reply) == {1, 3, 12}


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "FINAL ANSWER:",
        "FINAL ANSWER: 1 or 3",
        "FINAL ANSWER: 1-4",
        "FINAL ANSWER: 1 to 4",
        "FINAL ANSWER: all except 3",
        "FINAL ANSWER: every piece but 3",
        "FINAL ANSWER: 1.5",
        "FINAL ANSWER: none of 1, 2, 3",
        "Mark 1 is near the dot. Mark 2 is far from it.",
        "I cannot tell whether 1 and 2 are linked.",
    ],
)
def test_a_reply_with_no_one_set_is_not_read(reply):
    assert read_labels(reply) is None


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.frozensets(st.integers(1, 80)))
def test_what_is_spelled_is_read_back(labels):
    assert read_labels(f"FINAL ANSWER: {spell(labels)}") == labels
