"""`spatialkit doctor`: what works on this machine, and how to fix what does not."""

from collections.abc import Iterator
from pathlib import Path

from spatialkit.agents.models.providers import key_status
from spatialkit.core.parts import Finding
from spatialkit.core.registry import get_suite, suite_names


def _findings(pictures: Path | None) -> Iterator[Finding]:
    for name in suite_names():
        yield from get_suite(name).needs.doctor(pictures)
    for prefix, variable, is_set in key_status():
        note = f"{variable} is set (not tried)." if is_set else f"Set {variable} to use {prefix}/… models."
        yield Finding("ok" if is_set else "absent", f"{prefix} key", note)


def doctor(pictures: Path | None = None) -> bool:
    """Print a line for each check, and say whether none failed."""
    well = True
    for verdict, subject, note in _findings(pictures):
        print(f"{verdict:<7} {subject:<15} {note}", flush=True)
        well &= verdict != "FAILED"
    return well
