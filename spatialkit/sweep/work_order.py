"""What a process is given to play, and its limits."""

from dataclasses import dataclass
from pathlib import Path

from spatialkit.core.plugins import pack
from spatialkit.sweep.budget import Budget
from spatialkit.sweep.jobs import Job, plugins_in


@dataclass(frozen=True)
class WorkOrder:
    """All that a process needs in order to play. It holds no key."""

    folder: Path
    sweep: str  # names the folder of events, and the lock that the sweep's own process holds while it lives
    jobs: list[Job]
    concurrency: int  # episodes in play
    slots: dict[str, int]  # calls in flight, for each service
    budget: Budget | None
    processes: int = 1  # which share both limits equally
    batched: frozenset[str] = frozenset()  # episodes whose side requests are left for a batch

    def packed(self) -> bytes:
        """For `unpack` in another process, with the plug-ins that the jobs use."""
        return pack(self, plugins_in(self.jobs))


def slots_for(jobs: list[Job], concurrency: int | None) -> dict[str, int]:
    """Each service gets the lowest limit among its agents, or the sweep's own if that is lower."""
    slots: dict[str, int] = {}
    for spec in (job.agent.spec for job in jobs):
        limit = min(spec.options.concurrency, concurrency or spec.options.concurrency)
        slots[spec.service] = min(limit, slots.get(spec.service, limit))
    return slots
