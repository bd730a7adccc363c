"""The real `inspect eval`, with one of Inspect's real providers and a model on loopback."""

import os
import subprocess
import sys
import threading
import tomllib
from itertools import product
from pathlib import Path

import pytest
from inspect_ai.log import read_eval_log

import spatialkit as sk
from spatialkit.results.scoring import TOKENS
from tests.support.rollouts import SUITES, played, small_options
from tests.support.server import ModelServer
from tests.support.sweeps import fingerprint

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]


def inspect_eval(task, arguments, servers, *flags):
    """Gives the new logs. The entry point is read from the source, so a stale install cannot matter."""
    metadata = Path("site", "entry-0.dist-info").resolve()
    metadata.mkdir(parents=True, exist_ok=True)
    [(name, target)] = PROJECT["entry-points"]["inspect_ai"].items()
    (metadata / "METADATA").write_text("Name: entry\nVersion: 0\n")
    (metadata / "entry_points.txt").write_text(f"[inspect_ai]\n{name} = {target}\n")
    path = os.pathsep.join([str(metadata.parent), os.environ.get("PYTHONPATH", "")])
    variables = {"PYTHONPATH": path, "XDG_DATA_HOME": str(Path("data").resolve())}
    for name, server in servers.items():
        variables |= {f"{name.upper()}_BASE_URL": server.url, f"{name.upper()}_API_KEY": "none"}
    models = ",".join(f"openai-api/{name}/model" for name in servers)
    command = [
        sys.executable,
        "-m",
        "inspect_ai._cli.main",
        "eval",
        task,
        f"--model={models}",
        "--display=none",
    ]
    command += [f"-T{name}={value}" for name, value in arguments.items()]
    before = set(Path().glob("logs/*.eval"))
    done = subprocess.run([*command, *flags], env=os.environ | variables, capture_output=True, text=True)
    logs = list(map(read_eval_log, set(Path().glob("logs/*.eval")) - before))
    assert logs, done.stdout + done.stderr
    return logs


class Scripted(ModelServer):
    """Replies as `lines` says for exactly these messages, pictures included."""

    def __init__(self, lines):
        super().__init__(lambda messages: self.lines[self._asked.key])
        self.lines, self._asked = lines, threading.local()

    def respond(self, path, headers, body):
        self._asked.key = key(body["messages"])
        return super().respond(path, headers, body)


def key(messages):
    contents = [message["content"] for message in messages]
    parts = [part for each in contents for part in ([{"text": each}] if isinstance(each, str) else each)]
    return fingerprint(part.get("text") or part["image_url"]["url"] for part in parts)


def test_inspect_scores_and_saves_what_a_rollout_does_in_every_suite(gl):
    lines, scores, tasks = {"right": {}, "half": {}}, {}, ["from inspect_ai import task, util"]
    for suite in SUITES:
        options = small_options(suite)
        for name, seed in product(lines, (0, 1)):
            episode = sk.rollout(suite, seed, **options)
            lines[name] |= {key(messages): text for messages, text, _ in played(episode, name == "half")}
            scores[suite, name, seed] = episode.score
        assert scores[suite, "right", 0] == scores[suite, "right", 1] == 1
        assert scores[suite, "half", 0] + scores[suite, "half", 1] < 2
        made = f"util.registry_create('task', 'spatialkit/{suite}', seeds='0-1', out='run', **{options})"
        tasks.append(f"@task\ndef {suite}():\n    return {made}")
    Path("tasks.py").write_text("\n".join(tasks))  # Inspect is slow to start, so it starts once
    with Scripted(lines["right"]) as right, Scripted(lines["half"]) as half:
        logs = inspect_eval("tasks.py", {}, {"right": right, "half": half})
    logged = {
        (log.eval.task, log.eval.model.split("/")[1], sample.metadata["seed"]): sample.score.value
        for log in logs
        for sample in log.samples
    }
    run = sk.load("run")
    saved = {(row.suite, row.agent.split("/")[1], row.seed): row.score for row in run.episodes.itertuples()}
    assert logged == scores == pytest.approx(saved)
    used = [usage for log in logs for usage in log.stats.model_usage.values()]
    assert run.calls[list(TOKENS)].sum().sum() == sum(usage.total_tokens for usage in used) > 0


@pytest.mark.slow
def test_a_failed_eval_resumes_without_asking_twice_and_a_cut_off_reply_scores_nothing():
    arguments = {"suite": "turning", "plugins": EXAMPLES / "my_suite.py", "seeds": 0, "out": "run"}
    board = {"seeds": 0, "out": "run", "actions": 4, "probe_every": 2, "linear": "true"}
    answer = sk.run("board", "oracle", [0], actions=4, progress=False)[0].header.setup["truth"]
    with ModelServer(
        lambda messages: answer, fault=lambda messages: "bad key" if messages[1:] else None
    ) as m:
        assert inspect_eval("spatialkit/board", board, {"local": m})[0].status == "error"
        assert sk.load("run").episodes[["status", "replies"]].values.tolist() == [["stopped", 1]]
        m.fault = "truncated"
        [sample] = inspect_eval("spatialkit/board", board, {"local": m})[0].samples
        assert sample.score.value == 0 and set(m.answered.values()) == {1}
        assert sk.load("run").episodes[["status", "truncated"]].values.tolist() == [["done", 2]]
        log = inspect_eval("spatialkit/suite", arguments, {"local": m}, "--temperature=1")[0]
        assert "has another agent called" in log.error.message
