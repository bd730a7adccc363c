"""Room for a sweep's open files: a lock for each episode in play, and a socket for each call in flight."""

import os
import sys
from contextlib import suppress
from dataclasses import replace

from spatialkit.core.notices import warn
from spatialkit.sweep.work_order import WorkOrder

_SPARE = 48  # for records, pictures and the ledger, which are open only briefly


def within_file_limit(order: WorkOrder) -> WorkOrder:
    """Raise the system's limit as far as is needed and allowed, and play less at once if that falls short."""
    if sys.platform == "win32":
        return order
    import resource

    # Each model has its own pool of connections.
    models = {job.agent.label: job.agent.spec.service for job in order.jobs if job.agent.kind == "model"}
    asked = sum(job.agent.kind != "scripted" for job in order.jobs)
    wanted = min(order.concurrency, asked) + sum(order.slots[service] for service in models.values())
    others = _SPARE
    with suppress(OSError):
        others += len(os.listdir("/dev/fd"))  # noqa: PTH208
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or wanted + others <= soft or not wanted:
        return order
    with suppress(ValueError, OSError):
        higher = wanted + others if hard == resource.RLIM_INFINITY else min(wanted + others, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (higher, hard))
        soft = higher
    share = (soft - others) / wanted
    if share >= 1:
        return order
    concurrency = max(1, int(min(order.concurrency, asked) * share))
    warn(
        f"This process may open only {soft} files, so {concurrency} episodes are in play at once. "
        "`ulimit -n` raises the limit."
    )
    slots = {service: max(1, int(limit * share)) for service, limit in order.slots.items()}
    return replace(order, concurrency=concurrency, slots=slots)
