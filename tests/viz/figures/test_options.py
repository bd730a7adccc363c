"""What a user can change in a paper figure."""

import pandas as pd
import pytest

import spatialkit as sk
from spatialkit.viz.figures.charts import line_chart
from tests.viz.figures.support import chart


def test_many_groups_are_binned_and_the_table_has_their_column(rooms):
    table = chart("stability", rooms, by="context_chars", attribute="position").table
    assert 1 < table["context_chars"].nunique() <= 3
    assert (
        table["n"][table["lag"] == 0].sum() == chart("stability", rooms, attribute="position").table["n"][0]
    )
    with pytest.raises(sk.InputError, match="groups are more than the 8"):
        chart("stability", rooms, by="entity")


def test_the_ideal_observer_is_drawn_on_the_same_routes(rooms):
    table = chart("stability", rooms, attribute="position", since="last_seen").table
    beliefs = rooms.beliefs.assign(position_ok=rooms.beliefs["ideal_position_ok"]).query(
        "agent == 'forgetful'"
    )
    ideal = sk.stability_curve(beliefs, attribute="position", since="last_seen")["survival"]
    assert table["ideal"][:3].tolist() == pytest.approx(ideal[:3].tolist())


def test_many_series_get_a_panel_each():
    lines = [
        {"series": f"m{at}", "lag": lag, "value": 1, "low": 1, "high": 1} for at in range(9) for lag in (0, 1)
    ]
    figure = line_chart(
        pd.DataFrame(lines).assign(source="model", agent="m", measure=""), "lag", ("", ""), 3.4
    )
    assert [ax.get_title() for ax in figure.axes] == [f"m{at}" for at in range(9)] and not figure.legends


def test_labels_type_and_small_print(board):
    style = {"font.family": "serif", "font.size": 10}
    drawn = sk.plot.paper_figure(
        "mean_scores", board, labels={"forgetful": "Ours"}, rc=style, small_print=False
    )
    label = drawn.figure.axes[0].get_yticklabels()[0]
    assert label.get_text().startswith("Ours") and "(scripted)" in label.get_text()
    assert (label.get_fontfamily(), label.get_fontsize()) == (["serif"], 7 * 10 / 8)
    assert not drawn.figure.texts and "95% intervals" in drawn.caption
    for bad in ({"labels": {"forgetfull": "x"}}, {"labels": ["x"]}, {"rc": {"font.sise": 9}}):
        with pytest.raises(sk.InputError, match=next(iter(bad))):
            sk.plot.paper_figure("mean_scores", board, **bad)


def test_a_figure_that_does_not_fit_is_not_written(board, tmp_path):
    with pytest.raises(sk.SpatialkitError, match="does not fit"):
        sk.plot.paper_figure("mean_scores", board, tmp_path, rc={"font.size": 32})
    assert not list(tmp_path.iterdir())


def test_by_a_scenes_size_gives_each_agent_a_panel_with_a_line_for_each_size(tmp_path):
    options = {"questions": 0, "probes": "global", "max_turns": 5, "vary": {"rooms": [2, 3]}}
    run = sk.run("rooms", ["forgetful", "oracle"], range(2), out=tmp_path, progress=False, **options)
    figure = chart("stability", run, by="n_rooms").figure
    assert len([ax for ax in figure.axes if ax.get_title("left")]) == 2
    assert [text.get_text() for text in figure.legends[0].get_texts()][:2] == ["n_rooms=2", "n_rooms=3"]


def test_the_small_print_of_stability_is_the_suites_own(rooms, board):
    of_rooms, of_board = (" ".join(chart("stability", run).notes) for run in (rooms, board))
    assert "next seen" in of_rooms and "stays at 1" in of_rooms
    assert "next seen" not in of_board and "stays at 1" not in of_board and "truth moves" in of_board
