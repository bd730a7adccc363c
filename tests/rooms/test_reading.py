"""Reading answers and maps out of replies."""

import json

import pytest

from spatialkit.core.seeding import stream
from spatialkit.envs.rooms.scene import Scene
from spatialkit.probes.fog import read_letters
from spatialkit.probes.maps import Place, read_map
from spatialkit.probes.questions import grade
from spatialkit.probes.sketch import Sketch
from spatialkit.suites.rooms import SUITE
from tests.support.rooms import play

DIRECTION = {"task": "direction", "names": ["plant", "chair"], "truth": "north east, slightly far"}
VIEW = {"task": "persp.take", "names": ["vase", "chair"], "truth": "front-slight-right, mid distance"}
ORDER = {
    "task": "ment.rot",
    "names": ["chair", "desk lamp", "red chair"],
    "truth": "red chair, desk lamp, chair",
}
MAP = {"task": "alloc.map", "names": ["vase", "chair", "plant"], "truth": "(-1, -2); (0, 2); (7, 4)"}
ROUTE = {
    "task": "view2act",
    "clue": [{"name": "desk lamp", "direction": "front", "distance": "mid distance", "facing": "backward"}],
    "truth": "Rotate(90), JumpTo(blue door)",
}


@pytest.mark.parametrize(
    ("question", "reply", "score"),
    [
        (DIRECTION, "FINAL ANSWER: NE, slightly far.", 1),
        (DIRECTION, "**Final Answer:** `Slightly Far, Northeast`", 1),
        (DIRECTION, "It is south, near.\n\\boxed{\\text{north-east, slightly far}}", 1),
        (DIRECTION, "FINAL ANSWER: south, far\nWait.\nFINAL ANSWER:\n- north_east\n- slightly far", 1),
        (DIRECTION, "north east, far", 0.5),
        (DIRECTION, "north, slightly far", 0.5),
        (DIRECTION, "north east, slightly far or far", 0.5),
        (DIRECTION, "north east or south west, near, slightly far", 0),
        (VIEW, "<answer>front slight right, medium</answer>", 1),
        (VIEW, "front-right, mid", 0.5),
        (VIEW, "right, mid distance", 0.5),
        (ORDER, "FINAL ANSWER:\n1. Red_Chair\n2. desklamp\n3. chair", 1),
        (ORDER, "chair, desk lamp, red chair", 0),
        (MAP, "[[−1, −2], [0, +2], [7.0, 4]]", 1),
        (MAP, "chair: (0, 2), plant: (7, 4), vase: (-1, -2)", 1),
        (MAP, "(-1, -2); (0, 2)", 0),
        (ROUTE, "rotate(-270), Goto(Blue_Door)", 1),
        (
            ROUTE,
            "Rotate(90), JumpTo(desk lamp), Rotate(180), JumpTo(blue door), Rotate(180)",
            0,
        ),  # through a wall
    ],
)
def test_an_answer_is_scored_by_its_meaning(two_rooms, question, reply, score):
    answer, scored = grade(question, reply, Sketch.of(Scene.from_dict(two_rooms)))
    assert answer is not None
    assert scored == score


@pytest.mark.parametrize("question", [DIRECTION, ORDER, MAP, ROUTE])
def test_reasoning_is_never_read_as_the_answer(two_rooms, question):
    truth = Sketch.of(Scene.from_dict(two_rooms))
    for reply in f"{question['truth']}\nFINAL ANSWER: I give up", f"<think>FINAL ANSWER: {question['truth']}":
        assert grade(question, reply, truth) == (None, 0)


@pytest.mark.parametrize(
    "reply",
    [
        '```json\n{"Red_Chair": {"position": [2, 3], "facing": "W"},}\n```',
        "FINAL ANSWER: {'red chair': {'position': (2, 3), 'facing': 'west'}} // done",
        '{"map": {"objects": [{"name": "red chair", "position": {"x": 2, "y": 3}, "facing": "West"}]}}',
        'Draft: {"red chair": {"position": [9, 9]}}\nFINAL ANSWER: {\n// sure\n"red chair": {"position": [+2, 3], '
        '"facing": "west"}}',
    ],
)
def test_a_map_is_read_however_it_is_written(two_rooms, reply):
    assert read_map(reply, Scene.from_dict(two_rooms)).places == {"red chair": Place(2, 3, "west")}


def test_one_bad_entry_costs_only_itself_and_is_counted(two_rooms):
    entries = {
        "chair": {"position": [0, 2], "facing": "up"},
        "vase": {"position": ["?", 1]},
        "plant": {"position": [1e300, float("nan")]},
        "sofa": {"position": [1, 1]},
    }
    found = read_map(json.dumps(entries), Scene.from_dict(two_rooms))
    assert found.places == {"chair": Place(0, 2, None)}
    assert (found.bad_entries, list(found.invented)) == (2, ["sofa"])


@pytest.mark.parametrize(
    ("reply", "letters"),
    [
        ('{"unexplored": ["a", "C"]}', {"A", "C"}),
        ("A, C, ", {"A", "C"}),
        ("[]", set()),
        ("I saw a lot", None),
    ],
)
def test_fog_letters(reply, letters):
    assert read_letters(reply, "ABCD") == letters


PIECES = [
    *"{}[]():,\"'\\\n -+.",
    *(
        "FINAL ANSWER:",
        "MAP:",
        "<think>",
        "</think>",
        "<answer>",
        "\\boxed{",
        "```",
        "\x00",
        "\ud800",
        "²",
        "٣",
        "é",
    ),
    *(
        "Observe()",
        "Rotate(",
        "JumpTo(",
        "Query(",
        "Term(changes=",
        "90",
        "1e999",
        "NaN",
        "9" * 400,
        "null",
        "true",
    ),
    *(
        '"agent"',
        '"position"',
        '"facing"',
        '"name"',
        '"unexplored"',
        "[1, 2]",
        "(0.5, -3)",
        "north",
        "near",
        "front",
    ),
]


def test_no_reply_can_raise(two_rooms):
    rng, outcomes = stream(0, "fuzz"), set()
    pieces = PIECES + [thing["name"] for thing in two_rooms["objects"]]
    baseline = SUITE.baselines["oracle"]()

    def agent(request):
        if request.kind == "act" and rng.random() < 0.5:
            return "Rotate(90), Observe()"
        text = list(baseline.reply(request, 0, 0)) if request.kind != "act" and rng.random() < 0.6 else []
        for _ in range(rng.integers(1, 4 if text else 30)):
            text.insert(rng.integers(len(text) + 1), pieces[rng.integers(len(pieces))])
        return "".join(text)

    for round_ in range(30):
        style = ("aside", "inline")[round_ % 2]
        episode = play(agent, scene=two_rooms, revision=True, probe_style=style, max_turns=10)
        rows = SUITE.rows(episode)
        json.dumps(vars(rows), allow_nan=False)
        assert all(0 <= row["score"] <= 1 for row in rows.answers)
        assert all(frame.draw() for frame in SUITE.frames(episode))
        outcomes |= {row["outcome"] for row in rows.answers}
    assert outcomes == {"answered", "unparsable"}


@pytest.mark.parametrize(
    "reply", ["[" * 10**5, '{"a":' * 10**4, "(" * 10**5, "final answer " * 10**4, "1," * 10**5], ids=range(5)
)
def test_a_runaway_reply_is_a_counted_failure(two_rooms, reply):
    rows = SUITE.rows(play(lambda request: reply, scene=two_rooms, max_turns=1, questions=1))
    assert rows.episode["score"] == rows.episode["map_overall"] == 0
    assert rows.episode["unparsable"] >= 10
