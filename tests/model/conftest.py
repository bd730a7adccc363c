import os
import socket
import subprocess
import time
from pathlib import Path

import httpx2
import pytest

from tests.conftest import lacking

HERE = Path(__file__).parent
PROGRAMS = HERE.parents[1] / ".venv-model" / ("Scripts" if os.name == "nt" else "bin")
START_SECONDS = 600


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_up(address):
    try:
        return httpx2.get(f"{address}/health", trust_env=False).is_success
    except httpx2.TransportError:
        return False


@pytest.fixture
def serve(tmp_path):
    """Starts `transformers serve` on loopback with a model from the hub, and returns it as an agent."""
    servers = []

    def start(repository):
        if not PROGRAMS.is_dir():
            lacking("run `make test-model`, which installs the model's server")
        name, port, log = repository.partition("/")[2], free_port(), tmp_path / "server.log"
        subprocess.run([PROGRAMS / "python", HERE / "download.py", repository, tmp_path / name], check=True)
        options = ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu", "--dtype", "float32"]
        with log.open("wb") as output:
            server = subprocess.Popen(
                [PROGRAMS / "transformers", "serve", name, *options],
                cwd=tmp_path,
                env=os.environ | {"HF_HUB_OFFLINE": "1"},
                stdout=output,
                stderr=output,
            )
        servers.append(server)
        address, deadline = f"http://127.0.0.1:{port}", time.monotonic() + START_SECONDS
        while not is_up(address):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text(errors="replace")
            time.sleep(0.5)
        return {"name": f"compatible/{name}", "base_url": f"{address}/v1", "price": 0, "concurrency": 1}

    yield start
    for server in servers:
        server.kill()
        server.wait()
