"""`spatialkit serve`, played by the real MCP client over standard input and output."""

import asyncio
import os
import re
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters

import spatialkit as sk
from spatialkit.extend import plan_episodes
from tests.support.rollouts import SUITES, played, small_options

SEEDS = [987654, 987655]
BOARD = {"actions": 4, "probe_every": 2}


def command(suite, options):
    settings = [f"--set={name}={value}" for name, value in options.items()]
    return ["-m", "spatialkit", "serve", suite, "--seeds=987654-987655", "--out=served", *settings]


@asynccontextmanager
async def assistant(suite, options):
    server = StdioServerParameters(command=sys.executable, args=command(suite, options), env=dict(os.environ))
    async with Client(server) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            result_text = "\n".join(part.text for part in result.content if part.type == "text")
            assert "98765" not in result_text
            return (
                result.is_error,
                result_text,
                [part.data for part in result.content if part.type == "image"],
            )

        yield call


def awaited(text):
    return re.findall(r"id is (\S+)\.", text)[-1]


@pytest.mark.parametrize("half_wrong", [pytest.param(False, marks=pytest.mark.slow), True])
@pytest.mark.parametrize("suite", SUITES)
def test_an_assistant_sees_and_scores_what_a_rollout_does(suite, half_wrong, gl):
    options, steps, scores = small_options(suite), [], {}
    for planned in plan_episodes(suite, SEEDS, options):
        episode = sk.rollout(suite, planned.seed, linear=True, **options)
        steps += played(episode, half_wrong)
        scores[planned.seed] = episode.score

    async def play():
        async with assistant(suite, options) as call:
            _, shown, images = await call("show")
            for messages, text, _ in steps:
                content = messages[-1]["content"]
                parts = [{"text": content}] if isinstance(content, str) else content
                assert all(part["text"] in shown for part in parts if "text" in part)
                urls = [part["image_url"]["url"] for part in parts if "text" not in part]
                assert [f"data:image/png;base64,{image}" for image in images] == urls
                _, shown, images = await call("reply", request=awaited(shown), text=text)
            assert "The test is over" in shown

    asyncio.run(play())
    table = sk.load("served").episodes
    assert dict(zip(table["seed"], table["score"], strict=True)) == pytest.approx(scores)
    assert half_wrong or set(scores.values()) == {1}
    assert table["linear"].all() and set(table["agent"]) == {"assistant (MCP harness, one context)"}


def test_a_reply_out_of_turn_or_a_second_server_or_a_disconnect_loses_nothing():
    async def play():
        async with assistant("board", BOARD) as call:
            is_error, message, _ = await call("reply", request="1-2", text="early")
            assert is_error and "Request 1-1 awaits a reply" in message
            twice = await asyncio.gather(*(call("reply", request="1-1", text="first") for _ in range(2)))
            assert sorted(is_error for is_error, *_ in twice) == [False, True]
            async with assistant("board", BOARD) as other:
                is_error, message, _ = await other("show")
                assert is_error and "is being played by another process" in message
        assert sk.load("served").episodes[["status", "replies"]].values.tolist() == [["stopped", 1]]
        async with assistant("board", BOARD) as call:
            _, shown, _ = await call("show")
            assert "You replied: first" in shown and awaited(shown) == "1-2"
            while "The test is over" not in shown:
                _, shown, _ = await call("reply", request=awaited(shown), text="north")
            is_error, message, _ = await call("reply", request="3-1", text="late")
            assert is_error and "is over" in message

    asyncio.run(play())
    assert sk.load("served").episodes[["status", "repeat"]].values.tolist() == [["done", 0]] * 2


def test_the_server_says_where_the_replies_are_when_its_client_goes():
    done = subprocess.run(
        [sys.executable, *command("board", BOARD)], input="", capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (0, "")
    assert "Every reply is saved" in done.stderr and "Serve again" in done.stderr


@pytest.mark.parametrize(("name", "hint"), [("mcp", "mcp"), ("inspect_ai", "inspect"), ("trl", "trl")])
def test_a_missing_extra_is_named(name, hint):
    code = f"import sys; sys.modules[{name!r}] = None; import spatialkit.adapters.{name}"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert f'pip install "spatialkit-eval[{hint}]"' in done.stderr.splitlines()[-1]
