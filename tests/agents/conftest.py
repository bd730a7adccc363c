import pytest

from spatialkit.agents.models.providers import PROVIDERS
from spatialkit.agents.prices import PRICES_VARIABLE
from tests.support.server import ModelServer


@pytest.fixture(autouse=True)
def bare_environment(monkeypatch, tmp_path):
    """None of the developer's keys, addresses or prices."""
    for provider in PROVIDERS.values():
        for name in filter(None, (provider.key_variable, provider.address_variable)):
            monkeypatch.delenv(name, raising=False)
    monkeypatch.delenv(PRICES_VARIABLE, raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def server():
    with ModelServer(keep=True) as running:
        yield running


@pytest.fixture(params=["openai", "anthropic", "compatible"])
def prefix(request):
    """One for each of the three wire formats."""
    return request.param
