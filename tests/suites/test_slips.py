"""The `slip` of `forgetful`, and the `outcome` of each belief, in both suites that have probes."""

import pytest

import spatialkit as sk

SUITES = {
    "board": ({"skip": 0}, {"actions": 20, "probe_every": 1}),
    "rooms": ({"position_drift": 0, "facing_drift": 0}, {"probes": "global", "questions": 1}),
}


@pytest.mark.parametrize("suite", SUITES)
def test_a_slip_spoils_one_report_and_nothing_remembered(suite, tmp_path):
    sound, options = SUITES[suite]
    agents = [{"name": "forgetful", "label": str(slip), "slip": slip, **sound} for slip in (0, 0.25, 1)]
    run = sk.run(suite, agents, range(3), out=tmp_path, progress=False, **options)
    right = run.beliefs.groupby("agent")[["position_ok", "facing_ok"]].mean()
    assert (right.loc["0"] == 1).all() and (right.loc["1"] == 0).all()
    assert right.loc["0.25"].tolist() == pytest.approx([0.75, 0.75], abs=0.08)
    assert (run.episodes.groupby("seed")["score"].nunique() == 1).all()
    assert set(run.beliefs["outcome"]) == {"answered"}


@pytest.mark.parametrize("suite", SUITES)
def test_a_slip_of_zero_is_not_recorded(suite, tmp_path):
    sk.run(suite, "forgetful", [0], out=tmp_path, progress=False, **SUITES[suite][1])
    [record] = (tmp_path / "episodes").iterdir()
    assert '"slip"' not in record.read_text()
