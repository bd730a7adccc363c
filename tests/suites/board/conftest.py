import pytest


@pytest.fixture
def example():
    return {
        "size": 4,
        "board": {"position": [0, 0], "facing": "north"},
        "particles": {"A": {"position": [1.5, 0.5], "facing": "east"}},
        "actions": [
            {"who": "A", "move": "forward"},
            {"who": "board", "rotate": 90},
            {"who": "board", "move": "forward"},
        ],
        "query": {"kind": "location", "of": "A"},
    }
