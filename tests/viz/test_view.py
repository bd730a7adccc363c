import base64
import io

import nbformat
import papermill
import PIL.Image
import pytest

import spatialkit as sk
from spatialkit.viz.widgets.listing import entries


def test_under_papermill_a_picture_stands_in_for_the_widget(run_of, tmp_path):
    code = f"import spatialkit as sk\nsk.view({str(run_of('board').folders[0])!r}, [0, 1])"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    done = papermill.execute_notebook(
        notebook, tmp_path / "out.ipynb", kernel_name="python3", language="python", progress_bar=False
    )
    data = done.cells[0].outputs[-1]["data"]
    assert set(data) == {"text/plain", "image/png"}
    picture = PIL.Image.open(io.BytesIO(base64.b64decode(data["image/png"])))
    assert picture.width > picture.height


def test_following_a_run_leaves_the_users_own_unchanged(tmp_path):
    run = sk.run("board", ["oracle"], [0], out=tmp_path, progress=False)
    index = sk.view(run)._handlers()["index"]
    known = index()["version"]
    assert index(known) is None
    sk.run("board", ["blind"], [0], out=tmp_path, progress=False)
    assert [entry["agent"] for entry in index(known)["episodes"]] == ["blind", "oracle"]
    assert run[0].header.agent == "oracle"


def test_episodes_are_told_apart_by_what_differs(tmp_path):
    run = sk.run("board", ["blind"], [4], vary={"probe_every": [None, 5]}, out=tmp_path, progress=False)
    listed = entries(run)
    assert {entry["label"] for entry in listed} == {"seed 4", "probe_every=5 · seed 4"}
    assert len({entry["variant"] for entry in listed}) == 2


def test_episodes_with_one_id_stand_side_by_side(run_of):
    episode = run_of("board")[0]
    assert len(sk.view([episode, episode])._handlers()["index"]()["open"]) == 2


def test_the_authors_episodes_replay(reference):
    with pytest.warns(UserWarning, match="questions"):
        asks = sk.view(reference / "authors-logs")._handlers()
    for entry in asks["index"]()["episodes"]:
        outline = asks["episode"](entry["id"])
        assert outline["tags"] == ["imported"]
        assert outline["answers"] and outline["wrong"]
        assert all(asks["frame"](entry["id"], turn)["drawing"]["marks"] for turn in range(outline["length"]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"episodes": 2}, "no episode 2"), ({"episodes": "x"}, "no episode 'x'"), ({"turn": -2}, "turn")],
)
def test_bad_arguments_are_named(run_of, arguments, message):
    with pytest.raises(sk.InputError, match=message):
        sk.view(run_of("board"), **arguments)


def test_a_table_is_not_a_run(run_of):
    with pytest.raises(sk.InputError, match="needs a run"):
        sk.view(run_of("board").episodes)


def test_an_episode_of_another_run_is_not_taken_for_this_runs(tmp_path):
    a, b = (
        sk.run("board", {"name": agent, "label": "m"}, [0], out=tmp_path / name, progress=False)
        for name, agent in (("a", lambda _: "FINAL ANSWER: north"), ("b", lambda _: "FINAL ANSWER: south"))
    )
    assert sk.view(a, a[0])._backend.opened == [b[0].header.episode]
    with pytest.raises(sk.InputError, match="not this run's"):
        sk.view(a, b[0])
