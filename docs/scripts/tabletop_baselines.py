"""Play the scripted agents on seeds 0-49 of the tabletop tasks, and print a table of their scores.

Fails unless `oracle` solves every seed, `blind` scores 0 and `random` averages under 0.05 on each task.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import spatialkit as sk
from spatialkit.suites.tabletop.tasks import task_names

SEEDS = range(50)
AGENTS = ("oracle", "blind", "random")


def check(task: str, out: Path, concurrency: int | None) -> bool:
    episodes = sk.run(
        "tabletop",
        agents=AGENTS,
        seeds=SEEDS,
        task=task,
        images=False,
        out=out,
        concurrency=concurrency,
        progress=False,
    ).episodes
    oracle, blind, random = (episodes[episodes.agent == agent] for agent in AGENTS)
    solved, errors = (oracle.score == 1).sum(), (episodes.status != "done").sum()
    print(
        f"| `{task}` | {solved}/{len(SEEDS)} | {oracle.steps.mean():.1f} ({oracle.steps.max():.0f}) "
        f"| {blind.score.mean():.3f} | {random.score.mean():.3f} | {errors} |",
        flush=True,
    )
    return not errors and solved == len(SEEDS) and blind.score.max() == 0 and random.score.mean() < 0.05


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=task_names(), help="by default, all")
    parser.add_argument("--out", help="keep a run for each task here; delete one to measure it again")
    parser.add_argument("--concurrency", type=int, help="1 plays in this process alone")
    arguments = parser.parse_args()
    print("| Task | `oracle` solved | `oracle` steps, mean (most) | `blind` mean | `random` mean | Errors |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(arguments.out or scratch)
        failed = [task for task in arguments.tasks if not check(task, folder / task, arguments.concurrency)]
    if failed:
        sys.exit(f"Out of bounds: {', '.join(failed)}")
