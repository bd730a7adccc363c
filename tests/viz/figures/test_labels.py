"""Nothing unlike is pooled, and nothing passes for a model that is not one."""

import io

import pandas as pd
import pytest

import spatialkit as sk
from spatialkit.suites.rooms.figures.scores import labelled_across
from spatialkit.suites.tabletop.tasks import task_names
from spatialkit.viz.figures.catalogue import drawers
from spatialkit.viz.figures.charts import looks
from spatialkit.viz.figures.options import defaults
from spatialkit.viz.figures.selection import Selection
from spatialkit.viz.figures.series import labelled
from spatialkit.viz.figures.text import csv, wrapped
from tests.viz.figures.support import chart, play


def labels(*episodes, **how):
    usual = defaults("rooms") | {"suite": "rooms", "agent": "m", "agent_kind": "model", "privileged": False}
    rows, shared = labelled(pd.DataFrame([usual | episode for episode in episodes]), **how)
    return list(rows["series"]), shared


def test_options_that_differ_are_named_and_shared_ones_are_noted():
    grid = {"preset": "grid"}
    series, shared = labels(grid | {"rooms": 10}, grid | {"rooms": 2}, grid | {"world": "vision"})
    assert series == ["m, text, rooms=2", "m, text, rooms=10", "m, vision"]
    assert shared == "rooms suite, active, preset=grid"


def test_an_option_that_differs_only_between_agents_is_named_too():
    assert labels({}, {"agent": "n", "scaffold": "true_map"})[0] == ["m", "n, scaffold=true_map"]


def test_an_incidental_option_is_named_only_where_it_would_be_pooled():
    how = {"axes": ["mode"], "incidental": ["revision"]}
    assert labels({"revision": True}, {"mode": "passive"}, **how)[0] == ["m", "m"]
    assert labels({"revision": True}, {}, **how)[0] == ["m", "m, revision=True"]


def test_pooled_values_are_in_the_small_print_or_where_they_differ_in_the_labels():
    def played(agent, *tasks, **more):
        return [defaults("tabletop") | {"suite": "tabletop", "agent": agent, "task": t} | more for t in tasks]

    def said(*episodes, **how):
        series, shared = labels(*episodes, pooled=["task"], **how)
        return list(dict.fromkeys(series)), shared.removeprefix("tabletop suite").removeprefix(", ")

    every, usual = task_names(), defaults("tabletop")["task"]
    assert said(*played("m", *every), *played("n", *every)) == (["m", "n"], "all 12 tasks")
    assert said(*played("m", usual), *played("n", "a", "b")) == (
        [f"m, task={usual}", "n, task in {a, b}"],
        "",
    )
    long = "a" * 40
    assert said(*played("m", long, "b"), *played("n", long, "c")) == (
        ["m, task set 1", "n, task set 2"],
        f"task set 1: task in {{{long}, b}}, task set 2: task in {{{long}, c}}",
    )
    uneven = *played("m", "a", "b"), *played("m", "a", level=1)
    assert said(*uneven, axes=["level"])[0] == ["m, task in {a, b}", "m, task=a"]


@pytest.mark.parametrize("option", [{"proxy": "random"}, {"image_size": 256}, {"renderer": "tdw"}], ids=str)
def test_an_option_of_one_side_is_overlooked_only_along_its_own_axis(option):
    def across(*episodes):
        usual = defaults("rooms") | {
            "suite": "rooms",
            "agent": "m",
            "agent_kind": "model",
            "privileged": False,
        }
        rows, shared = labelled_across(
            pd.DataFrame([usual | each for each in episodes]), ["world", "mode"], ()
        )
        return list(rows["series"]), shared, rows

    [words], acting = (
        [f"{name}={value}" for name, value in option.items()],
        {"mode": "passive", "world": "vision"},
    )
    series, shared, rows = across({}, acting | option)
    assert (series, shared) == (["m", "m"], f"rooms suite, {words}")
    assert [words in options for options in rows["options"]] == [False, True]
    assert across({}, acting | option, acting | {"agent": "n"})[0] == [f"m, {words}", f"m, {words}", "n"]


def test_tolerance_is_named_and_a_table_can_do_without_small_print(tmp_path_factory):
    run = play(tmp_path_factory, "rooms", "blind", 0, probes=[], questions=1, rooms=1, tolerance=6)
    drawn = drawers()["main_table"](Selection(run, published=False, small_print=False))
    assert "tolerance=6" in drawn.notes[0] and r"\scriptsize" not in drawn.latex


def test_kinds_of_agent_and_protocols_are_told_apart():
    kinds = [{"agent_kind": kind} for kind in ("published", "scripted", "person")]
    others = {"agent_kind": "scripted", "privileged": True}, {"protocol": 0}, {"protocol": 99}, {}
    tags = ["imported", "person", "scripted", "scripted, privileged", "published"]
    assert labels(*kinds, *others)[0] == ["m", "m, protocol=99", *(f"m ({tag})" for tag in tags)]


def test_many_series_all_look_different():
    table = pd.DataFrame({"series": [f"m{i}" for i in range(30)], "agent": "m", "source": "model"})
    assert len({repr(look) for look in looks(table).values()}) == 30


def test_a_long_name_keeps_its_tags():
    label = wrapped("x" * 500 + "\0\n (scripted, privileged)", 22)
    assert label.endswith("\n(scripted, privileged)")
    assert len(label) < 200


def test_a_spreadsheet_is_given_no_formula():
    table = pd.DataFrame({"agent": ["=1+1", "@a", "-b", 'plain, "so"'], "value": -1.5})
    read = pd.read_csv(io.StringIO(csv(table)))
    assert list(read["agent"]) == ["'=1+1", "'@a", "'-b", 'plain, "so"']
    assert set(read["value"]) == {-1.5}


def test_agents_that_played_some_tasks_say_so(tmp_path_factory):
    run = play(tmp_path_factory, "tabletop", "blind", 0, task="rotation_transfer", images=False)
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


def test_a_skipped_figure_gives_the_reason_and_spares_an_older_file(rooms, board, tmp_path):
    (tmp_path / "revision.png").write_bytes(b"older")
    skipped = sk.plot.paper_figure("revision", board, tmp_path)
    assert (skipped.figure, skipped.skipped) == (None, "the run has no rooms episodes")
    assert "from an earlier call" in repr(skipped)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"older"]
    assert "have 3 rooms" in sk.plot.paper_figure("score_against_rooms", rooms).skipped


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
