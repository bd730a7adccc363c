"""The metrics recover the rates that were planted in the `forgetful` agent."""

import numpy as np
import pandas as pd
import pytest

import spatialkit as sk
from spatialkit.core.seeding import stream
from spatialkit.metrics.intervals import mean_interval
from spatialkit.suites.rooms.suite import SUITE
from tests.support.rooms import rows

RATES = [(0.03, 0.2), (0.1, 0.5), (0.25, 0.8)]  # drift, inertia
LAGS = [2, 5]


def played(drift, inertia, seeds, **options):
    """The beliefs and stale shares of real episodes. Facings drift half as fast as positions."""
    agent = SUITE.baselines["forgetful"](position_drift=drift, facing_drift=drift / 2, inertia=inertia)
    episodes = {
        s: rows(agent, s, probes=["global"], questions=0, revision=True, max_turns=15, **options)
        for s in seeds
    }
    beliefs = [
        row | {"episode": s, "scene_id": s} for s, episode in episodes.items() for row in episode.beliefs
    ]
    stale = [episode.episode["revision_stale"] for episode in episodes.values()]
    return pd.DataFrame(beliefs).assign(probe_every=options.get("probe_every", 1)), stale


def simulated(drift, inertia, seeds):
    """The same process without the rooms, which is fast enough to repeat hundreds of times."""
    rng = stream(seeds[0], "simulation")
    scene, entity, turn = np.indices((len(seeds), 14, 16)).reshape(3, -1)
    first_seen = rng.integers(1, 11, (len(seeds), 14))[scene, entity]
    lifetime = rng.geometric(drift, (len(seeds), 14))[scene, entity]
    table = pd.DataFrame({"episode": scene, "scene_id": scene, "phase": 0, "entity": entity, "turn": turn})
    table["position_ok"] = turn - first_seen < lifetime
    return table[turn >= first_seen], rng.binomial(4, inertia, len(seeds)) / 4


@pytest.mark.parametrize(
    ("drift", "inertia"), [RATES[1], *(pytest.param(*rates, marks=pytest.mark.slow) for rates in RATES[::2])]
)
def test_survival_and_the_stale_share_are_close_to_the_planted_rates(drift, inertia):
    beliefs, stale = played(drift, inertia, range(50))
    curve = sk.stability_curve(beliefs, by=None).set_index(["attribute", "lag"])["survival"]
    for lag in LAGS:
        assert curve["position", lag] == pytest.approx((1 - drift) ** lag, abs=0.05)
        assert curve["facing", lag] == pytest.approx((1 - drift / 2) ** lag, abs=0.05)
        assert curve["exists", lag] == 1
    assert np.mean(stale) == pytest.approx(inertia, abs=0.08)


def test_thinned_probes_give_the_same_curve_at_their_own_lags():
    curve = sk.stability_curve(played(0.1, 0, range(40), probe_every=4)[0], by=None, attribute="position")
    assert curve["lag"].tolist() == [0, 4, 8]
    truth = 0.9 ** curve["lag"]
    assert curve["survival"][1] == pytest.approx(truth[1], abs=0.07)
    assert (curve["low"] <= truth).all() and (truth <= curve["high"]).all()


@pytest.mark.parametrize(
    ("source", "trials"), [(simulated, 100), pytest.param(played, 60, marks=pytest.mark.slow)]
)
def test_the_intervals_cover_the_planted_rates_and_are_narrow(source, trials):
    survival, share, widths = [], [], []
    for trial, (drift, inertia) in enumerate(RATES * trials):
        beliefs, stale = source(drift, inertia, range(25 * trial, 25 * trial + 25))
        curve = sk.stability_curve(beliefs, by=None, attribute="position").set_index("lag")
        survival += [curve["low"][lag] <= (1 - drift) ** lag <= curve["high"][lag] for lag in LAGS]
        widths += list((curve["high"] - curve["low"])[LAGS])
        _, low, high, _ = mean_interval(stale, range(25))
        share.append(low <= inertia <= high)
    print(f"survival {np.mean(survival):.3f}, {np.mean(widths):.3f} wide; stale share {np.mean(share):.3f}")
    assert np.mean(survival) >= 0.93 and np.mean(widths) < 0.15
    assert np.mean(share) == pytest.approx(0.95, abs=0.035)
