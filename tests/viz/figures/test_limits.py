"""The figures of the atoms suite."""

import math

import numpy as np
import pytest

import spatialkit as sk
from spatialkit.viz.figures.selection import NoData
from tests.viz.figures.support import chart, play, row

TASKS = {"task": ["on_their_left", "joined_views"]}


@pytest.fixture(scope="module")
def adaptive(tmp_path_factory):
    agents = [{"name": "limited", "limit": 8, "label": "eight"}, "oracle"]
    return play(tmp_path_factory, "atoms", agents, range(16), adapt="size", world="text", vary=TASKS)


def test_the_limits_are_those_of_breaking_point(adaptive):
    table = chart("atoms_limits", adaptive).table
    expected = sk.breaking_point(adaptive.episodes, "size")
    assert len(table) == len(expected) == 4
    for limit in expected.itertuples():
        found = row(table, agent=limit.agent, task=limit.task)
        assert (found.value, found.low, found.high, found.scenes) == (limit.point, limit.low, limit.high, 16)
    beyond = row(table, agent="oracle", task="joined_views")
    assert (beyond.value, beyond.most) == (math.inf, 16)


def test_adaptive_scores_are_given_only_at_each_size_beside_a_falling_curve(adaptive):
    drawn = chart("atoms_against_size", adaptive)
    expected = adaptive.episodes.groupby(["agent", "task", "size"])["score"].mean()
    assert drawn.table.set_index(["agent", "task", "size"])["value"].to_dict() == expected.to_dict()
    assert drawn.table.query("agent == 'oracle'")["fitted"].isna().all()
    curve = drawn.table.query("agent == 'eight' and task == 'on_their_left'")
    limit = row(chart("atoms_limits", adaptive).table, agent="eight", task="on_their_left").value
    assert curve["fitted"].is_monotonic_decreasing
    assert np.interp(limit, curve["size"], curve["fitted"]) == pytest.approx(0.5, abs=0.1)


def test_text_stands_beside_vision_and_an_agent_that_never_scores_is_below_the_sizes(tmp_path_factory):
    agent = {"name": lambda messages: "FINAL ANSWER: 99", "label": "wrong"}
    vary = {"world": ["vision", "text"], "level": [0, 1]}
    run = play(tmp_path_factory, "atoms", agent, range(2), task="on_their_left", vary=vary)
    drawn = chart("atoms_limits", run)
    assert len(drawn.figure.axes) == 1 and set(drawn.table["world"]) == {"vision", "text"}
    assert (drawn.table["value"] == -math.inf).all() and (drawn.table["least"] == 3).all()
    assert chart("atoms_against_size", run).table["series"].nunique() == 2


@pytest.mark.parametrize("name", ["atoms_limits", "atoms_against_size"])
def test_one_size_gives_no_figure(name, tmp_path_factory):
    run = play(tmp_path_factory, "atoms", "blind", range(2), task="on_their_left", world="text")
    with pytest.raises(NoData, match="two values of size"):
        chart(name, run)


def test_coverage_tells_measured_atoms_from_tagged_ones(adaptive):
    table = chart("atom_coverage", adaptive).table
    measured = table[table["measured"]]
    assert set(measured["suite"]) == {"atoms"} and len(measured) == 10 and measured["tagged"].all()
