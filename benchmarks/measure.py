"""Timing in units of C, the CPU time of a fixed loop, so that targets hold on any machine."""

import time
from collections.abc import Callable
from functools import cache


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


@cache
def unit() -> float:
    """C, as the fastest of eight runs, so that a slow spell of the machine does not flatter a result."""
    return min(cpu_seconds(lambda: sum(i * i for i in range(10**7))) for _ in range(8))


def in_units(seconds: float) -> str:
    ratio = seconds / unit()
    return f"{ratio:.2f}C" if ratio >= 0.5 else f"C/{1 / ratio:.0f}"


def report(what: str, seconds: float, target: float | None = None) -> None:
    """Print one measurement, beside its target as a multiple of C."""
    line = f"{what:<58} {seconds * 1000:>10.3f} ms  {in_units(seconds):>8}"
    if target is not None:
        verdict = "met" if seconds <= target * unit() else "MISSED"
        line += f"  target {in_units(target * unit()):>7}  {verdict}"
    print(line, flush=True)
