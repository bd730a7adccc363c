"""`max_cost`, across processes. Money is set aside before each call, so that calls in flight count too."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from spatialkit.core.episode import Json
from spatialkit.core.seeding import content_hash
from spatialkit.records.folder import WORK, file_lock, is_claimed, record_path, write_whole, writing
from spatialkit.records.format import Record
from spatialkit.sweep.jobs import Job

MARGIN = 2.0  # a call is taken to cost at most this many times the most_expensive so far


def recorded_costs(job: Job, folder: Path) -> list[float | None]:
    """What each recorded call cost. Today's price stands in where none was known at the time."""
    spec = job.agent.spec
    if spec.kind == "scripted" or not (episode := Record(record_path(folder, job.episode)).episode):
        return []
    replies = [call.reply for call in episode.calls.values()]
    return [spec.cost(reply.usage) if reply.cost_usd is None else reply.cost_usd for reply in replies]


@dataclass(frozen=True)
class Budget:
    """A sweep's cap on cost, with a ledger that its processes share."""

    folder: Path
    name: str
    cap: float

    @classmethod
    def open(cls, folder: Path, jobs: list[Job], cap: float) -> "Budget":
        """Count what these episodes have cost so far. The same sweep in another process shares the count."""
        budget = cls(folder, "budget-" + content_hash(sorted(job.episode for job in jobs)), cap)
        with budget._ledger() as ledger:
            ledger["held"] = {key: held for key, held in ledger["held"].items() if is_claimed(folder, key)}
            ledger["spent"], ledger["most_expensive"] = 0.0, {}
            for job in jobs:
                for cost in recorded_costs(job, folder):
                    _count(ledger, job, cost or 0.0)
        return budget

    @contextmanager
    def _ledger(self) -> Iterator[Json]:
        path = self.folder / WORK / f"{self.name}.json"
        with writing(path), file_lock(self.folder, self.name).acquire(poll_interval=0.002):
            try:
                before = path.read_bytes()
                ledger = json.loads(before)
            except (FileNotFoundError, ValueError):
                # Until `open` has counted, nothing is known to be left.
                before, ledger = b"", {"spent": self.cap, "most_expensive": {}, "held": {}}
            yield ledger
            if (after := json.dumps(ledger).encode()) != before:
                write_whole(path, after)

    def hold(self, job: Job, prompt_cost: float) -> Literal["go", "wait", "spent"]:
        """Set money aside for the job's next call, if enough is left."""
        label = job.agent.label
        with self._ledger() as ledger:
            held = ledger["held"]
            # The call of a process that died was probably billed, though it was never recorded.
            ledger["spent"] += held.pop(job.episode, (label, 0.0))[1]
            amount = MARGIN * max(ledger["most_expensive"].get(label, 0.0), prompt_cost)
            left = self.cap - ledger["spent"]
            if amount > left or left <= 0:
                return "spent"
            # Nothing is known of an agent's replies before its first, so that one goes alone.
            first_is_out = label not in ledger["most_expensive"] and any(
                who == label for who, _ in held.values()
            )
            if not first_is_out and amount + sum(other for _, other in held.values()) <= left:
                held[job.episode] = (label, amount)
                return "go"
            oldest = next(iter(held))
            if not is_claimed(self.folder, oldest):
                ledger["spent"] += held.pop(oldest)[1]
            return "wait"

    def settle(self, job: Job, cost: float | None) -> None:
        """`cost` is None if the call failed."""
        with self._ledger() as ledger:
            ledger["held"].pop(job.episode, None)
            if cost is not None:
                _count(ledger, job, cost)


def _count(ledger: Json, job: Job, cost: float) -> None:
    ledger["spent"] += cost
    ledger["most_expensive"][job.agent.label] = max(cost, ledger["most_expensive"].get(job.agent.label, 0.0))
