"""Replies are reused and pooled only where the same agent gave them."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

import spatialkit as sk
from spatialkit.agents.models.providers import PROVIDERS
from spatialkit.core.fingerprint import code_hash
from tests.support import wire
from tests.support.server import ModelServer, Raw
from tests.support.sweeps import sealed

pytestmark = pytest.mark.filterwarnings("ignore:.*unparsable")


def board(agents, seeds=(0, 1), out="out", **more):
    return sk.run("board", agents, seeds, out=out, progress=False, **more)


@pytest.fixture
def server():
    with ModelServer(lambda messages: "FINAL ANSWER: north") as running:
        yield running


@pytest.fixture
def hosted(server, monkeypatch):
    """`openai/` models, whose provider's own address is the test's server."""
    monkeypatch.setitem(PROVIDERS, "openai", replace(PROVIDERS["openai"], address=server.url))
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    return server


def defined(source):
    names = {"__name__": "a_cell"}
    exec(source, names)
    return names["agent"]


CELL = '''
import json
WORD, CONFIG, calls, cache = "north", {"model": "a"}, [], {}

def helper(text):
    global last
    last = text
    return last.upper()

def make(prefix):
    def agent(messages, suffix="."):
        """Answers."""
        calls.append(messages)
        cache[len(messages)] = json.dumps(CONFIG, indent=1)
        return prefix + helper(WORD) + suffix if len(messages) < 5 else ""
    return agent

agent = make("ANSWER: ")
'''
OBJECT = """
class Model:
    def __init__(self, name):
        self.name, self.calls = name, 0

    def __call__(self, messages):
        self.calls += 1
        return self.name

agent = Model("a")
"""


@pytest.mark.parametrize(
    ("source", "old", "new"),
    [
        *((CELL, *edit) for edit in (("north", "south"), ('"a"', '"b"'), ("upper", "lower"), ("< 5", "> 5"))),
        *((CELL, *edit) for edit in (("ANSWER", "A"), ('"."', '"!"'), ("indent=", "sort_keys="))),
        (OBJECT, 'Model("a")', 'Model("b")'),
        (OBJECT, "return self.name", "return self.name * 2"),
    ],
    ids=lambda each: each[:12].strip(),
)
def test_an_edit_anywhere_in_what_a_callable_uses_changes_its_hash(source, old, new):
    assert old in source and code_hash(defined(source)) != code_hash(defined(source.replace(old, new)))


@pytest.mark.parametrize("source", [CELL, OBJECT], ids=["cell", "object"])
def test_comments_and_what_a_callable_notes_down_leave_its_hash_alone(source):
    agent = defined(source)
    before = code_hash(agent)
    agent([{"role": "user", "content": "Hello"}])
    commented = source.replace("        return", "        # Why.\n        return").replace(
        "Answers", "Replies"
    )
    assert before == code_hash(agent) == code_hash(defined(f"\n\n{commented}"))


def ask(messages, model):
    return f"FINAL ANSWER: {model}"


def test_a_changed_callable_is_neither_reused_nor_pooled(capsys):
    board(partial(ask, model="a"))
    board(partial(ask, model="a"), range(3))
    said = capsys.readouterr().err
    assert "Reusing 2 of 3 episodes" in said and "Playing the other 1, of which 0 had begun" in said
    with pytest.raises(sk.InputError, match=r"'ask', and its callable has changed.*new label.*reuse=True"):
        board(partial(ask, model="b"), [7])
    board(partial(ask, model="b"), out="b"), board(partial(ask, model="a"), [5], out="more")
    with pytest.warns(UserWarning, match="ask are kept apart"):
        assert sk.load("out", "b").summary()["agent"].tolist() == ["ask [b]", "ask [out]"]
    assert sk.load("out", "more").summary()["scenes"].tolist() == [4]
    assert sk.load("out", "b", reuse=True).summary()["episodes"].tolist() == [5]


def test_a_harmless_edit_is_accepted_once(server):
    code = "async def mine(messages, ctx):\n    return await ctx.ask(messages)\n"
    agent = server.agent(method="mine.py:mine")
    for text, seeds, more in [
        (code, 2, {}),
        (code.replace("(messages)", "(list(messages))"), 3, {"reuse": True}),
        (code.replace("(messages)", "([*messages])"), 4, {"reuse": True}),
        (code.replace("(messages)", "(list(messages))"), 5, {}),
    ]:
        Path("mine.py").write_text(text)
        assert board(agent, range(seeds), **more).summary()["scenes"].tolist() == [seeds]
    assert server.calls.total() == 5
    Path("out/edits.json").unlink()
    with pytest.warns(UserWarning, match="kept apart"):
        assert len(sk.load("out").summary()) == 3


def test_a_hash_of_another_python_is_not_taken_for_an_edit():
    board(partial(ask, model="a"))
    for path in Path("out/episodes").iterdir():
        header, *rest = map(json.loads, path.read_text().splitlines())
        header["header"]["fingerprint"] = {"callable": "py3.1:0123456789abcdef"}
        path.write_bytes(sealed([header, *rest]))
    assert board(partial(ask, model="a"), range(3)).summary()["scenes"].tolist() == [3]


def test_a_self_hosted_model_is_reused_only_under_an_explicit_out_and_at_its_address(server, capsys):
    first, second = (board(server.agent(), out=None).folders[0] for _ in range(2))
    assert (
        server.calls.total() == 4
        and f"Not reusing the episodes of 'compatible/test' in {first}" in capsys.readouterr().err
    )
    with pytest.warns(UserWarning, match="kept apart"):
        assert len(sk.load(first, second).summary()) == 2
    board(server.agent(), out=first)
    with ModelServer() as other:
        with pytest.raises(sk.InputError, match="its server has changed"):
            board(other.agent(), range(3), out=first)
        assert len(board(other.agent(), range(3), out=first, reuse=True).summary()) == 1
    assert (server.calls.total(), other.calls.total()) == (4, 1)
    assert not any(b"127.0.0.1" in path.read_bytes() for path in first.rglob("*") if path.is_file())


def test_with_no_out_a_hosted_model_is_paid_for_once_whatever_is_beside_it(hosted):
    calls = [
        (["openai/a"], {}, 2),
        (["openai/a", "blind"], {}, 2),
        ([partial(ask, model="a"), "openai/b", "openai/a"], {}, 4),
        (["openai/b"], {"vary": {"size": [20, 9]}}, 6),
        (["openai/b"], {"vary": {"size": [9, 20]}}, 6),
        ([{"name": "openai/a", "temperature": 0}], {}, 8),
    ]
    for agents, more, paid in calls:
        assert (
            sk.forecast("board", agents, [0, 1], **more).query("'openai/a' <= agent")["to_play"].sum()
            == paid - hosted.calls.total()
        )
        result = board(agents, out=None, **more)
        assert hosted.calls.total() == paid and result.episodes["agent"].nunique() == len(agents)


def test_with_no_out_half_an_episode_and_its_pictures_are_taken_over(hosted, gl):
    options = {"out": None, "world": "both", "actions": 4, "probe_every": 2, "concurrency": 1}
    hosted.fault = lambda messages: "no funds" if hosted.calls.total() == 2 else None
    with pytest.raises(sk.FatalServiceError):
        board("openai/a", [0], **options)
    [episode] = board(["openai/a", "oracle"], [0], **options).episodes.query("agent != 'oracle'")["episode"]
    assert set(hosted.answered.values()) == {1} and hosted.answered.total() == 3
    for folder in Path("runs").iterdir():
        assert sk.load(folder)[episode].facts["track"].images[0].read()


def test_with_no_out_an_edited_method_starts_afresh(hosted):
    for word, paid in (("a", 2), ("a", 2), ("b", 4)):
        Path("mine.py").write_text(f"async def mine(messages, ctx):\n    return await ctx.ask({word!r})\n")
        assert len(board({"name": "openai/a", "method": "mine.py:mine"}, out=None)) == 2
        assert hosted.calls.total() == paid


@pytest.mark.parametrize("prefix", ["openai", "anthropic", "compatible"])
def test_the_model_that_the_server_names_is_recorded(server, prefix):
    assert board(server.agent(prefix, "alias")).episodes["served_model"].tolist() == ["test"] * 2


def test_another_model_behind_one_name_gets_a_row_of_its_own(server):
    def play(model, seeds):
        server.reply = lambda messages: Raw(wire.document("chat", "north", None, 9) | {"model": model})
        return board(server.agent(), seeds)

    play("march", range(2))
    with pytest.warns(UserWarning, match="kept apart"):
        rows = play("june", range(5)).summary()[["agent", "scenes"]].values.tolist()
    assert rows == [["compatible/test [june]", 3], ["compatible/test [march]", 2]]


def test_a_mistyped_model_leaves_nothing_missing_and_is_not_played_again(server):
    server.fault = "unknown model"
    with pytest.raises(sk.FatalServiceError):
        board([server.agent(model="tset"), "oracle"], range(9), concurrency=1)
    assert "compatible/tset" not in set(sk.load("out").missing["agent"])
    server.fault = None
    assert board(server.agent(), range(9)).missing["agent"].isin(["oracle"]).all()
    sk.run("out", progress=False)
    assert server.answered.total() == 9


def test_a_callable_that_never_replied_gives_way_to_its_correction():
    with pytest.warns(UserWarning, match="ended in an error"):
        board(lambda messages: 1 / 0, range(4), size=5)
    result = board(lambda messages: "north", range(2), size=6)
    assert result.summary()[["done", "errors", "missing"]].values.tolist() == [[2, 0, 0]]


def test_settings_are_columns_and_can_be_varied(server):
    agents = [
        server.agent(window=2, system="Be brief. " * 20),
        server.agent(label="mine"),
        "forgetful",
        "blind",
    ]
    result = board(agents, [0], vary={"temperature": [0, 1], "skip": [0.1, 0.2], "size": [5]})
    episodes = result.episodes.set_index("agent")
    assert len(episodes) == 7 and episodes.loc["mine(temperature=1)", "temperature"] == 1
    assert episodes.loc["forgetful(skip=0.2)", "skip"] == 0.2 and episodes["window"].sum() == 4
    assert {"agent_name", "window", "system", "temperature", "skip"} <= set(result.agent_columns)
    assert all(set(result.agent_columns) <= set(table) for table in (result.answers, result.calls))
    assert {"window", "temperature"} <= set(result.summary()) and len(result.summary()) == 7
    with pytest.raises(sk.InputError, match="temperature: is both set and varied"):
        board(server.agent(temperature=0), vary={"temperature": [1]})
    with pytest.raises(sk.InputError, match="no option 'temperature', nor has an agent"):
        board("blind", vary={"temperature": [1]})


def test_a_setting_never_hides_an_option_of_its_name(server):
    short = {"max_turns": 1, "probes": [], "questions": 0, "progress": False}
    sk.run("rooms", server.agent(actions="tools", method={"name": "vote", "n": 2}), [0], out="rooms", **short)
    board("blind", [0], actions=4)
    episodes = sk.load("out", "rooms").episodes.set_index("suite")
    assert episodes.loc["board", "actions"] == 4
    assert episodes.loc["rooms", ["agent_actions", "method", "method_n"]].tolist() == ["tools", "vote", 2]
