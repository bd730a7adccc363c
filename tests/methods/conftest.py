from tests.agents.conftest import bare_environment, prefix, server  # noqa: F401
