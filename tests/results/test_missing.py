"""Episodes that failed or never began must not flatter a score."""

import pytest

import spatialkit as sk
from spatialkit.training.problems import problems

PRICE = {"input": 0, "cache_read": 0, "cache_write": 0, "output": 10}
KEY = {line["messages"][-1]["content"]: line for seed in range(55) for line in problems("board", seed, {})}


def right_on_short_problems(messages):
    line = KEY[messages[-1]["content"]]
    text = f"FINAL ANSWER: {line['answer']}" if line["n_actions"] <= 20 else "no idea"
    return text, {"input_tokens": 0, "output_tokens": 1000}


def failing_on_long_problems(messages):
    if KEY[messages[-1]["content"]]["n_actions"] > 20:
        raise RuntimeError("context overflow")
    return right_on_short_problems(messages)


def test_a_capped_sweep_is_a_fair_sample_and_counts_what_it_lacks(tmp_path):
    agent = {"name": right_on_short_problems, "price": PRICE}
    with pytest.warns(UserWarning, match="max_cost"):
        sk.run("board", agent, out=tmp_path, max_cost=0.225, progress=False)
    run = sk.load(tmp_path)
    [row] = run.summary().itertuples()
    assert row.low < 0.4 < row.high and row.missing > 20 and row.episodes + row.missing == 55
    assert f"{row.missing} more never begun" in repr(run)
    assert f"never began: {row.missing}" in sk.plot.paper_figure("board_accuracy", run).caption
    [row] = sk.run("board", agent, out=tmp_path, progress=False).summary().itertuples()
    assert (row.score, row.missing) == (0.4, 0)


def test_every_interval_allows_for_what_failed_episodes_could_have_scored(tmp_path):
    agents = [{"name": failing_on_long_problems, "label": "model"}, "forgetful"]
    with pytest.warns(UserWarning, match="ended in an error"):
        run = sk.run("board", agents, out=tmp_path, progress=False)
    row = run.summary().set_index("agent").loc["model"]
    assert row["score"] == 1 and row["low"] < 0.4 and row["errors"] == 33
    for name in ("mean_scores", "board_accuracy", "board_by_kind", "ranking"):
        assert (sk.plot.paper_figure(name, run).table.query("agent == 'model'")["low"] < 0.4).all(), name
    for table, by in ((run.episodes, None), (run.answers, None), (run.answers, "kind")):
        compared = sk.compare(table, "agent", "forgetful", "model", by=by)
        assert (compared["low"] < -0.2).all() and (compared["unscored"] == 33).all()
    assert sk.breaking_point(run.episodes, "n_actions").set_index("agent")["point"].isna()["model"]


def test_default_seeds_are_whole_cycles_of_the_boards_problems():
    lengths = sk.run("board", "blind", progress=False).episodes["n_actions"]
    assert lengths.value_counts().to_dict() == dict.fromkeys((10, 20, 50, 100, 200), 11)
    assert sk.run("board", "blind", actions=4, progress=False).episodes["case"].nunique() == 11
