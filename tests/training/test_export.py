"""Exported problems score as in a run, and exported conversations are those that were served."""

import json
import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

import spatialkit as sk
from spatialkit.cli import app
from spatialkit.core.registry import get_suite
from spatialkit.suites.atoms.tasks import TASKS


def export(*arguments):
    result = CliRunner().invoke(app, ["export", *arguments, "--out=lines.jsonl"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in Path("lines.jsonl").read_text().splitlines()]


@pytest.mark.parametrize(
    ("suite", "options"),
    [("board", {"probe_every": 5}), ("rooms", {"mode": "passive"}), ("rooms", {"mode": "described"})],
)
def test_problems_have_the_prompts_and_the_scores_of_a_run(suite, options):
    settings = [f"--set={name}={value}" for name, value in options.items()]
    with pytest.warns(UserWarning, match="Probes left out"):
        lines = export(suite, "--seeds=train:2", *settings)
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
def test_chat_samples_are_what_was_served_with_one_reply_each(window):
    served = []

    def player(messages):
        served.append(messages)
        return "FINAL ANSWER: [Rotate(90), Observe()]"

    options = {"max_turns": 4, "questions": 1, "probes": "global", "progress": False}
    sk.run("rooms", [{"name": player, "window": window}, "oracle"], "train:1", out="run", **options)
    with pytest.warns(UserWarning, match="1 privileged"):
        lines = export("run", "--format=chat")
    assert [line["prompt"] for line in lines] == served and len(lines) == 4 + 4 + 9
    said = [{"role": "assistant", "content": "FINAL ANSWER: [Rotate(90), Observe()]"}]
    assert all(line["completion"] == said and "messages" not in line for line in lines)
    with pytest.warns(UserWarning, match="1 under --min-score"):
        best = export("run", "--format=chat", "--privileged", "--min-score=1", "--kind=question")
    assert [(line["agent"], line["privileged"]) for line in best] == [("oracle", True)] * 9
    with pytest.raises(sk.InputError, match="--privileged"):
        export("run", "--format=chat", "--agent=oracle")
    with pytest.raises(sk.InputError, match="--format chat"):
        export("run")


def test_pictures_are_in_a_column_of_their_own():
    run = sk.run("board", "oracle", "train:1", out="run", vary={"world": ["both", "text"]}, progress=False)
    picture = run[0].calls["question/0"].conversation.last.images[0].data_url()
    pictured, plain = export("run", "--format=chat")
    [problem] = export("board", "--seeds=train:1", "--set=world=both")
    assert problem["messages"] == pictured["prompt"] and pictured["prompt"][0]["content"][1] == {
        "type": "image"
    }
    assert (problem["images"], pictured["images"], plain["images"]) == ([picture], [picture], [])
    assert all(isinstance(each["content"], list) for each in plain["prompt"] + plain["completion"])


def test_every_task_of_atoms_is_exported_with_its_picture():
    lines = export("atoms", "--seeds=train:1")
    assert [line["task"] for line in lines] == list(TASKS) and all(len(line["images"]) == 1 for line in lines)
    assert set(sk.reward([line["answer"] for line in lines], [line["grader"] for line in lines])) == {1}


def test_by_default_only_training_seeds_are_exported():
    assert [line["seed"] for line in export("board")] == list(sk.TRAIN_SEEDS[:55])
    sk.run("board", "oracle", [0, "test:1", "train:1"], out="run", progress=False)
    with pytest.warns(UserWarning, match="2 of evaluation or test seeds"):
        assert [line["seed"] for line in export("run", "--format=chat")] == [sk.TRAIN_SEEDS[0]]
    with pytest.warns(UserWarning, match="2 of other seeds"):
        assert [line["seed"] for line in export("run", "--format=chat", "--seeds=0")] == [0]


def test_a_training_seed_that_repeats_a_test_scene_is_left_out():
    easy = {"size": 4, "particles": 1, "actions": 1}
    board = get_suite("board")
    tests = [
        board.setup(board.options(easy), seed)["scene"] for seed in (*range(1000), *sk.TEST_SEEDS[:1000])
    ]
    new = [
        seed for seed in sk.TRAIN_SEEDS[:40] if board.setup(board.options(easy), seed)["scene"] not in tests
    ]
    assert 0 < len(new) < 40
    sk.run("board", "oracle", "train:40", out="run", progress=False, **easy)
    settings = [f"--set={name}={value}" for name, value in easy.items()]
    for arguments in (["board", "--seeds=train:40", *settings], ["run", "--format=chat"]):
        with pytest.warns(UserWarning, match="repeat a test scene") as caught:
            assert [line["seed"] for line in export(*arguments)] == new
        assert str(40 - len(new)) in str(caught[0].message)


def test_the_manuals_problems_are_not_solved_by_copying_the_start():
    page = (Path(__file__).parents[2] / "docs" / "training.md").read_text("utf-8")
    [command] = re.findall(r"^spatialkit export (board .*) --out", page, re.M)
    graders = [json.loads(line["grader"]) for line in export(*command.split())]
    setups = [sk.rollout("board", each["seed"], **each["options"])._episode.header.setup for each in graders]
    assert sum(setup["at_start"] == setup["truth"] for setup in setups) / len(setups) < 0.05


def test_a_cut_off_completion_earns_nothing():
    [line] = export("board", "--seeds=0")
    given = (
        [f"My first guess would be {line['answer']} but I need to go through the"] * 2,
        [line["grader"]] * 2,
    )

    class Trainer:
        eos_token_ids = (2,)

        def log(self):
            pass

    assert sk.reward(*given) == [1, 1]
    assert sk.reward(*given, completion_ids=[[7, 7, 7], [7, 7, 2]], log_metric=Trainer().log) == [0, 1]
    assert sk.reward(*given, completion_ids=[[7, 7, 7], [7, 2]], max_tokens=3) == [0, 1]
    with pytest.warns(UserWarning, match="max_tokens"):
        assert sk.reward(*given, completion_ids=[[7] * 512, [7, 2]]) == [0, 1]
    with pytest.raises(sk.InputError, match="completion_ids"):
        sk.reward(*given, max_tokens=3)


def test_a_grader_without_its_drawn_episode_draws_it_again():
    [line] = export("board", "--seeds=0")
    released = {name: value for name, value in json.loads(line["grader"]).items() if name != "drawn"}
    assert sk.reward([line["answer"], "?"], [json.dumps(released)] * 2) == [1, 0]


def test_a_methods_samples_are_the_calls_that_it_made():
    async def briefly(messages, ctx):
        return await ctx.ask([*messages, {"role": "user", "content": "Be brief."}])

    sk.run("board", {"name": lambda messages: "north", "method": briefly}, [0], out="run", progress=False)
    [line] = export("run", "--format=chat", "--seeds=0")
    assert line["prompt"][0]["content"].endswith("Be brief.") and line["key"] == "question/0#1"


def test_outvoted_replies_are_left_out():
    replies = iter(["south", "north", "north"])
    agent = {"name": lambda messages: next(replies), "method": {"name": "vote", "n": 3}, "concurrency": 1}
    sk.run("board", agent, [2], out="run", progress=False)
    assert [line["completion"][0]["content"] for line in export("run", "--format=chat", "--seeds=2")] == [
        "north"
    ]


def test_a_dial_turned_back_to_level_0_is_graded_as_it_was_exported():
    [line] = export("board", "--seeds=0", "--set=level=2", "--set=size=20")
    assert sk.reward([line["answer"]], [line["grader"]]) == [1]
