"""The prompts, scenes and questions of the rooms levels never change, as those of level 0 do not."""

import pytest

import spatialkit as sk
from spatialkit.core.seeding import content_hash
from tests.protocols.test_snapshots import ACTS, SHORT, assert_pinned, one_a_line, prompts
from tests.suites.rooms.test_levels import oracle, scene_at

PLAYED = {
    "1": SHORT | {"level": 1, "probes": ["fog"], "revision": True, "max_turns": 4},
    "2": SHORT | {"level": 2, "probes": []},
    "2-passive": ACTS | {"level": 2, "mode": "passive", "probes": ["global"]},
    "5": ACTS | {"level": 5},
    "5-vision": ACTS | {"level": 5, "probes": ["fog"], "world": "vision", "image_size": 128},
}


@pytest.mark.parametrize("name", PLAYED)
def test_prompts(name, request):
    if "world" in PLAYED[name]:
        request.getfixturevalue("gl")
    run = sk.run("rooms", "scout", [0], progress=False, **PLAYED[name])
    assert_pinned(f"rooms-level-{name}", prompts(run))


@pytest.mark.parametrize("level", range(1, 6))
def test_scenes_and_questions(level):
    lines = one_a_line(oracle(level, 0).header.setup)
    for world in "text", "vision":
        lines += [
            f"{world} seed {seed}: {content_hash(scene_at(level, seed, world=world).to_dict())}"
            for seed in (1, 2)
        ]
    assert_pinned(f"scenes-rooms-level-{level}", "\n".join(lines) + "\n")
