"""An experiment of several suites, and the figures of its levels."""

import pandas as pd
import pytest
from pytest import approx

import spatialkit as sk
from spatialkit.viz.widgets.report_diagnosis import diagnosis_tables
from tests.viz.figures.support import chart, row

LADDER = """
agents: [blind, oracle]
vary: {level: [0, 1]}
suites:
  - {suite: board, seeds: 0-3}
  - {suite: tabletop, seeds: 0, task: rotation_transfer, images: false}
"""


@pytest.fixture(scope="module")
def ladder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ladder")
    (folder / "ladder.yaml").write_text(LADDER)
    return sk.run(folder / "ladder.yaml", out=folder / "run", progress=False, concurrency=1)


def test_levels_are_the_axis_of_each_suites_panel(ladder):
    table = chart("score_against_level", ladder).table
    for (suite, agent, level), score in ladder.episodes.groupby(["suite", "agent", "level"])["score"]:
        assert row(table, suite=suite, agent=agent, level=level).value == approx(score.mean())
    assert sk.breaking_point(ladder.episodes)["suite"].tolist() == ["board"] * 2 + ["tabletop"] * 2


def test_the_ranking_weighs_suites_equally(ladder):
    drawn = chart("ranking", ladder)
    blind = ladder.episodes.query("agent == 'blind'").groupby("suite")["score"].mean()
    overall = row(drawn.table, suite="all suites", agent="blind")
    assert (overall.rank, overall.value) == (2, approx(blind.mean())) and overall.low <= overall.value
    assert drawn.latex.index("oracle") < drawn.latex.index("blind")


def test_an_agent_gains_nothing_by_leaving_out_a_level_or_a_suite(ladder, tmp_path):
    easy = sk.run("board", "forgetful", range(4), out=tmp_path, progress=False)
    drawn = chart("ranking", sk.load(*ladder.folders, *easy.folders))
    assert drawn.table.query("agent == 'forgetful'")["suite"].tolist() == ["board"]
    assert set(drawn.table.query("suite == 'board'")["episodes"]) == {4}
    assert "not every agent played their condition and scene: 8." in " ".join(drawn.notes)


@pytest.mark.parametrize("name", ["score_against_level", "ranking", "diagnosis"])
def test_a_figure_of_several_suites_says_what_was_played(ladder, name):
    drawn = chart(name, ladder)
    said = ["task=rotation_transfer", "images=False"]
    if name != "score_against_level":
        said.append("level in {0, 1}")
    assert all(words in drawn.notes[0] for words in said)
    assert drawn.latex is None or "images=False" in drawn.latex
    assert {"options", "measure", "value", "low", "high", "scenes", "episodes"} <= {*drawn.table}


def test_a_reports_cards_have_tags_and_say_what_they_pool(ladder):
    [title] = [title for title, _ in diagnosis_tables(ladder) if "tabletop" in title]
    shared = "tabletop suite, task=rotation_transfer, images=False, level in {0, 1}"
    assert title == f"blind (scripted) · {shared} · lost 1.00"


@pytest.mark.filterwarnings("error:.*differ in")
def test_dials_that_follow_the_level_are_no_conditions_of_their_own():
    sweep = {"agents": "blind", "seeds": range(3), "vary": {"level": [0, 2]}}
    run = sk.run("board", **sweep, progress=False)
    assert "size" not in run.summary() and "size" not in sk.forecast("board", **sweep)
    assert run.episodes.query("level == 0")["size"].tolist() == [20] * 3
    [(title, _)] = diagnosis_tables(run)
    assert "level in {0, 2}" in title and "size" not in title
    assert "size" not in " ".join(chart("ranking", run).notes)
    assert set(sk.diagnose(run)["level"]) == {0, 2} and "size" not in sk.diagnose(run)
    assert "level" not in sk.diagnose(run, pool="level")


def test_a_dial_turned_back_to_level_0_is_not_pooled_with_its_level():
    run = sk.run("board", "blind", range(3), level=2, vary={"size": [None, 20]}, progress=False)
    table = chart("mean_scores", run).table
    assert set(table["series"]) == {"blind, size=7 (scripted)", "blind, size=20 (scripted)"}
    assert len(diagnosis_tables(run)) == len(run.summary()) == 2


def test_a_dial_held_at_every_level_makes_one_line():
    run = sk.run("board", "blind", range(3), size=20, vary={"level": [0, 1]}, progress=False)
    drawn = chart("score_against_level", run)
    assert set(drawn.table["series"]) == {"blind (scripted)"} and "size=20" in drawn.notes[0]


def test_agents_are_ranked_on_the_scenes_that_all_played(tmp_path):
    sk.run("board", "oracle", range(4), out=tmp_path, progress=False)
    run = sk.run("board", "forgetful", [2, 3, 44, 45], out=tmp_path, progress=False)
    ranking, accuracy = (sk.plot.paper_figure(name, run) for name in ("ranking", "board_accuracy"))
    assert ranking.table["scenes"].tolist() == [2, 2] and "condition and scene: 4." in ranking.caption
    assert "same scenes" in accuracy.caption and "same scenes" not in ranking.caption


def test_many_series_against_actions_share_one_axis():
    agents = ["forgetful", "oracle", "blind"]
    run = sk.run("board", agents, [0, 11], vary={"level": [0, 1, 2]}, progress=False)
    panels = chart("board_against_actions", run).figure.axes
    assert len(panels) == 9 and len({(ax.get_xscale(), ax.get_xlim()) for ax in panels}) == 1


def test_what_differs_beside_the_dial_or_is_pooled_is_named():
    def played(**options):
        return sk.run("board", ["blind", "oracle"], range(2), progress=False, **options).episodes

    uneven = pd.concat([played(), played(level=2, actions=2)], ignore_index=True)
    with pytest.raises(sk.InputError, match="also differ in actions"):
        sk.breaking_point(uneven)
    assert sk.compare(uneven, "agent", "blind", "oracle")["level"].tolist() == [0, 2]
    with pytest.warns(UserWarning, match="leaves out 4 rows with no actions"):
        sk.breaking_point(played(vary={"actions": [1, None, 2]}), "actions")
