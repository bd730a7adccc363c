"""Exported problems score as in a run, and exported conversations are those that were served."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

import spatialkit as sk
from spatialkit.cli import app


def export(*arguments):
    result = CliRunner().invoke(app, ["export", *arguments, "--out=lines.jsonl"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in Path("lines.jsonl").read_text().splitlines()]


@pytest.mark.parametrize(
    ("suite", "options"),
    [("board", {"probe_every": 5}), ("rooms", {"mode": "passive"}), ("rooms", {"mode": "described"})],
)
def test_problems_have_the_prompts_and_the_scores_of_a_run(suite, options):
    lines = export(suite, "--seeds=train:2", *(f"--set={name}={value}" for name, value in options.items()))
    run = sk.run(suite, "blind", "train:2", progress=False, **options)
    calls = [call for episode in run for call in episode.calls.values() if call.kind == "question"]
    for line, call in zip(lines, calls, strict=True):
        assert line["messages"][-1]["content"].endswith(call.conversation.last.text)
    graders = [line["grader"] for line in lines]
    replies = [[{"role": "assistant", "content": call.reply.text}] for call in calls]
    assert sk.reward(completions=replies, grader=graders, prompts=None) == run.answers["score"].tolist()
    assert set(sk.reward([line["answer"] for line in lines], graders)) == {1}


def test_bad_input_is_named():
    with pytest.raises(sk.InputError, match="no single-turn problems"):
        export("rooms")
    assert not Path("lines.jsonl").exists()
    [line] = export("board", "--seeds=0")
    for completions, graders, message in [
        (["a"], ["{}"], "is not from"),
        ([None], [line["grader"]], "needs to be text"),
        ("a", line["grader"], "a list"),
        (["a"], [line["grader"].replace('"seed": 0', '"seed": 1')], "has changed"),
    ]:
        with pytest.raises(sk.InputError, match=message):
            sk.reward(completions, graders)


@pytest.mark.filterwarnings("ignore:.*unparsable")
@pytest.mark.parametrize("window", [None, 1])
def test_chat_samples_are_what_was_served(window):
    served = []

    def player(messages):
        served.append([*messages, {"role": "assistant", "content": "FINAL ANSWER: [Rotate(90), Observe()]"}])
        return served[-1][-1]["content"]

    options = {"max_turns": 4, "questions": 1, "probes": "global", "progress": False}
    sk.run("rooms", [{"name": player, "window": window}, "oracle"], [0], out="run", **options)
    with pytest.warns(UserWarning, match="1 privileged"):
        lines = export("run", "--format=chat")
    assert [line["kind"] for line in lines].count("act") == (3 if window else 1)
    assert len(lines) == (3 if window else 1) + 4 + 9
    for line in lines:
        roles = [message["role"] for message in line["messages"]]
        assert line["messages"] in served and roles == ["system", *["user", "assistant"] * (len(roles) // 2)]
    best = export("run", "--format=chat", "--privileged", "--min-score=1", "--kind=question")
    assert [(line["agent"], line["privileged"]) for line in best] == [("oracle", True)] * 9
    with pytest.raises(sk.InputError, match="--privileged"):
        export("run", "--format=chat", "--agent=oracle")
    with pytest.raises(sk.InputError, match="--format chat"):
        export("run")


def test_with_images_every_content_is_a_list_of_parts():
    sk.run("board", "oracle", [0], out="run", world="both", progress=False)
    [line] = export("run", "--format=chat")
    assert [[part["type"] for part in each["content"]] for each in line["messages"]] == [
        ["text", "image_url"],
        ["text"],
    ]


def test_a_methods_samples_are_the_calls_that_it_made():
    async def briefly(messages, ctx):
        return await ctx.ask([*messages, {"role": "user", "content": "Be brief."}])

    sk.run("board", {"name": lambda messages: "north", "method": briefly}, [0], out="run", progress=False)
    [line] = export("run", "--format=chat")
    assert line["messages"][0]["content"].endswith("Be brief.") and line["key"] == "question/0#1"


def test_outvoted_replies_are_left_out():
    replies = iter(["south", "north", "north"])
    agent = {"name": lambda messages: next(replies), "method": {"name": "vote", "n": 3}, "concurrency": 1}
    sk.run("board", agent, [2], out="run", progress=False)
    assert [line["messages"][-1]["content"] for line in export("run", "--format=chat")] == ["north"]


def test_a_dial_turned_back_to_level_0_is_graded_as_it_was_exported():
    [line] = export("board", "--seeds=0", "--set=level=2", "--set=size=20")
    assert sk.reward([line["answer"]], [line["grader"]]) == [1]
