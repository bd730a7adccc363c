"""Figures of the small models' run, whose long labels and mixed suites scripted runs lack."""

import shutil

import pytest

import spatialkit as sk
from spatialkit.suites.rooms.figures.longer import exploring_longer
from spatialkit.viz.figures.bundled import bundled
from spatialkit.viz.figures.selection import NoData, Selection
from spatialkit.viz.figures.stability import stability
from spatialkit.viz.figures.text import wrapped


@pytest.fixture(scope="module")
def small_models(tmp_path_factory):
    return sk.load(shutil.copytree(bundled("data") / "small-models", tmp_path_factory.mktemp("real") / "run"))


def test_a_long_option_is_not_broken_inside_a_name():
    lines = wrapped("360M, size=3, action_kinds=particle_move,particle_rotate", 22).splitlines()
    assert lines == ["360M, size=3,", "action_kinds=", "particle_move,", "particle_rotate"]


def test_unread_probes_are_counted_for_each_suite(small_models):
    words = " ".join(stability(Selection(small_models)).notes)
    assert "360M in board 1%" in words and "135M in rooms 100%" in words and "ideal observer" not in words


def test_one_probed_turn_gives_no_best_length(small_models):
    with pytest.raises(NoData, match="only one turn"):
        exploring_longer(Selection(small_models))
