"""Replies, problems and options as people and models write them."""

import json

import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env

import spatialkit as sk
from spatialkit.core.errors import InputError
from spatialkit.suites.board.parsing import read_answer
from spatialkit.suites.board.probe import Belief, read_state
from spatialkit.suites.board.suite import SUITE


def make(**options):
    return sk.make("board", **options)


@pytest.mark.parametrize(
    ("kind", "reply", "answer"),
    [
        ("location", "It was at (1, 2).\nFINAL ANSWER: (−1.5, -1.50).", "(-1.5, -1.5)"),
        ("location", "**Final answer:** $\\boxed{(-0, +3.0)}$", "(0, 3)"),
        ("location", "<answer>\n```json\n[2.5,\n -4]\n```</answer>", "(2.5, -4)"),
        ("location", 'FINAL ANSWER: {"y": 2, "x": -1}', "(-1, 2)"),
        ("location", "FINAL ANSWER: x = 1 and y = 2", "(1, 2)"),
        ("location", "FINAL ANSWER: $(-\\frac{3}{2}, 1/2)$", "(-1.5, 0.5)"),
        ("location", "FINAL ANSWER: (1, 2)\n\nIt began at (0, 0).", "(1, 2)"),
        ("location", "FINAL ANSWER: (1, 2) or (2, 1)", None),
        ("location", "It starts at (1, 2)\n\nthen goes to (2, 2)", None),
        ("location", "<think>FINAL ANSWER: (1, 2)", None),
        ("relative_location", "FINAL ANSWER: forward: 3, right: -2", "(-2, 3)"),
        ("orientation", "final answer: 'W'", "west"),
        ("orientation", "FINAL ANSWER: Particle E faces North.", "north"),
        ("orientation", "FINAL ANSWER: north-east", None),
        ("relative_orientation", "FINAL ANSWER: Backwards", "backward"),
        ("relative_orientation", "FINAL ANSWER: left or right", None),
        ("tile", "FINAL ANSWER: Tile #9.", "9"),
        ("tile", "FINAL ANSWER: P1 is on 9.0", "9"),
        ("tile", "FINAL ANSWER: -9", "-9"),
        ("tile", "FINAL ANSWER: 9 or 10", None),
        # Other spellings of a number.
        ("location", "FINAL ANSWER: $(-1\\tfrac{1}{2},\\quad {-}\\frac52)$", "(-1.5, -2.5)"),
        ("location", "FINAL ANSWER: (-1 1/2; ‒2½)", "(-1.5, -2.5)"),
        ("location", "FINAL ANSWER: (½,~- 1/2)", "(0.5, -0.5)"),
        ("location", "FINAL ANSWER: x = -\\frac{3}{2}, y = \\frac{-1}{2}", "(-1.5, -0.5)"),
        ("location", "FINAL ANSWER: (±1.5, 2)", None),
        ("location", "From (0, 0).\n**FINAL ANSWER** - (1, 2)", "(1, 2)"),
        ("relative_location", "FINAL ANSWER: 3 units to the left and 2 behind", "(-3, -2)"),
        ("relative_location", "FINAL ANSWER: left: 3, forward: 2", "(-3, 2)"),
        ("relative_location", "FINAL ANSWER: (3 right, -2 forward)", "(3, -2)"),
        ("relative_location", "FINAL ANSWER: (right, forward) = (3, -2), so 3 right, 2 back", "(3, -2)"),
        ("relative_location", "FINAL ANSWER: (3, 2), that is 3 left and 2 ahead", None),
        # Remarks around an answer.
        ("location", "FINAL ANSWER: (1, 2)\nIt began at (0, 0).", "(1, 2)"),
        ("location", "FINAL ANSWER: Particle A is at (1, 2). It began at (0, 0).", None),
        ("location", "It moves from (0, 0) to (0, 1), and then on.\n(1, 2)", "(1, 2)"),
        ("tile", "FINAL ANSWER: 1. It began on tile 3.", "1"),
        ("orientation", "FINAL ANSWER: north\n\n### Explanation\n- start east\n- end north", "north"),
        ("orientation", "The board does not move, so it faces north.", "north"),
        # The last candidate that fits.
        ("orientation", "FINAL ANSWER: north\nFINAL ANSWER:", "north"),
        ("orientation", "The board faces north.\n\n**Final Answer:**", "north"),
        ("orientation", 'FINAL ANSWER: north\nI ended with "FINAL ANSWER:" as you asked.', "north"),
        ("orientation", "FINAL ANSWER: north\nFINAL ANSWER: east, west", None),
        ("orientation", "FINAL ANSWER: north\nFINAL ANSWER: I give up", None),
        ("location", "Start: (0, 0)\nThe board then moves twice.\nFINAL ANSWER: north", None),
        ("location", "FINAL ANSWER: (1, 2), not (2, 1)", "(1, 2)"),
        ("tile", "FINAL ANSWER: Tile 37 (row 2, column 4)", "37"),
        ("tile", "### Final Answer\nAfter 10 actions it is on tile $\\boxed{37}$.", "37"),
        ("tile", "It may be \\boxed{9}.\nFINAL ANSWER: 9 or 10", None),
        ("orientation", "FINAL ANSWER: N\n\nIt faced east before.", "north"),
        ("orientation", "FINAL ANSWER: W (from north)", "west"),
        ("orientation", "FINAL ANSWER: E faces north", "north"),
        ("relative_orientation", "FINAL ANSWER: left, because B turned right", "left"),
        # Hedges, denials and refusals.
        ("location", "FINAL ANSWER: (1, 2)\n\nOr maybe (3, 4).", None),
        ("location", "FINAL ANSWER: (1, 2)\n\n(3, 4)", None),
        ("location", "FINAL ANSWER: A starts at (1, 2).\nIt ends at (3, 4).", None),
        ("location", "(0, 0)\n\nThen it moves to (0, 1).", None),
        ("tile", "FINAL ANSWER: 9 (or 10)", None),
        ("tile", "FINAL ANSWER: 1 2 3 4 5 6 7 8 9", None),
        ("tile", "FINAL ANSWER:\n9\n10", None),
        ("tile", "$\\boxed{9}$ or $\\boxed{10}$", None),
        ("tile", "<answer>9</answer>, <answer>10</answer>", None),
        ("location", "FINAL ANSWER: [(1, 2), (2, 1), (0, 0)]", None),
        ("orientation", "FINAL ANSWER: north, east, south, west", None),
        ("relative_orientation", "forward. right. backward. left.", None),
        ("tile", "I cannot follow all 200 actions.", None),
        ("orientation", "FINAL ANSWER: north or E", None),
        ("orientation", "FINAL ANSWER: not north", None),
        ("orientation", "FINAL ANSWER: N/A", None),
        ("orientation", "FINAL ANSWER: north\nNo, sorry, it ends up facing east.", None),
        ("orientation", "FINAL ANSWER: north?", None),
        ("orientation", "The board starts facing north. It then turns twice.", None),
        ("relative_orientation", "I could not follow the last step, right?", None),
        ("relative_orientation", "Sorry, I can't do that right now.", None),
    ],
)
def test_reading_an_answer(kind, reply, answer):
    assert read_answer(reply, kind) == answer


@pytest.mark.parametrize(
    "reply",
    [
        '{"board": {"position": [0, 1], "facing": "w"}, "A": {"position": [0.5, -1.5], "facing": "north"}}',
        "FINAL ANSWER: {'Board': {'x': 0, 'y': 1, 'facing': 'W'}, 'particles': {'a': [0.5, -1.5, 'N'],}}",
        '[{"name": "board", "centre": "(0, 1)", "orientation": "West"}, {"name": "B", "position": "lost"},'
        ' {"name": "Particle A", "position": {"x": 0.5, "y": -1.5}, "facing": "north"}]',
        '{"board": "(0, 1), facing west", "A": [[1/2, -3/2], "north"]}',
        '{"board": [0, 1, "W"], "particles": [{"particle": "A", "position": [0.5, -1.5], "facing": "N"}]}',
    ],
)
def test_reading_a_state(reply):
    expected = {"board": Belief((0, 1), "west"), "A": Belief((0.5, -1.5), "north")}
    assert read_state(reply, ["board", "A", "B"]) == expected


@pytest.mark.parametrize(
    "reply",
    ["", "9" * 9000, "[" * 9000, "\n" * 9000, '{"A": {"position": [NaN, 1e999]}}', "\ud800", '{"name": []}'],
    ids=range(7),
)
def test_nonsense_is_no_answer(reply):
    assert read_state(reply, ["board", "A"]) == {}
    assert {read_answer(reply, kind) for kind in ("location", "orientation", "tile")} == {None}


def test_a_given_problem_is_played_from_a_dict_or_a_file(example, tmp_path):
    path = tmp_path / "problem.json"
    path.write_text(json.dumps(example).upper(), encoding="utf-16")
    for problem in (example, path, str(path)):
        env = make(problem=problem)
        assert "3. The board moves forward." in env.reset()[0]["text"]
        assert env.step("FINAL ANSWER: (-1.5, -1.5)")[1:4] == (1.0, True, False)
        with pytest.raises(ResetNeeded):
            env.step("again")
        env.reset()
        assert env.step("(-1.5, 1.5)")[1] == 0.0
        assert (env._options.size, env._options.particles, env._options.actions) == (4, 1, 3)
        assert SUITE.options(env._options.model_dump(mode="json")).problem == env._options.problem


@pytest.mark.parametrize("world", ["text", "both"])
def test_is_a_gymnasium_env(world):
    env = make(world=world)
    check_env(env, skip_render_check=True)
    assert len(env.reset(seed=0)[0]["images"]) == (world == "both")


def at(x, y):
    return {"position": [x, y], "facing": "east"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"particles": {"A": at(2.5, 0.5)}}, r"particles\.A\.position: \(2.5, 0.5\) is off the board"),
        ({"particles": {"A": at(1, 0.5)}}, r"particles\.A\.position.*not a tile centre"),
        ({"particles": {"A": at(0.5, 0.5), "B": at(0.5, 0.5)}}, "also the tile of A"),
        ({"particles": {"A": at(0.5, 0.5), "Board": at(1.5, 0.5)}}, "cannot be told from 'board'"),
        ({"board": at(0.3, 0)}, r"board\.position"),
        ({"actions": [{"who": "Z", "move": "left"}]}, r"actions\[0\]\.who: unknown mover 'Z'"),
        ({"actions": [{"who": "A", "rotate": 45}]}, r"actions\[0\]: rotate: 45"),
        ({"actions": [{"who": "A", "move": "up"}]}, r"actions\[0\]: move: 'up'"),
        ({"actions": [{"who": "A"}]}, r"actions\[0\]: needs either"),
        ({"actions": [{"who": "A", "rotate": 0}] * 10_001}, "actions: 10,001 is more than"),
        ({"query": {"kind": "tile", "of": "board"}}, r"query\.of"),
        ({"query": {"kind": "relative_location", "of": "A"}}, r"query\.relative_to: is needed"),
        ({"query": {"kind": "relative_location", "of": "A", "relative_to": "a"}}, "must differ"),
    ],
)
def test_a_bad_problem_is_refused_by_file_and_field(example, tmp_path, change, message):
    path = tmp_path / "bad.json"
    path.write_text(json.dumps(example | change), encoding="utf-8")
    with pytest.raises(InputError, match=rf"bad\.json: .*{message}"):
        make(problem=path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"actions": 10_001}, "actions"),
        ({"actions": True}, "actions: needs a number"),
        ({"size": 2, "particles": 5}, "particles"),
        ({"queries": "tiles"}, "Did you mean 'tile'"),
        ({"action_kinds": []}, "action_kinds"),
        ({"particles": 1, "queries": "particle_location_from_particle"}, "two particles"),
        ({"world": "both", "size": 100}, "size"),
        ({"actions": 5000, "probe_every": 1}, "probe_every"),
        ({"problem": 3}, "problem"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        make(**options)


def test_an_option_that_contradicts_the_problem_is_refused(example):
    with pytest.raises(InputError, match="size: is set by `problem`"):
        make(problem=example, size=20)
