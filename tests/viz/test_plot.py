import json
from itertools import combinations
from unittest.mock import patch

import matplotlib
import numpy as np
import PIL.Image
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Annotation, Text

import spatialkit as sk
from spatialkit.core import all_cores
from spatialkit.viz.episodes import frames_of
from spatialkit.viz.mpl import side_by_side
from tests.support.sweeps import waiting_for_a_helper
from tests.viz.samples import markup_sample

PROBLEM = {
    "size": 4,
    "particles": {
        "A": {"position": [1.5, 0.5], "facing": "north"},
        "B": {"position": [-1.5, -1.5], "facing": "north"},
    },
    "actions": [{"who": "A", "rotate": 90}],
    "query": {"kind": "tile", "of": "A"},
}


def believing(position):
    """An episode whose one probe has only A, facing east."""
    game = sk.play("board", problem=PROBLEM, probe_every=1, out=None)
    game.reply(json.dumps({"A": {"position": position, "facing": "east"}}))
    return game.episode


def layer(figure, role):
    [patch] = [patch for patch in figure.axes[0].patches if patch.get_gid() == role]
    return patch.get_path()


def names(figure):
    FigureCanvasAgg(figure).draw()
    return [text for text in figure.axes[0].texts if isinstance(text, Annotation) and text.get_visible()]


def test_truth_belief_and_arrow_stand_where_the_record_says():
    figure = sk.plot.overlay(believing([-0.5, 0.5]))
    truth, belief = layer(figure, "truth"), layer(figure, "belief")
    assert truth.vertices[0] == pytest.approx((1.5 - 0.444, 0.5))  # its tip, pointing west
    assert belief.vertices[0][0] > 0 and belief.vertices[0][1] == 0.5  # pointing east
    assert belief.contains_point((-0.5, 0.5))
    tail, head = layer(figure, "error").vertices[:2]
    assert -0.5 < tail[0] < head[0] < 1.5
    assert layer(figure, "missing").contains_points([(-1.5, -1.5), (0, 0)]).all()
    legend = {text.get_text() for text in figure.legends[0].texts}
    assert legend == {"truth", "belief", "missing", "belief to truth"}


def test_a_wild_belief_stands_at_the_edge_with_its_coordinates():
    figure = sk.plot.overlay(believing([5000, 0.5]))
    assert figure.axes[0].get_xlim()[1] < 3
    assert "A at (5000, 0.5)" in [text.get_text() for text in names(figure)]


@pytest.mark.parametrize("suite", ["rooms", "board"])
def test_no_name_overlaps_another_and_nothing_is_clipped(run_of, suite):
    episode = run_of(suite)[0]
    figure = sk.plot.overlay(episode)
    boxes = [Text.get_window_extent(text) for text in names(figure)]
    assert len(boxes) >= {"rooms": 13, "board": 4}[suite]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    left, bottom, right, top = figure.get_tightbbox().extents
    assert min(left, bottom, figure.get_figwidth() - right, figure.get_figheight() - top) >= 0
    assert "(scripted" in figure.axes[0].get_title("left")


def test_given_axes_are_drawn_on_and_layers_can_be_hidden(run_of):
    figure = Figure()
    left, right = figure.subplots(1, 2)
    assert sk.plot.overlay(run_of("rooms")[0], turn=np.int64(2), ax=left) is figure
    sk.plot.overlay(run_of("rooms")[0], turn=2, ax=right, hide="unseen floor")
    usual, other = (set(ax.get_legend_handles_labels()[1]) for ax in (left, right))
    assert (usual - other, other - usual) == ({"unseen floor"}, {"candidate cell"})
    assert "Turn 2" in left.get_title("left")


def test_a_suite_with_no_map_shows_the_image_that_the_agent_saw(run_of):
    episode = run_of("tabletop")[0]
    [shown] = sk.plot.overlay(episode, turn=1).axes[0].images
    assert np.array_equal(shown.get_array(), frames_of(episode)[1].images[0].pixels())


def test_a_models_text_is_not_typeset_as_mathematics(tmp_path):
    figure = sk.plot.overlay(markup_sample(tmp_path)[0])
    assert len(layer(figure, "invented").vertices) > 1
    assert any("<img src" in text.get_text() for text in names(figure))
    assert "$x^$" in figure.axes[0].get_title("left")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"turn": 11}, "no turn 11; this episode has 0 to 10"),
        ({"turn": 1.5}, "turn: needs a whole number"),
        ({"hide": ["paths"]}, "Did you mean 'path'"),
    ],
)
def test_bad_arguments_are_named(run_of, arguments, message):
    with pytest.raises(sk.InputError, match=message):
        sk.plot.overlay(run_of("board")[0], **arguments)


def test_a_run_is_not_an_episode(run_of):
    with pytest.raises(sk.InputError, match=r"such as run\[0\]"):
        sk.plot.overlay(run_of("board"))


def test_a_gif_has_a_page_for_each_turn_of_the_longest_episode(run_of, tmp_path):
    run = run_of("tabletop")
    assert list(run.episodes["turns"]) == [3, 4]
    with PIL.Image.open(sk.plot.gif(run, tmp_path / "new" / "both.gif", seconds=0.25)) as gif:
        assert (gif.n_frames, gif.info["duration"]) == (5, 250)
        assert gif.width > 1.5 * gif.height


def test_one_agent_under_two_options_gets_two_titles(tmp_path, monkeypatch):
    run = sk.run("board", "oracle", [0], vary={"actions": [1, 2]}, out=tmp_path, progress=False)
    titles = []
    monkeypatch.setattr(side_by_side, "set_title", lambda header, about, ax: titles.append(about))
    side_by_side.Sheet(list(run)).png(0)
    assert titles == ["actions=1 · Start", "actions=2 · Start"]


def test_a_gif_is_the_same_with_a_helper_under_the_users_settings(run_of, tmp_path):
    episode = run_of("rooms")[0]
    with matplotlib.rc_context({"axes.facecolor": "ivory"}):
        with waiting_for_a_helper() as shared:
            with_helper = sk.plot.gif(episode, tmp_path / "shared.gif").read_bytes()
        with patch.object(all_cores, "cores", lambda: 1):
            assert shared and with_helper == sk.plot.gif(episode, tmp_path / "alone.gif").read_bytes()


def test_a_gif_is_not_written_over_another_kind_of_file(run_of, tmp_path):
    with pytest.raises(sk.InputError, match=r"ends in \.gif"):
        sk.plot.gif(run_of("board")[0], tmp_path / "episode.jsonl")
