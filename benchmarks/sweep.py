"""What a sweep costs beyond its model.

Name parts to run only those: turns, episode, throughput, cache, tables, memory.
`turns` compares with inspect-ai.
"""

import json
import multiprocessing
import resource
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import spatialkit as sk
from benchmarks.measure import cpu_seconds, report, unit
from spatialkit.core.episode import Fact
from spatialkit.core.messages import Conversation, Message, Request
from spatialkit.core.settings import Settings
from spatialkit.core.suite import Rows, Suite
from tests.support.server import ModelServer
from tests.support.sweeps import Parrot, assert_same_tables, renamed

ROOT = Path(__file__).parents[1]
EPISODES, TURNS, IN_FLIGHT = 200, 20, 64
REPLY = "FINAL ANSWER: Rotate(90), Observe()"
BRIEFING, FEEDBACK = "The rules of the game. " * 130, "What is now in view. " * 12
ONLY_TURNS = {"probes": [], "questions": 0, "max_turns": TURNS}


def show(what, figure, target="", met=True):
    verdict = f"  target {target}  {'met' if met else 'MISSED'}" if target else ""
    print(f"{what:<58} {figure:>13}{verdict}", flush=True)


class Talk(Suite):
    """A conversation with no world behind it, which is what inspect-ai is given too."""

    name, protocol, options_type = "talk", 1, Settings

    def setup(self, options, seed):
        return {"scene": seed}

    def play(self, header, journal):
        conversation = Conversation(Message("user", f"{header.seed}. {BRIEFING}"))
        for turn in range(1, TURNS + 1):
            reply = yield Request(f"act/{turn}", "act", conversation)
            journal.keep(f"turn/{turn}", lambda turn=turn: Fact({"turn": turn}))
            conversation = conversation.hear(reply).say(f"{turn}. {FEEDBACK}")

    def rows(self, episode):
        turns = [fact.data for fact in episode.facts.values()]
        return Rows({"score": 1.0, "turns": len(turns)}, turns)


async def instant(messages):
    return REPLY


def cpu_a_turn(suite, folder, **options):
    """All of `sk.run`: the checks, the scenes, play, the records and the tables."""
    sk.run(suite, instant, [EPISODES], out=folder / f"warm-{suite}", progress=False, **options)
    out = folder / suite
    spent = cpu_seconds(lambda: sk.run(suite, instant, range(EPISODES), out=out, progress=False, **options))
    assert len(sk.load(out).calls) == EPISODES * TURNS
    return spent / (EPISODES * TURNS)


def turns(folder):
    sk.register(Talk)
    bare, rooms = cpu_a_turn("talk", folder), cpu_a_turn("rooms", folder, **ONLY_TURNS)
    script = {"episodes": EPISODES, "turns": TURNS, "reply": REPLY}
    script |= {"briefing": BRIEFING, "feedback": FEEDBACK}
    command = [sys.executable, ROOT / "benchmarks" / "peers" / "inspect_turns.py"]
    output = subprocess.check_output(command, input=json.dumps(script), text=True, cwd=folder)
    peer = json.loads(output.splitlines()[-1])
    theirs = peer["seconds"] / (EPISODES * TURNS)
    report(f"a turn of a bare conversation, inspect-ai {peer['version']}", theirs)
    target = theirs / 5 / unit()
    report("a turn of the same conversation, spatialkit", bare, target)
    report("a turn of rooms, with its scene and its scoring", rooms, target)


class CachingServer(ModelServer):
    """Counts the characters that a cache would serve. A prefix counts only once a reply to it has begun."""

    def __init__(self, reply, delay):
        super().__init__(reply, delay=delay)
        self.first_call_at = None
        self.total = self.any_prefix = self.at_breakpoints = 0
        self._sent, self._marked = set(), set()

    def respond(self, path, headers, body):
        self.first_call_at = self.first_call_at or time.monotonic()
        blocks = _blocks(body)
        prefixes = [tuple(text for text, _ in blocks[: end + 1]) for end in range(len(blocks))]
        marks = [end for end, (_, is_marked) in enumerate(blocks) if is_marked]
        # The service looks for an entry up to 20 blocks before each breakpoint.
        reached = {prefix for end in marks for prefix in prefixes[max(0, end - 19) : end + 1]}
        with self._lock:
            self.total += _length(prefixes[-1])
            self.any_prefix += max(map(_length, self._sent.intersection(prefixes)), default=0)
            self.at_breakpoints += max(map(_length, self._marked & reached), default=0)
        response = super().respond(path, headers, body)
        with self._lock:
            self._sent.update(prefixes)
            self._marked.update(prefixes[end] for end in marks)
        return response


def episode(folder):
    """Wall time from the first call to the tables, so it needs a quiet machine."""
    parrot = Parrot(sk.run("rooms", "scout", [0], progress=False))
    with ModelServer(parrot) as server:
        agent = server.agent("anthropic", concurrency=1)
        serial = sk.run("rooms", agent, [0], out=folder / "serial", progress=False)
    with CachingServer(parrot, delay=1.0) as server:
        run = sk.run("rooms", server.agent("anthropic"), [0], out=folder / "run", progress=False)
        seconds = time.monotonic() - server.first_call_at
    assert_same_tables(run, serial)
    n_turns = (run.calls["kind"] == "act").sum()
    what = f"{len(run.calls)} calls, {n_turns} of them turns, on a one-second server"
    show(what, f"{seconds:.1f} s", f"{n_turns + 4} s", seconds <= n_turns + 4)
    _show_cached([server], "that episode")


def _show_cached(servers, subject):
    total = sum(server.total for server in servers)
    for what, name in {"any prefix cache": "any_prefix", "our cache breakpoints": "at_breakpoints"}.items():
        share = sum(getattr(server, name) for server in servers) / total
        show(f"input of {subject} served by {what}", f"{share:.1%}", "85%", share > 0.85)


def _serve(pipe):
    with ModelServer(lambda messages: REPLY, delay=1.0) as server:
        pipe.send(server.agent("openai"))
        pipe.recv()
        pipe.send(server.most_in_flight)


def throughput(folder):
    """Wall time, so it needs a quiet machine. The server has a process of its own."""
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.get_context("spawn").Process(target=_serve, args=(theirs,), daemon=True)
    server.start()
    agent = ours.recv()
    sk.run("board", agent, [0], out=folder / "warm", progress=False)
    began = time.monotonic()
    seeds = range(2 * IN_FLIGHT)
    run = sk.run(
        "rooms", agent, seeds, out=folder / "run", concurrency=IN_FLIGHT, progress=False, **ONLY_TURNS
    )
    whole = time.monotonic() - began
    ours.send(None)
    assert ours.recv() == IN_FLIGHT and len(run.calls) == len(seeds) * TURNS
    share = len(run.calls) / IN_FLIGHT / whole
    show("throughput of rooms, 64 calls in flight, as share of ideal", f"{share:.1%}", "90%", share >= 0.9)


def _blocks(body):
    """The text blocks of a Messages request, each with whether it is a cache breakpoint."""
    blocks = [
        *body.get("system", ()),
        *(block for message in body["messages"] for block in message["content"]),
    ]
    return [(block["text"], "cache_control" in block) for block in blocks if "text" in block]


def cache(folder):
    """In characters, from the requests that the Anthropic SDK sent while a model repeated the scout."""
    parrot = Parrot(sk.run("rooms", "scout", range(10), progress=False))
    servers = [CachingServer(parrot, delay=0.2) for _ in range(10)]
    for seed, server in enumerate(servers):
        with server:
            sk.run("rooms", server.agent("anthropic"), [seed], out=folder / str(seed), progress=False)
    _show_cached(servers, "a paper episode")


def _length(texts):
    return sum(map(len, texts))


def tables(folder):
    """The records are copies of 100 short rooms episodes. Each copy is read and scored on its own."""
    sk.run(
        "rooms", "random", range(100), out=folder / "few", probes=[], questions=0, max_turns=4, progress=False
    )
    for size in (1_000, 10_000):
        out = folder / str(size)
        (out / "episodes").mkdir(parents=True)
        for path in folder.glob("few/episodes/*"):
            for copy in range(size // 100):
                name = f"{copy}-{path.stem}"
                (out / "episodes" / f"{name}.jsonl").write_bytes(renamed(path.read_bytes(), name))

        def load(out=out, size=size):
            assert len(sk.load(out).episodes) == size

        report(f"run.episodes of {size:,} episodes, the first time", cpu_seconds(load))
        report(f"run.episodes of {size:,} episodes, cached", cpu_seconds(load), 3 if size == 10_000 else None)
        tracemalloc.start()
        load()
        show("  its peak memory", f"{tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB")
        tracemalloc.stop()


def memory(_):
    """The peak of this process over many short rollouts, each of a new scene. Run it alone."""
    for suite, options in ("board", {}), ("rooms", {"probes": []}):
        for number, seed in enumerate(sk.TRAIN_SEEDS[:10_000], 1):
            rollout = sk.rollout(suite, seed, **options)
            while not rollout.done:
                rollout.reply(REPLY if len(rollout.messages) < 6 else "FINAL ANSWER: Term()")
            if number in (1000, 10_000):
                peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
                megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
                show(f"peak memory after {number:,} rollouts of {suite}", f"{megabytes:.0f} MB")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (turns, episode, throughput, cache, tables, memory)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
