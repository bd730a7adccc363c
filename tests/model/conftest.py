import contextlib
import os
import socket
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import httpx2
import pytest

from tests.conftest import lacking

HERE = Path(__file__).parent
PROGRAMS = Path(sys.executable).parent
START_SECONDS = 600


@pytest.fixture(scope="session", autouse=True)
def _installed():
    if not all(map(find_spec, ("torch", "transformers", "trl"))):
        lacking("run `make test-model`, which installs PyTorch, Transformers and TRL")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_up(address):
    try:
        return httpx2.get(f"{address}/health", trust_env=False).is_success
    except httpx2.TransportError:
        return False


@contextlib.contextmanager
def served(repository, folder):
    """Starts `transformers serve` on loopback with a model from the hub, and gives it as an agent."""
    name, port, log = repository.partition("/")[2], free_port(), folder / "server.log"
    subprocess.run([PROGRAMS / "python", HERE / "download.py", repository, folder / name], check=True)
    with log.open("wb") as output:
        server = subprocess.Popen(
            [PROGRAMS / "transformers", "serve", name, "--host=127.0.0.1", f"--port={port}", "--device=cpu"],
            cwd=folder,
            env={"OMP_NUM_THREADS": "1", **os.environ, "HF_HUB_OFFLINE": "1"},
            stdout=output,
            stderr=output,
        )
    try:
        address, deadline = f"http://127.0.0.1:{port}", time.monotonic() + START_SECONDS
        while not is_up(address):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text(errors="replace")
            time.sleep(0.5)
        yield {
            "name": f"compatible/{name}",
            "base_url": f"{address}/v1",
            "max_tokens": 48,
            "temperature": 0,
            "price": 0,
            "concurrency": 1,
        }
    finally:
        server.kill()
        server.wait()


@pytest.fixture(scope="module")
def text_model(tmp_path_factory):
    with served("HuggingFaceTB/SmolLM2-135M-Instruct", tmp_path_factory.mktemp("text")) as agent:
        yield agent


@pytest.fixture(scope="module")
def vision_model(gl, tmp_path_factory):
    with served("HuggingFaceTB/SmolVLM-256M-Instruct", tmp_path_factory.mktemp("vision")) as agent:
        yield agent
