import pytest

import spatialkit as sk
from tests.viz.figures.support import AWKWARD, SMALL, play


@pytest.fixture(scope="session")
def rooms(tmp_path_factory):
    """Active, with a revision phase. The callable never manages a valid turn."""
    forgetful = {"name": "forgetful", "position_drift": 0.1, "inertia": 0.5}
    agents = [forgetful, {"name": lambda messages: "Term()", "label": AWKWARD}]
    with pytest.warns(UserWarning, match="unparsable"):
        return play(tmp_path_factory, "rooms", agents, range(5), revision=True, probes="global", **SMALL)


@pytest.fixture(scope="session")
def passive(tmp_path_factory):
    """It shares three of its scenes with `rooms`."""
    forgetful = {"name": "forgetful", "position_drift": 0.1, "inertia": 0.5}
    return play(tmp_path_factory, "rooms", [forgetful], range(2, 6), mode="passive", probes=[], **SMALL)


@pytest.fixture(scope="session")
def both_modes(rooms, passive):
    return sk.load(*rooms.folders, *passive.folders)


@pytest.fixture(scope="session")
def worlds(gl, tmp_path_factory):
    """A stand-in for a model, in both worlds and both modes."""
    vary = {"world": ["text", "vision"], "mode": ["active", "passive"]}
    agent = {"name": lambda messages: "FINAL ANSWER: Term()", "label": "m"}
    with pytest.warns(UserWarning, match="unparsable"):
        return play(tmp_path_factory, "rooms", agent, range(2), probes=[], image_size=128, vary=vary, **SMALL)


@pytest.fixture(scope="session")
def sizes(tmp_path_factory):
    return play(tmp_path_factory, "rooms", "blind", range(2), questions=1, probes=[], vary={"rooms": [2, 3]})


@pytest.fixture(scope="session")
def board(tmp_path_factory):
    return play(tmp_path_factory, "board", "forgetful", range(11), probe_every=2, vary={"actions": [4, 8]})
