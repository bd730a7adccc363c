"""Every public function and command, on a small input and on one that is ten times as large."""

import asyncio
import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from typer.main import get_command

import spatialkit as sk
from benchmarks.inputs import (
    MODEL,
    board,
    command,
    conditions,
    long_board,
    long_rooms,
    opened,
    problems,
    rambling,
    replies,
    rooms,
    unscored,
)
from docs.examples.my_suite import Turning
from spatialkit.cli import app

ROOT = Path(__file__).parents[1]
TABLES = ("episodes", "turns", "beliefs", "answers", "calls", "missing", "folders", "agent_columns")
LOOK = "FINAL ANSWER: Rotate(90), Observe()"


class Case(NamedTuple):
    """One row of the table."""

    names: str  # the public names that it times
    counted: str  # what the size counts
    small: int  # 0 if the work has no size
    prepare: Callable[[int], Callable[[], object]]  # from a size to the work, which alone is timed


def sweep(suite, agent, seeds, **options):
    return partial(sk.run, suite, agent, range(seeds), out="out", progress=False, **options)


def forecast(suite, seeds, **options):
    return partial(sk.forecast, suite, MODEL, range(seeds), progress=False, **options)


def read_tables(run):
    return [getattr(run, table) for table in TABLES]


def roll_out(suite, said, **options):
    for seed, texts in said.items():
        episode = sk.rollout(suite, seed, **options)
        for text in texts:
            assert episode.messages and episode.kind
            episode.reply(text)
            assert episode.info
        assert episode.done and episode.score is not None
        episode.close()


def saves(count):
    episode = sk.rollout("board", 0)
    episode.reply("north")
    return lambda: [episode.save("out") for _ in range(count)]


def rewards(lines):
    return partial(sk.reward, [line["answer"] for line in lines], [line["grader"] for line in lines])


def reward_of_rambling(words):
    [line] = problems("board", 1)
    return partial(sk.reward, [rambling(words, line["answer"])] * 20, [line["grader"]] * 20)


def map_after_rambling(words):
    scene = sk.load(rooms(10))[0].header.setup["scene"]
    reply = rambling(words, '{"agent": {"position": [0, 0], "facing": "north"}}')
    return lambda: [sk.score_map(reply, scene) for _ in range(20)]


def steps(suite, action, count, **options):
    env = sk.make(suite, **options)
    env.reset(seed=0)
    for _ in range(count):
        env.step(action)


def play_by_hand(turns):
    widget = sk.play("rooms", probes=[], max_turns=turns)
    for _ in range(turns):
        widget.reply(LOOK)
    return widget.episode


def watch(turns):
    widget = sk.play("rooms", agent="random", max_turns=turns)
    for _ in range(turns):
        widget.step()


def open_viewer(run):
    """With the list of episodes and the first of them, which the browser asks for at once."""
    handlers = sk.view(run, 0)._handlers()
    name = run[0].header.episode
    return handlers["index"](), handlers["episode"](name), handlers["frame"](name, 1)


async def serve(episodes):
    from mcp import Client, StdioServerParameters

    arguments = ["-m", "spatialkit", "serve", "board", f"--seeds=0-{episodes - 1}", "--out=out"]
    server = StdioServerParameters(command=sys.executable, args=arguments, env={"PYTHONPATH": str(ROOT)})
    async with Client(server) as client:
        for number in range(1, episodes + 1):
            result = await client.call_tool("reply", {"request": f"{number}-1", "text": "north"})
            assert not result.is_error


def on(function, folder_of, pick=lambda run: run, *arguments, **options):
    """`function` on an opened run of each size, or on the part of it that `pick` gives."""
    return lambda size: partial(function, pick(opened(folder_of(size))), *arguments, **options)


def episodes(run):
    return run.episodes


def beliefs(run):
    return run.beliefs


def first(run):
    return run[0]


def figure(name):
    return lambda run: sk.plot.paper_figure(name, run, "out")


CASES = [
    Case("sk.run", "board episodes", 100, lambda n: sweep("board", "oracle", n)),
    Case("sk.run", "atoms episodes", 5, lambda n: sweep("atoms", "oracle", n, task="linked_loops")),
    Case("sk.run", "rooms episodes", 3, lambda n: sweep("rooms", "strategist", n)),
    Case("sk.run", "turns of a rooms episode", 20, lambda n: sweep("rooms", "random", 1, max_turns=n)),
    Case(
        "sk.run",
        "rooms of 8 objects",
        2,
        lambda n: sweep("rooms", "scout", 1, preset="grid", rooms=n, objects_per_room=8),
    ),
    Case("sk.run", "actions of a board problem", 1000, lambda n: sweep("board", "oracle", 1, actions=n)),
    Case(
        "sk.run",
        "probes of a board problem",
        50,
        lambda n: sweep("board", "forgetful", 1, actions=n, probe_every=1),
    ),
    Case(
        "sk.run",
        "steps of a tabletop episode",
        10,
        lambda n: sweep("tabletop", "random", 1, task="four_pin_insertion", max_steps=n),
    ),
    Case(
        "sk.run",
        "conditions of 11 board episodes",
        4,
        lambda n: sweep("board", "oracle", 11, vary={"actions": range(21, 21 + n)}),
    ),
    Case("sk.run", "seeds with `adapt`", 16, lambda n: sweep("board", "forgetful", n, adapt="actions")),
    Case("sk.run", "board episodes, all finished", 100, lambda n: partial(sk.run, board(n), progress=False)),
    Case(
        "sk.arun",
        "board episodes of a function",
        100,
        lambda n: partial(asyncio.run, sk.arun("board", lambda messages: "north", range(n), progress=False)),
    ),
    Case("sk.forecast", "rooms episodes", 25, lambda n: forecast("rooms", n)),
    Case("sk.forecast", "conditions", 10, lambda n: forecast("board", 10, vary={"actions": range(1, n + 1)})),
    Case(
        "sk.forecast",
        "probes of a board problem",
        50,
        lambda n: forecast("board", 5, actions=n, probe_every=1),
    ),
    Case("sk.load", "rooms episodes, the first time", 10, lambda n: partial(sk.load, unscored(rooms(n)))),
    Case("sk.load", "board episodes, the first time", 100, lambda n: partial(sk.load, unscored(board(n)))),
    Case("sk.load", "board episodes, again", 100, lambda n: partial(sk.load, board(n))),
    Case(
        " ".join(f"run.{table}" for table in TABLES),
        "rooms episodes",
        10,
        lambda n: partial(read_tables, sk.load(rooms(n))),
    ),
    Case("run.summary", "board episodes", 100, on(sk.Run.summary, board)),
    Case("run.summary", "conditions", 5, on(sk.Run.summary, conditions)),
    Case("run.refresh", "board episodes", 100, on(sk.Run.refresh, board)),
    Case("sk.stability_curve", "rooms episodes", 10, on(sk.stability_curve, rooms, beliefs)),
    Case("sk.stability_curve", "probes of a board problem", 50, on(sk.stability_curve, long_board, beliefs)),
    Case("sk.stability_curve", "conditions", 5, on(sk.stability_curve, conditions, beliefs)),
    Case(
        "sk.compare", "board episodes", 100, on(sk.compare, board, episodes, "agent", "random", "forgetful")
    ),
    Case("sk.compare", "conditions", 5, on(sk.compare, conditions, episodes, "agent", "random", "forgetful")),
    Case("sk.breaking_point", "board episodes", 100, on(sk.breaking_point, board, episodes, "actions")),
    Case("sk.diagnose", "rooms episodes", 10, on(sk.diagnose, rooms)),
    Case("sk.diagnose", "conditions", 5, on(sk.diagnose, conditions)),
    Case("sk.score_map", "words in each of 20 replies", 2000, map_after_rambling),
    Case("sk.make", "rooms turns", 50, lambda n: partial(steps, "rooms", LOOK, n, max_turns=n)),
    Case(
        "sk.rollout rollout.reply rollout.messages rollout.kind rollout.info rollout.done rollout.score "
        "rollout.close",
        "rooms episodes",
        10,
        lambda n: partial(roll_out, "rooms", replies(rooms(n))),
    ),
    Case("rollout.save", "saves of one seed", 100, saves),
    Case("sk.reward", "board problems", 100, lambda n: rewards(problems("board", n))),
    Case("sk.reward", "words in each of 20 replies", 2000, reward_of_rambling),
    Case("sk.register", "a suite", 0, lambda n: partial(sk.register, Turning)),
    Case("sk.view", "board episodes", 100, on(open_viewer, board)),
    Case("sk.view", "turns of a rooms episode", 20, on(open_viewer, long_rooms)),
    Case("sk.play widget.reply widget.episode", "rooms turns", 20, lambda n: partial(play_by_hand, n)),
    Case("widget.step", "rooms turns", 5, lambda n: partial(watch, n)),
    Case("sk.plot.overlay", "turns of a rooms episode", 20, on(sk.plot.overlay, long_rooms, first)),
    Case("sk.plot.gif", "turns of a rooms episode", 5, on(sk.plot.gif, long_rooms, first, "out.gif")),
    Case("sk.plot.paper_figure", "rooms episodes, in `main_table`", 10, on(figure("main_table"), rooms)),
    Case("sk.plot.paper_figure", "rooms episodes, in `stability`", 10, on(figure("stability"), rooms)),
    Case("sk.plot.stability_explorer", "rooms episodes", 10, on(sk.plot.stability_explorer, rooms)),
    Case(
        "spatialkit:run",
        "board episodes",
        100,
        lambda n: partial(command, "run", "board", "--agent=oracle", f"--seeds=1-{n}"),
    ),
    Case("spatialkit:export", "board problems", 200, lambda n: partial(problems, "board", n)),
    Case(
        "spatialkit:export",
        "rooms episodes, as chat",
        10,
        lambda n: partial(command, "export", rooms(n), "--format=chat", "--seeds=0-99", "--out=out.jsonl"),
    ),
    Case(
        "spatialkit:report",
        "board episodes",
        100,
        lambda n: partial(command, "report", board(n), "--out=r.html"),
    ),
    Case(
        "spatialkit:report",
        "rooms episodes",
        10,
        lambda n: partial(command, "report", rooms(n), "--out=r.html"),
    ),
    Case(
        "spatialkit:figures",
        "rooms episodes",
        10,
        lambda n: partial(command, "figures", "--run", rooms(n), "--out=out"),
    ),
    Case("spatialkit:serve", "board episodes", 20, lambda n: partial(asyncio.run, serve(n))),
    Case("spatialkit:doctor", "this machine", 0, lambda n: partial(command, "doctor")),
]


def uncovered() -> list[str]:
    """The commands, and the functions and properties in the API reference, that no case times."""
    reference = (ROOT / "docs" / "generated" / "reference.md").read_text("utf-8")
    public = re.findall(r"^### `((?:[a-z]+\.)+[a-z]\w*)`$", reference, re.M)
    public += [f"spatialkit:{name}" for name in get_command(app).commands]
    covered = {name for case in CASES for name in case.names.split()}
    return [name for name in public if name not in covered]
