"""The speed of rooms: a turn, scoring a map, and whole episodes as scenes grow.

Turns and maps are those of the reference walks, in the folder that SPATIALKIT_REFERENCE names.
"""

import json
import os
import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import mean

import spatialkit as sk
from benchmarks.measure import cpu_seconds, report


def walks(folder: Path) -> tuple[float, ...]:
    turns, maps = [], []
    for path in sorted(folder.glob("*.json")):
        data = json.loads(path.read_text())
        env = sk.make("rooms", scene=data["scene"])
        for walk in data["walks"]:
            env.reset(seed=0)
            turns += [cpu_seconds(partial(env.step, turn["actions"])) for turn in walk]
        replies = [json.dumps(scored["map"]) for scored in data["maps"]]
        maps += [cpu_seconds(partial(sk.score_map, reply, data["scene"])) for reply in replies]
    return mean(turns), max(turns), mean(maps)


def in_a_fresh_process(work, argument):
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as fresh:
        return fresh.submit(work, argument).result()


def episode(rooms: tuple[int, int]) -> tuple[float, float, int]:
    """CPU seconds, peak megabytes and turns, in a process that has only loaded its libraries."""
    sk.run("board", agents="blind", seeds=[0], progress=False).summary()
    with tempfile.TemporaryDirectory() as out:
        options = {"preset": "grid", "rooms": rooms, "objects_per_room": 8, "out": out, "progress": False}
        rows = []
        seconds = cpu_seconds(
            lambda: rows.append(sk.run("rooms", agents="strategist", seeds=[0], **options).episodes)
        )
    row = rows[0].iloc[0]
    assert row["unseen_objects"] == 0 and row["ceiling"] > 0
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak / (2**20 if sys.platform == "darwin" else 2**10), int(row["turns"])


if __name__ == "__main__":
    if reference := os.environ.get("SPATIALKIT_REFERENCE"):
        # Like C, these are the fastest of eight runs, each with cold caches.
        runs = [in_a_fresh_process(walks, Path(reference) / "walks") for _ in range(8)]
        turn, slowest, scoring = map(min, zip(*runs, strict=True))
        report("a turn with information gain, mean", turn, 1 / 4000)
        report("the slowest of those turns", slowest, 1 / 80)
        report("a map read from text and scored, with its scene checked, mean", scoring, 1 / 2500)
    else:
        print("Turns and maps are skipped: set SPATIALKIT_REFERENCE.")
    for side in 2, 3, 4, 6, 8:
        seconds, megabytes, turns = min(in_a_fresh_process(episode, (side, side)) for _ in range(3))
        what = f"{side}x{side} rooms, {8 * side**2} objects, {turns} turns, {megabytes:.0f} MB"
        report(what, seconds, 10 if side == 4 else None)
