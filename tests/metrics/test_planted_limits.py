"""`adapt` beside an even spread, on agents whose limits are known."""

import numpy as np
import pytest

from tests.support.planted_limits import KINDS, RANGES, Planted, adaptively, evenly, found

EPISODES = 32


def root_mean_square(errors):
    return np.sqrt(np.mean(np.square(errors)))


@pytest.mark.slow
@pytest.mark.parametrize("values", RANGES.values(), ids=RANGES)
def test_adapt_covers_the_limit_and_is_as_exact_as_twice_the_episodes_spread_evenly(values):
    covered, adapted, spread = [], [], []
    for number, kind in enumerate(KINDS):
        for trial in range(20):
            agent = Planted(kind, values, np.random.default_rng([20270102, number, trial]))
            point, low, high = found(adaptively(agent, EPISODES))
            covered.append(low <= agent.limit <= high)
            adapted.append(agent.error(point))
            spread.append(agent.error(found(evenly(agent, 2 * EPISODES), by_curve=False)[0]))
    print(f"{np.mean(covered):.3f} {root_mean_square(adapted):.3f} {root_mean_square(spread):.3f}")
    assert np.mean(covered) >= 0.93
    assert root_mean_square(adapted) <= root_mean_square(spread)


@pytest.mark.parametrize("values", RANGES.values(), ids=RANGES)
def test_a_sudden_limit_is_found_to_within_a_step(values):
    agent = Planted("sudden", values, np.random.default_rng(0))
    point, low, high = found(adaptively(agent, EPISODES))
    assert low <= agent.limit <= high
    assert abs(np.searchsorted(values, point) - np.searchsorted(values, agent.limit)) <= 1
