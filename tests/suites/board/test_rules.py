"""The rules of the higher levels, on problems that a user writes and that can be checked on paper."""

import json

import pytest

import spatialkit as sk
from spatialkit.core.errors import InputError
from spatialkit.suites.board.picture import picture
from spatialkit.suites.board.problem import load_problem
from spatialkit.suites.board.prompts import prompt
from spatialkit.suites.board.world import simulate
from spatialkit.training.problems import problems
from tests.support.board import by_matrices

START = {
    "size": 7,
    "trays": {"T": {"size": 3, "position": [2, 0], "facing": "east"}},
    "particles": {
        "A": {"position": [3, 1], "facing": "north", "on": "t"},
        "B": {"position": [-1, 2], "facing": "west", "flipped": True},
    },
    "actions": [],
    "query": {"kind": "location", "of": "A"},
}


@pytest.mark.parametrize(
    ("action", "mover", "pose"),
    [
        ({"who": "T", "move": "forward", "steps": 2}, "A", (-2, 1, "north", False, "T")),
        ({"who": "A", "move": "East"}, "A", (1, 1, "north", False, "T")),
        ({"who": "B", "move": "left"}, "B", (-1, 3, "west", True, "board")),
        ({"who": "A", "move": "right", "frame": "B"}, "A", (3, 0, "north", False, "T")),
        ({"who": "B", "turn": "left"}, "B", (-1, 2, "north", True, "board")),
        ({"who": "B", "rotate": 90}, "B", (-1, 2, "south", True, "board")),
        ({"who": "T", "flip": True}, "A", (3, -1, "south", True, "T")),
        ({"who": "board", "flip": True}, "B", (1, 2, "east", False, "board")),
        ({"who": "B", "towards": "Origin", "steps": 3}, "B", (-1, -1, "west", True, "board")),
        ({"who": "T", "turn_towards": "B"}, "A", (1, 1, "west", False, "T")),
        ({"who": "T", "turn_towards": "origin"}, "A", (1, -1, "south", False, "T")),
        ({"who": "B", "leap": "A"}, "B", (0, 0, "west", True, "board")),
        ({"who": "T", "face_as": "A"}, "A", (1, 1, "west", False, "T")),
        ({"who": "A", "swap": "B"}, "B", (3, 1, "west", True, "T")),
        ({"who": "A", "push": "T", "steps": 2}, "A", (3, 1, "north", False, "T")),
        ({"who": {"farthest": "left", "of": "T"}, "move": "south"}, "B", (-1, 1, "west", True, "board")),
    ],
    ids=str,
)
def test_each_rule_by_a_worked_example(action, mover, pose):
    problem = load_problem(START | {"actions": [action]})
    assert simulate(problem)[mover] == by_matrices(problem)[0][mover] == pose
    assert load_problem(problem) == problem


def test_the_prompt_has_the_rules_that_are_used_and_no_others():
    text = prompt(load_problem(START | {"actions": [{"who": "A", "leap": "B"}]}), False)
    assert "Particle B rides on the board and is at (-1, 2), facing west, flipped." in text
    assert '"X leaps over Y"' in text and '"X flips"' in text and "pushes" not in text


def test_a_tray_that_overhangs_is_pictured_whole():
    overhanging = {"T": {"size": 7, "position": [3, 0], "facing": "east"}}
    pixels = picture(load_problem(START | {"trays": overhanging}))
    assert (pixels[200:500, -60:] == 255).all() and (pixels[200:500, -90:-60] < 255).any()


def tray(**change):
    return {"trays": {"T": START["trays"]["T"] | change}}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (tray(size=4), r"trays\.T\.size: needs to be odd"),
        (tray(on="T"), r"trays\.T\.on: needs the board or a tray that is listed earlier"),
        (tray(on="A"), r"trays\.T\.on"),
        (tray(position=[0, 0]), r"particles\.A\.position: \(3, 1\) is off tray T"),
        (tray(position=[2.5, 0]), r"trays\.T\.position.*not a tile centre"),
        ({"actions": [{"who": "A", "swap": "T"}]}, "only particles swap"),
        ({"actions": [{"who": "A", "push": "a"}]}, r"actions\[0\]\.push: must differ"),
        ({"actions": [{"who": "A", "face_as": "origin"}]}, "unknown mover 'origin'"),
        ({"actions": [{"who": "board", "leap": "A"}]}, r"actions\[0\]\.leap"),
        ({"actions": [{"who": "A", "flip": True, "steps": 2}]}, "steps: does not apply to `flip`"),
        ({"actions": [{"who": "A", "move": "north", "frame": "B"}]}, "frame: applies only"),
        ({"actions": [{"who": "A", "move": "left", "flip": True}]}, "only one"),
        ({"actions": [{"who": 3, "flip": True}]}, r"actions\[0\]\.who"),
        ({"actions": [{"who": {"farthest": "up", "of": "A"}, "flip": True}]}, "farthest: 'up'"),
    ],
)
def test_a_bad_problem_is_refused_by_field(change, message):
    with pytest.raises(InputError, match=message):
        load_problem(START | change)


def test_a_level_is_refused_beside_a_problem():
    with pytest.raises(InputError, match="level: is set by `problem`"):
        sk.make("board", problem=START, level=2)


def test_an_exported_problem_is_played_again_from_its_file(tmp_path):
    line, path = next(problems("board", 3, {"level": 5})), tmp_path / "line.json"
    path.write_text(json.dumps(line), encoding="utf-8")
    env = sk.make("board", problem=path)
    assert env.reset()[0]["text"] == line["messages"][0]["content"]
    assert env.step(line["answer"])[1] == 1
