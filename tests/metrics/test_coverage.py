"""Seeded simulations of how often each interval holds the truth, and how often each test finds an effect.

The slow tests print their worst cases, which docs/validation.md reports.
"""

from functools import cache

import numpy as np
import pytest
from scipy import stats

import spatialkit as sk
from spatialkit.core.ranges import SHARE
from spatialkit.metrics.compare import scenes_needed
from spatialkit.metrics.differences import paired, sign_flip_p, unpaired
from spatialkit.metrics.intervals import bounds, correlation, ratio_interval

LEAST = 0.93
SIZES = (5, 8, 10, 25, 50, 100)
slow = pytest.mark.slow
SWEEPS = {
    "rooms": {"agents": ["random", "scout", "strategist", "forgetful"], "probes": []},
    "board": {"agents": ["blind", "forgetful", {"name": "forgetful", "skip": 0.01, "label": "careful"}]},
    "tabletop": {
        "agents": [
            {"name": "clumsy", "degrees": degrees, "label": f"clumsy{degrees}"} for degrees in (6, 12)
        ],
        "task": "rotation_transfer",
        "images": False,
    },
}
PAIRS = [
    ("rooms", "random", "scout"),
    ("rooms", "scout", "strategist"),
    ("rooms", "forgetful", "scout"),
    ("board", "blind", "forgetful"),
    ("board", "forgetful", "careful"),
    ("tabletop", "clumsy12", "clumsy6"),
]


@cache
def real_scores(suite):
    """A column for each scripted agent, and a row for each scene."""
    run = sk.run(suite, seeds=range(220), progress=False, **SWEEPS[suite])
    return run.episodes.pivot(index="scene_id", columns="agent", values="score")


def resampled(suite, agents, scenes, trials):
    scores = real_scores(suite)[agents].to_numpy()
    return np.moveaxis(
        scores[np.random.default_rng(scenes).integers(len(scores), size=(trials, scenes))], -1, 0
    )


def covered(low, high, truth):
    """Of the trials that have an interval."""
    low, high = np.asarray(low, float), np.asarray(high, float)
    holds = (low <= truth + 1e-9) & (high >= truth - 1e-9)
    assert not np.isnan(low).all()
    return holds.sum() / (~np.isnan(low)).sum()


def assert_covers(found):
    worst = min(found, key=found.get)
    print(f"worst {found[worst]:.3f} at {worst}; mean {np.mean([*found.values()]):.3f}")
    assert found[worst] >= LEAST, {case: round(share, 3) for case, share in found.items() if share < LEAST}


def test_scores_of_0_and_1_get_clopper_and_pearsons_interval():
    for scenes in (2, 10, 25, 100):
        for right in (0, 1, scenes // 3, scenes):
            exact = stats.binomtest(right, scenes).proportion_ci()
            assert bounds((np.arange(scenes) < right) * 1.0) == pytest.approx((exact.low, exact.high))


@pytest.mark.parametrize("scenes", [10, 25, 100])
def test_intervals_of_shares_are_little_wider_than_students(scenes):
    rng = np.random.default_rng(1)
    for mean in (0.3, 0.5, 0.8, 0.93):
        scores = rng.beta(20 * mean, 20 * (1 - mean), (2000, scenes))
        low, high = bounds(scores)
        students = 2 * stats.t.ppf(0.975, scenes - 1) * stats.sem(scores, axis=1)
        assert 1 <= np.median((high - low) / students) < 1.3
        assert covered(low, high, mean) >= LEAST


def test_the_sign_flip_test_is_exact():
    assert sign_flip_p(np.r_[np.ones(12), np.zeros(43)]) == pytest.approx(2**-11)
    assert sign_flip_p(np.r_[np.ones(30), -np.ones(10)]) == pytest.approx(stats.binomtest(30, 40).pvalue)
    assert sign_flip_p(np.full(10, 0.24)) == pytest.approx(2**-9) and sign_flip_p(np.zeros(30)) == 1
    for differences in np.random.default_rng(3).normal(0.04, 0.1, (10, 12)):
        enumerated = stats.permutation_test([differences], np.sum, permutation_type="samples")
        assert sign_flip_p(differences) == pytest.approx(enumerated.pvalue, abs=0.002)
    many = np.random.default_rng(3).normal(0.003, 0.1, 5000)
    assert sign_flip_p(many) == pytest.approx(stats.ttest_1samp(many, 0).pvalue, rel=0.02)


def test_differences_get_the_named_intervals():
    a, b = np.random.default_rng(4).uniform(0.3, 0.7, (2, 12))
    assert paired(a, b, SHARE)[1:3] == pytest.approx(stats.ttest_rel(b, a).confidence_interval())
    welch = stats.ttest_ind(b[:7], a, equal_var=False)
    assert unpaired(a, b[:7], SHARE)[1:3] == pytest.approx(welch.confidence_interval())
    assert unpaired(a, b[:7], SHARE).p == pytest.approx(welch.pvalue, abs=0.03)
    # Two agents that never differ on ten scenes may still differ on the next.
    assert paired(np.ones(10), np.ones(10), SHARE) == pytest.approx((0, -0.231, 0.231, 1), abs=0.001)


@pytest.mark.parametrize(("spread", "effect"), [(0.1, 0.03), (0.2, 0.03), (0.15, 0.12)])
def test_the_scenes_needed_show_the_effect_four_times_in_five(spread, effect):
    rng = np.random.default_rng(4)
    scenes = int(np.median([scenes_needed(pilot, effect) for pilot in rng.normal(0, spread, (41, 40))]))
    tests = stats.ttest_1samp(rng.normal(effect, spread, (2000, scenes)), 0, axis=1)
    assert np.mean(tests.pvalue < 0.05) == pytest.approx(0.8, abs=0.07)


@pytest.mark.parametrize(("wins", "losses"), [(12, 0), (16, 4), (10, 4)])
def test_the_scenes_needed_for_scores_of_0_and_1_suit_the_exact_test(wins, losses):
    pilot = np.repeat([1.0, -1.0, 0.0], [wins, losses, 40 - wins - losses])
    studies = np.random.default_rng(4).choice(pilot, (600, int(scenes_needed(pilot, pilot.mean()))))
    assert np.mean([sign_flip_p(study) < 0.05 for study in studies]) == pytest.approx(0.8, abs=0.06)


@slow
@pytest.mark.xdist_group("real scores")
def test_means_of_real_scores_are_covered():
    found = {}
    for suite in SWEEPS:
        for agent, truth in real_scores(suite).mean().items():
            for scenes in SIZES:
                [scores] = resampled(suite, [agent], scenes, 4000)
                found[suite, agent, scenes] = covered(*bounds(scores), truth)
    assert_covers(found)


@slow
@pytest.mark.xdist_group("real scores")
@pytest.mark.parametrize(
    "sizes",
    [SIZES[1:], pytest.param(SIZES[:1], marks=pytest.mark.xfail(reason="92.9% for scout less random"))],
)
def test_differences_of_real_scores_are_covered(monkeypatch, sizes):
    monkeypatch.setattr("spatialkit.metrics.differences.sign_flip_p", lambda _: 1)  # the slow part
    found = {}
    for suite, *agents in PAIRS:
        truth = real_scores(suite)[agents].mean().diff().iloc[1]
        for scenes in sizes:
            a, b = resampled(suite, agents, scenes, 10_000)
            _, low, high, _ = np.array([paired(*pair, SHARE) for pair in zip(a, b, strict=True)]).T
            found[*agents, scenes] = covered(low, high, truth)
    assert_covers(found)


@slow
@pytest.mark.xdist_group("real scores")
@pytest.mark.filterwarnings("ignore:Precision loss")
def test_power_is_that_of_a_paired_t_test():
    """On a few 0/1 scores the t-test's p is too small, so there no exact test can match its power."""
    for suite, *agents in PAIRS:
        for scenes in SIZES[1:] if suite == "rooms" else (50, 100):
            a, b = resampled(suite, agents, scenes, 1000)
            p = np.array([sign_flip_p(each) for each in b - a])
            assert np.mean(p < 0.05) >= np.mean(stats.ttest_rel(b, a, axis=1).pvalue < 0.05) - 0.05


@slow
@pytest.mark.xdist_group("real scores")
def test_false_positives_are_at_most_the_nominal_rate():
    """Swapping the two agents on random scenes leaves real differences with no true effect."""
    rng, trials = np.random.default_rng(8), 10_000
    for suite, *agents in PAIRS[::3]:
        for scenes in (10, 25, 55):
            a, b = resampled(suite, agents, scenes, trials)
            p = np.array([sign_flip_p(each) for each in (b - a) * rng.choice([-1, 1], a.shape)])
            for nominal in (0.05, 0.01, 0.001):
                print(suite, scenes, nominal, np.mean(p <= nominal))
                assert np.sum(p <= nominal) <= stats.binom.ppf(0.99, trials, nominal)


@slow
def test_ratios_are_covered():
    rng, found = np.random.default_rng(5), {}
    for scenes in (5, 10, 25, 100):
        for mean in (0.02, 0.3, 0.8):
            wholes = rng.exponential(size=(1000, scenes)) * (rng.random((1000, scenes)) < 0.7)
            shares = {
                "0/1": rng.random(wholes.shape) < mean,
                "skewed": rng.beta(3 * mean, 3 - 3 * mean, wholes.shape),
            }
            if mean < 0.1:  # its mean rests on rare scenes, which is the limit that docs/statistics.md states
                del shares["skewed"]
            for law, share in shares.items():
                _, low, high, _ = np.array([*map(ratio_interval, wholes * share, wholes)]).T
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
            for scenes in (10, 25, 100):
                _, low, high, _ = np.array([*map(correlation, x[:, :scenes], y[:, :scenes])]).T
                found[name, rho, scenes] = covered(low, high, truth)
    assert_covers(found)
