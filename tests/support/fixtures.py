"""Fixtures for the tests that play sweeps."""

import pytest

from tests.support.server import ModelServer
from tests.support.sweeps import Parrot, run


@pytest.fixture(scope="session")
def scripted(tmp_path_factory):
    """Twelve board episodes of five calls each, with a mix of right and wrong answers."""
    return run("forgetful", range(12), tmp_path_factory.mktemp("scripted"))


@pytest.fixture
def parrot(scripted):
    return Parrot(scripted)


@pytest.fixture
def server(parrot):
    with ModelServer(parrot) as running:
        yield running
