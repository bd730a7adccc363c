from functools import cache

import pytest

from tests.viz.samples import sample


@pytest.fixture(scope="session")
def _samples(tmp_path_factory):
    return cache(lambda suite: sample(suite, tmp_path_factory.mktemp(suite)))


@pytest.fixture
def run_of(_samples, request):
    """`run_of(suite)` is that suite's sample run."""

    def run_of(suite):
        if suite == "tabletop":
            request.getfixturevalue("gl")
        return _samples(suite)

    return run_of
