import os
from pathlib import Path

import pytest


def lacking(what):
    """Skip on a user's machine, but fail in CI, where everything must be installed."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(what)


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        cache = tmp_path_factory.mktemp("cache")
        patch.setattr("spatialkit.results.sources.user_cache_path", lambda name: cache)
        yield


@pytest.fixture(scope="session")
def reference():
    """The folder of the Theory of Space authors' data."""
    folder = os.environ.get("SPATIALKIT_REFERENCE")
    if not folder or not Path(folder).is_dir():
        lacking("set SPATIALKIT_REFERENCE to the folder of reference data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def gl():
    from spatialkit.core.errors import SpatialkitError
    from spatialkit.core.gl import require_gl

    try:
        require_gl()
    except SpatialkitError as error:
        lacking(str(error))
