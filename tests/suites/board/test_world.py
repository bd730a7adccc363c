"""The simulator, the generator and the floor."""

from collections import Counter

import pytest

from spatialkit.suites.board.baselines import blind_answer
from spatialkit.suites.board.generate import problem_for
from spatialkit.suites.board.options import BoardOptions
from spatialkit.suites.board.problem import load_problem
from spatialkit.suites.board.queries import CASES, answer_to, case_of, spell, truth_of
from spatialkit.suites.board.world import simulate, sizes_of
from tests.support.board import FACING, by_matrices


def check_against_matrices(seeds, lengths):
    options = [BoardOptions(size=size, actions=n) for size in (2, 3, 4, 5, 7, 20, 21) for n in lengths]
    for seed in seeds:
        problem = problem_for(options[seed % len(options)], seed)
        if seed % 5 == 0:  # a start away from the origin, as a user may give
            problem["board"]["facing"] = list(FACING)[seed // 5 % 4]
            for mover in (problem["board"], *problem["particles"].values()):
                mover["position"] = [mover["position"][0] + 3.5, mover["position"][1] - 8]
        state = simulate(problem)
        assert (state, answer_to(problem["query"], state, sizes_of(problem))) == by_matrices(problem), seed


def test_agrees_with_an_independent_simulator():
    check_against_matrices(range(2000), (5, 12, 30))


@pytest.mark.slow
def test_agrees_on_10000_problems_of_the_standard_lengths():
    check_against_matrices(range(10_000), (None,))


def test_worked_example(example):
    problem = load_problem(example)
    after = [simulate(problem, problem["actions"][:n])["A"][:3] for n in (1, 2, 3)]
    assert after == [(-1.5, 0.5, "east"), (-0.5, -1.5, "north"), (-1.5, -1.5, "north")]
    assert truth_of(problem) == "(-1.5, -1.5)"
    assert truth_of(problem | {"query": {"kind": "tile", "of": "A"}}) == "9"


def test_standard_set_is_six_of_each_case_and_length_and_continues():
    problems = [problem_for(BoardOptions(), seed) for seed in range(385)]
    shapes = [(case_of(problem), len(problem["actions"])) for problem in problems]
    assert Counter(shapes[:330]) == {(case, n): 6 for case in CASES for n in (10, 20, 50, 100, 200)}
    assert shapes[330:] == shapes[:55]
    assert all(load_problem(problem) == problem for problem in problems[:22])


def test_options_narrow_the_generator():
    options = BoardOptions(particles=1, action_kinds="Board move", queries=["tile", "relative_location"])
    problems = [problem_for(options, seed) for seed in range(6)]
    assert {case_of(problem) for problem in problems} == {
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


def test_the_truth_leaves_out_only_actions_that_cannot_count():
    for seed in range(110):
        problem = problem_for(BoardOptions(size=3 + seed % 2, actions=30), seed)
        assert truth_of(problem) == spell(answer_to(problem["query"], simulate(problem), sizes_of(problem)))
