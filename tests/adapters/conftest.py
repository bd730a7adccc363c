from tests.agents.conftest import bare_environment  # noqa: F401
