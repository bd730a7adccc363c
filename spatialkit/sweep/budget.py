"""`max_cost`: one ledger for a folder, which all of its sweeps and processes share.

The most that a call can cost is set aside before it is made. An episode begins only if it can probably be
finished along with those in play, since half an episode has no score.

The most is a full-length reply and an uncached prompt, so a high `max_tokens` under a low cap allows few
calls at once, or none. Without `max_tokens` a reply counts as 128,000 tokens, and when that no longer fits,
calls go one at a time. An attempt that breaks off may be billed, so it counts until the sweep ends.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from spatialkit.agents.prices import BATCH_SHARE
from spatialkit.core.episode import Episode
from spatialkit.core.messages import Usage
from spatialkit.records.batch_notes import batch_notes
from spatialkit.records.folder import (
    WORK,
    file_lock,
    is_claimed,
    record_path,
    recorded_stem,
    stamps,
    write_whole,
    writing,
)
from spatialkit.records.format import Record, read_header
from spatialkit.sweep.jobs import Job

# The money may be there once the calls in flight ("wait") or the batches that are out ("stop") have ended.
Verdict = Literal["go", "wait", "stop", "spent"]

LONGEST_REPLY = 128_000  # tokens, for an agent with no max_tokens
CALLS_AN_EPISODE = 1000  # until one of its condition has finished; high, since later calls cost more


def is_paid(job: Job) -> bool:
    return job.agent.cost(None) != 0


def _most(job: Job, prompt: int, reply: int) -> float:
    """The most that a call with so many tokens can cost."""
    usages = (
        Usage(input_tokens=prompt, output_tokens=reply),
        Usage(cache_write_tokens=prompt, output_tokens=reply),
    )
    return max(job.agent.cost(usage) or 0.0 for usage in usages)


@dataclass
class Ledger:
    """What a folder has spent and promised, in US dollars."""

    spent: float = 0.0
    lost: float = 0.0  # the part of `spent` that is for attempts with no recorded reply
    refused: float = 0.0  # what the last call that did not fit might have cost
    sweeps: list[str] = field(default_factory=list)  # the locks of those that use the ledger
    dearest: dict[str, float] = field(default_factory=dict)  # each agent's most expensive call
    episodes: dict[str, tuple[int, float]] = field(default_factory=dict)  # by stem: a count and their cost
    playing: dict[str, tuple[str, str]] = field(default_factory=dict)  # each episode's agent and stem
    held: dict[str, dict[str, tuple[float, float]]] = field(default_factory=dict)  # by episode and request
    parked: dict[str, float] = field(default_factory=dict)  # for each episode that waits for a batch
    batched: dict[str, float] = field(default_factory=dict)  # for each batch that is out

    @property
    def in_flight(self) -> float:
        return sum(most for calls in self.held.values() for _, most in calls.values())

    def amounts(self, job: Job, prompt: int) -> tuple[float, float]:
        """What must be left for a call to go alone, and the most that it can cost.

        They are the same if the agent has `max_tokens`. Without it, the last calls under a cap go one at a
        time, so only one can pass it. The dearest call counts too, as a server may ignore `max_tokens`.
        """
        dearest, longest = self.dearest.get(job.agent.label, 0.0), job.agent.recorded.get("max_tokens")
        most = max(dearest, _most(job, prompt, longest or LONGEST_REPLY))
        return most if longest else min(most, dearest + _most(job, prompt, 0)), most

    def expected(self, agent: str, stem: str) -> float:
        """What a whole episode is likely to cost."""
        count, total = self.episodes.get(stem, (0, 0.0))
        return total / count if count else CALLS_AN_EPISODE * self.dearest.get(agent, float("inf"))

    def count_call(self, agent: str, cost: float) -> None:
        self.spent += cost
        self.dearest[agent] = max(cost, self.dearest.get(agent, 0.0))

    def count_episode(self, stem: str, cost: float) -> None:
        count, total = self.episodes.get(stem, (0, 0.0))
        self.episodes[stem] = count + 1, total + cost

    def release(self, episode: str, key: str, is_lost: bool = False) -> None:
        """Give back what a call holds. One that is lost may be billed, though it is never recorded."""
        calls = self.held.get(episode, {})
        needed, _ = calls.pop(key, (0.0, 0.0))
        if not calls:
            self.held.pop(episode, None)
        if is_lost:
            self.spent, self.lost = self.spent + needed, self.lost + needed

    def abandon(self, episode: str) -> bool:
        """Forget an episode whose process died, and say whether it was in play."""
        for key in list(self.held.get(episode, ())):
            self.release(episode, key, is_lost=True)
        return self.playing.pop(episode, None) is not None


@dataclass(frozen=True)
class Budget:
    """One sweep's cap on what its folder may cost."""

    folder: Path
    cap: float

    @contextmanager
    def ledger(self) -> Iterator[Ledger]:
        """The ledger, locked. Changes to it are saved."""
        path = self.folder / WORK / "ledger.json"
        with writing(path), file_lock(self.folder, "ledger").acquire(poll_interval=0.002):
            try:
                before = path.read_bytes()
                ledger = Ledger(**json.loads(before))
            except (FileNotFoundError, ValueError, TypeError):
                before, ledger = b"", Ledger(self.cap)  # until `open` has counted, nothing is left
            yield ledger
            if (after := json.dumps(vars(ledger)).encode()) != before:
                write_whole(path, after)

    def open(self, sweep: str, jobs: list[Job]) -> float:
        """Join the sweeps that are playing in the folder, or else count its records. Gives what is spent."""
        with self.ledger() as ledger:
            if not any(is_claimed(self.folder, name) for name in (*ledger.sweeps, *ledger.playing)):
                vars(ledger).update(vars(self._counted(jobs)))
            ledger.sweeps.append(sweep)
            return ledger.spent

    def _counted(self, jobs: list[Job]) -> Ledger:
        ledger, agents = Ledger(), {job.agent.label: job.agent for job in jobs}
        for name in stamps(self.folder):
            header = read_header(path := record_path(self.folder, name))
            if not header or header.agent_kind == "scripted" or not (episode := Record(path).episode):
                continue
            before, agent = ledger.spent, agents.get(header.agent)
            for reply in (call.reply for call in episode.paid_calls.values()):
                # Today's price stands in where none was known at the time.
                cost = agent.cost(reply.usage) if agent and reply.cost_usd is None else reply.cost_usd
                ledger.count_call(header.agent, cost or 0.0)
            if episode.status == "done":
                ledger.count_episode(recorded_stem(name), ledger.spent - before)
        paid = {job.episode for job in jobs if is_paid(job)}
        for note in batch_notes(self.folder):
            # A batch that was sent with no cap has no figure, so nothing more is bought until it is in.
            unknown = self.cap if paid & note.requests.keys() else 0.0
            ledger.batched[note.token] = sum(note.held.values()) or unknown
        return ledger

    def take_over(self, job: Job) -> bool:
        """Whether a process died while it played this episode, which therefore goes on at once."""
        with self.ledger() as ledger:
            if was_in_play := ledger.abandon(job.episode):
                ledger.playing[job.episode] = job.agent.label, job.stem
            return was_in_play

    def begin(self, job: Job) -> Verdict:
        """Let an episode begin if no other is in play, or if what is left should finish them all."""
        with self.ledger() as ledger:
            left = self.cap - ledger.spent
            if left <= 0:
                return "spent"
            parked = sum(amount for name, amount in ledger.parked.items() if name != job.episode)
            promised = max(parked, sum(ledger.batched.values()))
            promised += sum(ledger.expected(*each) for each in ledger.playing.values())
            own = ledger.expected(job.agent.label, job.stem) if job.agent.label in ledger.dearest else 0.0
            last_call, _ = ledger.amounts(job, 0)  # it needs this much left, whatever it costs
            if not promised or promised + own + last_call <= left:
                ledger.playing[job.episode] = job.agent.label, job.stem
                return "go"
            return self._wait(ledger) if ledger.playing else "stop"

    def park(self, job: Job, episode: Episode, prompts: list[int]) -> None:
        """Keep money for an episode's side requests until they are in a batch."""
        with self.ledger() as ledger:
            replies = len(prompts) * ledger.dearest.get(job.agent.label, 0.0)
            ledger.parked[job.episode] = rest = BATCH_SHARE * (_most(job, sum(prompts), 0) + replies)
            if rest and job.stem not in ledger.episodes:
                ledger.count_episode(job.stem, _cost(episode) + rest)

    def leave(self, job: Job, episode: Episode | None) -> None:
        """Note that an episode is no longer in play, and what it cost if it is done."""
        with self.ledger() as ledger:
            ledger.playing.pop(job.episode, None)
            if episode and episode.status == "done":
                ledger.parked.pop(job.episode, None)
                ledger.count_episode(job.stem, _cost(episode))

    def hold(self, job: Job, key: str, prompt: int) -> Verdict:
        """Set money aside for one call with at most `prompt` tokens, if enough is left."""
        with self.ledger() as ledger:
            left = self.cap - ledger.spent
            needed, most = ledger.amounts(job, prompt)
            if needed > left or left <= 0:
                ledger.refused = needed
                return "spent"
            left -= sum(ledger.batched.values())
            if needed > left:
                return "stop"
            if ledger.held and ledger.in_flight + most > left:
                return self._wait(ledger)
            ledger.held.setdefault(job.episode, {})[key] = needed, most
            return "go"

    def settle(self, job: Job, key: str, cost: float | None, is_lost: bool = False) -> None:
        """Replace what a call holds by what it cost, which is None if it failed."""
        with self.ledger() as ledger:
            ledger.release(job.episode, key, is_lost)
            if cost is not None:
                ledger.count_call(job.agent.label, cost)

    def hold_batch(self, token: str, items: list[tuple[Job, int]]) -> list[float]:
        """Set money aside for as many of the first items as fit, and give each amount."""
        with self.ledger() as ledger:
            left = self.cap - ledger.spent - ledger.in_flight - sum(ledger.batched.values())
            amounts = []
            for job, prompt in items:
                amount = BATCH_SHARE * ledger.amounts(job, prompt)[1]
                if amount > left:
                    ledger.refused = amount
                    break
                amounts.append(amount)
                left -= amount
            if amounts:
                ledger.batched[token] = sum(amounts)
            return amounts

    def _wait(self, ledger: Ledger) -> Verdict:
        """Release money held by crashed workers. Only the oldest entries are checked on each call."""
        for episode in {next(iter(names)) for names in (ledger.playing, ledger.held) if names}:
            if not is_claimed(self.folder, episode):
                ledger.abandon(episode)
        return "wait"


def _cost(episode: Episode) -> float:
    return sum(call.reply.cost_usd or 0.0 for call in episode.paid_calls.values())
