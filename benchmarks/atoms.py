"""Making an atoms problem and its picture, at each task's largest size."""

from functools import partial

from benchmarks.measure import cpu_seconds, report
from spatialkit.suites.atoms.problems import problem
from spatialkit.suites.atoms.tasks import TASKS


def draw(task: str, size: int, seed: int) -> bytes:
    return TASKS[task].picture(problem(task, size, seed))


def main() -> None:
    for name, task in TASKS.items():
        size = task.sizes[-1]
        slowest = max(cpu_seconds(partial(draw, name, size, seed)) for seed in range(3))
        report(f"atoms: {name} at size {size}, slowest of 3", slowest, 2)


if __name__ == "__main__":
    main()
