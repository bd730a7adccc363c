"""Nothing unlike is pooled, and nothing passes for a model that is not one."""

import io

import pandas as pd
import pytest

import spatialkit as sk
from spatialkit.metrics.conditions import idle_for
from spatialkit.results.scoring import option_columns
from spatialkit.suites.tabletop.tasks import task_names
from spatialkit.viz.figures.catalogue import drawers
from spatialkit.viz.figures.charts import looks
from spatialkit.viz.figures.labels import labelled
from spatialkit.viz.figures.selection import Selection
from spatialkit.viz.figures.text import csv, wrapped
from tests.viz.figures.support import chart, play


def table_of(*episodes, suite="rooms"):
    """Rows as in `run.episodes`, from the options that were given and from who played."""
    rows = []
    for given in episodes:
        who = {"agent": "m", "agent_kind": "model", "privileged": False, "protocol": 1}
        options = {name: value for name, value in given.items() if name not in who}
        who |= {name: value for name, value in given.items() if name in who}
        rows.append({"suite": suite} | who | option_columns(suite, who["protocol"], options))
    return pd.DataFrame(rows)


def labels(*episodes, suite="rooms", **how):
    table = table_of(*episodes, suite=suite)
    rows, shared = labelled(table, idle=idle_for(table, "score"), **how)
    return list(rows["series"]), shared


def test_options_that_differ_are_named_and_shared_ones_are_noted():
    short = {"max_turns": 5}
    series, shared = labels(short | {"rooms": 10}, short | {"rooms": 2}, short | {"world": "vision"})
    assert series == ["m, text, rooms=2", "m, text, rooms=10", "m, vision, rooms=3"]
    assert shared == "rooms suite, active, max_turns=5"


def test_an_option_that_differs_only_between_agents_is_named_too():
    series, _ = labels({}, {"agent": "n", "scaffold": "true_map"})
    assert series == ["m, scaffold=none", "n, scaffold=true_map"]


def test_an_idle_option_is_named_only_where_it_would_be_pooled():
    assert labels({"revision": True}, {"mode": "passive"}, axes=["mode"])[0] == ["m", "m"]
    assert labels({"revision": True}, {}, axes=["mode"])[0] == ["m, revision=False", "m, revision=True"]


def test_pooled_values_are_in_the_small_print_or_where_they_differ_in_the_labels():
    def played(agent, *tasks, **more):
        return [{"agent": agent, "task": task} | more for task in tasks]

    def said(*episodes, over=("task",), **how):
        series, shared = labels(*episodes, suite="tabletop", over=over, **how)
        return list(dict.fromkeys(series)), shared.removeprefix("tabletop suite").removeprefix(", ")

    every, usual = task_names(), "four_pin_insertion"
    assert said(*played("m", *every), *played("n", *every)) == (["m", "n"], "all 12 tasks")
    assert said(*played("m", usual), *played("n", "a", "b")) == (
        [f"m, task={usual}", "n, task in {a, b}"],
        "",
    )
    assert said(*played("m", *every), *played("n", *every[1:]))[0] == [
        "m, all 12 tasks",
        "n, 11 values of task",
    ]
    uneven = *played("m", "a", "b"), *played("m", "a", level=1)
    assert said(*uneven, axes=["level"])[0] == ["m, task in {a, b}", "m, task=a"]
    assert said(*played("m", usual, "z"), over=())[0] == [f"m, task={usual}", "m, task=z"]
    assert said(*played("m", usual), over=()) == (["m"], f"task={usual}")


@pytest.mark.parametrize("option", [{"proxy": "random"}, {"image_size": 256}, {"renderer": "tdw"}], ids=str)
def test_an_option_of_one_side_is_overlooked_only_along_its_own_axis(option):
    [words] = [f"{name}={value}" for name, value in option.items()]
    acting, axes = {"mode": "passive", "world": "vision"}, ["world", "mode"]
    rows, shared = labelled(table_of({}, acting | option), axes)
    assert (list(rows["series"]), shared) == (["m", "m"], f"rooms suite, {words}")
    assert [words in options for options in rows["options"]] == [False, True]
    assert labels({}, acting | option, acting | {"agent": "n"}, axes=axes)[0][:2] == [f"m, {words}"] * 2
    assert len(set(labels({}, acting | option)[0])) == 2


def test_active_episodes_are_compared_with_the_passive_ones_of_each_proxy(tmp_path):
    short = {"questions": 1, "progress": False}
    sk.run("rooms", "scout", range(2), out=tmp_path / "a", probes="global", revision=True, **short)
    proxies = {"proxy": ["random", "scout"]}
    sk.run("rooms", "scout", range(2), out=tmp_path / "b", mode="passive", probes=[], vary=proxies, **short)
    run = sk.load(tmp_path / "a", tmp_path / "b")
    compared = sk.compare(run.episodes, "mode", "passive", "active")
    assert list(compared["proxy"]) == ["random", "scout"] and set(compared["n"]) == {2}
    drawn = chart("active_against_passive", run, published=False).table.query("measure == 'difference'")
    assert [name.split()[1] for name in drawn["series"]] == ["proxy=random", "proxy=scout"]
    assert list(drawn["value"]) == pytest.approx(list(compared["difference"]))


@pytest.mark.parametrize(
    "vary",
    [{"size": [None, 20, 9]}, {"level": [0, 1], "particles": [None, 2]}, {"probe_every": [None, 5]}],
    ids=str,
)
def test_a_figure_splits_where_the_summary_does_unless_it_is_told_to_pool(vary):
    run = sk.run("board", "forgetful", range(3), actions=10, vary=vary, progress=False)
    table, summary = chart("mean_scores", run).table, run.summary()
    assert sorted(zip(table["value"], table["episodes"], strict=True)) == sorted(
        zip(summary["score"], summary["episodes"], strict=True)
    )
    pooled = sk.plot.paper_figure("mean_scores", run, pool=list(vary))
    assert list(pooled.table["episodes"]) == [len(run)]
    assert "probe_every" in vary or f"{next(iter(vary))} in {{" in pooled.caption


def test_a_models_settings_are_in_the_small_print(tmp_path):
    def north(messages):
        return "FINAL ANSWER: north"

    agents = [
        {"name": north, "label": "a", "window": 2},
        {"name": north, "label": "b", "window": 2, "system": "Hm."},
    ]
    run = sk.run("board", agents, [2], actions=2, out=tmp_path, progress=False)
    assert "Model settings: window=2; b has system=Hm." in sk.plot.paper_figure("board_accuracy", run).caption


def test_tolerance_is_named_and_a_table_can_do_without_small_print(tmp_path_factory):
    run = play(tmp_path_factory, "rooms", "blind", 0, probes=[], questions=1, rooms=1, tolerance=6)
    drawn = drawers()["main_table"](Selection(run, published=False, small_print=False))
    assert "tolerance=6" in drawn.notes[0] and r"\scriptsize" not in drawn.latex


def test_kinds_of_agent_and_protocols_are_told_apart():
    kinds = [{"agent_kind": kind} for kind in ("published", "scripted", "person", "model")]
    assert labels(*kinds)[0] == ["m", "m (person)", "m (scripted)", "m (published)"]
    assert labels({"agent_kind": "scripted", "privileged": True})[0] == ["m (scripted, privileged)"]
    protocols = [{"protocol": number} for number in (0, 1, 99)]
    assert labels(*protocols)[0] == ["m, protocol=1", "m, protocol=99", "m (imported)"]


def test_many_series_all_look_different():
    table = pd.DataFrame({"series": [f"m{i}" for i in range(30)], "agent": "m", "source": "model"})
    assert len({repr(look) for look in looks(table).values()}) == 30


def test_a_long_name_keeps_its_tags():
    label = wrapped("x" * 500 + "\0\n (scripted, privileged)", 22)
    assert label.endswith("\n(scripted, privileged)")
    assert len(label) < 200
    assert wrapped("random (scripted, answers ideally)", 24) == "random\n(scripted, answers ideally)"


def test_a_spreadsheet_is_given_no_formula():
    table = pd.DataFrame({"agent": ["=1+1", "@a", "-b", 'plain, "so"'], "value": -1.5})
    read = pd.read_csv(io.StringIO(csv(table)))
    assert list(read["agent"]) == ["'=1+1", "'@a", "'-b", 'plain, "so"']
    assert set(read["value"]) == {-1.5}


def test_agents_that_played_some_tasks_say_so(tmp_path_factory):
    run = play(tmp_path_factory, "tabletop", "blind", 0, task="rotation_transfer", images=False)
    for name in ("tabletop_scores", "tabletop_goals"):
        assert list(chart(name, run).table["floor"].dropna()) == list(run.episodes["floor"])
    assert "task=rotation_transfer" in chart("tabletop_goals", run).notes[0]
    assert set(chart("tabletop_scores", run).table["source"]) == {"scripted"}
    assert sk.plot.paper_figure("filmstrips_inferred", run).skipped == "the run was played without images"


def test_unfinished_episodes_are_left_out_and_counted(tmp_path_factory):
    replies = iter(["north"] * 2)
    with pytest.warns(UserWarning):
        run = play(tmp_path_factory, "board", lambda messages: next(replies), range(3), actions=2)
    drawn = sk.plot.paper_figure("board_accuracy", run)
    assert list(drawn.table["episodes"]) == [2]
    assert "Unfinished episodes, which the intervals allow for: 1." in drawn.figure.texts[
        -1
    ].get_text().replace("\n", " ")


def test_a_skipped_figure_gives_the_reason_and_sets_an_older_file_aside(rooms, board, tmp_path):
    (tmp_path / "revision.png").write_bytes(b"older")
    skipped = sk.plot.paper_figure("revision", board, tmp_path)
    assert (skipped.figure, skipped.skipped) == (None, "the run has no rooms episodes")
    assert str(tmp_path / "stale") in repr(skipped) and not list(tmp_path.glob("revision.*"))
    assert (tmp_path / "stale" / "revision.png").read_bytes() == b"older"
    assert "two values of n_rooms" in sk.plot.paper_figure("score_against_rooms", rooms).skipped


def test_where_chooses_the_episode(rooms):
    table = chart("overlay_strip", rooms, {"agent": "forgetful", "seed": [3, 4]}, turns=[2]).table
    [turn] = rooms.turns.query("agent == 'forgetful' and seed == 3 and turn == 2").itertuples()
    assert table[["episode", "map_overall"]].to_numpy().tolist() == [[turn.episode, turn.map_overall]]


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("stabilty", {}, "Did you mean 'stability'"),
        ("stability", {"atribute": "room"}, "Did you mean 'attribute'"),
        ("stability", {"by": "n_room"}, "Did you mean 'n_rooms'"),
        ("stability", {"where": {"agents": "x"}}, "Did you mean 'agent'"),
        ("stability", {"where": {"agent": "forgetfull"}}, "Did you mean 'forgetful'"),
        ("stability", {"where": "forgetful"}, "where: needs columns"),
        ("mean_scores", {"pool": "levle"}, "Did you mean 'level'"),
        ("overlay_strip", {"turns": [99]}, "no turn 99"),
    ],
)
def test_bad_arguments_are_refused(rooms, name, arguments, message):
    with pytest.raises(sk.InputError, match=message):
        sk.plot.paper_figure(name, rooms, **arguments)


def test_failures_of_format_are_in_the_small_print(tmp_path_factory):
    agents = [{"name": lambda messages: "Pardon?", "label": "lost"}, "oracle"]
    drawn = sk.plot.paper_figure(
        "board_accuracy", play(tmp_path_factory, "board", agents, range(3), actions=2)
    )
    assert "cut off or refused: lost 100.0%." in drawn.figure.texts[-1].get_text().replace("\n", " ")
