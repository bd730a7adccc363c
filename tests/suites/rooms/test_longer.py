"""Questions asked on the way, and the best length of an exploration."""

import numpy as np
import pandas as pd
import pytest

import spatialkit as sk
from spatialkit.suites.rooms.figures.longer import best_length
from spatialkit.suites.rooms.suite import SUITE
from tests.support.rooms import play, rows

SMALL = {"probes": [], "tasks": ["direction", "alloc.map"], "questions": 2}


def test_questions_on_the_way_change_nothing_else():
    plain, asked = play("forgetful", **SMALL), play("forgetful", ask_every=4, **SMALL)
    for key, call in plain.calls.items():
        assert asked.calls[key].conversation.digest == call.conversation.digest
    assert "interim/4/3" in asked.calls
    one, other = SUITE.rows(plain), SUITE.rows(asked)
    assert (one.episode, one.answers) == (other.episode, other.answers)
    assert other.turns[-1]["question_score"] == one.episode["score"]


def test_the_score_on_the_way_is_that_of_an_exploration_cut_short():
    turns = rows("forgetful", ask_every=4, max_turns=10, revision=True, **SMALL).turns
    scores = {row["turn"]: row["question_score"] for row in turns if row["question_score"] is not None}
    assert scores == {n: rows("forgetful", max_turns=n, **SMALL).episode["score"] for n in (4, 8, 10)}


@pytest.mark.parametrize("other", [{"mode": "passive"}, {"scaffold": "own_map"}, {"questions": 0}])
def test_it_is_refused_where_it_has_no_meaning(other):
    with pytest.raises(sk.InputError, match="ask_every"):
        SUITE.options({"ask_every": 2, **other})


@pytest.mark.parametrize("scenes", [10, 25, 100])
@pytest.mark.parametrize(("best", "slope"), [(20, 0.0001), (2, 0.002), (8, 0.03)])
def test_the_interval_of_the_best_length_covers_it(scenes, best, slope):
    rng, lengths, covered, widths = np.random.default_rng(scenes), np.arange(2, 21, 2), [], []
    for _ in range(300):
        chances = 0.8 - slope * np.abs(lengths - best) + rng.uniform(-0.15, 0.15, (scenes, 1))
        _, low, high, _ = best_length(pd.DataFrame(rng.binomial(9, chances) / 9, columns=lengths))
        covered.append(low <= best <= high)
        widths.append(high - low)
    print(f"{scenes} scenes, slope {slope}: {np.mean(covered):.3f}")
    assert np.mean(covered) >= 0.93
    assert np.median(widths) <= 4 or slope * scenes < 3


def test_unfinished_episodes_widen_the_interval_of_the_best_length():
    scores = pd.DataFrame([[0.5, 0.6]] * 10, columns=[2, 4])
    assert best_length(scores)[:3] == (4, 4, 4) and best_length(scores, unscored=2)[:3] == (4, 2, 4)


def test_the_figure_finds_that_a_forgetful_agent_should_stop_early():
    agent = {"name": "forgetful", "position_drift": 0.15}
    run = sk.run("rooms", agent, range(3), ask_every=4, progress=False, **SMALL)
    table = sk.plot.paper_figure("exploring_longer", run).table.set_index("measure")
    assert table.loc["question_score", "value"].iloc[-1] == pytest.approx(run.episodes["score"].mean())
    assert table.loc["best_question_score", "value"] < 16
    assert pd.isna(table.loc["best_question_score", "low"])
