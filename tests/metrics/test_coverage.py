"""Seeded simulations of how often each interval holds the truth, and how wide it is.

The slow tests print their worst cases, which docs/validation.md reports.
"""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import spatialkit as sk
from spatialkit.metrics.compare import scenes_needed
from spatialkit.metrics.intervals import SHARE, SIGNED, bounds, correlation, p_value, ratio_interval

LEAST = 0.93
SIZES = (2, 3, 5, 10, 15, 20, 25, 50, 100)
MEANS = (0.02, 0.05, 0.1, 0.3, 0.5, 0.8, 0.98)
slow = pytest.mark.slow


def beta(size):
    return lambda rng, mean, shape: rng.beta(mean * size, (1 - mean) * size, shape)


def collapsing(rng, mean, shape):
    """Smooth, but up to one scene in ten scores 0, as when a map cannot be read."""
    kept = max(0.9, (1 + mean) / 2)
    return beta(15)(rng, mean / kept, shape) * (rng.random(shape) < kept)


LAWS = {
    "0/1": lambda rng, mean, shape: (rng.random(shape) < mean) * 1.0,
    "smooth": beta(20),
    "skewed": beta(3),
    "very skewed": beta(1),
    "clustered": lambda rng, mean, shape: rng.binomial(4, beta(2)(rng, mean, shape)) / 4,
    "collapsing": collapsing,
}


def covered(low, high, truth):
    """A missing interval claims nothing."""
    return 1 - np.mean((np.asarray(low) > truth + 1e-9) | (np.asarray(high) < truth - 1e-9))


def assert_covers(found):
    worst = min(found, key=found.get)
    print(f"worst {found[worst]:.3f} at {worst}; mean {np.mean([*found.values()]):.3f}")
    assert found[worst] >= LEAST, worst


def test_scores_of_0_and_1_get_clopper_and_pearsons_interval():
    for scenes in (2, 10, 25, 100):
        for right in (0, 1, scenes // 3, scenes):
            exact = stats.binomtest(right, scenes).proportion_ci()
            assert bounds((np.arange(scenes) < right) * 1.0) == pytest.approx((exact.low, exact.high))


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize(("sizes", "trials"), [((3, 50), 600), pytest.param(SIZES, 3000, marks=slow)])
def test_means_and_paired_differences_are_covered(law, sizes, trials):
    rng, found = np.random.default_rng(0), {}
    for scenes in sizes:
        for mean in MEANS:
            a, same, lower = (LAWS[law](rng, m, (trials, scenes)) for m in (mean, mean, 0.7 * mean))
            found[law, scenes, mean, "mean"] = covered(*bounds(a), mean)
            found[law, scenes, mean, "alike"] = covered(*bounds(a - same, SIGNED), 0)
            found[law, scenes, mean, "unlike"] = covered(*bounds(a - lower, SIGNED), 0.3 * mean)
    assert_covers(found)


@pytest.mark.parametrize("scenes", [25, 100])
def test_from_25_scenes_intervals_are_little_wider_than_students(scenes):
    rng, ratios = np.random.default_rng(1), {}
    for law in ("0/1", "smooth", "clustered"):
        for mean in (0.3, 0.5, 0.8):
            a, b = LAWS[law](rng, mean, (2, 300, scenes))
            for values, span in ((a, SHARE), (a - b, SIGNED)):
                low, high = bounds(values, span)
                students = 2 * stats.t.ppf(0.975, scenes - 1) * values.std() / scenes**0.5
                ratios[law, mean, span] = np.median(high - low) / students
    print(f"width at {scenes} scenes: {min(ratios.values()):.2f} to {max(ratios.values()):.2f} of Student's")
    # Smooth scores off the middle must leave room for the 11% of 0s or 1s that 25 scenes can miss.
    assert all(ratios.pop(("smooth", mean, SHARE)) < 1.9 for mean in (0.3, 0.8))
    assert max(ratios.values()) < 1.5 and np.median([*ratios.values()]) < 1.2


def test_amounts_with_no_limit_are_covered_or_have_no_interval():
    rng, amount = np.random.default_rng(2), (0, np.inf)
    assert (
        np.isnan(bounds(rng.lognormal(size=9), amount)).all() and np.isnan(bounds(np.ones(30), amount)).all()
    )
    assert_covers(
        {n: covered(*bounds(rng.lognormal(size=(1000, n)), amount), np.e**0.5) for n in (10, 25, 100)}
    )


def test_p_agrees_with_the_interval():
    for values in np.random.default_rng(3).normal(0.04, 0.1, (100, 30)):
        low, high = bounds(values, SIGNED)
        assert (p_value(values, SIGNED) < 0.05) == (low > 0 or high < 0)
    assert p_value(np.zeros(30), SIGNED) == 1


@pytest.mark.parametrize(("spread", "effect"), [(0.1, 0.03), (0.2, 0.03), (0.15, 0.08)])
def test_the_scenes_needed_show_the_effect_four_times_in_five(spread, effect):
    rng = np.random.default_rng(4)
    pilots = rng.normal(0, spread, (15, 40))
    scenes = int(np.median([scenes_needed(pilot, SIGNED, effect) for pilot in pilots]))
    low, _ = bounds(rng.normal(effect, spread, (1000, scenes)), SIGNED)
    assert np.mean(low > 0) == pytest.approx(0.8, abs=0.07)


@slow
def test_ratios_are_covered():
    rng, found = np.random.default_rng(5), {}
    for scenes in (2, 5, 10, 25, 100):
        for mean in (0.02, 0.3, 0.8):
            wholes = rng.exponential(size=(500, scenes)) * (rng.random((500, scenes)) < 0.7)
            for law in ("0/1", "skewed"):
                parts = wholes * LAWS[law](rng, mean, wholes.shape)
                _, low, high, _ = np.array([*map(ratio_interval, parts, wholes)]).T
                found[law, scenes, mean] = covered(low, high, mean)
    assert_covers(found)


@slow
def test_correlations_are_covered():
    rng, found = np.random.default_rng(6), {}
    shapes = {
        "normal": lambda z: z,
        "skewed": lambda z: stats.norm.cdf(z) ** 0.25,
        "0/1": lambda z: 1.0 * (z > 0.8),
    }
    for name, shape in shapes.items():
        for rho in (0, 0.6, 0.9):
            a, b = rng.normal(size=(2, 1000, 100))
            x, y = shape(a), shape(rho * a + (1 - rho**2) ** 0.5 * b)
            truth = np.corrcoef(x.ravel(), y.ravel())[0, 1]
            for scenes in (5, 10, 25, 100):
                _, low, high, _ = np.array([*map(correlation, x[:, :scenes], y[:, :scenes])]).T
                found[name, rho, scenes] = covered(low, high, truth)
    assert_covers(found)


@slow
@pytest.mark.parametrize("together", [False, True], ids=["lost apart", "lost together"])
def test_survival_is_covered(together):
    """Six beliefs a scene begin at different turns, and episodes end at different turns."""
    rng, found, trials = np.random.default_rng(7), {}, 300
    for scenes in (2, 5, 10, 25, 100):
        for drift in (0.01, 0.1, 0.4):
            scene, entity, turn = np.indices((trials * scenes, 6, 10)).reshape(3, -1)
            first = rng.integers(0, 4, (trials * scenes, 6))[scene, entity]
            lifetime = rng.geometric(drift, (trials * scenes, 6))[scene, 0 if together else entity]
            table = pd.DataFrame({"episode": scene, "scene_id": scene, "entity": entity, "turn": turn})
            table = table.assign(phase=0, trial=scene // scenes, position_ok=turn - first < lifetime)
            kept = (turn >= first) & (turn < rng.integers(5, 11, trials * scenes)[scene])
            curves = sk.stability_curve(table[kept], "trial", attribute="position")
            for lag in (1, 3, 5, 7):
                at = curves[curves["lag"] == lag]
                misses = len(at) * (1 - covered(at["low"], at["high"], (1 - drift) ** lag)) if len(at) else 0
                found[scenes, drift, lag] = 1 - misses / trials
    assert_covers(found)
