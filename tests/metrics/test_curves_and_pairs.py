import math

import pandas as pd
import pytest

import spatialkit as sk
from spatialkit.suites.rooms.scoring.change_scores import inertia, verdict
from spatialkit.suites.rooms.world.places import Place


def beliefs(*histories, **columns):
    """A history has a character a turn: + right, - wrong, and a space before the first sighting."""
    return pd.DataFrame(
        {"episode": "e", "agent": "a", "scene_id": "s", "phase": "explore", "entity": entity, "turn": turn}
        | {"position_ok": mark == "+", "first_seen": len(history) - len(history.lstrip()) + 1, **columns}
        for entity, history in enumerate(histories)
        for turn, mark in enumerate(history, 1)
        if mark != " "
    )


def curve(table, **options):
    return sk.stability_curve(table, attribute="position", **options)


def test_a_curve_on_a_worked_example():
    # Each + is followed to every later probe, so a belief that comes right again counts as right.
    found = curve(beliefs("+---", "++-+", "  ++", "++++", "----").sample(frac=1, random_state=0))
    assert found["n"].tolist() == [10, 7, 5, 3]
    assert found["survival"].tolist() == pytest.approx([1, 5 / 7, 3 / 5, 2 / 3])
    assert found[["low", "drift_low", "half_life"]].isna().all(axis=None)  # one scene has no interval


def test_beliefs_that_are_right_at_one_lag_alone_give_no_rates():
    table = pd.concat([beliefs("++--", "+---", episode=at, scene_id=at) for at in range(5)])
    assert curve(table).filter(regex="slip|drift|half_life").isna().all(axis=None)


def test_unread_probes_are_left_out_and_counted():
    table = beliefs("+-++").assign(outcome=["answered", "truncated", "answered", "answered"])
    found = curve(table)
    assert found["survival"].tolist() == [1] * 4 and set(found["unread"]) == {0.25}
    [row] = curve(table.assign(outcome="unparsable")).itertuples()
    assert (row.n, row.unread) == (0, 1) and math.isnan(row.survival)


def test_curves_group_by_any_column_and_leave_revision_out():
    table = pd.concat([beliefs("++-", " ++"), beliefs("   +-", phase="revise")])
    found = curve(table, by=["agent", "first_seen"])
    assert found.groupby("first_seen")["survival"].last().to_dict() == {1: 0, 2: 1}
    assert curve(table[:0]).empty


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (beliefs("++"), {"by": "agnet"}, "Did you mean 'agent'"),
        (pd.concat([beliefs("++")] * 2), {}, "an episode twice"),
        ([], {}, "such as run.beliefs"),
    ],
)
def test_a_table_that_would_mislead_is_refused(table, options, message):
    with pytest.raises(sk.InputError, match=message):
        curve(table, **options)


def episodes(agent="a", world="text", **scores):
    return pd.DataFrame(
        {
            "episode": f"{agent}{world}{mode}{scene}",
            "agent": agent,
            "world": world,
            "mode": mode,
            "score": score,
        }
        | {"scene_id": scene, "seed": scene, "repeat": 0, "status": "error" if score is None else "done"}
        for mode, by_scene in scores.items()
        for scene, score in enumerate(by_scene)
    )


def test_pairing_removes_what_scenes_differ_by_and_counts_what_is_left_out():
    table = episodes(passive=[0.1, 0.5, 0.8, 0.0, 0.3], active=[0.2, 0.6, 0.9, None])
    row = sk.compare(table, "mode", "passive", "active").iloc[0]
    assert row["difference"] == pytest.approx(0.1)
    assert row["low"] < 0 < row["high"] and row["p"] > 0.05  # three scenes that agree prove nothing
    assert (row["agent"], row["n"], row["unpaired"], row["unscored"]) == ("a", 3, 2, 1)
    assert row["mean_a"] == pytest.approx(1.4 / 3)


def test_agents_and_conditions_are_kept_apart_unless_pooled():
    table = pd.concat(
        [episodes(agent, world, passive=[0], active=[1]) for agent in "ab" for world in ("text", "vision")]
    ).assign(suite="rooms")
    assert sk.compare(table, "mode", "passive", "active")["world"].tolist() == ["text", "vision"] * 2
    assert sk.compare(table, "mode", "passive", "active", pool="world")["agent"].tolist() == ["a", "b"]
    with pytest.raises(sk.InputError, match="Did you mean 'world'"):
        sk.compare(table, "mode", "passive", "active", pool="wolrd")


def test_sides_with_no_scene_in_common_are_compared_unpaired():
    table = episodes(passive=[0] * 6, active=[1] * 6).assign(scene_id=range(12))
    row = sk.compare(table, "mode", "passive", "active").iloc[0]
    assert (row["paired"], row["n"], row["unpaired"], row["difference"]) == (False, 0, 12, 1)
    assert row["p"] == pytest.approx(2 / math.comb(12, 6)) and 0 < row["low"] < 1


def test_unscored_episodes_could_have_gone_either_way():
    table = episodes(passive=[0] * 8 + [1] * 8, active=[1] * 8 + [None] * 8)
    row = sk.compare(table, "mode", "passive", "active").iloc[0]
    assert row["difference"] == 1 and row["low"] < 0 and row["p"] == 1


def test_nothing_to_compare_is_an_error():
    table = episodes(passive=[0.1, 0.2], active=[None, None])
    with pytest.raises(sk.InputError, match="No condition has a score for both"):
        sk.compare(table, "mode", "passive", "active")
    with pytest.raises(sk.InputError, match="Did you mean 'passive'"):
        sk.compare(table, "mode", "pasive", "active")


def test_position_inertia_follows_the_authors_formula():
    true, old = Place(0, 0), Place(6, 0)
    assert inertia("position", old, old, true, 2) == pytest.approx(1)
    assert inertia("position", old, Place(3, 4), true, 5) == pytest.approx(0.6 * math.exp(-0.5))
    assert inertia("position", old, Place(-1, 0), true, 0) == pytest.approx(-1)
    assert inertia("position", old, true, true, 1) is None


def test_verdicts():
    true, outdated = Place(0, 0, "north"), [Place(6, 0, "east")]
    believed = Place(1, 1), Place(5, 0), Place(3, 3), None
    assert [verdict("position", b, outdated, true, 1) for b in believed] == [
        "updated",
        "stale",
        "wrong",
        "wrong",
    ]
    assert verdict("orientation", Place(0, 0, "east"), outdated, true, 1) == "stale"


def test_looking_again_is_not_taken_for_remembering():
    # Both forget two turns after a sighting, but the first is seen again at turns 3 and 5.
    table = beliefs("++++++-", "++-").assign(last_seen=[1, 1, 3, 3, 5, 5, 5, 1, 1, 1])
    assert curve(table, by="entity")["survival"].tolist() == [1, 0.75, 0, 1, 0.5, 0]
    found = curve(table, by="entity", since="last_seen")
    assert found["survival"].tolist() == [1, 1, 0] * 2 and found["n"].tolist() == [3, 3, 1, 1, 1, 1]
    with pytest.raises(sk.InputError, match="Did you mean 'last_seen'"):
        curve(table, since="lastseen")


def test_numeric_groups_go_in_ranges_in_their_order():
    table = beliefs(*(" " * late + "++" for late in range(12)))
    for bins, ranges in ((3, ["1–4", "5–8", "9–12"]), ([2, 10], ["1", "2–9", "10–12"])):
        found = curve(table, by=["agent", "first_seen"], bins=bins).query("lag == 0")
        assert found["first_seen"].tolist() == ranges and found["n"].sum() == 24
    with pytest.raises(sk.InputError, match="bins"):
        curve(table, by="first_seen", bins="3")


def test_a_repeated_scene_counts_once_in_a_curve():
    repeats = [beliefs("++", episode=f"repeat {at}", scene_id="t") for at in range(9)]
    assert curve(pd.concat([beliefs("+-"), *repeats]))["survival"].tolist() == pytest.approx([1, 0.5])


def test_a_curve_keeps_unlike_episodes_apart_unless_they_are_pooled():
    strict, loose = (beliefs("++", suite="rooms", tolerance=cells, episode=cells) for cells in (0, 2))
    assert curve(pd.concat([strict, loose]))["tolerance"].tolist() == [0, 0, 2, 2]
    assert set(curve(pd.concat([strict, beliefs("++", suite="board")]))["suite"]) == {"rooms", "board"}
    assert curve(pd.concat([strict, loose]), pool="tolerance")["n"].tolist() == [4, 2]


def test_a_comparison_of_unlike_sides_names_what_differs():
    long, short = (episodes(agent, active=[0.5, 0.6]).assign(suite="rooms") for agent in "ab")
    with pytest.raises(sk.InputError, match=r"also differ in max_turns\. .*pool="):
        sk.compare(pd.concat([long, short.assign(max_turns=2)]), "agent", "a", "b")
    row = sk.compare(pd.concat([long, short]), "agent", "a", "b", effect=0.03).iloc[0]
    assert row["p"] == 1 and math.isnan(row["scenes_needed"])
    with pytest.raises(sk.InputError, match="effect"):
        sk.compare(pd.concat([long, short]), "agent", "a", "b", effect=0)
