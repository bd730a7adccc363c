"""Timing in units of C, the CPU time of a fixed loop, so that targets hold on any machine."""

import resource
import time
from collections.abc import Callable
from functools import cache
from typing import NamedTuple


class Timing(NamedTuple):
    """Seconds of CPU time, with that of any processes that the work started, and seconds of wall time."""

    cpu: float
    wall: float


def _cpu_clock() -> float:
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def timed(work: Callable[[], object]) -> Timing:
    cpu, wall = _cpu_clock(), time.perf_counter()
    work()
    return Timing(_cpu_clock() - cpu, time.perf_counter() - wall)


def cpu_seconds(work: Callable[[], object]) -> float:
    return timed(work).cpu


def one_unit() -> float:
    return cpu_seconds(lambda: sum(i * i for i in range(10**7)))


@cache
def unit() -> float:
    """C, as the fastest of eight runs, so that a slow spell of the machine does not flatter a result."""
    return min(one_unit() for _ in range(8))


def in_units(ratio: float) -> str:
    return f"{ratio:.3g}C" if ratio >= 0.5 else f"C/{float(f'{1 / ratio:.2g}'):,.10g}"


def report(what: str, seconds: float, target: float | None = None) -> None:
    """Print one measurement, beside its target as a multiple of C."""
    line = f"{what:<58} {seconds * 1000:>10.3f} ms  {in_units(seconds / unit()):>8}"
    if target is not None:
        verdict = "met" if seconds <= target * unit() else "MISSED"
        line += f"  target {in_units(target):>7}  {verdict}"
    print(line, flush=True)
