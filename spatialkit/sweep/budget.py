"""`max_cost`, across processes.

Money is set aside before each call, so that calls in flight count too. An episode begins only if it can
probably be finished along with those in play, since half an episode has no score.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Literal

from spatialkit.agents.prices import BATCH_SHARE
from spatialkit.core.messages import Usage
from spatialkit.core.seeding import content_hash
from spatialkit.records.batch_notes import batch_notes
from spatialkit.records.folder import WORK, file_lock, is_claimed, record_path, write_whole, writing
from spatialkit.records.format import Record
from spatialkit.sweep.jobs import Job, stem_of, unfinished
from spatialkit.sweep.tokens import PromptSize

Verdict = Literal["go", "wait", "stop", "spent"]

RECENT_CALLS = 50
MARGIN = 2.0  # without max_tokens, a call is taken to cost up to this many times the most expensive of late
MARGIN_ALONE = 1.5  # the same for a call that goes alone, less the most expensive, which may be an outlier
BATCH_GROWTH = 20  # without max_tokens, a batch has at most this many requests for each batched reply so far
FIRST_BATCH_TOKENS = 8000  # for each reply until then, since short turns say nothing of maps and answers
EPISODE_MARGIN = 1.25
CALLS_AN_EPISODE = 1000  # until one of its condition has finished; high, since later calls cost more


def is_paid(job: Job) -> bool:
    return job.agent.spec.cost(None) != 0


def recorded_costs(job: Job, folder: Path) -> list[float | None]:
    """What each recorded call cost. Today's price stands in where none was known at the time."""
    spec = job.agent.spec
    if spec.kind == "scripted" or not (episode := Record(record_path(folder, job.episode)).episode):
        return []
    replies = [call.reply for call in episode.paid_calls.values()]
    return [spec.cost(reply.usage) if reply.cost_usd is None else reply.cost_usd for reply in replies]


def worst_cost(job: Job, prompt: PromptSize) -> float | None:
    """The most that a call can cost, or None if the length of its reply has no limit."""
    spec = job.agent.spec
    if (longest := spec.settings.get("max_tokens")) is None:
        return None
    usages = (
        Usage(input_tokens=prompt.most, output_tokens=longest),
        Usage(cache_write_tokens=prompt.most, output_tokens=longest),
    )
    return max(spec.cost(usage) or 0.0 for usage in usages)


@dataclass
class _Ledger:
    """What is spent and promised. An agent is known by its label, and a condition by its episodes' stem."""

    spent: float
    recent: dict[str, list[float]] = field(default_factory=dict)  # each agent's latest calls
    recent_batched: dict[str, list[float]] = field(default_factory=dict)  # those that were in a batch
    overrun: dict[str, float] = field(default_factory=dict)  # the most expensive that passed its bound
    finished: dict[str, dict[str, list[float]]] = field(default_factory=dict)  # a count and a total
    playing: dict[str, str] = field(default_factory=dict)  # each episode's agent
    so_far: dict[str, float] = field(default_factory=dict)  # what each unfinished episode has cost
    held: dict[str, dict[str, float]] = field(default_factory=dict)  # by episode, then by request
    parked: dict[str, tuple[str, float]] = field(default_factory=dict)  # its agent, and its likely rest
    batched: dict[str, float] = field(default_factory=dict)  # what is set aside for each batch that is out
    refused: float = 0.0  # what the last call that did not fit might have cost

    @property
    def holds(self) -> list[float]:
        return [amount for calls in self.held.values() for amount in calls.values()]

    def count(self, job: Job, cost: float) -> None:
        self.spent += cost
        self.so_far[job.episode] = self.so_far.get(job.episode, 0.0) + cost
        self.recent[job.agent.label] = [*self.recent.get(job.agent.label, ()), cost][-RECENT_CALLS:]

    def finish(self, job: Job) -> None:
        self.parked.pop(job.episode, None)
        conditions = self.finished.setdefault(job.agent.label, {})
        count, total = conditions.get(stem_of(job.episode), (0, 0.0))
        conditions[stem_of(job.episode)] = [count + 1, total + self.so_far.pop(job.episode, 0.0)]

    def write_off(self, episode: str) -> None:
        """The calls of a process that died were probably billed, though they were never recorded."""
        self.spent += sum(self.held.pop(episode, {}).values())

    def still_needs(self, episode: str, label: str) -> float | None:
        """A generous estimate, or None if the agent has yet to reply."""
        means = {
            stem_of(name): self.so_far.get(name, 0.0) + rest
            for name, (agent, rest) in self.parked.items()
            if agent == label and rest
        }
        means |= {stem: total / count for stem, (count, total) in self.finished.get(label, {}).items()}
        if stem_of(episode) in means:
            whole = means[stem_of(episode)]
        elif label in self.recent:
            whole = CALLS_AN_EPISODE * max(self.recent[label])
        else:
            return None
        return max(whole - self.so_far.get(episode, 0.0), 0.0) + (EPISODE_MARGIN - 1) * whole

    def amounts(self, job: Job, prompt: PromptSize) -> tuple[float, float]:
        """What a call needs left if it goes alone, and what is set aside for it among others."""
        label = job.agent.label
        if (worst := worst_cost(job, prompt)) is not None:
            worst = max(worst, MARGIN * self.overrun.get(label, 0.0))
            return worst, worst
        prompt_cost = job.agent.spec.cost(Usage(input_tokens=prompt.likely)) or 0.0
        costs = sorted(self.recent.get(label, ()))
        usual = costs[:-1] or costs
        return MARGIN_ALONE * max([prompt_cost, *usual]), MARGIN * max([prompt_cost, *costs])

    def batch_amount(self, job: Job, prompt: PromptSize, is_first: bool) -> float:
        """What is set aside for a request in a batch. The first is enough to learn the cost of the rest."""
        alone = self.amounts(job, prompt)[0]
        if worst_cost(job, prompt) is not None:
            return BATCH_SHARE * alone
        # An estimate is not halved, since the latest replies may have been batched too.
        if costs := self.recent_batched.get(job.agent.label):
            return max(alone, MARGIN_ALONE * max(costs))
        long = job.agent.spec.cost(Usage(input_tokens=prompt.likely, output_tokens=FIRST_BATCH_TOKENS))
        return alone if is_first else max(alone, BATCH_SHARE * (long or 0.0))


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
            playing = {name: label for name, label in ledger.playing.items() if is_claimed(folder, name)}
            held = {name: calls for name, calls in ledger.held.items() if name in playing}
            vars(ledger).update(vars(_Ledger(0.0, playing=playing, held=held)))
            left = {job.episode for job in unfinished(jobs, folder)}
            paid = left & {job.episode for job in jobs if is_paid(job)}
            for note in batch_notes(folder):
                # One that was sent with no cap has no figure, so nothing more is bought until it is in.
                ledger.batched[note.token] = sum(note.held[name] or cap for name in paid & note.held.keys())
            for job in jobs:
                costs = recorded_costs(job, folder)
                for cost in costs:
                    ledger.count(job, cost or 0.0)
                if costs and job.episode not in left:
                    ledger.finish(job)
        return budget

    @contextmanager
    def _ledger(self) -> Iterator[_Ledger]:
        path = self.folder / WORK / f"{self.name}.json"
        with writing(path), file_lock(self.folder, self.name).acquire(poll_interval=0.002):
            try:
                before = path.read_bytes()
                ledger = _Ledger(**json.loads(before))
            except (FileNotFoundError, ValueError, TypeError):
                before, ledger = b"", _Ledger(self.cap)  # until `open` has counted, nothing is left
            yield ledger
            if (after := json.dumps(vars(ledger)).encode()) != before:
                write_whole(path, after)

    def begun_first(self, jobs: list[Job]) -> list[Job]:
        """Those on which most has been spent lead, as they are nearest to a result."""
        with self._ledger() as ledger:
            return sorted(jobs, key=lambda job: -ledger.so_far.get(job.episode, 0.0))

    @property
    def refused(self) -> float:
        with self._ledger() as ledger:
            return ledger.refused

    @property
    def has_batches_out(self) -> bool:
        with self._ledger() as ledger:
            return bool(ledger.batched)

    def take_over(self, job: Job) -> bool:
        """Whether a process died while it played this episode, which therefore goes on at once."""
        with self._ledger() as ledger:
            ledger.write_off(job.episode)
            return job.episode in ledger.playing

    def begin(self, job: Job) -> Verdict:
        """One episode may always be in play. Another joins it if what is left should finish them all."""
        with self._ledger() as ledger:
            left = self.cap - ledger.spent
            if left <= 0:
                return "spent"
            needs = [ledger.still_needs(*each) for each in ledger.playing.items()]
            parked = sum(rest for name, (_, rest) in ledger.parked.items() if name != job.episode)
            promised = max(parked, sum(ledger.batched.values()))
            own = ledger.still_needs(job.episode, job.agent.label) or 0.0
            last_call = worst_cost(job, PromptSize(0, 0)) or 0.0  # it needs this much left, whatever it costs
            fits = None not in needs and sum(filter(None, needs)) + promised + own + last_call <= left
            if fits or not (needs or promised):
                ledger.playing[job.episode] = job.agent.label
                return "go"
            self._drop_dead(ledger)
            return "wait" if needs else "stop"  # until the batches are in

    def park(self, job: Job, prompts: list[PromptSize]) -> None:
        """Keep money for an episode's side requests, which are priced as uncached and with usual replies."""
        with self._ledger() as ledger:
            usual = fmean(ledger.recent.get(job.agent.label, [0.0]))
            sent = job.agent.spec.cost(Usage(input_tokens=sum(prompt.likely for prompt in prompts))) or 0.0
            ledger.parked[job.episode] = job.agent.label, BATCH_SHARE * (sent + usual * len(prompts))

    def unpark(self, episode: str) -> None:
        with self._ledger() as ledger:
            ledger.parked.pop(episode, None)

    def leave(self, job: Job, is_finished: bool) -> None:
        with self._ledger() as ledger:
            ledger.playing.pop(job.episode, None)
            if is_finished:
                ledger.finish(job)

    def hold(self, job: Job, key: str, prompt: PromptSize) -> Verdict:
        """Set money aside for one call, if enough is left."""
        label = job.agent.label
        with self._ledger() as ledger:
            left = self.cap - ledger.spent
            alone, among_others = ledger.amounts(job, prompt)
            if alone > left or left <= 0:
                ledger.refused = alone
                return "spent"
            left -= sum(ledger.batched.values())
            if alone > left:
                return "stop"  # until the batches are in
            held = ledger.holds
            out = sum(len(calls) for name, calls in ledger.held.items() if ledger.playing.get(name) == label)
            # With no limit on replies, no more calls are out than the replies that their price rests on.
            seen = len(ledger.recent.get(label, ()))
            is_known = worst_cost(job, prompt) is not None or seen == RECENT_CALLS or out < max(1, seen)
            if not held or (is_known and sum(held) + among_others <= left):
                ledger.held.setdefault(job.episode, {})[key] = among_others
                return "go"
            self._drop_dead(ledger)
            return "wait"

    def hold_batch(self, token: str, items: list[tuple[Job, PromptSize]]) -> list[float]:
        """Set money aside for as many of one agent's first items as fit, and give each amount."""
        with self._ledger() as ledger:
            left = self.cap - ledger.spent - sum(ledger.holds) - sum(ledger.batched.values())
            job, prompt = items[0]
            seen = len(ledger.recent_batched.get(job.agent.label, ()))
            if worst_cost(job, prompt) is None and 0 < seen < RECENT_CALLS:
                items = items[: BATCH_GROWTH * seen]
            amounts: list[float] = []
            for job, prompt in items:
                amount = ledger.batch_amount(job, prompt, is_first=not amounts)
                if amount > left or left <= 0:
                    ledger.refused = amount
                    break
                amounts.append(amount)
                left -= amount
            if amounts:
                ledger.batched[token] = sum(amounts)
            return amounts

    def release_batch(self, token: str) -> None:
        with self._ledger() as ledger:
            ledger.batched.pop(token, None)

    def settle(self, job: Job, key: str, cost: float | None, is_batched: bool = False) -> None:
        """`cost` is None if the call failed."""
        label = job.agent.label
        with self._ledger() as ledger:
            calls = ledger.held.get(job.episode, {})
            held = calls.pop(key, 0.0)
            if not calls:
                ledger.held.pop(job.episode, None)
            if cost is not None:
                ledger.count(job, cost)
                if is_batched:
                    ledger.recent_batched[label] = [*ledger.recent_batched.get(label, ()), cost][
                        -RECENT_CALLS:
                    ]
                if 0 < held < cost:  # as when a server ignores max_tokens
                    ledger.overrun[label] = max(cost, ledger.overrun.get(label, 0.0))

    def _drop_dead(self, ledger: _Ledger) -> None:
        """One of each is enough to look at: a dead episode comes to the front as the others end."""
        for episode in {next(iter(names)) for names in (ledger.playing, ledger.held) if names}:
            if not is_claimed(self.folder, episode):
                ledger.write_off(episode)
                ledger.playing.pop(episode, None)
