import pytest


@pytest.fixture
def two_rooms():
    """Room 1 is x 1-4 and room 2 is x 6-9, both y 1-7, with the door at (5, 3)."""
    mask = [[0] + [0 if x in (0, 5, 10) else 1 + (x > 5)] * 7 + [0] for x in range(11)]
    mask[5][3] = 100
    return {
        "mask": mask,
        "objects": [
            {"name": "chair", "position": [2, 5], "facing": "south", "room": 1},
            {"name": "red chair", "position": [4, 6], "facing": "west", "room": 1},
            {"name": "vase", "position": [1, 1], "facing": None, "room": 1},
            {"name": "desk lamp", "position": [8, 3], "facing": "west", "room": 2},
            {"name": "plant", "position": [9, 7], "facing": None, "room": 2},
        ],
        "doors": [{"name": "blue door", "position": [5, 3], "rooms": [1, 2]}],
        "agent": {"position": [2, 3], "facing": "north"},
    }
