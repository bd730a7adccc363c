"""The cost of a rollout, of saving it and of a reward, and the memory of many rollouts."""

import json
import resource
import subprocess
import sys
import tempfile
from functools import partial

import spatialkit as sk
from benchmarks.measure import cpu_seconds, report

ROOMS, BOARD = {"probes": []}, {}


def play(suite: str, options: dict, replies: dict[int, list[str]]) -> None:
    for seed, texts in replies.items():
        episode = sk.rollout(suite, seed, **options)
        for text in texts:
            assert episode.messages
            episode.reply(text)
        assert episode.score == 1


def oracle_replies(suite: str, options: dict, seeds: range) -> dict[int, list[str]]:
    from spatialkit.core.driver import Driver
    from spatialkit.core.headers import new_header
    from spatialkit.core.registry import get_suite
    from spatialkit.sweep.single_episode import checked_episode

    oracle, replies = get_suite(suite).baselines["oracle"](), {}
    for seed in seeds:
        episode = Driver.start(new_header(*checked_episode(suite, seed, options))).finish(
            partial(oracle.reply, seed=seed, repeat=0)
        )
        replies[seed] = [call.reply.text for call in episode.calls.values()]
    return replies


def saves(count: int) -> float:
    episode = sk.rollout("board", 0)
    episode.reply("north")
    with tempfile.TemporaryDirectory() as folder:
        return cpu_seconds(lambda: [episode.save(folder) for _ in range(count)])


def rewards_of_new_seeds(count: int) -> float:
    """The mean over seeds that another process exported, so that this one has never drawn them."""
    command = f"-m spatialkit export rooms --seeds train:{count + 1} --set level=5 --set mode=passive"
    exported = subprocess.check_output([sys.executable, *command.split(), "--set=probes=[]"], text=True)
    lines = {line["seed"]: line for line in map(json.loads, exported.splitlines())}
    seconds = [cpu_seconds(partial(sk.reward, [line["answer"]], [line["grader"]])) for line in lines.values()]
    return sum(seconds[1:]) / count  # the first also imports the suite


def megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def memory(suite: str, options: dict, count: int) -> None:
    peaks = []
    for number, seed in enumerate(sk.TRAIN_SEEDS[:count], 1):
        episode = sk.rollout(suite, seed, **options)
        while not episode.done:
            episode.reply(
                "FINAL ANSWER: [Observe()]" if len(episode.messages) < 6 else "FINAL ANSWER: [Term()]"
            )
        if number in (count // 10, count // 2, count):
            peaks.append(f"{megabytes():.0f} MB after {number:,}")
    print(f"{suite}: peak memory {', '.join(peaks)}", flush=True)


if __name__ == "__main__":
    # More scenes than the cache of scenes holds, so that each rollout draws its own.
    for suite, options, count, target in ("rooms", ROOMS, 150, 1 / 25), ("board", BOARD, 330, 1 / 500):
        replies = oracle_replies(suite, options, range(count))
        seconds = min(cpu_seconds(partial(play, suite, options, replies)) for _ in range(3))
        report(f"{suite}: a rollout with the oracle's replies, mean", seconds / count, target)
    for count, target in (500, 2.5), (5000, 25):
        report(f"board: {count:,} saves of one seed", min(saves(count) for _ in range(3)), target)
    report("rooms: sk.reward for a new seed at level 5, mean", rewards_of_new_seeds(5), 1 / 2)
    if "--quick" not in sys.argv:
        memory("board", BOARD, 10_000)
        memory("rooms", ROOMS, 10_000)
