"""The simulator, the generator and the floor."""

from collections import Counter

import numpy as np
import pytest

from spatialkit.suites.board.env import truth_of
from spatialkit.suites.board.generate import blind_answer, problem_for
from spatialkit.suites.board.options import BoardOptions
from spatialkit.suites.board.problem import load_problem
from spatialkit.suites.board.queries import CASES, answer_to, case_of, spell
from spatialkit.suites.board.world import simulate

# The second simulator shares no code with the first. Each mover is a homogeneous matrix whose columns are its
# right, its forward and its origin: the board's in the world, and a particle's on the board.
QUARTER = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1.0]])
TURN = {90 * n: np.linalg.matrix_power(QUARTER, n) for n in range(5)}
FACING = {"north": 0, "west": 90, "south": 180, "east": 270}
POINTING = {"forward": 0, "left": 90, "backward": 180, "right": 270}


def shift(x, y):
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1.0]])


STEP = {"forward": shift(0, 1), "backward": shift(0, -1), "left": shift(-1, 0), "right": shift(1, 0)}


def angle_name(matrix, names):
    return next(
        name for name, angle in names.items() if matrix[:2, 1].tolist() == TURN[angle][:2, 1].tolist()
    )


def by_matrices(problem):
    """Every mover's world pose, and the answer."""
    size, query = problem["size"], problem["query"]
    board = shift(*problem["board"]["position"]) @ TURN[FACING[problem["board"]["facing"]]]
    local = {
        name: np.linalg.inv(board) @ shift(*at["position"]) @ TURN[FACING[at["facing"]]]
        for name, at in problem["particles"].items()
    }
    for action in problem["actions"]:
        step = STEP[action["move"]] if "move" in action else TURN[action["rotate"]]
        if action["who"] == "board":
            board = board @ step
            continue
        pose = local[action["who"]] = local[action["who"]] @ step
        for axis in (0, 1):
            if abs(pose[axis, 2]) > size / 2:
                pose[axis, 2] -= np.sign(pose[axis, 2]) * size
    world = {"board": board} | {name: board @ pose for name, pose in local.items()}
    poses = {name: (*pose[:2, 2].tolist(), angle_name(pose, FACING)) for name, pose in world.items()}
    seen = world[query["of"]]
    if "relative_to" in query:
        seen = np.linalg.inv(world[query["relative_to"]]) @ seen
    if query["kind"] == "tile":
        numbers = np.arange(1, size * size + 1).reshape(size, size)
        numbers[1::2] = numbers[1::2, ::-1].copy()
        column, row = np.rint(local[query["of"]][:2, 2] + (size - 1) / 2).astype(int)
        return poses, numbers[row, column]
    if query["kind"].endswith("location"):
        return poses, tuple(seen[:2, 2].tolist())
    return poses, angle_name(seen, POINTING if "relative_to" in query else FACING)


def check_against_matrices(seeds, lengths):
    options = [BoardOptions(size=size, actions=n) for size in (2, 3, 4, 5, 7, 20, 21) for n in lengths]
    for seed in seeds:
        problem = problem_for(options[seed % len(options)], seed)
        if seed % 5 == 0:  # a start away from the origin, as a user may give
            problem["board"]["facing"] = list(FACING)[seed // 5 % 4]
            for mover in (problem["board"], *problem["particles"].values()):
                mover["position"] = [mover["position"][0] + 3.5, mover["position"][1] - 8]
        state = simulate(problem)
        assert (state, answer_to(problem["query"], state, problem["size"])) == by_matrices(problem), seed


def test_agrees_with_an_independent_simulator():
    check_against_matrices(range(2000), (5, 12, 30))


@pytest.mark.slow
def test_agrees_on_10000_problems_of_the_standard_lengths():
    check_against_matrices(range(10_000), (None,))


def test_worked_example(example):
    problem = load_problem(example)
    after = [simulate(problem, problem["actions"][:n])["A"] for n in (1, 2, 3)]
    assert after == [(-1.5, 0.5, "east"), (-0.5, -1.5, "north"), (-1.5, -1.5, "north")]
    assert truth_of(problem) == "(-1.5, -1.5)"
    assert truth_of(problem | {"query": {"kind": "tile", "of": "A"}}) == "9"


def test_standard_set_is_six_of_each_case_and_length_and_continues():
    problems = [problem_for(BoardOptions(), seed) for seed in range(385)]
    shapes = [(case_of(problem["query"]), len(problem["actions"])) for problem in problems]
    assert Counter(shapes[:330]) == {(case, n): 6 for case in CASES for n in (10, 20, 50, 100, 200)}
    assert shapes[330:] == shapes[:55]
    assert all(load_problem(problem) == problem for problem in problems[:22])


def test_options_narrow_the_generator():
    options = BoardOptions(particles=1, action_kinds="Board move", queries=["tile", "relative_location"])
    problems = [problem_for(options, seed) for seed in range(6)]
    assert {case_of(problem["query"]) for problem in problems} == {
        "particle_tile",
        "particle_location_from_board",
        "board_location_from_particle",
    }
    assert all(a["who"] == "board" and "move" in a for problem in problems for a in problem["actions"])


@pytest.mark.parametrize(
    "given",
    [{"size": 3, "actions": 6}, {"size": 4, "actions": 3, "action_kinds": "board_move"}],
    ids=["odd", "parity"],
)
def test_no_fixed_answer_beats_the_blind_one(given):
    """A rival is chosen on one half of the problems, and meets the blind answer on the other."""
    options, count = BoardOptions(**given), 200
    for index, case in enumerate(CASES):
        problems = [problem_for(options, index + 11 * n) for n in range(2 * count)]
        truths = [truth_of(problem) for problem in problems]
        rival, held_out = Counter(truths[:count]).most_common(1)[0][0], Counter(truths[count:])
        blind = held_out[spell(blind_answer(options, problems[0]))]
        assert held_out[rival] - blind <= 3 * (held_out[rival] + blind) ** 0.5, case
