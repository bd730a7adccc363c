"""The methods `notebook`, `vote` and `coder`, and the notebook that compares a method with its model."""

import asyncio
import json
import os
import random
import signal
import sys
from types import SimpleNamespace

import pytest

import spatialkit as sk
from spatialkit.agents.methods import coder
from spatialkit.agents.methods.vote import vote
from spatialkit.sweep import processes
from tests.methods.stand_ins import NOTEBOOK, ONE_ROOM, programmer, short_memory
from tests.support.sweeps import PRICE, assert_same_tables, finish, start, wait_until
from tests.sweep.test_dask import client  # noqa: F401
from tests.viz.figures.test_notebooks import papermill

STUDIES = {
    "notebook": ("rooms", short_memory, ONE_ROOM | {"max_turns": 4, "questions": 1}),
    "vote": ("rooms", short_memory, ONE_ROOM | {"max_turns": 2, "questions": 1}),
    "coder": ("board", programmer, {"actions": 5}),
}


def play(suite, agent, seeds, out="out", **options):
    return sk.run(suite, agent, seeds, out=out, progress=False, **options)


@pytest.mark.parametrize("method", STUDIES)
def test_the_server_s_count_and_bill_are_those_of_the_tables(server, method):
    suite, model, options = STUDIES[method]
    written = []
    server.reply = lambda messages: written.append(text := model(messages)) or text
    server.fault_rate = 0.1
    result = play(suite, server.agent(method=method, price=PRICE), range(2), **options)
    assert len(result.calls) == server.answered.total() > result.episodes["replies"].sum()
    bill = sum(len(text) // 4 + 4 for text in written) * PRICE["output"] / 1e6
    assert result.calls["cost_usd"].sum() == pytest.approx(bill)
    assert result.episodes["cost_usd"].sum() == pytest.approx(bill)


def test_notes_keep_the_beliefs_of_a_model_that_forgets():
    agents = [{"name": short_memory, "price": 0}, {"name": short_memory, "price": 0, "method": "notebook"}]
    result = play("rooms", agents, range(8), **ONE_ROOM)
    curves = sk.stability_curve(result.beliefs, attribute="position").query("lag == 3").set_index("agent")
    plain, noted = curves.loc["short_memory"], curves.loc["short_memory+notebook"]
    print(curves[["survival", "low", "high", "n"]])
    assert noted["survival"] == 1 and plain["high"] < 0.3 < noted["low"]
    assert plain["half_life"] < 3 and noted["drift"] == 0


def test_a_notebook_shows_only_the_briefing_the_notes_and_the_latest_turn(server):
    server.reply = short_memory
    [episode] = play("rooms", server.agent(method="notebook"), [0], **ONE_ROOM | {"max_turns": 5})
    whole = episode.calls["act/5"].conversation.messages()
    sent = episode.paid_calls["act/5#1"].conversation.messages()
    assert [each.text for each in sent[:2] + sent[3:]] == [each.text for each in whole[:2] + whole[-2:]]
    assert sent[2].text.endswith(episode.calls["act/4"].reply.notes["notes"])


def test_a_notebook_shows_its_notes_under_a_window_of_one_turn(server):
    server.reply = short_memory
    [episode] = play("rooms", server.agent(method="notebook", window=1), [0], **ONE_ROOM | {"max_turns": 4})
    notes = episode.calls["act/3"].reply.notes["notes"]
    assert notes and episode.paid_calls["act/4#1"].conversation.messages()[-3].text.endswith(notes)


@pytest.mark.parametrize(
    ("samples", "chosen"),
    [
        (["(1, 2)", "(-1, 2)", "**[-1,2]**\n\nI hope that this helps.", "(3, 3)"], "(-1, 2)"),
        (["", "", "North.", "south"], "North."),
    ],
)
@pytest.mark.filterwarnings("ignore:.*only reasoning")
def test_a_vote_goes_to_the_commonest_answer_however_it_is_spelled(server, samples, chosen):
    replies = (sample and f"Thinking at length. FINAL ANSWER: {sample}" for sample in samples)
    server.reply = lambda messages: next(replies)
    [episode] = play("board", server.agent(method={"name": "vote", "n": 4}, concurrency=1), [0])
    assert episode.calls["question/0"].reply.text.endswith(f"FINAL ANSWER: {chosen}")


LABEL = "FINAL ANSWER: "


@pytest.mark.parametrize(
    "samples",
    [
        [f"Let me think.\n\nIt is at {place}." for place in ("(0, 0)", "(1, 2)", "(1, 2)")],
        [f"Let me think.\nIt is at {place}." for place in ("(0, 0)", "(1, 2)", "(1, 2)")],
        [f"{way}\n\nI hope this helps!" for way in ("north", "south", "South")],
        ["I cannot tell.", f"{LABEL}north", "I cannot tell."],
        ["I cannot tell.", r"So \boxed{3}", "I cannot tell."],
        [f"<think>{LABEL}south</think>No idea.", f"{LABEL}north", "No idea."],
        [LABEL, "north", LABEL],
        ["(0, 0)", "(1.5, -2.0)", "(1.5, -2)\nHope that helps"],
        *(
            [LABEL + answer for answer in answers]
            for answers in [
                ("(0, 0)", "(1.5, -2)", "(+1.50, -2.0)"),
                ("(0, 0)", "(1.5, -2)", "(1.5, -2)\nHope that helps"),
                ("(0, 0)", "(1.5, -2)", "(1.5, -2)\nThis is after the last move."),
                ("(1, 1)", "(.5, 0)", "(0.5, -0.0)"),
                ("1 2", "12", "12.0"),
                ("Rotate(90)\nTerm()", "Rotate(90)\nObserve()", "rotate(90.0)\nobserve()"),
                ('{\n"a": [0, 0]\n}', '{\n"a": [1, 1]\n}', '{"a": [1, 1]}'),
            ]
        ),
    ],
)
def test_the_second_of_these_samples_wins_the_vote(samples):
    replies = iter(samples)
    ctx = SimpleNamespace(ask=lambda _: asyncio.sleep(0, next(replies)), show=lambda *_: None)
    assert asyncio.run(vote([], ctx, len(samples))) == samples[1]


def test_a_model_that_writes_a_right_simulator_scores_1_on_the_board():
    result = play("board", {"name": programmer, "method": "coder"}, range(22))
    assert result.answers["score"].tolist() == [1] * 22 and len(result.calls) == 44
    assert result.answers["task"].nunique() >= 5


def test_what_passes_a_limit_comes_back_to_the_model_as_an_error(tmp_path, monkeypatch):
    monkeypatch.setenv("LAB_WORD", "tiger lily")
    (secret := tmp_path / "secret.txt").write_text("tiger lily")
    errors = {
        "while True: pass": "TimeoutError: the code ran for more than 0.2 seconds.",
        "print('x' * 10**6)": "the output is longer than 10,000 bytes",
        "'x' * 10**6": "the output is longer than 10,000 bytes",
        "'x' * 10**9": "MemoryError: the limit is 100 MB",
        f"print(open({str(secret)!r}).read())": "PermissionError",
        "import os\nprint(os.getenv('LAB_WORD'))": "not supported",
        "import socket": "No module named 'socket'",
        "import numpy": "No module named 'numpy'",
        "def broken(:": "SyntaxError",
    }
    programs, shown = iter([*errors, "print('one too many')"]), []

    def model(messages):
        shown.append(messages[-1]["content"])
        return f"```python\n{next(programs)}\n```"

    method = {"name": "coder", "rounds": len(errors), "seconds": 0.2}
    result = play("board", {"name": model, "method": method}, [0])
    assert result.episodes["status"].tolist() == ["done"]
    for output, error in zip(shown[1:], errors.values(), strict=True):
        assert error in output and "tiger" not in output and len(output) < 2200
    assert shown[-1].endswith(coder.LAST)


@pytest.mark.parametrize(
    "code",
    [
        "import itertools\nnext(str(n) * 999 for n in itertools.count() if n > 7)",
        "from functools import cmp_to_key",
        "from collections import OrderedDict",
        "class P:\n    @property\n    def x(self): return 3",
    ],
)
def test_the_run_that_finds_what_the_sandbox_lacks_is_explained_and_not_counted(code):
    programs, shown = iter([code, code + "\n# again", "print('one too many')"]), []

    def model(messages):
        shown.append(messages[-1]["content"])
        return f"```python\n{next(programs)}\n```"

    play("board", {"name": model, "method": {"name": "coder", "rounds": 1}}, [0])
    assert len(shown) == 3 and shown[1].endswith(coder.LACKS) and shown[2].endswith(coder.LAST)


def test_code_is_not_run_again_on_resume(server, tmp_path, monkeypatch):
    server.reply = programmer
    whole = play("board", server.agent(method="coder"), [0]).answers
    [path] = tmp_path.glob("out/episodes/*")
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:-3]))
    monkeypatch.setattr(coder, "run_python", lambda *_: 1 / 0)
    assert play("board", server.agent(method="coder"), [0]).answers.equals(whole)
    assert server.calls.total() == 3


def test_the_coder_names_the_extra_that_it_needs(monkeypatch):
    monkeypatch.setitem(sys.modules, "pydantic_monty", None)
    with pytest.raises(sk.InputError, match="pip install pydantic-monty"):
        play("board", {"name": programmer, "method": "coder"}, [0])


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
@pytest.mark.parametrize(("method", "seeds"), [("notebook", 6), ("vote", 4), ("coder", 40)])
def test_killed_at_random_moments(server, tmp_path, method, seeds):
    suite, server.reply, options = STUDIES[method]
    agent = server.agent(method=method, price=PRICE, concurrency=4)
    experiment = {"suite": suite, "agents": [agent], "seeds": f"0-{seeds - 1}", **options}
    (tmp_path / "it.yaml").write_text(json.dumps(experiment))
    unbroken = sk.run("it.yaml", out="unbroken", progress=False)
    server.calls.clear()
    server.delay, chance, kills = 0.2, random.Random(7), 3
    for _ in range(kills):
        target = server.calls.total() + chance.randint(6, len(unbroken.calls) // (kills + 2))
        process = start("run", "it.yaml", "--out", "out")
        wait_until(lambda target=target: server.calls.total() >= target)
        process.kill()
        finish(process, -signal.SIGKILL)
    had, asked, server.delay = len(sk.load("out").calls), server.calls.total(), 0
    assert 0 < had < len(unbroken.calls) and asked - had <= 4 * kills
    assert_same_tables(sk.run("it.yaml", out="out", progress=False), unbroken)
    print(f"{method}: {len(unbroken.calls)} calls needed, {server.calls.total()} made")
    assert server.calls.total() - len(unbroken.calls) <= 4 * kills


@pytest.mark.slow
def test_a_method_from_a_file_or_a_cell_reaches_other_processes(client, server, tmp_path, monkeypatch):  # noqa: F811
    code = "import os\nasync def where(messages, ctx):\n    ctx.show('pid', os.getpid())\n"
    (tmp_path / "mine.py").write_text(code + "    return await ctx.ask(messages)\n")

    async def in_a_cell(messages, ctx):
        return await ctx.ask(messages)

    def pids(run):
        return {(call.reply.notes or {}).get("pid") for each in run for call in each.calls.values()} - {None}

    agents = [server.agent(method=method) for method in ("mine.py:where", in_a_cell)]
    on_dask = play("board", agents, range(3), "dask", scheduler=client)
    assert pids(on_dask) <= set(map(str, client.run(os.getpid).values()))

    monkeypatch.setattr("spatialkit.suites.board.suite._Needs.uses_processes", True)
    monkeypatch.setattr(processes, "cores", lambda: 2)
    server.calls.clear()
    server.reply = lambda messages: wait_until(lambda: server.calls.total() >= 4) or "ok"
    helped = play("board", agents, range(3), "helped", concurrency=4)
    assert len(pids(helped)) == 2
    assert_same_tables(helped, on_dask)


@pytest.mark.slow
def test_the_comparison_notebook_runs_with_no_key(tmp_path):
    outputs = [output.get("data", {}) for output in papermill(NOTEBOOK, tmp_path)]
    assert sum("image/png" in data for data in outputs) == 2
    assert (
        sum("text/html" in data and "scripted_stand_in+notebook" in data["text/html"] for data in outputs)
        >= 2
    )
