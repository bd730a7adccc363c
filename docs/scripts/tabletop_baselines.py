"""Play the scripted agents on seeds 0-49 of every tabletop task, and print the table in docs/tabletop.md.

Fails unless `oracle` solves every seed, `blind` scores 0 and `random` averages under 0.05 on each task. The run
is kept in the folder given as the argument, and resumes from there.
"""

import sys
import tempfile

import spatialkit as sk

SEEDS = range(50)


def main(out: str) -> None:
    run = sk.run("tabletop", agents=["oracle", "blind", "random"], seeds=SEEDS, images=False, out=out)
    episodes = run.episodes
    print("| Task | `oracle` solved | `oracle` steps, mean (most) | `blind` mean | `random` mean | Errors |")
    print("|---|--:|--:|--:|--:|--:|")
    failed = []
    for task, rows in episodes.groupby("task"):
        oracle, blind, random = (rows[rows.agent == agent] for agent in ("oracle", "blind", "random"))
        solved, errors = (oracle.score == 1).sum(), (rows.status != "done").sum()
        print(
            f"| `{task}` | {solved}/{len(SEEDS)} | {oracle.steps.mean():.1f} ({oracle.steps.max():.0f}) "
            f"| {blind.score.mean():.3f} | {random.score.mean():.3f} | {errors} |"
        )
        if errors or solved < len(SEEDS) or blind.score.max() > 0 or random.score.mean() >= 0.05:
            failed.append(task)
    if failed:
        sys.exit(f"Out of bounds: {', '.join(failed)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1] if len(sys.argv) > 1 else scratch)
