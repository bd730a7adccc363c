"""Each figure's table against the same quantity worked out from the run's own tables."""

import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import spatialkit as sk
from spatialkit.metrics.intervals import correlation
from spatialkit.suites.rooms.figures.over_time import held
from spatialkit.viz.figures.bundled import bundled
from tests.viz.figures.support import AWKWARD, chart, row

FORGETFUL = {"agent": "forgetful"}


def of_forgetful(table):
    return table[table["agent"] == "forgetful"]


def test_the_main_table_agrees_with_the_summary_and_the_published_file(both_modes):
    table = chart("main_table", both_modes).table
    for expected in both_modes.summary().itertuples():
        found = row(table, agent=expected.agent, mode=expected.mode, measure="score")
        assert (found.value, found.low, found.high, found.floor, found.scenes) == approx(
            (expected.score, expected.low, expected.high, expected.floor, expected.scenes)
        )
    published = table[(table["series"] == "GPT-5.2 (published)") & (table["world"] == "text")]
    assert published.set_index(["mode", "measure"])["value"].to_dict() == approx(
        {
            ("passive", "score"): 0.904,
            ("active", "score"): 0.720,
            ("active", "stability_position"): 0.676,
            ("active", "stability_facing"): 0.967,
            ("active", "position_inertia"): 0.125,
            ("active", "orientation_inertia"): 0.055,
        }
    )
    assert published[["low", "high", "scenes"]].isna().all(axis=None)


def test_the_latex_has_each_figure_in_its_column_and_keeps_names_as_text(both_modes):
    lines = chart("main_table", both_modes).latex.splitlines()
    assert r"\raggedright GPT-5.2 (published) & -- & 90.4 & 72.0 & 67.6 & 96.7 & 12.5 & 5.5 & -- \\" in lines
    name = r"\raggedright =my\_model \$x\textasciicircum{}2\$ \& \textless{}b\textgreater{}50\%\textless{}/b"
    assert [line for line in lines if line.startswith(name) and r"\textbackslash{}bye" in line]
    assert [line for line in lines if r"forgetful (scripted, privileged) &" in line]


def test_position_inertia_is_pooled_over_objects_and_orientation_over_episodes(rooms):
    run = sk.load(rooms.folders)
    beliefs, episodes = run.beliefs, run.episodes
    # An episode with two objects at 1 and one with a single object at 0: pooled 2/3, by episode 1/2.
    first, second = of_forgetful(episodes)["episode"][:2]
    beliefs["change"], beliefs["inertia"] = None, np.nan
    for episode, count, inertia in ((first, 2, 1.0), (second, 1, 0.0)):
        beliefs.loc[beliefs.index[beliefs["episode"] == episode][:count], ["change", "inertia"]] = (
            "position",
            inertia,
        )
    table = chart("revision", run).table
    assert row(table, **FORGETFUL, measure="position_inertia").value == approx(2 / 3)
    expected = of_forgetful(episodes)["orientation_inertia"].mean()
    assert row(table, **FORGETFUL, measure="orientation_inertia").value == approx(expected)
    assert row(table, **FORGETFUL, measure="identification_position").floor == approx(2 / 7)
    # The table of belief probing has a metric of the same name, which is 75.1.
    assert row(table, agent="GPT-5.2", measure="position_correctness").value == approx(0.697)


def test_a_difference_uses_only_the_scenes_that_have_both(both_modes):
    table = chart("active_against_passive", both_modes).table
    scores = of_forgetful(both_modes.episodes).pivot(index="seed", columns="mode", values="score").dropna()
    found = row(table, **FORGETFUL, measure="difference")
    assert (found.value, found.scenes) == (approx((scores["active"] - scores["passive"]).mean()), 3)
    assert row(table, agent="GPT-5.2", measure="difference").value == approx(0.720 - 0.904)
    assert list(table["mode"][table["agent"] == AWKWARD]) == ["active"]


def test_text_against_vision_leaves_scripted_agents_out(rooms, worlds):
    table = chart("text_against_vision", sk.load(*rooms.folders, *worlds.folders), {"mode": "active"}).table
    assert set(table["source"]) == {"callable", "published"}
    assert row(table, agent="GPT-5.2", measure="difference").value == approx(0.460 - 0.720)
    assert row(table, agent="m", measure="difference").scenes == 2


@pytest.mark.parametrize("name", ["text_against_vision", "active_against_passive"])
def test_a_comparison_is_not_drawn_from_published_results_alone(rooms, name):
    assert "with both" in sk.plot.paper_figure(name, rooms).skipped


def test_worlds_under_different_proxies_have_no_difference_unless_it_is_asked_for(worlds):
    def ours(**how):
        return chart("text_against_vision", worlds, {"mode": "passive"}, published=False, **how).table

    assert list(ours()["series"]) == ["m, proxy=scout", "m, proxy=strategist"]
    assert list(ours(pool="proxy")["measure"]) == ["score", "score", "difference"]


def test_the_main_table_has_only_what_the_run_can_fill(passive, tmp_path):
    assert r"Agent & floor & passive \\" in (typeset := chart("main_table", passive).latex)
    assert "Vision" not in typeset and "Inertia" not in typeset
    small = sk.run("rooms", "forgetful", range(2), rooms=1, probes="global", out=tmp_path, progress=False)
    small.episodes.loc[0, "stability_position"] = np.nan  # as if the agent gave two maps in only one scene
    drawn = chart("main_table", small)
    assert list(drawn.table["series"].unique()) == ["forgetful (scripted, privileged)"]
    assert set(drawn.table["measure"]) == {"score", "stability_facing"} and "Stability" not in drawn.latex


def test_curves_over_turns_allow_for_unfinished_episodes(rooms):
    whole, cut = sk.load(rooms.folders), sk.load(rooms.folders)
    last = of_forgetful(whole.episodes).index[-1]
    cut.episodes.loc[last, ["status", "score"]] = "error", np.nan
    for name in ("information_gain", "map_over_turns", "exploring_longer"):
        without, allowing = (
            chart(name, run, {**FORGETFUL, "seed": seeds}).table.query("turn > 0")
            for run, seeds in ((whole, range(4)), (cut, range(5)))
        )
        assert list(allowing["value"]) == list(without["value"])
        assert (allowing["low"] <= without["low"]).all() and (allowing["low"] < without["low"]).any()


def test_task_scores_have_floors_and_ceilings(rooms):
    table, answers = chart("scores_by_task", rooms).table, of_forgetful(rooms.answers)
    for task, rows in [*answers.groupby("task"), *answers.groupby("all " + answers["knowledge"])]:
        found = row(table, **FORGETFUL, task=task)
        assert [found.value, found.floor, found.ceiling] == approx(
            [*rows[["score", "floor", "ceiling"]].mean()]
        )


def test_the_losses_add_up_to_what_was_lost(rooms):
    lost = of_forgetful(chart("attribution", rooms).table)["value"]
    assert len(lost) == 4
    assert lost.sum() == approx(1 - of_forgetful(rooms.episodes)["score"].mean())


def test_information_gain_runs_from_nothing_to_the_final_mean(rooms):
    curve = of_forgetful(chart("information_gain", rooms).table)
    assert curve["value"].iloc[0] == 0
    assert curve["value"].iloc[-1] == approx(of_forgetful(rooms.episodes)["information_gain"].mean())
    assert set(curve["scenes"]) == {5}


def test_an_episode_that_ends_keeps_its_value_and_probes_keep_their_schedule():
    turns = pd.DataFrame({"episode": [*"aabbb"], "turn": [2, 3, 2, 4, 5], "map": [0.1, 0.2, 0.5, 0.6, 0.7]})
    found = held(turns, "map", every=2).pivot(index="turn", columns="episode", values="value")
    assert found.to_dict() == {"a": {2: 0.1, 4: 0.2, 6: 0.2}, "b": {2: 0.5, 4: 0.6, 6: 0.7}}


def test_stability_is_the_public_curve_for_any_suite(rooms, board):
    table = chart("stability", sk.load(*rooms.folders, *board.folders), attribute="position").table
    for run, series in (
        (rooms, "forgetful (scripted, privileged)"),
        (board, "forgetful, actions=8 (scripted)"),
    ):
        beliefs = of_forgetful(run.beliefs)
        beliefs = beliefs[beliefs["actions"] == 8] if run is board else beliefs
        expected = sk.stability_curve(beliefs, attribute="position")[["survival", "low", "high"]]
        assert table[table["series"] == series][["value", "low", "high"]].to_numpy() == approx(
            expected.to_numpy(), nan_ok=True
        )


def test_map_against_score_gives_pearsons_r(rooms):
    table, episodes = chart("map_against_score", rooms).table, of_forgetful(rooms.episodes)
    found = row(table, **FORGETFUL, measure="correlation")
    assert found.value == approx(np.corrcoef(episodes["map_overall"], episodes["score"])[0, 1])
    assert found.low <= found.value <= found.high
    assert np.isnan(correlation(np.ones(9), np.arange(9.0))[0])


def test_score_against_rooms_puts_published_sizes_in_their_places(sizes):
    table = chart("score_against_rooms", sizes).table
    lines = table.pivot(index="n_rooms", columns="series", values="value")
    assert list(lines["GPT-5.2 (published)"]) == approx([0.778, 0.720, 0.660])
    assert list(lines["blind (scripted)"].dropna()) == approx(list(sizes.summary()["score"]))


def test_board_accuracy_by_length_and_by_frame(board):
    lengths = chart("board_against_actions", board).table
    assert list(lengths["series"]) == ["forgetful (scripted)"] * 2
    assert list(lengths["value"]) == approx(list(board.summary()["score"]))
    relative = board.answers.query("relative and actions == 8")
    found = row(
        chart("board_absolute_against_relative", board).table,
        series="forgetful, actions=8 (scripted)",
        relative=True,
    )
    assert (found.value, found.floor) == approx((relative["score"].mean(), relative["floor"].mean()))


@pytest.mark.parametrize("name", ["rooms", "tabletop"])
def test_the_published_tables_are_the_sources(reference, name):
    ours = pd.read_csv(bundled("data") / "published" / f"{name}.csv")
    assert ours.equals(pd.read_csv(reference / f"published-{name}.csv"))


@pytest.mark.filterwarnings("ignore:.*of the paper's 27 questions")
def test_the_authors_logs_are_labelled_as_imported(reference):
    run = sk.load(reference / "authors-logs")
    assert set(chart("stability", run).table["series"]) == {"gpt-5.2 (imported)"}
    table = chart("main_table", run, published=False).table
    assert set(table["source"]) == {"imported"}
    assert "fewer than the paper's 27 questions: 2." in chart("main_table", run).latex
    assert "ceiling" in sk.plot.paper_figure("attribution", run).skipped


def test_board_accuracy_by_turn_needs_no_right_belief(tmp_path):
    def repeats_the_start(messages):
        poses = re.findall(r"(\w+) is at \((.*)\), facing (\w+)", messages[0]["content"])
        return ", ".join(f'"{who}": [{at}, "{way}"]' for who, at, way in poses).join("{}")

    agents = ["oracle", repeats_the_start, {"name": lambda messages: "No idea.", "label": "mute"}]
    with pytest.warns(UserWarning, match="unparsable"):
        run = sk.run("board", agents, range(11), actions=6, probe_every=2, out=tmp_path, progress=False)
    table = chart("board_against_turn", run).table
    values, floors = (table.pivot(index="turn", columns="agent", values=name) for name in ("value", "floor"))
    assert values["oracle"].to_dict() == {2: 1, 4: 1, 6: 1} and set(values["mute"]) == {0}
    assert values["repeats_the_start"].tolist() == approx(floors["oracle"].tolist())
    assert 1 > floors["oracle"][2] > floors["oracle"][6] > 0
