import pytest

from tests.agents.conftest import bare_environment  # noqa: F401
from tests.runs.support import Parrot, run
from tests.support.server import ModelServer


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
