"""A level sets the dials that are not given, and only what departs from it is a condition."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import spatialkit as sk
from spatialkit.core.headers import id_stem, upgrade
from spatialkit.core.options import LevelledSettings, dial, idle_options, option, size_options, swept_options
from spatialkit.core.registry import get_suite


class Options(LevelledSettings):
    loops: int = dial(2, 6, 12, ge=1, sets="n_loops")
    shadows: bool = dial(True, False)
    task: str = option("a", sweep=["a", "b"])
    probes: int = option(0, no_effect_on=["score", "world"])


def play(suite, agent="blind", seeds=range(3), **options):
    return sk.run(suite, agent, seeds, progress=False, **options)


def test_a_dial_is_declared_once():
    at = [Options.parse({"level": level, "Loops": None}, "") for level in range(3)]
    assert [(each.loops, each.shadows) for each in at] == [(2, True), (6, False), (12, False)]
    assert Options(level=2, loops=2).loops == 2
    for given, message in ({"level": 3}, "level: needs a number from 0 to 2"), ({"loops": 0}, "loops: "):
        with pytest.raises(sk.InputError, match=message):
            Options.parse(given, "")


def test_what_is_declared_of_options_can_be_read():
    assert idle_options(Options, "score") == ["probes"] and idle_options(Options, "score", "beliefs") == []
    assert swept_options(Options) == {"task": ["a", "b"]} and size_options(Options) == {"n_loops": "loops"}


@pytest.mark.parametrize(
    ("suite", "options", "stem"),
    [
        ("board", {"size": 20, "particles": 3, "max_step": 1}, "board-a-max_step=1"),
        ("board", {"level": 1, "size": 5}, "board-a-level=1-size=5"),
        ("rooms", {"rooms": 3, "pair_lines": None}, "rooms-a-rooms=3"),
        ("rooms", {"mode": "passive"}, "rooms-a-mode=passive"),
        ("tabletop", {"level": 3, "variant": "hard"}, "tabletop-a-level=3-variant=hard"),
    ],
)
def test_ids_are_those_of_earlier_releases(suite, options, stem):
    assert id_stem(get_suite(suite), get_suite(suite).options(options), "a") == stem


def test_a_dial_given_at_its_levels_value_is_the_same_condition():
    run = play("board", level=1, actions=4, vary={"size": [None, 5, 7]})
    assert run.summary()[["size", "episodes"]].values.tolist() == [[5, 6], [7, 3]]
    assert set(run.episodes["condition"]) == {"actions=4, level=1", "actions=4, level=1, size=7"}
    assert set(sk.diagnose(run)["size"]) == {5, 7}


@pytest.mark.parametrize(
    ("sizes", "lines"),
    [([None, 9], ["actions=4", "actions=4, size=9"]), ([5, 20], ["actions=4, size=20", "actions=4, size=5"])],
)
def test_each_way_of_giving_the_dials_is_one_line_of_levels(sizes, lines):
    run = play("board", actions=4, vary={"level": [0, 1, 2], "size": sizes})
    assert sk.breaking_point(run.episodes)["dials_given"].tolist() == lines
    assert sk.compare(run.episodes, "level", 0, 2)["dials_given"].tolist() == lines


def test_level_is_the_difficulty_in_the_table_of_answers():
    answers = play("rooms", seeds=[0], questions=1, probes=[], vary={"level": [0, 1]}).answers
    assert set(answers["level"]) == {0, 1} and set(answers["knowledge"]) == {"route", "survey"}


def test_passive_text_and_vision_are_not_compared_across_proxies(gl):
    options = {"rooms": 1, "questions": 1, "probes": [], "image_size": 128}
    episodes = play(
        "rooms", seeds=[0], vary={"mode": ["active", "passive"], "world": ["text", "vision"]}, **options
    ).episodes
    assert episodes.query("mode == 'passive'").set_index("world")["proxy"].to_dict() == {
        "text": "strategist",
        "vision": "scout",
    }
    with pytest.raises(sk.InputError, match="also differ in proxy"):
        sk.compare(episodes, "world", "text", "vision")
    assert len(sk.compare(episodes, "world", "text", "vision", pool="proxy")) == 2
    assert len(sk.compare(episodes, "mode", "active", "passive")) == 2


def test_agents_that_read_withheld_facings_are_privileged_in_old_records_too():
    run = play("board", ["oracle", "blind"], [0], actions=30, vary={"level": [3, 4]})
    [privileged] = [episode.header for episode in run if episode.header.privileged]
    assert (privileged.agent, privileged.options["level"]) == ("oracle", 4)
    assert upgrade(replace(privileged, privileged=False)) == privileged


def test_an_old_header_is_read_as_this_release_writes_it(tmp_path):
    for suite in "board", "rooms", "tabletop":
        folder = shutil.copytree(Path(__file__).parents[1] / "fixtures" / "format1" / suite, tmp_path / suite)
        for episode in sk.load(folder):
            header, found = episode.header, get_suite(suite)
            stored = (folder / "episodes" / f"{header.episode}.jsonl").read_text("utf-8").partition("\n")[0]
            parsed = found.options(json.loads(stored)["header"]["options"])
            assert header.options == parsed.model_dump(mode="json")
            assert header.episode.startswith(
                id_stem(found, found.options(header.given_options), header.agent)
            )


def test_an_old_header_keeps_the_numbers_of_a_given_problem():
    particles = {
        name: {"position": [x, 0.5], "facing": "east"} for name, x in zip("ABC", (0.5, 1.5, 2.5), strict=True)
    }
    problem = {"size": 20, "particles": particles, "actions": [], "query": {"kind": "tile", "of": "A"}}
    header = play("board", seeds=[0], problem=problem)[0].header
    assert upgrade(replace(header, options=header.given_options, left_to_level=[])).options == header.options
