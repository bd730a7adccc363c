"""`spatialkit doctor`: what works on this machine, and how to fix what does not."""

import os
from collections.abc import Iterator
from pathlib import Path

from spatialkit.agents.models.providers import PROVIDERS
from spatialkit.core.parts import Finding
from spatialkit.core.registry import get_suite, suite_names


def _findings(pictures: Path | None) -> Iterator[Finding]:
    for name in suite_names():
        yield from get_suite(name).needs.doctor(pictures)
    for prefix, provider in PROVIDERS.items():
        if provider.is_hosted and (variable := provider.key_variable):
            if os.environ.get(variable, "").strip():
                yield Finding("ok", f"{prefix} key", f"{variable} is set (not tried).")
            else:
                yield Finding("absent", f"{prefix} key", f"Set {variable} to use {prefix}/… models.")


def doctor(pictures: Path | None = None) -> bool:
    """Print a line for each check, and say whether none failed."""
    well = True
    for verdict, subject, note in _findings(pictures):
        print(f"{verdict:<7} {subject:<15} {note}", flush=True)
        well &= verdict != "FAILED"
    return well
