import json
import re

import pytest

import spatialkit as sk
from spatialkit.suites.rooms.scenes import scene_of
from spatialkit.suites.rooms.setup import check_tasks
from spatialkit.suites.rooms.suite import SUITE


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mod": "active"}, "Did you mean 'mode'"),
        ({"mode": "pasive"}, "mode: 'pasive' is not valid. Did you mean 'passive'"),
        ({"probes": ["glbal"]}, "Did you mean 'global'"),
        ({"rooms": (9, 2)}, "rooms: needs a count"),
        ({"rooms": "many"}, "rooms: needs a count"),
        ({"rooms": 1, "objects_per_room": 2}, "at least 3 objects"),
        ({"objects_per_room": 12}, "12 objects do not fit a room of size 6"),
        ({"max_turns": 0}, "max_turns"),
        ({"revision": True, "mode": "passive"}, "revision: continues an active episode"),
        (
            {"revision": True, "rooms": 1, "room_size": 5, "objects_per_room": 3},
            "revision: the scene of seed 0",
        ),
        ({"scaffold": "own_map", "probes": []}, "needs 'global' among the probes"),
        ({"scene": "absent.json"}, "absent.json: cannot be read"),
        ({"scene": "x.json", "rooms": 2}, "rooms: is set by `scene`"),
        ({"world": "vision", "renderer": "dataset"}, "dataset needs `scene`"),
    ],
)
def test_a_bad_option_is_refused_before_anything_runs(options, message, tmp_path):
    with pytest.raises(sk.InputError, match=re.escape(message)):
        sk.run("rooms", agents="blind", seeds=[0], out=tmp_path / "out", progress=False, **options)
    assert not list(tmp_path.rglob("*.jsonl"))


def test_options_may_be_spelled_as_on_a_command_line():
    typed = SUITE.options({"Rooms": "3x2", "probes": "Fog, global", "scaffold": None, "mode": "PASSIVE"})
    assert typed == SUITE.options({"rooms": (3, 2), "probes": ["global", "fog"], "mode": "passive"})
    assert SUITE.options({"probes": "none"}).probes == ()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda s: s.pop("agent"), "agent: Field required"),
        (lambda s: s["mask"][2].pop(), "mask[2]: has 8 cells"),
        (
            lambda s: s["objects"][1].update(position=[0, 0]),
            "objects[1].position: [0, 0] is not a floor cell",
        ),
        (lambda s: s["objects"][1].update(position=[2, 5]), "objects[1].position: [2, 5] is already taken"),
        (lambda s: s["objects"][1].update(position=[2.5, 4]), "objects[1].position[0]"),
        (lambda s: s["objects"][1].update(name="Chair"), "objects[1].name: 'Chair' is already the name"),
        (lambda s: s["objects"][1].update(name="a (b)"), "cannot be typed in an action"),
        (lambda s: s["objects"][1].update(facing="nort"), "objects[1].facing: 'nort' is not a facing"),
        (lambda s: s["objects"][1].update(room=2), "objects[1].room: is 2, but its cell is in room 1"),
        (lambda s: s["doors"].clear(), "a door at [5, 3] that is not listed"),
        (lambda s: s["mask"].extend([[0] * 9] * 200), "mask: List should have at most 200"),
    ],
)
def test_a_malformed_scene_file_is_named_with_its_field_and_fault(two_rooms, tmp_path, spoil, message):
    spoil(two_rooms)
    (path := tmp_path / "scene.json").write_text(json.dumps(two_rooms))
    with pytest.raises(sk.InputError, match=re.escape(message)) as caught:
        sk.make("rooms", scene=path)
    assert str(path) in str(caught.value)
    with pytest.raises(sk.InputError, match=re.escape(message)):
        sk.make("rooms", scene=two_rooms)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_a_scene_file_reads_the_same_however_it_was_saved(two_rooms, tmp_path, encoding):
    text = json.dumps(two_rooms, indent=1).replace('"west"', '"West"').replace("\n", "\r\n")
    (path := tmp_path / "ma scène.json").write_bytes(text.encode(encoding))
    assert SUITE.setup(SUITE.options({"scene": path, "questions": 0}), 0)["scene"] == two_rooms


def test_a_seed_without_its_folder_is_refused(two_rooms, tmp_path):
    (tmp_path / "run03").mkdir()
    (tmp_path / "run03/meta_data.json").write_text(json.dumps(two_rooms))
    assert sk.make("rooms", scene=tmp_path).reset()[1]["pose"] == two_rooms["agent"]
    with pytest.raises(sk.InputError, match="has no run04 for seed 4"):
        sk.run("rooms", agents="blind", seeds=[3, 4], scene=tmp_path, progress=False)


def test_a_folder_brings_its_own_changes(two_rooms, tmp_path):
    (tmp_path / "meta_data.json").write_text(json.dumps(two_rooms))
    two_rooms["objects"][0]["facing"] = "east"
    (tmp_path / "falsebelief_exp.json").write_text(json.dumps(two_rooms))
    assert SUITE.setup(SUITE.options({"scene": tmp_path, "revision": True}), 0)["changed"] == two_rooms


@pytest.mark.slow
def test_a_crowded_layout_needs_no_scene_but_its_own():
    run = sk.run("rooms", "scout", [1], objects_per_room=6, probes=[], progress=False)
    assert run.episodes["status"].tolist() == ["done"]


def test_a_folder_named_like_an_option_is_no_scene_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "paper").mkdir()
    sk.run("rooms", "blind", [0], out="out", probes=[], progress=False)
    monkeypatch.setattr(SUITE, "setup", None)  # a finished episode's scene is not drawn again
    assert len(sk.run("rooms", "blind", [0], out="out", probes=[], progress=False)) == 1


def test_tasks_choose_question_types():
    def questions(**options):
        return SUITE.setup(SUITE.options(options), 0)["questions"]

    chosen = [question for question in questions() if question["task"] in ("direction", "ment.rot")]
    assert questions(tasks="Ment.Rot, direction") == chosen
    with pytest.raises(sk.InputError, match="Did you mean 'direction'"):
        questions(tasks=["directon"])


def test_tasks_that_cannot_be_asked_are_refused_before_any_call(tmp_path):
    with pytest.raises(sk.InputError, match=r"no question of door\.route can be asked"):
        sk.run("rooms", "scout", [0, 1], rooms=1, tasks=["door.route"], out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
    SUITE.needs.check(SUITE.options({"rooms": 1, "tasks": ["door.route", "direction"]}), [0])


def test_the_seeds_that_have_no_question_are_named():
    options, alone = SUITE.options({"tasks": ["door.route"]}), SUITE.options({"rooms": 1})
    with pytest.warns(UserWarning, match=r"on 1 of 2 seeds \(7\)"):
        check_tasks(options, {0: scene_of(options, 0), 7: scene_of(alone, 7)})
