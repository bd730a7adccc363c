"""One ledger for a folder, which no order of events can overdraw."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import settings, strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from spatialkit.records.folder import claim, prepare
from spatialkit.sweep.budget import Budget
from spatialkit.sweep.experiment import parse_experiments
from spatialkit.sweep.jobs import plan_jobs
from tests.support.sweeps import PRICE, run, wait_until

CAP, DEAREST = 1.0, 0.1  # a call of 100 tokens
SHARES = st.sampled_from([0.0, 0.3, 1.0])


class Spending(RuleBasedStateMachine):
    """Sweeps join, calls and batches go out, replies are lost and processes die, in any order."""

    def __init__(self):
        super().__init__()
        self.scratch = tempfile.TemporaryDirectory()
        self.budget = Budget(Path(self.scratch.name), CAP)
        prepare(self.budget.folder)
        agent = {"name": "vllm/test", "price": PRICE, "max_tokens": 100}
        self.jobs = plan_jobs(*parse_experiments("board", {"agents": agent, "seeds": "0-3"}), None, [])
        self.sweeps, self.playing, self.calls, self.batches, self.bill, self.keys = [], {}, [], {}, 0.0, 0
        self.join()

    @rule()
    def join(self):
        self.sweeps.append(claim(self.budget.folder, name := f"sweep-{len(self.sweeps)}"))
        self.budget.open(name, self.jobs)

    @rule(data=st.data(), calls=st.integers(1, 6))
    def play(self, data, calls):
        job = data.draw(st.sampled_from(self.jobs))
        if job.seed not in self.playing:
            lock = claim(self.budget.folder, job.episode)
            if not (self.budget.take_over(job) or self.budget.begin(job) == "go"):
                lock.release()
                return
            self.playing[job.seed] = lock
        for _ in range(calls):
            self.keys += 1
            verdict = self.budget.hold(job, str(self.keys), 50)
            assert verdict != "wait" or self.calls or self.has_dead_calls, "it would wait for ever"
            if verdict == "go":
                self.calls.append((job, str(self.keys)))

    has_dead_calls = False

    @precondition(lambda self: self.calls)
    @rule(share=SHARES, is_lost=st.booleans())
    def reply(self, share, is_lost):
        job, key = self.calls.pop(0)
        self.bill += share * DEAREST
        self.budget.settle(job, key, None if is_lost else share * DEAREST, is_lost)

    @precondition(lambda self: self.playing)
    @rule(data=st.data())
    def die(self, data):
        seed = data.draw(st.sampled_from(sorted(self.playing)))
        self.playing.pop(seed).release()
        self.bill += DEAREST * sum(job.seed == seed for job, _ in self.calls)
        self.calls, self.has_dead_calls = [call for call in self.calls if call[0].seed != seed], True

    @rule(size=st.integers(1, 12))
    def send_batch(self, size):
        self.keys += 1
        self.batches[str(self.keys)] = len(
            self.budget.hold_batch(str(self.keys), [(self.jobs[0], 50)] * size)
        )

    @precondition(lambda self: self.batches)
    @rule(share=SHARES)
    def collect_batch(self, share):
        token, size = self.batches.popitem()
        for _ in range(size):
            self.bill += share * DEAREST / 2
            self.budget.settle(self.jobs[0], "batched", share * DEAREST / 2)
        with self.budget.ledger() as ledger:
            ledger.batched.pop(token, None)

    @invariant()
    def the_worst_possible_bill_is_within_the_cap(self):
        assert self.bill + DEAREST * (len(self.calls) + sum(self.batches.values()) / 2) <= CAP + 1e-9

    def teardown(self):
        for lock in (*self.sweeps, *self.playing.values()):
            lock.release()
        self.scratch.cleanup()


TestSpending = Spending.TestCase
TestSpending.settings = settings(max_examples=25, stateful_step_count=30, deadline=None, derandomize=True)


@pytest.mark.filterwarnings("ignore:.*(Stopped at max_cost|unparsable)")
def test_two_sweeps_in_one_folder_share_the_cap(server):
    def reply(messages):
        wait_until(lambda: len([*Path("out/.work/sweeps").iterdir()]) == 2 or server.calls.total() > 1)
        return "north".rjust(64)  # $0.02

    server.reply, agent = reply, server.agent(price=PRICE, max_tokens=21)
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(lambda seeds: run(agent, seeds, "out", max_cost=0.5), (range(30), range(31))))
    assert 0.4 <= 0.02 * server.calls.total() <= 0.5


def test_attempts_that_broke_off_count_against_the_cap(server):
    server.fault = "breaks"
    with pytest.warns(UserWarning, match=r"counting \$0.40 for attempts that gave no reply"):
        run(server.agent(price=PRICE, max_tokens=100), [0], "out", max_cost=0.45, concurrency=1)
    assert server.calls.total() == 4


@pytest.mark.filterwarnings("ignore:.*unparsable")
def test_without_max_tokens_one_call_at_most_passes_the_cap(server):
    server.reply = lambda messages: "north".rjust(64 if server.calls.total() < 8 else 4000)  # $0.02, then $1
    with pytest.warns(UserWarning, match="Stopped at max_cost"):
        costs = run(server.agent(price=PRICE), range(12), "out", max_cost=0.9).calls["cost_usd"]
    assert (costs > 1).sum() == 1
