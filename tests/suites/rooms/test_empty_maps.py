"""A map of nothing is a map."""

import pytest

from spatialkit.suites.rooms.probes.maps import read_map
from spatialkit.suites.rooms.world.scene import Scene


@pytest.mark.parametrize(
    ("reply", "parsed"),
    [
        ('{"origin": "agent", "objects": {}}', True),
        ('FINAL ANSWER: {"map": {"origin": [0, 0], "objects": [], "doors": []}}', True),
        ("Nothing is in view: []", True),
        ('{"objects": ["chair"], "doors": []}', False),
        ('{"chair": {}}', False),
        ('{"error": "cannot tell"}', False),
        ("I cannot tell.", False),
    ],
)
def test_an_empty_map_is_told_from_an_unreadable_one(two_rooms, reply, parsed):
    found = read_map(reply, Scene.from_dict(two_rooms), local=True)
    assert (found.parsed, found.places) == (parsed, {})
