"""Inside a real Jupyter kernel, whose event loop is already running."""

import json
import math

import pytest
from jupyter_client.manager import start_new_kernel

import spatialkit as sk
from tests.runs.support import BOARD, recorded, scores, wait_until


@pytest.fixture
def kernel(tmp_path):
    manager, client = start_new_kernel(startup_timeout=180, cwd=str(tmp_path))
    yield manager, client
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_run_interrupt_resume_and_arun(kernel, server, parrot, scripted, tmp_path):
    manager, client = kernel
    server.reply, parrot.bar = parrot.until_barred, 8
    arguments = f"'board', {server.agent()}, range(12), out='out', concurrency=2, **{BOARD}"
    cell = client.execute(f"import spatialkit as sk\nsk.run({arguments})", stop_on_error=False)
    wait_until(lambda: parrot.total == 8 + 2)
    manager.interrupt_kernel()
    wait_until(lambda: not [*tmp_path.glob("out/.work/sweeps/*/go")])
    parrot.bar = math.inf
    while (reply := client.get_shell_msg(timeout=180))["parent_header"]["msg_id"] != cell:
        pass
    assert reply["content"]["ename"] == "KeyboardInterrupt"
    assert len(recorded(tmp_path / "out")) == parrot.total == 10

    shown = []
    reply = client.execute_interactive(f"sk.run({arguments})", output_hook=shown.append, timeout=180)
    assert reply["content"]["status"] == "ok"
    assert "12 episodes of board (12 done)" in json.dumps([message["content"] for message in shown])
    assert scores(sk.load(tmp_path / "out")) == scores(scripted) and parrot.total == 60

    cell = """
import asyncio
loop = asyncio.get_running_loop()
async def same_loop(messages):
    return str(asyncio.get_running_loop() is loop)
result = await sk.arun("board", same_loop, [0], out="async")
assert result[0].calls["question/0"].reply.text == "True"
"""
    reply = client.execute_interactive(cell, output_hook=shown.append, timeout=180)
    assert reply["content"]["status"] == "ok", reply["content"]
