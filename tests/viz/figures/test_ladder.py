"""An experiment of several suites, and the figures of its levels."""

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
    assert "not every agent played their condition: 8." in " ".join(drawn.notes)


@pytest.mark.parametrize("name", ["score_against_level", "ranking", "diagnosis"])
def test_a_figure_of_several_suites_says_what_was_played(ladder, name):
    drawn = chart(name, ladder)
    said = ["task=rotation_transfer", "images=False", *["level in {0, 1}"] * (name != "score_against_level")]
    assert all(words in drawn.notes[0] for words in said)
    assert drawn.latex is None or "images=False" in drawn.latex
    assert {"options", "measure", "value", "low", "high", "scenes", "episodes"} <= {*drawn.table}


def test_a_reports_cards_have_tags_and_say_what_they_pool(ladder):
    [title] = [title for title, _ in diagnosis_tables(ladder) if "tabletop" in title]
    assert title == "blind · scripted · tabletop · task=rotation_transfer · level in {0, 1} · lost 1.00"
