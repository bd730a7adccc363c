"""What the tutorial says of each cell's output is so."""

import contextlib
import math
import shutil
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pytest

from spatialkit.viz.episodes import frames_of

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def tutorial(tmp_path_factory):
    """The notebook's variables, after all its cells have run."""
    folder, names = tmp_path_factory.mktemp("tutorial"), {}
    shutil.copytree(ROOT / "data", folder / "data")
    with contextlib.chdir(folder):
        for cell in nbformat.read(ROOT / "notebooks" / "tutorial.ipynb", 4).cells:
            if cell.cell_type == "code":
                exec(cell.source, names)
    return SimpleNamespace(**names)


def test_no_score_is_above_its_floor(tutorial):
    assert (tutorial.summary["low"] < tutorial.summary["floor"]).all()
    assert tutorial.summary.query("actions == 0")["floor"].tolist() == [1, 1]


def test_the_first_cause_is_not_looking_and_the_example_has_mistakes_to_step_to(tutorial):
    assert tutorial.causes["cause"].tolist()[:2] == ["never saw what was asked about", "unparsable"]
    assert tutorial.causes["share"].round(1).tolist()[:2] == [0.5, 0.4]
    frames = frames_of(tutorial.example["rooms-model-played-quickly-level=3-seed7121"])
    assert sum(bool(frame.went_wrong) for frame in frames) > 1


def test_the_planted_rates_are_recovered(tutorial):
    rates = tutorial.planted.groupby("agent").first()
    for agent, slip, drift in ("slips", 0.2, 0), ("drifts", 0, 0.1):
        row = rates.loc[agent]
        assert row.slip_low <= slip <= row.slip_high and row.drift_low <= drift <= row.drift_high


def test_the_real_model_drifts_because_it_keeps_its_answer(tutorial):
    rates = tutorial.real.groupby("agent").first()
    assert rates.index.tolist() == ["360M", "360M+fewshot"]
    assert rates[["slip", "drift"]].round(1).to_numpy().tolist() == [[0.3, 0.2], [0.3, 0.2]]
    assert (rates[["slip_low", "drift_low"]] > 0).all(axis=None)
    assert tutorial.kept.round(2).tolist() == [0.87, 0.87]
    assert round(tutorial.beliefs["facing_ok"].mean(), 2) == 0.31


def test_the_examples_help_only_where_nothing_moves(tutorial):
    still, *moving = tutorial.gain.itertuples()
    assert (still.actions, round(still.difference, 2)) == (0, 0.72) and still.p < 0.001
    assert len(moving) == 3 and all(row.low < 0 < row.high for row in moving)


def test_the_limit_lies_below_one_action(tutorial):
    plain, shown = tutorial.limits.itertuples()
    assert plain.point == -math.inf and 0 < shown.low < shown.high < 1
