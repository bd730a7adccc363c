"""The examples of docs/training.md run as written, through real TRL on a small open model."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

import spatialkit as sk
from tests.model.conftest import PROGRAMS
from tests.support.sweeps import finish, start

pytestmark = pytest.mark.model
PAGE = (Path(__file__).parents[2] / "docs" / "training.md").read_text("utf-8")
SFT, GRPO = re.findall(r"<!-- not run -->\n```python\n(.*?)```", PAGE, re.S)
# A model this small earns 0, which a reward that never arrived would give too.
# So one reply in two is made right.
SPY = """
import json, spatialkit as sk
answers = {line["grader"]: line["answer"] for line in map(json.loads, open("problems.jsonl"))}
real, given = sk.reward, []

def reward(completions, grader, **columns):
    given.append([real(completions, grader, **columns), grader, list(completions)])
    completions[0] = [{"role": "assistant", "content": answers[grader[0]]}]
    return real(completions, grader, **columns)

sk.reward = reward
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    for command in re.findall(r"^spatialkit (.*)", PAGE, re.M):
        finish(start(*shlex.split(command), cwd=folder))
    return folder


def trained(folder, code, result):
    script = f"{code}\nimport json\njson.dump({result}, open('result.json', 'w'))"
    environment = os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_DATASETS_CACHE": str(folder / "cache")}
    subprocess.run([PROGRAMS / "python", "-c", script], cwd=folder, env=environment, check=True)
    return json.loads((folder / "result.json").read_text())


def test_the_sft_loss_falls(folder):
    losses = [step["loss"] for step in trained(folder, SFT, "sft.state.log_history") if "loss" in step]
    assert len(losses) == 4 and losses[-1] < losses[0]


def test_grpo_gets_our_rewards(folder):
    history, given = trained(folder, SPY + GRPO, "[grpo.state.log_history, given]")
    logged = [step["reward"] for step in history if "reward" in step]
    assert logged == [(1 + scores[1]) / 2 for scores, _, _ in given] and len(logged) == 2
    assert all(sk.reward(completions, graders) == scores for scores, graders, completions in given)
