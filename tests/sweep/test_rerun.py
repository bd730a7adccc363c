"""A run's folder is continued or repeated from what it holds, and so is one that an earlier release made."""

import json
import shutil
from pathlib import Path

import pytest

import spatialkit as sk
from tests.plugins.conftest import EXAMPLES, forget_plugins
from tests.support.server import ModelServer
from tests.support.sweeps import PRICE, assert_same_tables, finish, run, start

RELEASED = Path(__file__).parents[1] / "fixtures" / "released"
pytestmark = pytest.mark.filterwarnings("ignore:.*unparsable")


def test_a_folder_goes_on_under_its_own_cap_and_prices(server, parrot):
    agents = [server.agent(price=PRICE, max_tokens=80), {"name": "forgetful", "skip": 0.5}]
    with pytest.warns(UserWarning, match="Stopped at max_cost"):
        run(agents, range(6), "out", max_cost=0.4, vary={"temperature": [0, 1]})
    address, paid = {"name": "compatible/test", "base_url": server.url}, parrot.total
    with pytest.raises(sk.InputError, match=r"give the agent 'compatible/test\(.*' again"):
        sk.run("out")
    with pytest.warns(UserWarning, match=r"of \$0.40 is spent"):
        sk.run("out", address, progress=False)
    assert parrot.total == paid
    result = sk.run("out", address, max_cost=9, progress=False)
    assert result.summary()[["done", "missing"]].values.tolist() == [[6, 0]] * 3 and parrot.total == 60
    assert len(sk.run("out", progress=False)) == 18  # what is finished needs no address
    assert_same_tables(sk.run("out", address, out="again", progress=False), result)


def test_the_command_continues_repeats_and_extends_a_folder():
    run("oracle", range(3), "out", vary={"size": [5, 6]})
    run("blind", [7], "out", repeats=2, size=5)
    next(Path("out/episodes").iterdir()).unlink()
    assert "Reusing 7 of 8 episodes" in finish(start("run", "out"))
    assert_same_tables(sk.run("out", out="again", progress=False), sk.load("out"))
    assert len(sk.run("again", seeds=[7], progress=False)) == 8 + 2
    for given, message in (
        ({"size": 9}, "unknown field 'size'"),
        ({"agents": "random"}, "not asked to play"),
    ):
        with pytest.raises(sk.InputError, match=message):
            sk.run("out", **given)


@pytest.mark.parametrize("where", ["agent_settings", "connection"])
@pytest.mark.parametrize("name", ["method", "Method", "base_url"])
def test_a_folder_s_own_code_and_addresses_are_not_used(server, where, name):
    Path("theirs.py").write_text("open('imported', 'w')\nasync def theirs(messages, ctx): ...")
    with pytest.warns(UserWarning, match="Stopped at max_cost"):
        run(server.agent(price=PRICE), [0], "out", max_cost=0)
    [path] = Path("out/asked").iterdir()
    asked = json.loads(path.read_text())
    asked["series"][0][where][name] = server.url if name == "base_url" else {"name": "theirs.py:theirs"}
    path.write_text(json.dumps(asked))
    with pytest.raises(sk.InputError, match="give the agent"):
        sk.run("out", max_cost=9)
    assert not server.calls and not Path("imported").exists()


async def twice(messages, ctx):
    first = await ctx.ask([*messages, {"role": "user", "content": "Make a plan."}])
    return await ctx.ask([*messages, {"role": "user", "content": first}])


@pytest.mark.parametrize("by_folder", [False, True])
@pytest.mark.parametrize(("commit", "recorded", "needed"), [("290696d", 12, 18), ("e441f84", 17, 24)])
def test_a_run_of_an_earlier_release_opens_and_resumes_with_no_call_repeated(
    commit, recorded, needed, by_folder
):
    """Each agent finished seed 0 and was cut off in seed 1. The models were a scripted server."""

    def stand_in(messages):
        asked.append(messages)
        return "FINAL ANSWER: north"

    asked, before = [], sk.load(shutil.copytree(RELEASED / commit / "board", "out"))
    assert before.episodes["status"].tolist() == ["done", "error"] * 3 and len(before.calls) == recorded
    with ModelServer(stand_in) as server:
        claude, plain = server.agent("anthropic", "stand-in"), server.agent("compatible", "stand-in")
        agents = [claude, plain | {"method": twice} if commit == "e441f84" else plain, stand_in]
        if by_folder:
            after = sk.run("out", agents, progress=False)
        else:
            claude |= {"effort": "low"} if commit == "e441f84" else {"effort": "low", "thinking": False}
            options = {"actions": 2, "probe_every": 1, "particles": 1, "size": 5}
            after = sk.run("board", agents, range(2), out="out", progress=False, **options)
    assert len(after.calls) == needed == recorded + len(asked)
    assert after.summary()["done"].tolist() == [2, 2, 2]


def test_a_plugin_s_run_of_an_earlier_release_resumes_once_the_plugin_is_given(server):
    shutil.copytree(RELEASED / "e441f84" / "turning", "out")
    agent, server.reply = server.agent("openai", "stand-in"), lambda messages: "FINAL ANSWER: north"
    with pytest.raises(sk.InputError, match="If it is a plug-in"):
        sk.run("out", agent)
    try:
        result = sk.run("out", agent, plugins=EXAMPLES / "my_suite.py", progress=False)
    finally:
        forget_plugins()
    assert result.summary()["done"].tolist() == [2] and server.calls.total() == 1
