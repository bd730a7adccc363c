"""The suite as a user meets it: through `sk.run` and the command line."""

import json

from typer.testing import CliRunner

import spatialkit as sk
from spatialkit.cli import app


def test_repeats_give_accuracy_and_solved_at_least_once(tmp_path):
    agent = {"name": "forgetful", "skip": 0.4}
    run = sk.run("board", [agent], range(11), repeats=4, out=tmp_path, progress=False)
    [row] = run.summary().to_dict("records")
    assert row["best_of_repeats"] == run.episodes.groupby("seed")["score"].max().mean()
    assert row["score"] < row["best_of_repeats"]


def test_probes_feed_the_stability_curve(tmp_path):
    agents = ["oracle", {"name": "forgetful", "skip": 0.2}]
    run = sk.run("board", agents, range(6), actions=12, probe_every=1, out=tmp_path, progress=False)
    assert len(run.beliefs) == 2 * 6 * 12 * 4
    lowest = sk.stability_curve(run.beliefs, by="agent").groupby("agent")["survival"].min()
    assert lowest.pop("oracle") == 1
    assert lowest.item() < 0.7


def test_the_export_has_the_prompts_and_truths_of_a_run(tmp_path):
    result = CliRunner().invoke(app, ["export", "board", "--seeds", "0-10"])
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    run = sk.run("board", ["blind"], range(11), out=tmp_path, progress=False)
    assert [line["answer"] for line in lines] == list(run.answers["truth"])
    assert [line["messages"][0]["content"] for line in lines] == [
        e.calls["question/0"].conversation.last.text for e in run
    ]
