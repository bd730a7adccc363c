"""A small model plays through a real Ollama, which cuts a long history and drops images without a word."""

import os
import shutil
import subprocess
import time

import pytest

import spatialkit as sk
from tests.model.conftest import HERE, PROGRAMS, START_SECONDS, free_port
from tests.support.asking import ask, opening, picture

pytestmark = [pytest.mark.model, pytest.mark.filterwarnings("ignore:.*replies are")]
both_prefixes = pytest.mark.parametrize("prefix", ["ollama", "compatible"])

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
MODELFILE = '''\
FROM ./weights
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
'''
CONTEXTS = {"long": 4096, "short": 850}  # the second holds the rooms briefing and little more
CUT = "read only part of the history"


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """Starts a server of its own on loopback, with one model for each of `CONTEXTS`."""
    program = shutil.which(os.environ.get("SPATIALKIT_OLLAMA", "ollama"))
    if program is None:
        pytest.skip("install Ollama, and put it on PATH or its path in SPATIALKIT_OLLAMA")
    folder, host = tmp_path_factory.mktemp("ollama"), f"127.0.0.1:{free_port()}"
    own = {"OLLAMA_HOST": host, "OLLAMA_MODELS": str(folder / "models"), "OLLAMA_NO_CLOUD": "1"}
    place = {"cwd": folder, "env": os.environ | own | {"HOME": str(folder)}}
    subprocess.run([PROGRAMS / "python", HERE / "download.py", REPOSITORY, folder / "weights"], check=True)
    with (folder / "server.log").open("wb") as log:
        server = subprocess.Popen([program, "serve"], stdout=log, stderr=log, **place)
    try:
        deadline = time.monotonic() + START_SECONDS
        while subprocess.run([program, "list"], capture_output=True, **place).returncode:
            assert server.poll() is None and time.monotonic() < deadline, (folder / "server.log").read_text()
            time.sleep(0.5)
        for name, context in CONTEXTS.items():
            (folder / "Modelfile").write_text(f"{MODELFILE}PARAMETER num_ctx {context}\n")
            made = subprocess.run([program, "create", name, "-q", "q8_0"], capture_output=True, **place)
            assert made.returncode == 0, made.stderr[-500:]
        yield f"http://{host}/v1"
    finally:
        server.terminate()  # and not `kill`, so that it ends the processes that hold its models
        server.wait()


def agent(address, name, **settings):
    return {
        "name": name,
        "base_url": address,
        "max_tokens": 48,
        "temperature": 0,
        "concurrency": 1,
    } | settings


def play(model, out):
    options = {"max_turns": 4, "probes": [], "tasks": ["direction"], "questions": 1}
    run = sk.run("rooms", model, [0], out=out, progress=False, **options)
    print(f"\n{run.calls[['key', 'finish', 'input_tokens', 'output_tokens']]}\n{run.episodes['error'][0]}")
    return run


@both_prefixes
def test_an_episode_that_fits_is_scored(address, prefix, tmp_path):
    run = play(agent(address, f"{prefix}/long"), tmp_path)
    assert run.episodes["status"].tolist() == ["done"] and run.episodes["score"].notna().all()
    read = [call.reply.usage.prompt_tokens for call in run[0].calls.values()]
    assert read == sorted(read) and read[-1] > CONTEXTS["short"]


@both_prefixes
def test_an_episode_whose_briefing_is_dropped_is_not_scored(address, prefix, tmp_path):
    with pytest.warns(UserWarning, match=CUT):
        run = play(agent(address, f"{prefix}/short"), tmp_path)
    assert run.episodes["status"].tolist() == ["error"] and run.episodes["score"].isna().all()
    assert len(run.calls) > 0 and (run.calls["input_tokens"] > 700).all()


def test_one_message_that_loses_a_few_tokens_is_an_error(address):
    with pytest.raises(sk.ServiceError, match=CUT):
        ask(agent(address, "compatible/short"), opening("lamp " * CONTEXTS["short"]))


@both_prefixes
def test_images_for_a_text_model_stop_the_sweep(address, prefix):
    with pytest.raises(sk.FatalServiceError, match="does not take images"):
        ask(agent(address, f"{prefix}/short"), opening("What is this?", picture()))
