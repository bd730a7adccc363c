"""Every level is solvable, rightly simulated, and not free."""

import copy
import re
from collections import Counter
from functools import cache
from itertools import pairwise, product
from pathlib import Path
from statistics import mean

import pytest

from spatialkit.core.errors import InputError
from spatialkit.core.headers import id_stem
from spatialkit.core.headings import HEADINGS
from spatialkit.suites.board.actions import ACTION_KINDS, kind_of
from spatialkit.suites.board.baselines import blind_answer
from spatialkit.suites.board.generate import problem_for
from spatialkit.suites.board.picture import picture
from spatialkit.suites.board.problem import load_problem
from spatialkit.suites.board.prompts import prompt
from spatialkit.suites.board.queries import CASES, answer_to, spell, truth_of
from spatialkit.suites.board.relevance import answers_without_each
from spatialkit.suites.board.suite import SUITE
from spatialkit.suites.board.world import simulate, sizes_of
from tests.support.board import by_matrices

LEVELS = [SUITE.options({"level": level}) for level in range(6)]
HARD = range(1, 6)


def seeds(few):
    return pytest.mark.parametrize("count", [few, pytest.param(50, marks=pytest.mark.slow)])


@cache
def problem_at(level, seed):
    return problem_for(SUITE.options({"level": level}), seed)


def assert_simulators_agree(problem):
    state = simulate(problem)
    assert (state, answer_to(problem["query"], state, sizes_of(problem))) == by_matrices(problem)


@seeds(5)
@pytest.mark.parametrize("level", HARD)
def test_the_simulators_agree_and_the_problem_can_be_loaded(level, count):
    for seed in range(count):
        problem = problem_at(level, seed)
        assert_simulators_agree(problem)
        assert load_problem(problem) == problem


@pytest.mark.parametrize("kind", ACTION_KINDS)
def test_the_simulators_agree_on_each_rule_and_case(kind):
    given = {"level": 5, "actions": 8, "particles": 3, "screened": False, "unknowns": 0, "idle_turns": True}
    given |= {"action_kinds": [kind, "flip"], "queries": list(CASES)}
    for size, trays in ((2, 0), (6, 2), (7, 1)):
        options = SUITE.options(given | {"size": size, "trays": trays})
        for seed in range(11):
            assert_simulators_agree(problem_for(options, seed))


def shortcut_players(problem, kinds):
    """The problem as each lazy player takes it."""
    actions, sizes, asked = problem["actions"], sizes_of(problem), problem["query"].values()
    half = len(actions) // 2
    kept = {
        **{f"no {kind}": [a for a in actions if kind_of(a, sizes) != kind] for kind in kinds},
        "nothing": [],
        "the first half": actions[:half],
        "the second half": actions[half:],
        "no boards": [a for a in actions if a["who"] not in list(sizes)],
        "only boards": [a for a in actions if a["who"] in list(sizes)],
        "no bystanders": [a for a in actions if a["who"] in [*sizes, *asked]],
        "no rotations": [a for a in actions if "rotate" not in a],
        "single steps": [a | {"steps": 1} for a in actions],
    }
    players = {name: problem | {"actions": own} for name, own in kept.items()}
    if unknown := problem.get("unknown"):
        players |= {f"all facing {way}": facing(problem, dict.fromkeys(unknown, way)) for way in HEADINGS}
    return players


def facing(problem, ways):
    changed = copy.deepcopy(problem)
    for name, way in ways.items():
        (changed["particles"] | changed.get("trays", {}))[name]["facing"] = way
    return changed


@pytest.mark.parametrize(
    ("level", "count"), [(4, 3), *(pytest.param(n, 20, marks=pytest.mark.slow) for n in (4, 5))]
)
def test_the_sightings_in_the_prompt_settle_the_answer(level, count):
    for problem in (problem_at(level, seed) for seed in range(count)):
        text, unknown = prompt(problem, False), problem["unknown"]
        seen = re.findall(r"^(\d+)\. .*\nSighting: particle (\w) is now at \((.*), (.*)\)", text, re.M)
        starts = [
            facing(problem, dict(zip(unknown, ways, strict=True)))
            for ways in product(HEADINGS, repeat=len(unknown))
        ]
        assert seen and text.count("a direction that is not given") == len(unknown) == LEVELS[level].unknowns
        for after, name, x, y in seen:
            then = (
                by_matrices(each | {"actions": each["actions"][: int(after)]})[0][name] for each in starts
            )
            starts = [
                each for each, pose in zip(starts, then, strict=True) if pose[:2] == (float(x), float(y))
            ]
        assert {spell(by_matrices(each)[1]) for each in starts} == {truth_of(problem)}


def test_the_picture_does_not_show_a_withheld_facing():
    problem = problem_at(5, 0)
    for way in HEADINGS:
        assert (picture(facing(problem, dict.fromkeys(problem["unknown"], way))) == picture(problem)).all()


@pytest.mark.parametrize(
    ("level", "count"), [(1, 50), (2, 50), *(pytest.param(n, 50, marks=pytest.mark.slow) for n in (3, 4, 5))]
)
def test_no_shortcut_beats_the_floor_by_more_than_a_tenth(level, count):
    options, wins = SUITE.options({"level": level}), Counter()
    for seed in range(count):
        problem = problem_at(level, seed)
        truth, players = truth_of(problem), shortcut_players(problem, options.action_kinds)
        wins["floor"] += spell(blind_answer(options, problem)) == truth
        wins.update(name for name, taken in players.items() if truth_of(taken) == truth)
    assert {name: n for name, n in wins.items() if n - wins["floor"] > 0.1 * count} == {}


@seeds(3)
@pytest.mark.parametrize("level", [3, 4, 5])
def test_most_actions_matter(level, count):
    problems = [problem_at(level, seed) for seed in range(count)]
    truths = map(truth_of, problems)
    shares = [
        mean(a != truth for a in answers_without_each(p)) for p, truth in zip(problems, truths, strict=True)
    ]
    assert mean(shares) >= 0.5


@pytest.mark.parametrize("given", [{"size": 3}, {"size": 4}, {"level": 3, "screened": False}], ids=str)
def test_answers_without_each_action_are_those_of_a_replay(given):
    options = SUITE.options(given | {"actions": 15})
    for seed in range(33):
        problem = problem_for(options, seed)
        problem["board"]["facing"] = ("north", "east", "south")[seed % 3]
        actions = problem["actions"]
        replayed = [truth_of(problem | {"actions": actions[:n] + actions[n + 1 :]}) for n in range(15)]
        assert answers_without_each(problem) == replayed


def test_a_dial_overrides_its_level_and_gets_an_id_of_its_own():
    def stem(**given):
        options = SUITE.options(given)
        assert SUITE.options(options.model_dump(mode="json")).model_dump() == options.model_dump()
        return id_stem(SUITE, options, "a")

    assert stem() == stem(level=0, size=20) == stem(size=None) == "board-a"
    assert stem(level=5) == stem(level=5, size=None) == "board-a-level=5"
    assert stem(level=5, size=20) == "board-a-level=5-size=20"
    problem = problem_for(
        SUITE.options({"level": 5, "size": 20, "trays": 0, "indirect": 0, "actions": 30}), 0
    )
    assert (problem["size"], len(problem["particles"]), len(problem["actions"])) == (20, 6, 30)
    assert "tray" not in prompt(problem, False) and "farthest" not in prompt(problem, False)


def test_levels_get_no_easier():
    dials = [SUITE.options({"level": level}) for level in HARD]
    for easier, harder in pairwise(dials):
        assert easier.actions < harder.actions
        assert easier.trays <= harder.trays and easier.indirect <= harder.indirect


def test_the_manual_has_the_bundles_and_real_prompts():
    docs = Path(__file__).parents[3] / "docs"
    for dial in ("size", "particles", "max_step", "trays", "indirect", "unknowns"):
        values = " | ".join(f"{getattr(level, dial):g}" for level in LEVELS)
        assert f"| `{dial}` | {values} |" in (docs / "generated/options.md").read_text("utf-8")
    for level in (0, 3, 5):
        assert prompt(problem_at(level, 1), False) in (docs / "generated/board-gallery.md").read_text("utf-8")


def test_screening_ends_when_every_problem_has_a_shortcut():
    options = SUITE.options({"level": 1, "queries": "board_orientation"})
    assert len(problem_for(options, 0)["actions"]) == options.actions


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"level": 6}, "level"),
        ({"level": -1}, "level"),
        ({"level": True}, "level: needs a number"),
        ({"level": 5, "size": 7}, "trays: 3 need a `size` of 8 or more"),
        ({"level": 5, "size": 8, "particles": 10}, "particles: needs from 1 to 9"),
        ({"level": 1, "particles": 1}, "particles: `swap`"),
        ({"particles": 1, "indirect": 0.5}, "particles: `indirect`"),
        ({"unknowns": 5}, "unknowns"),
        ({"indirect": 2}, "indirect"),
        ({"max_step": 0}, "max_step"),
        ({"trays": True}, "trays: needs a number"),
        ({"action_kinds": "flips"}, "Did you mean 'flip'"),
    ],
)
def test_bad_dials_are_refused_by_name(options, message):
    with pytest.raises(InputError, match=message):
        SUITE.options(options)
