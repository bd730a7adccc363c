"""The board's problems and prompts at each level never change, or stored episodes would not resume."""

import pytest

import spatialkit as sk
from spatialkit.core.seeding import content_hash
from tests.protocols.test_snapshots import assert_pinned, prompts


@pytest.mark.parametrize("level", range(1, 6))
def test_board_level(level):
    episodes = list(sk.run("board", "oracle", range(3), level=level, progress=False))
    scenes = (f"seed {each.header.seed}: {content_hash(each.header.setup)}\n" for each in episodes)
    assert_pinned(f"board-level{level}", f"{prompts([episodes[level % 3]])}=== scenes\n{''.join(scenes)}")


def test_board_probes_with_trays_and_flips():
    given = {
        "level": 3,
        "actions": 14,
        "probe_every": 14,
        "queries": "relative_orientation",
        "screened": False,
    }
    assert_pinned("board-level3-probed", prompts(sk.run("board", "oracle", [0], progress=False, **given)))
