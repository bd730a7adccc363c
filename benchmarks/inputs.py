"""Inputs for the measurements. Runs are played once, by another process, so they warm no cache here."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import spatialkit as sk

MODEL = {"name": "openai/any-model", "price": {"input": 1, "cache_read": 0.1, "cache_write": 1, "output": 4}}
_RUNS = Path("..").joinpath("runs")  # each measurement has a folder of its own beside this one


def command(*arguments: object) -> str:
    line = [sys.executable, "-m", "spatialkit", *map(str, arguments)]
    return subprocess.run(line, check=True, capture_output=True, text=True).stdout


def played(suite: str, agents: str, seeds: int, *flags: str) -> Path:
    folder = _RUNS / "_".join([suite, agents, str(seeds), *flags])
    if not folder.exists():
        command("run", suite, f"--agent={agents}", f"--seeds=0-{seeds - 1}", f"--out={folder}", *flags)
    return folder.resolve()


def rooms(episodes: int) -> Path:
    return played("rooms", "forgetful,scout", episodes // 2)


def board(episodes: int) -> Path:
    return played("board", "forgetful,random", episodes // 10, "--vary=actions=2,4,8,16,32")


def long_rooms(turns: int) -> Path:
    return played("rooms", "random", 1, f"--set=max_turns={turns}", "--set=revision=false")


def long_board(probes: int) -> Path:
    return played("board", "forgetful", 1, f"--set=actions={probes}", "--set=probe_every=1")


def conditions(count: int) -> Path:
    lengths = ",".join(str(4 + each) for each in range(count))
    return played("board", "forgetful,random", 5, f"--vary=actions={lengths}", "--set=probe_every=4")


def unscored(folder: Path) -> Path:
    """A copy of a run, without its cached tables."""
    return shutil.copytree(folder, Path("unscored"), ignore=shutil.ignore_patterns("tables"))


def opened(folder: Path) -> sk.Run:
    """A run with its tables already in memory."""
    run = sk.load(folder)
    for table in ("episodes", "turns", "beliefs", "answers", "calls"):
        getattr(run, table)
    return run


def replies(folder: Path) -> dict[int, list[str]]:
    """What was said in each episode of a run, by its seed."""
    return {each.header.seed: [call.reply.text for call in each.calls.values()] for each in sk.load(folder)}


def problems(suite: str, seeds: int, *flags: str) -> list[dict]:
    return list(map(json.loads, command("export", suite, f"--seeds=train:{seeds}", *flags).splitlines()))


def rambling(words: int, answer: str) -> str:
    """A reply that reasons for about this many words."""
    thought = 'I see the lamp at (2, 3), so {"lamp": [2, 3]} may be right. Is it north? '
    return f"{thought * (words // 16)}\nFINAL ANSWER: {answer}"
