"""Inside a real Jupyter kernel, whose event loop is already running."""

import base64
import gzip
import json
import math
import re

import nbformat
import pytest
from jupyter_client.manager import start_new_kernel
from nbclient import NotebookClient

import spatialkit as sk
from spatialkit.viz.widgets.report import write_report
from tests.support.sweeps import BOARD, recorded, scores, wait_until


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


@pytest.mark.slow
def test_no_key_is_in_an_executed_notebook_its_records_or_its_report(server, monkeypatch, tmp_path):
    key = "made-up-credential-0123"
    monkeypatch.setenv("LAB_ACCESS", key)  # a name that does not look secret
    server.seen = []
    server.reply = lambda messages: "north"
    # The server takes the key once, and then repeats it in an error.
    server.fault = lambda messages: "bad key" if server.calls else None
    agents = [server.agent(prefix, api_key_env="LAB_ACCESS") for prefix in ("openai", "anthropic")]
    cells = [
        "%xmode Verbose\nimport spatialkit as sk",  # tracebacks show variables
        f"sk.run('board', {agents[0]}, [0], out='out')",
        *(f"sk.run('board', {agent}, [1], out='out')" for agent in agents),
        f"sk.play('board', agent={agents[1]}, out=None).step()",
        "display(sk.load('out').episodes['error'].tolist(), sk.view('out'))",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    executed = NotebookClient(notebook, allow_errors=True, startup_timeout=180).execute()
    nbformat.write(executed, "executed.ipynb")
    write_report(sk.load("out"), tmp_path / "report.html")

    errors = [output for cell in executed.cells for output in cell.outputs if output.output_type == "error"]
    assert [(error.ename, "[key]" in error.evalue) for error in errors] == [("FatalServiceError", True)] * 3
    assert len(server.seen) == 4 and all(key in json.dumps(seen.headers) for seen in server.seen)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    replays = b"".join(gzip.decompress(base64.b64decode(block)) for block in re.findall(">(H4sI.*?)<", page))
    assert b"[key]" in replays and key.encode() not in replays
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and key.encode() in path.read_bytes()]
