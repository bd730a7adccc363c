"""Planted slips, drifts and cut-off probes, in real episodes of rooms and the board."""

import math
from itertools import product

import numpy as np
import pandas as pd
import pytest

import spatialkit as sk
from spatialkit.core.driver import Driver
from spatialkit.core.headers import new_header
from spatialkit.core.messages import Reply
from spatialkit.core.registry import get_suite
from spatialkit.core.seeding import stream
from spatialkit.suites.board.probe import state_text
from spatialkit.suites.board.world import simulate
from tests.metrics.test_coverage import assert_covers, covered

OPTIONS = {
    "rooms": {"probes": ["global"], "questions": 0, "max_turns": 12},
    "board": {"actions": 12, "probe_every": 1},
}


def drifting_on_the_board(request, seed, slip, drift):
    """Skipping actions loses beliefs at no one rate, so this loses each for good with the chance `drift`."""
    asked = request.context
    state = simulate(asked.problem, asked.problem["actions"][: asked.turn])
    is_lost = stream(seed, "lost").random(len(state)) >= (1 - drift) ** asked.turn
    is_wrong = is_lost | (stream(seed, "slips", asked.turn).random(len(state)) < slip)
    poses = zip(state.items(), is_wrong.tolist(), strict=True)
    return state_text({name: pose._replace(x=pose.x + wrong) for (name, pose), wrong in poses}, False)


def beliefs_of(name, seed, slip, drift, cut):
    suite, rng = get_suite(name), stream(seed, "cut off")
    header = new_header(suite, suite.options(OPTIONS[name]), seed, "planted", "scripted")
    forgetful = get_suite("rooms").baselines["forgetful"](slip=slip, position_drift=drift)
    driver = Driver.start(header)
    while request := driver.request:
        if name == "rooms":
            text = forgetful.reply(request, seed, 0)
        else:
            text = drifting_on_the_board(request, seed, slip, drift)
        is_cut = request.kind == "probe" and rng.random() < cut
        driver.answer(request.key, Reply(text, "truncated" if is_cut else "stop"))
    return pd.DataFrame(suite.rows(driver.journal.episode).beliefs).assign(episode=seed, scene_id=seed)


def fits(suite, slip, drift, cut, scenes, trials=1, first_seed=0):
    seeds = range(first_seed, first_seed + scenes * trials)
    table = pd.concat(
        [beliefs_of(suite, seed, slip, drift, cut).assign(trial=seed % trials) for seed in seeds]
    )
    return sk.stability_curve(table, "trial", attribute="position").drop_duplicates("trial")


@pytest.mark.parametrize("suite", OPTIONS)
def test_slips_and_cut_off_probes_are_not_forgetting(suite):
    [slipping] = fits(suite, 0.1, 0, 0, 25).itertuples()
    assert slipping.slip_low < 0.1 < slipping.slip_high and slipping.drift_low == 0
    assert math.isnan(slipping.half_life) and slipping.half_life_high == math.inf
    [cut] = fits(suite, 0, 0, 0.15, 10).itertuples()
    assert (cut.slip, cut.drift) == (0, 0) and math.isnan(cut.half_life) and 0 < cut.drift_high < 0.4
    assert cut.unread == pytest.approx(0.15, abs=0.08)


@pytest.mark.parametrize("suite", OPTIONS)
def test_both_rates_are_recovered_together(suite):
    [fit] = fits(suite, 0.1, 0.05, 0.15, 25).itertuples()
    assert 0 < fit.slip_low < 0.1 < fit.slip_high < 0.2 and 0 < fit.drift_low < 0.05 < fit.drift_high < 0.1
    assert fit.half_life_low < math.log(0.5, 0.95) < fit.half_life_high


def test_retention_lets_compare_tell_two_curves_apart():
    agents = [{"name": "forgetful", "position_drift": drift, "label": str(drift)} for drift in (0, 0.2)]
    run = sk.run("rooms", agents, progress=False, **OPTIONS["rooms"])
    row = sk.compare(run.episodes, "agent", "0", "0.2", value="retention").iloc[0]
    assert (
        row["mean_a"] == 1
        and row["low"] < np.mean([0.8, 0.8**2, 0.8**3]) - 1 < row["high"]
        and row["p"] < 0.01
    )


@pytest.mark.slow
@pytest.mark.parametrize("suite", OPTIONS)
def test_planted_rates_are_covered(suite):
    found, errors, false_half_lives = {}, [], []
    for case, (slip, drift) in enumerate(product((0, 0.1, 0.25), (0, 0.05, 0.15))):
        fit = fits(suite, slip, drift, 0.15, 10, trials=30, first_seed=1000 * (case + 1))
        for name, truth in (("slip", slip), ("drift", drift)):
            found.setdefault(name, []).append(covered(fit[f"{name}_low"], fit[f"{name}_high"], truth))
            errors.append(abs(fit[name].mean() - truth))
        false_half_lives += [] if drift else fit["half_life"].notna().tolist()
    print(suite, found, f"bias at most {max(errors):.3f}; false half-lives {np.mean(false_half_lives):.3f}")
    assert_covers({name: np.mean(shares) for name, shares in found.items()})
    assert max(errors) < 0.025 and np.mean(false_half_lives) < 0.06
