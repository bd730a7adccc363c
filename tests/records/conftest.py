from tests.agents.conftest import bare_environment  # noqa: F401
from tests.support.fixtures import parrot, scripted, server  # noqa: F401
