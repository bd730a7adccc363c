import math
import shutil
import signal
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

import spatialkit as sk
from spatialkit.core import registry
from spatialkit.suites.board.suite import Board
from spatialkit.sweep.experiment import adaptable_values
from spatialkit.viz.figures.selection import NoData
from spatialkit.viz.widgets.report import write_report
from tests.plugins.conftest import forget_plugins
from tests.support import staircase
from tests.support.batch_server import BatchServer
from tests.support.server import ModelServer
from tests.support.sweeps import PRICE, assert_same_tables, finish, start, wait_until

PLUGIN = Path(staircase.__file__)


@pytest.fixture(autouse=True)
def _plugins():
    yield
    forget_plugins()


@pytest.fixture
def server():
    with ModelServer(staircase.limited) as server:
        yield server


def run(agents, seeds, out, **more):
    arguments = {"adapt": "size", "progress": False, "plugins": PLUGIN} | more
    return sk.run("staircase", agents, seeds, out=out, **arguments)


def sizes(run):
    return run.episodes.set_index("episode")["size"].to_dict()


def test_each_task_gets_its_own_limit_from_one_episode_a_seed(tmp_path):
    played = run(["oracle", staircase.limited], None, tmp_path)
    assert Counter(played.episodes.groupby(["agent", "task", "seed"]).size()) == {1: 2 * 2 * 32}
    assert set(played.episodes["adapted"]) == set(played.answers["adapted"]) == {"size"}
    summary, limits = played.summary(), sk.breaking_point(played.episodes, "size")
    assert list(summary)[:6] == ["agent", "task", "adapted", "limit", "limit_low", "limit_high"]
    assert "score" not in summary and "size" not in summary
    assert summary.iloc[:, 3:6].to_numpy() == pytest.approx(limits[["point", "low", "high"]].to_numpy())
    pd.testing.assert_frame_equal(limits, sk.breaking_point(played.answers, "size"))
    for row in limits.itertuples():
        if row.agent == "oracle":
            assert (row.point, row.high) == (math.inf, math.inf) and row.low > 0.9 * staircase.SIZES[
                row.task
            ][-1]
        else:
            assert 4 < row.low < 7.5 < row.high < 12 and not row.rises_again


def test_each_episode_is_scored_once(tmp_path, monkeypatch):
    scored, score = [], Board.rows
    monkeypatch.setattr(Board, "rows", lambda *given: scored.append(1) or score(*given))
    monkeypatch.setattr("spatialkit.core.all_cores.cores", lambda: 1)
    run = sk.run("board", "forgetful", range(8), adapt="actions", out=tmp_path, progress=False)
    assert len(run) == len(scored) == 8


def test_an_agent_that_always_fails_has_its_limit_below_the_range(tmp_path):
    row = run(lambda messages: "no", range(16), tmp_path, task="long").summary().iloc[0]
    assert (row["limit"], row["limit_low"], row["limit_high"]) == (-math.inf, -math.inf, 4)


def test_the_choices_are_the_same_at_any_concurrency_and_calls_overlap(server, tmp_path):
    one = run(server.agent(), range(12), tmp_path / "one", concurrency=1)
    server.delay = 0.1
    assert_same_tables(one, run(server.agent(), range(12), tmp_path / "many"))
    assert server.most_in_flight >= 4


def test_a_killed_sweep_resumes_to_the_same_table(server, tmp_path):
    expected = run(server.agent(), range(16), tmp_path / "whole")
    server.answered.clear()
    count, is_killed = iter(range(1000)), []

    def hanging(messages):  # in the middle of the third round
        if next(count) >= 41:
            wait_until(lambda: is_killed)
        return staircase.limited(messages)

    server.reply, out = hanging, tmp_path / "killed"
    agent = str(server.agent()).replace("'", '"')
    arguments = ["--plugin", PLUGIN, "--agent", agent]
    process = start("run", "staircase", "--adapt", "size", "--seeds", "0-15", "--out", out, *arguments)
    wait_until(lambda: sum(path.read_text().count('"type":"call"') for path in out.glob("episodes/*")) == 41)
    process.kill()
    finish(process, -signal.SIGKILL)
    is_killed.append(True)
    cut = sk.load(out).summary()
    assert (cut["episodes"] + cut["missing"] == 16).all() and (cut["missing"] >= 4).all()
    assert sk.load(out).missing["size"].isna().all()
    wait_until(lambda: not server._in_flight)
    server.answered.clear()
    assert "limit_high" in finish(start("run", out, *arguments))
    assert server.answered.total() == 2 * 2 * 16 - 41
    assert_same_tables(expected, sk.load(out))


def test_max_cost_stops_it_and_a_higher_cap_goes_on_to_the_same_table(server, tmp_path):
    agent = server.agent(price=PRICE, max_tokens=50)
    expected = run(agent, range(16), tmp_path / "whole")
    cap = expected.episodes["cost_usd"].sum() / 2
    with pytest.warns(UserWarning, match="Stopped at max_cost"):
        capped = run(agent, range(16), tmp_path / "capped", max_cost=cap)
    assert 0 < capped.episodes["cost_usd"].sum() <= cap and len(capped) + len(capped.missing) == 32
    assert_same_tables(expected, run(agent, range(16), tmp_path / "capped", max_cost=4 * cap))
    assert set(server.answered.values()) == {2}


def test_more_seeds_keep_what_was_played_and_begin_from_it(server, tmp_path):
    first = sizes(run(server.agent(), range(16), tmp_path, task="long"))
    second = sizes(run(server.agent(), range(24), tmp_path, task="long"))
    assert first.items() < second.items() and len(second) == 24 and set(server.answered.values()) == {1}
    assert max(second[name] for name in second.keys() - first.keys()) < 14


def test_a_folder_plays_again_elsewhere_even_without_what_it_was_asked(tmp_path):
    expected = run("oracle", range(8), tmp_path / "first")
    assert_same_tables(expected, sk.run(tmp_path / "first", out=tmp_path / "second", progress=False))
    shutil.rmtree(tmp_path / "first" / "asked")
    assert_same_tables(expected, sk.run(tmp_path / "first", out=tmp_path / "third", progress=False))


def test_an_error_is_no_failure_and_its_episode_goes_on_at_its_own_value(server, tmp_path):
    def now_and_then(messages):
        part, _, _, seed, _ = messages[-1]["content"].split()
        return "server error" if part == "b" and int(seed) % 5 == 0 else None

    server.fault, agent = now_and_then, server.agent(retries=0)
    with pytest.warns(UserWarning, match="7 of 32 episodes ended in an error"):
        first = run(agent, None, tmp_path, task="long")
    [row] = first.summary().itertuples()
    assert row.errors == 7 and row.limit == pytest.approx(7.5, abs=1.5)
    server.fault = None
    second = run(agent, None, tmp_path, task="long")
    assert sizes(first) == sizes(second) and set(server.answered.values()) == {1}
    assert second.summary()["done"].item() == 32


def test_values_that_always_end_in_an_error_do_not_take_all_the_seeds(tmp_path):
    def overflowing(messages):
        if int(messages[-1]["content"].split()[2]) > 20:
            raise ValueError("too long")
        return "yes"

    with pytest.warns(UserWarning, match="ended in an error"):
        [row] = run(overflowing, None, tmp_path, task="long").summary().itertuples()
    assert row.errors <= 20 and math.isnan(row.limit) and 15 < row.limit_low <= 21
    assert row.limit_high == math.inf


def test_batches_are_bought_round_by_round(tmp_path):
    with BatchServer(lambda messages: "FINAL ANSWER: (1, 1)") as server:
        arguments = {"adapt": "actions", "progress": False}
        live = sk.run("board", server.agent("openai"), range(8), out=tmp_path / "live", **arguments)
        batched = sk.run(
            "board", server.agent("openai", batch=True), range(8), out=tmp_path / "batched", **arguments
        )
    assert len(server.batches) == 2
    assert live.episodes["actions"].tolist() == batched.episodes["actions"].tolist()


def test_a_wide_range_opens_small_and_vary_narrows_it():
    values = adaptable_values(registry.get_suite("board"), {}, "actions")
    assert values[:11] == tuple(range(11)) and values[-1] == 10_000 and len(values) < 80
    played = sk.run("board", "oracle", range(8), adapt="actions", progress=False).episodes
    assert played["actions"].min() <= 8 < played["actions"].max() <= 32
    narrow = sk.run("board", "oracle", range(12), adapt="actions", vary={"actions": [50, 20]}, progress=False)
    assert 50 in set(narrow.episodes["actions"]) <= {20, 50} and len(narrow) == 12
    assert sk.breaking_point(narrow.episodes, "n_actions")["point"].item() == math.inf


def test_the_forecast_counts_each_seed_once_and_follows_the_records(server, tmp_path):
    server.reply = lambda messages: "FINAL ANSWER: (1, 1)"
    arguments = {"adapt": "actions", "vary": {"actions": [2, 5, 20, 80, 300]}, "out": tmp_path}
    [before] = sk.forecast("board", server.agent(), range(20), **arguments).itertuples()
    assert (before.adapted, before.episodes, before.calls) == ("actions", 20, 20) and not server.answered
    sk.run("board", server.agent(), range(8), progress=False, **arguments)
    [after] = sk.forecast("board", server.agent(), range(28), **arguments).itertuples()
    assert after.to_play == after.calls == 20 and after.input_tokens < before.input_tokens


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"adapt": "sise"}, "Did you mean 'size'"),
        ({"adapt": "task"}, "'task' is not a whole-number option of staircase. .*Choose from: size."),
        ({"adapt": ["size"]}, "not a whole-number option"),
        ({"size": 5}, "both set and adapted"),
        ({"repeats": 2}, "each seed once"),
        ({"task": "middling"}, "Choose from: short, long"),
        ({"vary": {"size": [5, 30]}}, "needs 2 to 13"),
        ({"vary": {"size": [5, 5]}}, "two whole numbers"),
        ({"vary": {"size": [5, 6.5]}}, "integer"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, arguments, message):
    with pytest.raises(sk.InputError, match=message):
        run("oracle", None, tmp_path / "out", **arguments)
    assert not (tmp_path / "out").exists()


def test_options_with_no_range_of_whole_numbers_are_refused():
    for suite, name, message in (
        ("board", "indirect", "Choose from: level, size"),
        ("board", "screened", "not a whole-number"),
        ("rooms", "tolerance", "no largest value"),
    ):
        with pytest.raises(sk.InputError, match=message):
            sk.run(suite, "oracle", adapt=name)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    file = tmp_path_factory.mktemp("mixed") / "experiment.yaml"
    file.write_text(
        "agents: [oracle, forgetful]\nseeds: 0-7\nsuites:\n"
        "- {suite: board, adapt: level, vary: {level: [1, 2, 3]}}\n- {suite: board, vary: {level: [1, 2]}}\n"
    )
    return sk.run(file, progress=False)


def test_tables_show_no_mean_over_chosen_values(mixed, tmp_path):
    summary = mixed.summary()
    is_adapted = summary["adapted"].notna()
    assert is_adapted.sum() == 2 and (summary["episodes"] == 8).all() and not summary["missing"].any()
    assert summary["score"].isna().equals(is_adapted) and summary["limit"].notna().equals(is_adapted)
    assert summary["level"].isna().equals(is_adapted)
    with pytest.warns(UserWarning, match="leaves out the episodes with adapt='level'"):
        assert sk.compare(mixed.episodes, "agent", "oracle", "forgetful", pool="level")["n"].item() == 16
    adapted = mixed.episodes.dropna(subset="adapted")
    with pytest.raises(sk.InputError, match="a mean over them says nothing"):
        sk.compare(adapted, "agent", "oracle", "forgetful")
    with pytest.raises(sk.InputError, match="adapt='level'"):
        sk.breaking_point(adapted, "size")
    assert len(sk.breaking_point(mixed.episodes)) == 4
    causes = sk.diagnose(mixed)
    assert causes["lost"].isna().equals(causes["adapted"].notna()) and causes["adapted"].notna().any()
    assert "limit_high" in write_report(mixed, tmp_path / "report.html").read_text()


def test_figures_show_no_mean_over_chosen_values(mixed):
    from spatialkit.viz.figures import diagnosis, scores
    from spatialkit.viz.figures.selection import Selection

    for figure in (scores.mean_scores, scores.ranking):
        selection = Selection(mixed)
        assert figure(selection).table["episodes"].sum() == 32
        assert "Adaptive episodes left out: 16." in selection.caption([])
        with pytest.raises(NoData, match="a mean over them says nothing"):
            figure(Selection(mixed, {"adapted": "level"}))
    along = scores.score_against_level(Selection(mixed)).table
    assert along["episodes"].sum() == 48 and along["series"].nunique() == 4
    titles = [
        ax.get_title() for ax in diagnosis.diagnosis(Selection(mixed, {"adapted": "level"})).figure.axes
    ]
    assert any(titles) and not any("lost" in title for title in titles)
