"""A planted wrong rule is named, and an answer at random is not."""

import pytest

import spatialkit as sk
from spatialkit.suites.board.causes import SKIPPED, causes_of
from spatialkit.suites.board.generate import problem_for
from spatialkit.suites.board.problem import load_problem
from spatialkit.suites.board.queries import truth_of
from spatialkit.suites.board.relevance import answers_without_each
from spatialkit.suites.board.suite import SUITE
from spatialkit.suites.board.wrong_rules import WRONG_RULES


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("(1.5, 1.5)", "turning clockwise"),
        ("(-1.5, 2.5)", "no wrap-around"),
        ("(-0.5, -1.5)", "the board not carrying its particles"),
        ("(-2.5, 0.5)", "the board not turning its particles"),
        ("(-1.5, 1.5)", "one action skipped"),
        ("(40, 0.25)", "unexplained"),
        ("(1e+20, 0)", "unexplained"),
    ],
)
def test_each_wrong_rule_on_the_worked_example(example, answer, cause):
    problem = load_problem(example)
    first, *others = causes_of(problem, answer, truth_of(problem), answers_without_each(problem))
    assert (first["cause"], first["lost"], first["turn"]) == (cause, 1, 3)
    assert not any(other["lost"] for other in others)


def test_a_skipped_action_is_opened_where_only_one_fits(example):
    problem = load_problem(example | {"actions": example["actions"][::2]})
    first, *_ = causes_of(problem, "(1.5, 1.5)", truth_of(problem), answers_without_each(problem))
    assert (first["cause"], first["turn"]) == (SKIPPED, 1)


def test_chance_is_the_share_of_wrong_tiles_that_a_cause_explains():
    problem = problem_for(SUITE.options({"size": 4, "queries": "tile"}), 0)
    truth, skipping = truth_of(problem), answers_without_each(problem)
    found = [causes_of(problem, str(tile), truth, skipping) for tile in range(1, 17) if str(tile) != truth]
    named = [causes[0]["cause"] for causes in found]
    chances = {cause["cause"]: cause["chance"] for cause in found[0] if "chance" in cause}
    assert chances and chances == {cause: named.count(cause) / 15 for cause in {*named} - {"unexplained"}}


def test_a_reply_with_no_answer_is_its_own_cause():
    run = sk.run("board", lambda messages: "Let me think.", [0], progress=False)
    assert sk.diagnose(run)[["cause", "share"]].values.tolist() == [["unparsable", 1]]


@pytest.mark.parametrize("rule", [*WRONG_RULES, "skip_one"])
@pytest.mark.parametrize(
    "given",
    [
        {
            "seeds": range(10),
            "level": 2,
            "actions": 22,
            "screened": False,
            "queries": "tile,particle_location",
        },
        pytest.param({"seeds": range(100), "level": 2}, marks=pytest.mark.slow),
    ],
    ids=["few", "many"],
)
def test_a_planted_rule_is_the_first_cause(rule, given):
    run = sk.run("board", [{"name": "mistaken", "rule": rule}], progress=False, **given)
    assert sk.diagnose(run)["cause"].iloc[0] == WRONG_RULES.get(rule, SKIPPED)


@pytest.mark.slow
def test_the_standard_set_tells_wrong_rules_from_luck():
    rules = [rule for rule in WRONG_RULES if rule != "no_flips"]
    agents = [{"name": "mistaken", "rule": rule, "label": rule} for rule in rules]
    run = sk.run("board", [*agents, "random"], range(330), progress=False)
    for rule, wrong in run.answers.query("score == 0 and agent != 'random'").groupby("agent"):
        assert (wrong["error_kind"] == WRONG_RULES[rule]).mean() >= 0.9, rule
    assert sk.diagnose(run).query("agent == 'random' and cause == 'unexplained'")["share"].item() >= 0.9
