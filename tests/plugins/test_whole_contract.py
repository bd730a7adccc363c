"""A plug-in gets levels, image limits, processes, maps, buttons, figures and training from `extend` alone."""

import json
from pathlib import Path

import pytest

import spatialkit as sk
from spatialkit.core.plugins import load_plugins
from spatialkit.core.registry import get_suite
from spatialkit.sweep.needs import most_images, uses_processes
from spatialkit.training.problems import problems
from spatialkit.viz.figures import command

DOTS = Path(__file__).with_name("dots.py")


@pytest.fixture(autouse=True)
def dots():
    load_plugins(DOTS)
    return get_suite("dots")


def play(**more):
    return sk.run("dots", ["oracle", "guess"], range(4), out="run", progress=False, concurrency=1, **more)


def test_its_levels_set_its_dials_and_its_tasks_are_swept():
    run = play(vary={"level": [0, 1, 2]})
    assert run.episodes.groupby("level")["n_cells"].max().tolist() == [3, 6, 12]
    assert len(run.summary()) == 2 * 2 * 3 and "size" not in run.summary()
    assert len(sk.breaking_point(run.episodes, pool="colour")) == 2


def test_its_images_are_counted_with_no_hook(dots, monkeypatch):
    assert [most_images(dots, dots.options({"level": level})) for level in (0, 2)] == [1, 3]
    load_plugins("my_suite.py")
    turning = get_suite("turning")
    assert uses_processes(dots, dots.options({})) and not uses_processes(turning, turning.options({}))
    monkeypatch.setenv("ANTHROPIC_API_KEY", "unused")
    with pytest.warns(UserWarning, match="would not start.*700 images"):
        sk.forecast("dots", "anthropic/test", [0], views=700)


def test_it_draws_a_map_and_names_the_turn_of_a_loss():
    run = play(level=1)
    episode = next(each for each in run if each.header.setup["scene"])
    assert f"dot {episode.header.setup['scene'][0]}" in [
        text.get_text() for text in sk.plot.overlay(episode).axes[0].texts
    ]
    assert set(sk.diagnose(run)["turn"].dropna()) == {1}


def test_the_command_draws_its_figures(monkeypatch):
    run = play(vary={"size": [1, 3, 9]})
    table = sk.plot.paper_figure("dots_against_size", run, where={"agent": "guess", "colour": "red"}).table
    means = (
        run.episodes.query("agent == 'guess'")
        .drop_duplicates(["size", "scene_id"])
        .groupby("size")["score"]
        .mean()
    )
    assert table.set_index("size")["value"].to_dict() == pytest.approx(means.to_dict())
    monkeypatch.setattr(command, "notebooks", dict)
    command.make_figures(run.folders, Path("figures"), [str(DOTS)])
    assert {path.stem for path in Path("figures").glob("*.png")} == {"dots_by_colour", "dots_against_size"}


def test_it_can_be_trained_on():
    line, other_colour = json.loads(json.dumps(list(problems("dots", "3", {"level": 2}))))
    assert json.loads(other_colour["grader"])["options"] == {"level": 2, "colour": "blue"}
    assert sk.reward([str(line["answer"]), "99"], [line["grader"]] * 2) == [1, 0]
    env = sk.make("dots", level=2)
    assert env.reset(seed=3)[0] in env.observation_space
    assert env.step(str(line["answer"]))[1:] == (1, True, False, {"count": line["answer"]})


def test_a_person_gets_its_buttons():
    widget = sk.play("dots", 0, out="played")
    assert "16" in [control["label"] for control in widget._state()["controls"]]
