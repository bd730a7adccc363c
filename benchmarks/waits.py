"""Times the targets and every public name, and writes docs/generated/benchmarks.md.

Give words, such as `forecast`, to time only the rows that hold one of them. The page is then left as it is.
"""

import multiprocessing
import os
import platform
import sys
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

from benchmarks.growth import CASES, ROOT, Case, uncovered
from benchmarks.measure import Timing, in_units, one_unit, timed
from benchmarks.targets import TARGETS, Target
from spatialkit.core.all_cores import cores

PAGE = ROOT / "docs" / "generated" / "benchmarks.md"
MOST_GROWTH = 15  # for ten times the input, with room for noise
_IMPORTED_FIRST = [
    "__main__",
    "benchmarks.targets",
    "spatialkit.suites.rooms.suite",
    "spatialkit.viz.figures.paper",
]
_TEMPLATE = """# Benchmarks

`make benchmarks` writes this page. Times are in units of C, the CPU time of `sum(i*i for i in range(10**7))`,
so that they can be compared between machines. Each figure is one measurement in a fresh process that has
already imported the main libraries, and C is measured just before it. CPU time includes every process that
the work starts, and a command's time includes starting Python. No time goes to a model.

The machine had {cores} cores ({processor}), {system} and Python {python}, and C was {unit:.2f} s.
Its median load was {load:.1f}, of which this benchmark is about 1. A higher load means that the machine was
shared with other work, and that the wall times are longer than on a quiet one.

## Targets

A target marked "wall" is for work that uses several cores. The others are for CPU time.

| Work | CPU time | Wall time | Target | |
|---|--:|--:|--:|---|
{targets}

## Growth

The rows cover every command and every function in the [reference](reference.md), and the benchmark fails
if one is missing. Growth is the CPU time for the larger input over that for the smaller. Above {most}, it is
marked as faster than the input. Each probe of a board problem lists all the actions before it, so the text of
those rows grows a hundredfold.

| Name | Input | Small | Ten times as large | Growth |
|---|---|--:|--:|--:|
{growth}

## Other benchmarks

`python -m benchmarks.sweep` times sweeps against loopback servers and against Inspect, `benchmarks.viewer`
times the viewer in JupyterLab, and `benchmarks.local` times an open model. They print their results.
"""


def _measure(scratch: str, index: int, size: int | None) -> tuple[float, Timing | None]:
    """C, and the time of a case at one size or else of a target."""
    os.chdir(tempfile.mkdtemp(dir=scratch))
    warnings.simplefilter("ignore", UserWarning)
    if size is None:
        return one_unit(), TARGETS[index].measure()
    work = CASES[index].prepare(size)
    return one_unit(), timed(work)


class Bench:
    """Measures each row in fresh processes, so that no cache is warm."""

    def __init__(self, scratch: str) -> None:
        self._scratch, self._context = scratch, multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload(_IMPORTED_FIRST)
        self.units: list[float] = []
        self.loads: list[float] = []

    def _measured(self, index: int, size: int | None) -> tuple[float, Timing | None]:
        with ProcessPoolExecutor(1, mp_context=self._context) as fresh:
            unit, timing = fresh.submit(_measure, self._scratch, index, size).result()
        self.units.append(unit)
        self.loads.append(os.getloadavg()[0])
        return unit, timing

    def target_row(self, target: Target) -> str:
        unit, timing = self._measured(TARGETS.index(target), None)

        def shown(seconds: float) -> str:
            return f"{seconds:.3g} s" if target.in_seconds else in_units(seconds / unit)

        limit = target.limit if target.in_seconds else target.limit * unit
        aim = shown(limit) + (", wall" if target.wall else "")
        if timing is None:
            return _row(target.what, "", "", aim, "needs the authors' data")
        verdict = "met" if (timing.wall if target.wall else timing.cpu) <= limit else "**missed**"
        return _row(target.what, shown(timing.cpu), shown(timing.wall) if target.wall else "", aim, verdict)

    def growth_row(self, case: Case) -> str:
        names = ", ".join(f"`{name.replace(':', ' ')}`" for name in case.names.split())
        unit, timing = self._measured(CASES.index(case), case.small)
        small = timing.cpu / unit
        if not case.small:
            return _row(names, case.counted, in_units(small), "", "")
        unit, timing = self._measured(CASES.index(case), 10 * case.small)
        large = timing.cpu / unit
        growth = f"{large / small:.1f}" + (", **faster**" if large > MOST_GROWTH * small else "")
        return _row(names, f"{case.small:,} {case.counted}", in_units(small), in_units(large), growth)


def _row(*cells: str) -> str:
    print(row := f"| {' | '.join(cells)} |", flush=True)
    return row


def _processor() -> str:
    if sys.platform == "linux":
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.machine()


def main(words: list[str]) -> None:
    if missing := uncovered():
        sys.exit(f"No case in benchmarks/growth.py times {', '.join(missing)}.")

    def is_chosen(text: str) -> bool:
        return not words or any(word in text for word in words)

    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(scratch)
        targets = [bench.target_row(target) for target in TARGETS if is_chosen(target.what)]
        growth = [bench.growth_row(case) for case in CASES if is_chosen(f"{case.names} {case.counted}")]
    if not words:
        page = _TEMPLATE.format(
            cores=cores(),
            processor=_processor(),
            system=platform.system(),
            python=platform.python_version(),
            unit=median(bench.units),
            load=median(bench.loads),
            most=MOST_GROWTH,
            targets="\n".join(targets),
            growth="\n".join(growth),
        )
        PAGE.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
