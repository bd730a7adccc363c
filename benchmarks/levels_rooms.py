"""The speed of rooms at level 5: a scene, its questions, and a whole episode with its ceilings."""

from functools import partial

import spatialkit as sk
from benchmarks.measure import cpu_seconds, report
from benchmarks.rooms import in_a_fresh_process
from spatialkit.suites.rooms.scenes import scene_of
from spatialkit.suites.rooms.suite import SUITE


def episode(seed: int) -> float:
    """With every probe, in a process that has only loaded its libraries, so finding the floor counts too."""
    sk.run("board", agents="blind", seeds=[0], progress=False).summary()
    rows = []
    seconds = cpu_seconds(
        lambda: rows.append(sk.run("rooms", "strategist", [seed], level=5, progress=False).episodes)
    )
    assert rows[0].iloc[0]["ceiling"] > 0
    return seconds


if __name__ == "__main__":
    options = SUITE.options({"level": 5})
    scenes = [cpu_seconds(partial(scene_of, options, seed)) for seed in range(50)]
    report("a level-5 scene, the slowest of 50", max(scenes), 1)
    SUITE.setup(options, 50)
    setups = [cpu_seconds(partial(SUITE.setup, options, seed)) for seed in range(51, 56)]
    report("a level-5 scene with its 24 questions, mean of 5", sum(setups) / len(setups))
    report("a level-5 episode with ceilings", min(in_a_fresh_process(episode, 0) for _ in range(3)), 10)
