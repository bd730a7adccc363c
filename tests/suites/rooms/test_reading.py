"""Reading answers and maps out of replies."""

import json

import pytest

from spatialkit.core.seeding import stream
from spatialkit.suites.rooms.levels import PAPER_RULES
from spatialkit.suites.rooms.probes.fog import read_letters
from spatialkit.suites.rooms.probes.maps import read_inline_map, read_map
from spatialkit.suites.rooms.prompts import briefing
from spatialkit.suites.rooms.questions.belief_map import BeliefMap
from spatialkit.suites.rooms.questions.drawing import grade
from spatialkit.suites.rooms.suite import SUITE
from spatialkit.suites.rooms.world.actions import read_turn
from spatialkit.suites.rooms.world.places import Place
from spatialkit.suites.rooms.world.report import read_changes
from spatialkit.suites.rooms.world.scene import Scene
from tests.support.rooms import play

DIRECTION = {"task": "direction", "names": ["plant", "chair"], "truth": "north east, slightly far"}
VIEW = {"task": "persp.take", "names": ["vase", "chair"], "truth": "front-slight-right, mid distance"}
ORDER = {
    "task": "ment.rot",
    "names": ["chair", "desk lamp", "red chair"],
    "truth": "red chair, desk lamp, chair",
}
MAP = {"task": "alloc.map", "names": ["vase", "chair", "plant"], "truth": "(-1, -2); (0, 2); (7, 4)"}
PLACE = {"task": "view2loc", "truth": "(-4, 3)"}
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
        (DIRECTION, "north east, slightly far, far", 0.5),
        (VIEW, "<answer>front slight right, medium</answer>", 1),
        (DIRECTION, "FINAL ANSWER: north east, slightly far\n\nIt is 7 cells east and 2 north.", 1),
        (ORDER, "FINAL ANSWER: red chair\nthen the desk lamp\nand then the chair.", 1),
        (ORDER, "FINAL ANSWER: First: red chair\nSecond: desk lamp\nThird: chair", 1),
        (DIRECTION, "FINAL ANSWER: It is north east.\nIt is slightly far, not far.", 1),
        (DIRECTION | {"truth": "south, mid distance"}, "{'direction': 'S', 'distance': 'mid distance'}", 1),
        (VIEW, "FINAL ANSWER: front-slight-right, mid distance\nHope that is right.", 1),
        (ORDER, "FINAL ANSWER: red chair, desk lamp, chair\nThe red chair comes first.", 1),
        (MAP, "FINAL ANSWER: (-1, -2); (0, 2); (7, 4)\n(All relative to the start at (0, 0).)", 1),
        (ROUTE, "FINAL ANSWER: Rotate(90), JumpTo(blue door)\nAfter Rotate(90) it is in view.", 1),
        (PLACE, "(-4, 3) relative to the origin (0, 0)", 1),
        (PLACE, "{'x': -4, 'y': 3}", 1),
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
    answer, scored = grade(question, reply, BeliefMap.of(Scene.from_dict(two_rooms)))
    assert answer is not None
    assert scored == score


@pytest.mark.parametrize("question", [DIRECTION, ORDER, MAP, ROUTE])
def test_reasoning_is_never_read_as_the_answer(two_rooms, question):
    truth = BeliefMap.of(Scene.from_dict(two_rooms))
    for reply in f"{question['truth']}\nFINAL ANSWER: I give up", f"<think>FINAL ANSWER: {question['truth']}":
        assert grade(question, reply, truth) == (None, 0)


@pytest.mark.parametrize(
    "reply",
    [
        '```json\n{"Red_Chair": {"position": [2, 3], "facing": "W"},}\n```',
        "FINAL ANSWER: {'red chair': {'position': (2, 3), 'facing': 'west'}} // done",
        '{"map": {"objects": [{"name": "red chair", "position": {"x": 2, "y": 3}, "facing": "West"}]}}',
        '{"red chair": {"position": [2, 3], "facing": "west"}}\nSo it faces west.\nFINAL ANSWER: west',
        '{"red chair": {"position": [2, 3], "facing": "west"}}\nNote that I have not seen the rest.',
        'FINAL ANSWER: {"red chair": {"position": [2, 3], "facing": "west"}} (I cannot see the rest)',
        'FINAL ANSWER: {"note": "Not sure. Sorry",\n"red chair": {"position": [2, 3], "facing": "west"}',
        'Draft: {"red chair": {"position": [9, 9]}}\nFINAL ANSWER: {\n// sure\n'
        '"red chair": {"position": [+2, 3], "facing": "west"}}',
    ],
)
def test_a_map_is_read_however_it_is_written(two_rooms, reply):
    assert read_map(reply, Scene.from_dict(two_rooms)).places == {"red chair": Place(2, 3, "west")}


@pytest.mark.parametrize(
    "reply",
    [
        *("I cannot tell: I have not seen it so far", "not north, not far", "None so far"),
        "north east, slightly far or far",
        "north east or south west, near, slightly far",
        "FINAL ANSWER: north east, slightly far. Wait, it is south.",
        "North east, slightly far.\nBut it is south.",
        "Slightly far, near",
        "FINAL ANSWER: north east, slightly far\nFINAL ANSWER: north, south, near, far",
    ],
)
def test_a_denial_or_a_hedge_is_no_answer(two_rooms, reply):
    assert grade(DIRECTION, reply, BeliefMap.of(Scene.from_dict(two_rooms))) == (None, 0)


@pytest.mark.parametrize(
    ("second", "bad"),
    [
        ('"vase": {"position": [?, ?], "facing": "?"},', 1),
        ('"vase": {"position": [3, ?]},', 1),
        ('"vase": {"position": [1, 1]}, // its distance is in (2, 4]', 0),
        ('"vase": {"position": [1, 1]}, /* or [2, 2 */', 0),
        ('"vase": {"position": {"x": 1, "y": 1},', 0),
        ('"vase": {"position": [1, 1]}},', 0),
        ('"vase": {"position": [1, 1]}}\n{', 0),
    ],
)
def test_a_slip_of_syntax_spares_the_entries_after_it(two_rooms, second, bad):
    reply = (
        '{"chair": {"position": [0, 2]},\n'
        + second
        + '\n"plant": {"position": [7, 4]},\n"agent": {"pos": [0, 0]}}'
    )
    found = read_map(reply, Scene.from_dict(two_rooms))
    expected = {"chair": Place(0, 2), "plant": Place(7, 4), "agent": Place(0, 0)}
    assert found.places == expected | ({} if bad else {"vase": Place(1, 1)})
    assert (found.bad_entries, found.invented) == (bad, {})


@pytest.mark.parametrize(
    "rest",
    [
        "Notes on the map: none\nFINAL ANSWER: Term()",
        "<answer>Term()</answer>",
        "\\boxed{Term()}",
        "Answer: Term()",
    ],
)
def test_an_inline_map_is_found_whatever_follows_it(two_rooms, rest):
    reply = 'Old map: {"vase": [9, 9]}\nMAP: {"chair": {"position": [0, 2]}}\n' + rest
    assert read_inline_map(reply, Scene.from_dict(two_rooms)).places == {"chair": Place(0, 2)}


@pytest.mark.parametrize(
    "argument",
    [
        'changes="red_chair: position, vase: position, chair: orientation"',
        'changes: "1. the red chair: position changed; 2. vase: position (moved) and chair: orientation"',
        '{"changes": [{"name": "Red Chair", "type": "position"}, '
        '{"vase": "position", "chair": "orientation"}]}',
        "red chair, vase: moved, chair: rotated",
        "moved: red chair, vase; turned: chair",
    ],
)
def test_a_report_of_changes_is_read_by_its_meaning(two_rooms, argument):
    (action,) = read_turn(f"Term({argument})").actions
    changes = read_changes(action.argument, Scene.from_dict(two_rooms).entities)
    assert sorted(changes) == [("chair", "orientation"), ("red chair", "position"), ("vase", "position")]


def test_an_object_goes_by_its_number_in_the_briefing(two_rooms):
    scene = Scene.from_dict(two_rooms)
    first, second, third = (thing.name for thing in scene.objects[:3])
    assert f"Objects: 1. {first}; 2. {second}; 3. {third}" in briefing(scene, "active", PAPER_RULES)
    found = read_map(
        json.dumps({"1": [0, 1], f"2. {second}": [0, 2], f"9) {third}": [0, 3], "99": [0, 4]}), scene
    )
    assert found.places == {first: Place(0, 1), second: Place(0, 2), third: Place(0, 3)}
    assert list(found.invented) == ["99"]
    assert read_map(json.dumps({"rooms": {"1": {third: [0, 3]}}}), scene).places == {third: Place(0, 3)}
    truth = BeliefMap.of(scene)
    assert grade(ORDER, "FINAL ANSWER: 3,1,2", truth)[0] == f"{third}, {first}, {second}"
    assert grade(ORDER, "FINAL ANSWER: 3,1,99", truth)[0] is None
    assert grade(ROUTE, 'Rotate(1), JumpTo("1")', truth)[0] == f"Rotate(1), JumpTo({first})"


def test_a_facing_beside_the_agent_s_position_is_its_own(two_rooms):
    found = read_map('{"agent": [0, 1], "facing": "north"}', Scene.from_dict(two_rooms))
    assert (found.places, found.bad_entries) == ({"agent": Place(0, 1, "north")}, 0)


def test_an_inline_map_in_the_authors_tags(two_rooms):
    reply = 'FINAL ANSWER:\n<cogmap>\n{"chair": {"position": [0, 2]}}\n</cogmap>\n<answer>(1, 2)</answer>'
    assert read_inline_map(reply, Scene.from_dict(two_rooms)).places == {"chair": Place(0, 2)}


MOVED, TURNED = ("chair", "position"), ("car", "orientation")


@pytest.mark.parametrize(
    ("report", "changes"),
    [
        ("position: none; orientation: car", [TURNED]),
        ('{"position": [], "orientation": ["car"]}', [TURNED]),
        ("moved: chair; turned: none", [MOVED]),
        ("chair: position, none: orientation", [MOVED]),
        ("No changes in position; car: orientation", [TURNED]),
        ("table: unchanged", []),
        ("table: no change, sofa: not moved, table didn't move", []),
        ("chair: moved, not rotated", [MOVED]),
        ('{"chair": {"moved": true, "rotated": false}}', [MOVED]),
        *(
            (report, [MOVED, TURNED])
            for report in (
                "chair: position (now near the table), car: orientation",
                "chair: position (now at 3, 4, facing north), car: orientation (facing the table)",
                "chair: position, now left of the table, car: orientation",
                "chair moved next to table and car turned",
                "chair moved to the same room but not far. car turned",
                "chair: position no longer by the table, car: position unchanged, orientation changed",
                "chair: position, car: orientation, table: unchanged",
                "chair: position, car: orientation, unchanged: table, sofa",
                "chair: position, car: orientation, everything else is the same",
                "chair: position; orientation: car",
                "changes to chair: position; orientation of the car",
                "position of chair and orientation of car",
                "position:\nchair\norientation:\ncar",
                "chair (moved), car (rotated)",
                "(chair: position) (car: orientation)",
                '[{"type": "position", "name": "chair"}, {"type": "orientation", "name": "car"}]',
            )
        ),
        ("chair: position, orientation", [MOVED, ("chair", "orientation")]),
        ("chair: position (and orientation)", [MOVED, ("chair", "orientation")]),
        ("moved: chair; turned: sofa", [MOVED, ("sofa", "orientation")]),
    ],
)
def test_a_report_claims_what_it_says_and_no_more(report, changes):
    assert read_changes(report, ["chair", "car", "table"]) == changes


def test_false_and_vague_reports_are_kept_to_count_against_it():
    assert read_changes("sofa: position, vase", ["vase"]) == [("sofa", "position"), ("vase", "unknown")]
    assert read_changes("no changes", ["vase"]) == []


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
        ('{"explored": ["A"]}', {"B", "C", "D"}),
        ('{"Seen": []}', {*"ABCD"}),
        ('{"seen": "the left half"}', None),
        ('{"seen": ["A"], "not_seen": ["B"]}', {"B"}),
        ('{"unobserved": ["A"]}', {"A"}),
        ('{"cells": ["A"]}', {"A"}),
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


@pytest.mark.parametrize("rounds", [8, pytest.param(30, marks=pytest.mark.slow)])
def test_no_reply_can_raise(two_rooms, rounds):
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

    for round_ in range(rounds):
        style = ("aside", "inline")[round_ % 2]
        episode = play(agent, scene=two_rooms, revision=True, probe_style=style, max_turns=10)
        rows = SUITE.rows(episode)
        json.dumps(vars(rows), allow_nan=False)
        assert all(0 <= row["score"] <= 1 for row in rows.answers)
        assert all(frame.draw() for frame in SUITE.frames(episode))
        outcomes |= {row["outcome"] for row in rows.answers}
    assert outcomes == {"answered", "unparsable"}


@pytest.mark.parametrize(
    "reply",
    [
        "[" * 10**5,
        '{"a":' * 10**4,
        "(" * 10**5,
        "final answer " * 10**4,
        "1," * 10**5,
        "a:{" * 10**4,
        "\n" * 10**5,
    ],
    ids=range(7),
)
def test_a_runaway_reply_is_a_counted_failure(two_rooms, reply):
    rows = SUITE.rows(play(lambda request: reply, scene=two_rooms, max_turns=1, questions=1))
    assert rows.episode["score"] == rows.episode["map_overall"] == 0
    assert rows.episode["unparsable"] >= 10
