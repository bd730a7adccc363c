"""Loading, the five tables, their cache and the summary."""

import shutil
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

import spatialkit as sk
from spatialkit.core.registry import get_suite
from spatialkit.results import sources
from spatialkit.suites.board import floors
from tests.support.sweeps import TABLES, assert_same_tables, run, waiting_for_a_helper

COLUMNS = {
    "episodes": "episode suite agent seed repeat scene_id status score turns cost_usd actions",
    "turns": "episode turn phase action ok",
    "beliefs": "episode agent scene_id phase turn entity first_seen exists room_ok position_error "
    "position_ok facing_ok",
    "answers": "episode agent scene_id task outcome score",
    "calls": "episode kind input_tokens cache_read_tokens cache_write_tokens output_tokens reasoning_tokens "
    "cost_usd seconds",
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_has_its_columns_even_when_it_is_empty(scripted, name):
    table = getattr(scripted, name)
    assert set(COLUMNS[name].split()) <= set(table)
    assert set(table["episode"]) == (set() if name == "calls" else set(scripted.episodes["episode"]))


def test_episodes_by_number_and_by_id(scripted):
    ids = scripted.episodes["episode"].tolist()
    assert [episode.header.episode for episode in scripted] == ids
    assert scripted[-1].header == scripted[ids[11]].header and scripted[10].header.seed == 10
    with pytest.raises(KeyError, match="Did you mean"):
        scripted[ids[0] + "x"]


def test_the_summary_has_an_interval_a_floor_and_a_ceiling(scripted):
    [row], episodes = scripted.summary().to_dict("records"), scripted.episodes
    assert 0 < row["low"] < row["score"] == episodes["score"].mean() < row["high"] <= row["ceiling"] == 1
    assert row["floor"] == episodes["floor"].mean()
    assert (row["scenes"], row["done"], row["wrong"]) == (12, 12, (episodes["score"] == 0).sum())
    assert f"{row['score']:.3f}" in scripted._repr_html_()


def test_repeats_of_a_scene_do_not_narrow_the_interval(scripted, parrot):
    [once], [thrice] = (
        each.summary().to_dict("records") for each in (scripted, run(parrot, range(12), "out", repeats=3))
    )
    assert [thrice[name] for name in ("low", "high", "scenes")] == [once["low"], once["high"], 12]
    assert "best_of_repeats" not in once


def test_the_best_of_repeats_stands_beside_the_mean():
    result = run("random", range(6), "out", repeats=4, queries="orientation")
    [row] = result.summary().to_dict("records")
    assert row["score"] < row["best_of_repeats"] == result.episodes.groupby("seed")["score"].max().mean()


def test_conditions_are_never_pooled():
    run("oracle", range(2), "one", vary={"size": [5, 6]})
    run("oracle", range(2), "two", size=5, particles=2)
    summary = sk.load("one", "two").summary()
    rows = summary[["size", "particles", "episodes"]].values.tolist()
    assert rows == [[5, 2, 2], [5, 3, 2], [6, 3, 2]]


def test_folders_that_use_one_label_for_two_agents_are_kept_apart():
    for folder, skip in (("low", 0.0), ("high", 1.0)):
        run({"name": "forgetful", "skip": skip}, range(3), folder)
    both = sk.load(["low", "high", "./low"])
    assert both.summary()["agent"].tolist() == ["forgetful [high]", "forgetful [low]"]
    assert both.episodes["episode"].is_unique and len(both) == 6
    assert both.answers.merge(both.episodes, on=["episode", "agent", "score"]).shape[0] == 6
    assert both[0].header.agent_settings["skip"] == 1


def test_the_cache_gives_the_same_tables_and_follows_records_and_code(monkeypatch):
    monkeypatch.setattr(sources, "_code_hash", lambda: sources._CODE_AT_IMPORT)
    first, scored, score = run("forgetful", range(3), "out"), [], sources.score_episode
    monkeypatch.setattr(sources, "score_episode", lambda *given: scored.append(1) or score(*given))
    assert_same_tables(sk.load("out"), first)
    assert not scored
    assert len(run("forgetful", range(4), "out")) == 4 and len(scored) == 1
    cache = Path("out/.work/tables/episodes.json")
    cache.write_bytes(cache.read_bytes().replace(b'"score":1.0', b'"score":0.5'))
    assert 0.5 not in set(sk.load("out").episodes["score"]) and len(scored) == 1 + 4
    monkeypatch.setattr(sources, "_CODE_AT_IMPORT", "a later release")
    assert len(sk.load("out")) == 4 and len(scored) == 1 + 4 + 4


def test_a_first_load_is_shared_with_a_helper_and_gives_the_same_tables(monkeypatch):
    alone = sk.run("rooms", "forgetful", range(4), out="out", progress=False)
    scored, score = [], sources.score_episode
    shutil.rmtree("out/.work/tables")
    monkeypatch.setattr(sources, "score_episode", lambda *given: scored.append(1) or score(*given))
    with waiting_for_a_helper():
        assert_same_tables(sk.load("out"), alone)
    assert_same_tables(sk.load("out"), alone)
    assert len(scored) == 2


def test_the_trials_behind_a_floor_are_played_once_for_each_condition(monkeypatch):
    monkeypatch.setattr("spatialkit.core.all_cores.cores", lambda: 1)
    floors.estimated_floor.cache_clear()
    floors._trials.cache_clear()
    sk.run("board", "oracle", range(4), vary={"actions": range(21, 31)}, progress=False)
    assert floors._trials.cache_info().misses == 10


def test_a_run_stays_as_it_was_opened_until_it_is_refreshed():
    watched = run("oracle", [0], "out")
    run("oracle", [1], "out")
    assert len(watched) == len(watched.answers) == 1
    assert watched.refresh() and len(watched.answers) == 2 and not watched.refresh()


def test_a_folder_with_no_run_says_what_it_holds():
    run("oracle", [0], "runs/first")
    with pytest.raises(sk.InputError, match=r"holds no run.* Runs inside it: .*first"):
        sk.load("runs")
    with pytest.raises(sk.InputError, match="no such folder"):
        sk.load("nowhere")


def test_a_damaged_foreign_log_is_named_and_the_rest_are_loaded(scripted, monkeypatch, tmp_path):
    def import_log(path):
        episode = scripted[int(path.read_text())]
        return replace(episode, header=replace(episode.header, episode=path.stem))

    for name, text in {"a.log": "0", "b.log": "not a number", "c.log": "2"}.items():
        Path(name).write_text(text)
    importer = SimpleNamespace(find=lambda folder: sorted(folder.glob("*.log")), read=import_log)
    monkeypatch.setattr(type(get_suite("board")), "importer", importer)
    with pytest.warns(UserWarning, match=r"b\.log: ValueError"):
        result = sk.load(tmp_path)
    assert result.episodes["episode"].tolist() == ["a", "c"] and "1 damaged" in repr(result)
    assert result.episodes["score"].tolist() == scripted.episodes["score"][[0, 2]].tolist()
    assert len([*tmp_path.iterdir()]) == 3


def test_a_run_can_be_moved(scripted):
    shutil.copytree(scripted.folders[0], "dossier déplacé")
    assert_same_tables(sk.load("dossier déplacé"), scripted)


@pytest.mark.filterwarnings("ignore:.*replies are unparsable")
def test_a_copied_episode_counts_once_and_one_that_was_played_again_counts_twice():
    def slow(messages):
        time.sleep(0.02)
        return "FINAL ANSWER: north"

    first = run(slow, range(3), "first")
    shutil.copytree("first", "copy")
    assert_same_tables(sk.load("first", "copy"), first)
    run(slow, range(3), "again")
    assert len(sk.load("first", "copy", "again")) == 6


def test_ten_failures_leave_room_for_the_true_score():
    [row] = sk.run("board", "blind", range(10), progress=False).summary().itertuples()
    assert row.score == row.low == 0 and row.high > 0.118


def test_a_scene_counts_once_however_often_it_was_played():
    before = run({"name": "forgetful", "skip": 0.2}, range(12), "out").summary()
    more = run({"name": "forgetful", "skip": 0.2}, range(3), "out", repeats=5)
    by_scene = more.episodes.groupby("scene_id")[["score", "floor"]].mean().mean()
    assert more.summary().loc[0, ["score", "floor"]].tolist() == pytest.approx(by_scene.tolist())
    assert more.summary()["floor"][0] == pytest.approx(before["floor"][0])


def test_the_summary_of_another_value(scripted):
    [row] = scripted.summary(value="wrong").itertuples()
    assert row.low < row.wrong == pytest.approx(scripted.episodes["wrong"].mean()) and not hasattr(
        row, "floor"
    )
    with pytest.raises(sk.InputError, match="Did you mean 'score'"):
        scripted.summary("scor")
