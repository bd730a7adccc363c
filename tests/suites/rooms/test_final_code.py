"""Logs and questions that the authors' released code wrote and scored. The replies in them are scripted."""

import copy
import json
import shutil
from dataclasses import replace

import pandas as pd
import pytest

import spatialkit as sk
from spatialkit.suites.rooms.questions.belief_map import BeliefMap
from spatialkit.suites.rooms.questions.drawing import grade
from spatialkit.suites.rooms.scenes import scene_at
from spatialkit.suites.rooms.suite import SUITE
from spatialkit.suites.rooms.tos_logs.questions import rebuild

TASKS = {
    **{"dir": "direction", "pov": "persp.take", "bwd_pov_text": "perc.dec", "fwd_fov": "act2view"},
    **{"bwd_nav_text": "view2act", "e2a": "alloc.map", "rot": "ment.rot"},
    **{"fwd_loc": "loc2view", "bwd_loc_text": "view2loc"},
}
PARTS = {"position": "pos", "direction": "dir", "facing": "facing", "overall": "overall"}
MAPS = {
    "seen_map": "global.metrics",
    "map": "global.metrics_full",
    "local": "local.metrics",
    "local_new": "local_newly.metrics",
    "consistency": "consistency.local_vs_global",
}
OF_A_TURN = {
    **{name: f"exploration_log.{name}" for name in ("information_gain", "node_coverage", "edge_coverage")},
    **{f"{kind}_{a}": f"cogmap_log.{at}.{b}" for kind, at in MAPS.items() for a, b in PARTS.items()},
    **{f"self_{part}": f"cogmap_log.global.metric_agent.{PARTS[part]}" for part in ("position", "facing")},
    "fog_f1": "cogmap_log.fog_probe.metrics.overall",
}
MEANS = {
    "seen_map": "error.global_vs_gt_global_avg",
    "map": "correctness.last_global_vs_gt_full",
    "local": "error.local_vs_gt_local_avg",
    "local_new": "error.newly_observed_vs_gt_local_avg",
    "consistency": "consistency.local_vs_global_avg",
}
OF_AN_EPISODE = {
    **{f"{kind}_{a}": f"cogmap.exploration.{at}.{b}" for kind, at in MEANS.items() for a, b in PARTS.items()},
    **{
        f"self_{a}": f"cogmap.exploration.error.agent_vs_gt_agent_avg.{PARTS[a]}"
        for a in ("position", "facing")
    },
    **{f"stability_{a}": f"cogmap.exploration.consistency.{a}_stability_avg" for a in ("position", "facing")},
    "fog_f1": "cogmap.exploration.fog_probe.f1_avg",
    "information_gain": "exploration.final_information_gain",
    "node_coverage": "exploration.last_node_coverage",
    "edge_coverage": "exploration.last_edge_coverage",
    "action_cost": "exploration.action_cost",
    "turns": "exploration.n_exploration_steps",
    "revision_turns": "exploration.false_belief_steps",
    "revision_cost": "exploration.false_belief_action_cost",
    "redundancy": "exploration.false_belief_action_cost_after_seen",
    "identification": "exploration.false_belief_f1",
    "identification_position": "exploration.false_belief_f1_position",
    "identification_orientation": "exploration.false_belief_f1_facing",
    "position_correctness": "cogmap.cogmap_fb.metrics.changed.pos",
    "orientation_correctness": "cogmap.cogmap_fb.metrics.changed.facing",
    "position_inertia": "cogmap.cogmap_fb.metrics.inertia",
    "orientation_inertia": "cogmap.cogmap_fb.metrics.retention.facing",
}
# By agent and turn (None for the episode), the figures that docs/theory-of-space.md accounts for.
LISTED = {
    ("scripted-box", 1): {"consistency"},  # the agent has no facing in its own map
    ("scripted-box", 17): {"consistency"},
    ("scripted-box", None): {"consistency", "orientation_inertia"},  # no old facing
    ("scripted-slips", 11): {"stability"},  # after a rejected turn
    ("scripted-slips", 13): {"stability"},
    ("scripted-slips", None): {"turns", "stability", "seen_map", "self"},  # rejected turns count
}


@pytest.fixture(scope="module")
def run(reference):
    return sk.load(reference / "final-code-logs", scenes=reference / "scenes")


def at(data, path):
    for key in path.split("."):
        data = (data or {}).get(key)
    return data


def differing(ours, theirs):
    """The kinds of figure that are not the same, to 1e-9, or that only one side has."""
    same = {
        name: pd.isna(ours[name]) if value is None else abs(ours[name] - value) < 1e-9
        for name, value in theirs.items()
    }
    return {
        name if "inertia" in name or "_" not in name else name.rpartition("_")[0]
        for name, is_same in same.items()
        if not is_same
    }


def test_every_logged_figure_is_reproduced_or_listed(run, reference):
    found, figures = {}, 0
    for path in (reference / "final-code-logs").rglob("exploration_turn_logs.json"):
        state, metrics = (
            json.loads(path.with_name(f"{n}.json").read_text()) for n in ("history_state", "metrics")
        )
        [(_, episode)] = run.episodes.query(
            f"seed == {state['seed']} and mode == 'active' and scaffold == 'none'"
        ).iterrows()
        turns = run.turns[run.turns["episode"] == episode["episode"]].set_index("turn")
        pairs = {None: (episode, {name: at(metrics, where) for name, where in OF_AN_EPISODE.items()})}
        for number, logged in enumerate(json.loads(path.read_text()), 1):
            if logged["exploration_log"]:  # a rejected turn logs no figure
                theirs = {name: at(logged, where) for name, where in OF_A_TURN.items()}
                for part in "position", "facing":
                    by_turn = at(metrics, f"cogmap.per_turn_metrics.{part}_stability_per_turn")
                    theirs[f"stability_{part}"] = by_turn[number - 1]
                pairs[number] = turns.loc[number], theirs
        for number, (ours, theirs) in pairs.items():
            figures += sum(value is not None for value in theirs.values())
            if kinds := differing(ours, theirs):
                found.setdefault((episode["agent"], number), set()).update(kinds)
    print(f"{figures} figures")
    assert figures > 2000
    assert found == LISTED
    assert not run.episodes["log_mismatch"].any()


def test_every_scored_answer_is_reproduced_but_for_jumps_through_walls(reference):
    answers, differences = 0, []
    for item in json.loads((reference / "final-code-questions.json").read_text()):
        truth = BeliefMap.of(scene_at(reference / f"scenes/run{item['scene']:02}"))
        question = rebuild(TASKS[item["task"]], item["question"], item["truth"], truth)
        for reply, score in item["replies"].items():
            answers += 1
            if abs(grade(question, reply, truth)[1] - score) > 1e-9:
                assert "door" in question["truth"] and "door" not in reply
                differences.append((question["task"], score))
    assert (answers, differences) == (1021, [("view2act", 1.0)] * 3)


def test_a_question_that_does_not_give_its_stored_truth_is_not_rebuilt(reference):
    item = json.loads((reference / "final-code-questions.json").read_text())[0]
    truth = BeliefMap.of(scene_at(reference / "scenes/run00"))
    assert rebuild("direction", item["question"], item["truth"], truth)
    assert rebuild("direction", item["question"], "west, near", truth) is None
    assert rebuild("direction", "Something else?", item["truth"], truth) is None


def test_imported_questions_have_bounds_a_split_and_causes(run):
    answers = run.answers
    assert len(answers) == 13 * 27 and answers[["floor", "ceiling"]].notna().all(axis=None)
    assert answers["task"][(answers["score"] - answers["rescored"]).abs() > 1e-9].tolist() == ["view2act"]
    active = answers[answers["mode"] == "active"]
    assert active.filter(like="loss_").sum(axis=1).tolist() == pytest.approx((1 - active["score"]).tolist())
    rows = SUITE.rows(run[0])
    assert sum(cause["lost"] for cause in rows.causes) == pytest.approx(1 - rows.episode["score"])


def test_bounds_are_not_averaged_over_fewer_questions_than_the_score(run):
    episode = copy.copy(run[0])
    first, *others = episode.header.setup["questions"]
    not_rebuilt = {key: first[key] for key in ("task", "truth", "text", "recorded")} | {"answer": "?"}
    setup = episode.header.setup | {"questions": [not_rebuilt, *others]}
    episode.header = replace(episode.header, setup=setup)
    row = SUITE.rows(episode).episode
    assert row["score"] == pytest.approx(run.episodes["score"][0])
    assert [row[name] for name in ("floor", "ceiling", "loss_exploration", "loss_reasoning")] == [None] * 4


def test_ablations_are_scaffolds_and_passive_logs_have_routes(run, reference):
    episodes = run.episodes.query("seed == 0 and mode == 'active'").set_index("scaffold")
    assert set(episodes.index) == {"none", "map_first", "true_map", "own_map"}
    assert episodes["score"].nunique() == 4 and episodes.loc["true_map", "ceiling"] == 1
    assert episodes["identification"].notna().sum() == 1
    passive = run.episodes.query("mode == 'passive'").set_index("proxy")
    assert passive["turns"].to_dict() == {"strategist": 16, "scout": 8}
    assert passive["map_overall"].isna().all() and (passive["node_coverage"] == 1).all()


def test_a_route_that_ends_elsewhere_than_the_logged_pose_is_flagged(reference, tmp_path):
    folder = next((reference / "final-code-logs").rglob("scout"))
    shutil.copytree(folder, tmp_path / "log", copy_function=shutil.copyfile)
    messages = tmp_path / "log/messages.json"
    messages.write_text(messages.read_text().replace("7. Actions: [Rotate(180)", "7. Actions: [Rotate(90)"))
    assert set(sk.load(tmp_path / "log").turns["log"]) != {"same"}


def test_vision_logs_get_their_pictures_from_the_scene_folders(run, reference, tmp_path):
    [name] = run.episodes.query("world == 'vision' and mode == 'passive'")["episode"]
    assert [len(frame.images) for frame in SUITE.frames(run[name])] == [2, *[1] * 7, 0]
    with pytest.warns(UserWarning, match="has no folder run01 with its scene"):
        episode = sk.load(reference / "final-code-logs", scenes=tmp_path)[name]
    assert not any(frame.images for frame in SUITE.frames(episode))
    with pytest.raises(sk.InputError, match=r"scenes: .* no such folder"):
        sk.load(reference / "final-code-logs", scenes=tmp_path / "nowhere")
