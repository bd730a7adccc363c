import math

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import spatialkit as sk
from tests.metrics.test_coverage import assert_covers, covered


def ladder(chances, scenes=30, agents=1, smooth=False, floor=0.0):
    """Scores whose mean, scaled between floor and 1, is as given at each level."""
    rng = np.random.default_rng(scenes)
    agent, level, scene = np.indices((agents, len(chances), scenes)).reshape(3, -1)
    mean = floor + (1 - floor) * np.asarray(chances, float)[level]
    score = rng.binomial(27, mean) / 27 if smooth else rng.binomial(1, mean)
    return pd.DataFrame({"agent": agent, "level": level, "scene_id": scene, "score": score, "floor": floor})


def found(table, **options):
    return tuple(sk.breaking_point(table, **options).loc[0, ["point", "low", "high"]])


def test_a_sudden_fall_lies_somewhere_between_two_levels():
    point, low, high = found(ladder([1, 1, 1, 0, 0, 0]))
    assert point == 2.5 and 2 <= low < 2.1 and 2.9 < high <= 3
    assert list(sk.breaking_point(ladder([1, 0]))) == [
        "agent",
        "point",
        "low",
        "high",
        "scenes",
        "rises_again",
        "unscored",
    ]


def test_nothing_is_extrapolated():
    assert found(ladder([1, 1, 0.9])) == (math.inf, 2, math.inf)
    assert found(ladder([0.1, 0, 0])) == (-math.inf, -math.inf, 0)
    assert found(ladder([1, 0], scenes=2)) == found(ladder([1, 0], scenes=1)) == (0.5, -math.inf, math.inf)


def test_the_first_crossing_is_reported_even_if_the_scores_rise_again():
    row = sk.breaking_point(ladder([0.9, 0.2, 0.2, 0.8, 0.7, 0.7], smooth=True)).iloc[0]
    assert 0.4 < row["low"] < row["point"] < row["high"] < 0.7 and row["rises_again"]
    assert not sk.breaking_point(ladder([1, 0, 0])).iloc[0]["rises_again"]


@pytest.mark.parametrize("finished", [0, 4])
def test_errors_on_hard_problems_do_not_pass_for_never_breaking(finished):
    table = ladder([1, 1, 1], scenes=22)
    failed = (table["level"] == 2) & (table["scene_id"] >= finished)
    row = sk.breaking_point(table.assign(status=np.where(failed, "error", "done"))).iloc[0]
    assert math.isnan(row["point"]) and 1 <= row["low"] < 2 and row["high"] == math.inf
    assert row["unscored"] == 22 - finished


def test_the_score_is_scaled_between_floor_and_ceiling():
    table = ladder([1, 1, 0, 0]).assign(floor=0.6, ceiling=0.8)
    assert found(table.assign(score=0.6 + 0.2 * table["score"]))[0] == pytest.approx(1.5)
    assert found(table.assign(score=0.6, ceiling=0.6))[0] == -math.inf


def test_a_dial_with_many_values_is_binned():
    rng = np.random.default_rng(0)
    lengths = rng.integers(1, 200, 800)
    table = pd.DataFrame(
        {"n": lengths, "scene_id": range(800), "score": rng.binomial(1, expit(6 - lengths / 20))}
    )
    point, low, high = found(table, dial="n")
    assert 90 < low < 120 < high < 150 and point == pytest.approx(120, abs=10)


def test_a_dial_that_cannot_be_fitted_is_refused():
    for dial, message in (("levl", "Did you mean 'level'"), ("floor", "two values"), ("task", "numbers")):
        with pytest.raises(sk.InputError, match=message):
            sk.breaking_point(ladder([1, 0]).assign(task="a"), dial)


def test_an_agent_that_skips_actions_breaks_on_longer_problems():
    agents = ["oracle", {"name": "forgetful", "skip": 0.15}]
    run = sk.run("board", agents, range(22), vary={"actions": [5, 80]}, progress=False)
    forgetful, oracle = sk.breaking_point(run.episodes, "n_actions").itertuples()
    assert 5 < forgetful.point < 80 and (oracle.point, oracle.low) == (math.inf, 80)


@pytest.mark.slow
@pytest.mark.parametrize("smooth", [False, True], ids=["0/1", "smooth"])
def test_planted_thresholds_are_recovered_and_covered(smooth):
    coverage, errors = {}, []
    for scenes in (3, 25, 100):
        for planted, slope in ((0.6, 1), (2.3, 2), (3, 1), (3.7, 8)):
            chances = expit(slope * (planted - np.arange(6)))
            fits = sk.breaking_point(ladder(chances, scenes, 120, smooth, floor=0.12))
            coverage[scenes, planted] = covered(fits["low"], fits["high"], planted)
            errors += [np.median(abs(fits["point"] - planted))] * (scenes == 25)
    print(f"median error at 25 scenes: at most {max(errors):.2f} levels")
    assert_covers(coverage)
    assert max(errors) < 0.4
