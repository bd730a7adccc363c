"""A planted wrong rule is named, and an answer at random is not."""

from itertools import product
from pathlib import Path

import pandas as pd
import pytest

import spatialkit as sk
from spatialkit.suites.board.causes import SKIPPED, Accounts
from spatialkit.suites.board.generate import problem_for
from spatialkit.suites.board.problem import load_problem
from spatialkit.suites.board.queries import spell, truth_of
from spatialkit.suites.board.relevance import answers_without_each
from spatialkit.suites.board.suite import SUITE
from spatialkit.suites.board.world import simulate, tile_centre
from spatialkit.suites.board.wrong_rules import WRONG_RULES
from spatialkit.viz.episodes import frames_of
from spatialkit.viz.widgets.listing import scorings, shown_causes
from tests.suites.board.planted import CAUSES, GUESSERS, verdicts


def accounts_of(problem):
    return Accounts(problem, truth_of(problem), answers_without_each(problem))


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
    first, *others = accounts_of(problem).causes_of(answer)
    assert (first["cause"], first["lost"], first["turn"]) == (cause, 1, 3)
    assert not any(other["lost"] for other in others)


def test_a_skipped_action_is_opened_where_only_one_fits(example):
    problem = load_problem(example | {"actions": example["actions"][::2]})
    first, *_ = accounts_of(problem).causes_of("(1.5, 1.5)")
    assert (first["cause"], first["turn"]) == (SKIPPED, 1)


@pytest.mark.parametrize(
    ("case", "width"),
    [
        ("particle_tile", 5),
        ("particle_location", 5),
        ("particle_location_from_board", 5),
        ("board_location_from_particle", 5),
        ("particle_location_from_particle", 9),
    ],
)
def test_over_all_possible_wrong_answers_a_cause_matches_as_often_as_its_chance(case, width):
    accounts = accounts_of(problem_for(SUITE.options({"level": 1, "screened": False, "queries": case}), 0))
    places = product([tile_centre(index, width) for index in range(width)], repeat=2)
    if case == "particle_location":
        board = simulate(accounts.problem)["board"]
        places = [(board.x + x, board.y + y) for x, y in places]
    answers = set(map(spell, range(1, 26) if case == "particle_tile" else places)) - {accounts.truth}
    found = pd.DataFrame([cause for answer in answers for cause in accounts.causes_of(answer)])
    totals = found.query("cause != 'unexplained'").groupby("cause")[["lost", "chance"]].sum()
    assert totals["lost"].sum() > 3 and list(totals["chance"]) == pytest.approx(list(totals["lost"]))


@pytest.mark.parametrize("guesser", GUESSERS)
@pytest.mark.parametrize("level", range(4))
@pytest.mark.slow
def test_a_guesser_is_unexplained(guesser, level):
    table, _ = verdicts(guesser, range(100), 5, level=level)
    assert table.loc["unexplained", "share"] >= 0.9


def test_a_constant_answer_on_a_small_still_board_is_not_a_skipped_action():
    options = {"size": 3, "particles": 1, "actions": 8, "queries": "particle_location"}
    options |= {"action_kinds": ["particle_move", "particle_rotate"], "progress": False}
    run = sk.run("board", lambda messages: "FINAL ANSWER: (-1, 0)", range(100, 400), **options)
    causes = sk.diagnose(run).set_index("cause")
    assert causes.loc[SKIPPED, "matched"] > 0.15 and causes.loc["unexplained", "share"] > 0.85


def test_a_board_that_cannot_move_gives_no_beliefs():
    def entities(kinds):
        run = sk.run("board", "oracle", [0], particles=1, actions=2, probe_every=1, action_kinds=kinds)
        return set(run.beliefs["entity"])

    assert entities(["particle_move"]) == {"A"}
    assert entities(["particle_move", "board_rotate"]) == {"A", "board"}


def test_one_answer_names_no_cause_that_most_wrong_answers_would_match():
    run = sk.load(Path(__file__).parents[3] / "data" / "example-run")
    assert run.answers.query("suite == 'board'")["error_kind"].tolist() == ["unexplained"]
    assert sk.diagnose(run).query("suite == 'board' and cause == @SKIPPED")["matched"].tolist() == [1]
    [name] = run.episodes.query("suite == 'board'")["episode"]
    assert [cause["cause"] for cause in shown_causes(run)[name]] == ["unexplained"]


def test_on_short_problems_the_run_tells_ignored_actions_from_the_rules_that_give_the_same_answers():
    agents = [{"name": "mistaken", "rule": rule, "label": rule} for rule in ("ignore_all", "not_turned")]
    run = sk.run("board", agents, range(44), actions=3, progress=False)
    table = sk.diagnose(run)
    assert table["cause"].tolist() == [CAUSES[rule] for rule in table["agent"]] and len(table) == 2
    for rule, episodes in run.episodes.query("score == 0").groupby("agent")["episode"]:
        shown = shown_causes(run)
        assert {cause["cause"] for name in episodes for cause in shown[name]} == {CAUSES[rule]}


def test_the_viewer_names_no_cause_for_pure_guesses():
    run = sk.run("board", "random", range(30), level=1, progress=False)
    assert set(run.answers["error_kind"].dropna()) > {"unexplained"}
    for scoring in scorings(run, run.episodes.query("score == 0")["episode"]).values():
        [answer] = scoring["answers"]
        assert [cause["cause"] for cause in scoring["causes"]] == [*answer["causes"]] == ["unexplained"]


def test_a_cause_opens_at_the_first_wrong_probe_or_the_skipped_action_and_marks_what_is_drawn_there():
    agents = [{"name": "mistaken", "rule": rule, "label": rule} for rule in ("clockwise", "skip_one")]
    run = sk.run("board", agents, range(6), level=2, probe_every=1, progress=False)
    scored = scorings(run, run.episodes["episode"])
    for row in run.episodes.query("score == 0").itertuples():
        [cause] = scored[row.episode]["causes"]
        drawn = frames_of(run[row.episode])[int(cause["turn"])].draw().shapes
        assert cause["turn"] == row.first_wrong_probe
        assert cause["marks"] and {*cause["marks"]} <= {getattr(shape, "name", "") for shape in drawn}


def test_a_reply_with_no_answer_is_its_own_cause():
    run = sk.run("board", lambda messages: "Let me think.", [0], progress=False)
    assert sk.diagnose(run)[["cause", "share"]].values.tolist() == [["unparsable", 1]]


@pytest.mark.parametrize("rule", CAUSES)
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
    assert sk.diagnose(run)["cause"].iloc[0] == CAUSES[rule]


@pytest.mark.slow
def test_the_standard_set_tells_wrong_rules_from_luck():
    rules = [rule for rule in WRONG_RULES if rule != "no_flips"]
    agents = [{"name": "mistaken", "rule": rule, "label": rule} for rule in rules]
    run = sk.run("board", [*agents, "random"], range(330), progress=False)
    for rule, wrong in run.answers.query("score == 0 and agent != 'random'").groupby("agent"):
        assert (wrong["error_kind"] == WRONG_RULES[rule]).mean() >= 0.9, rule
    assert sk.diagnose(run).query("agent == 'random' and cause == 'unexplained'")["share"].item() >= 0.9
