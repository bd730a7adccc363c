import json
import shutil

import pytest

import spatialkit as sk
from spatialkit.suites.rooms.suite import SUITE

pytestmark = pytest.mark.filterwarnings("ignore:.*of the paper's 27 questions")
EXPLORING = "exploration_turn_logs.json"


@pytest.fixture(scope="module")
def run(reference):
    with pytest.warns(UserWarning, match="of the paper's 27 questions"):
        return sk.load(reference / "authors-logs")


@pytest.fixture
def gpt(reference, tmp_path):
    """The folder of one episode, in a copy of the logs."""
    shutil.copytree(reference / "authors-logs", tmp_path / "logs", copy_function=shutil.copyfile)
    return next((tmp_path / "logs/gpt-5.2").rglob("think"))


def edit(path, change):
    data = json.loads(path.read_text())
    change(data)
    path.write_text(json.dumps(data))


def test_gains_and_map_scores_are_the_recorded_ones(run, reference):
    maps = 0
    for path in (reference / "authors-logs").rglob(EXPLORING):
        ours = run.turns[(run.turns["agent"] == path.parts[-6]) & (run.turns["phase"] == "explore")]
        for (_, row), logged in zip(ours.iterrows(), json.loads(path.read_text()), strict=True):
            assert row["information_gain"] == pytest.approx(
                logged["exploration_log"]["information_gain"], abs=1e-9
            )
            for kind, key in ("seen_map", "metrics"), ("map", "metrics_full"):
                if theirs := logged.get("cogmap_log", {}).get("global", {}).get(key):
                    parts = [row[f"{kind}_{part}"] for part in ("position", "direction", "facing", "overall")]
                    assert parts == pytest.approx(
                        [theirs[k] for k in ("pos", "dir", "facing", "overall")], abs=1e-9
                    )
                    maps += 1
    assert maps == 20
    assert set(run.turns["log"]) == {"same"}


def test_stability_and_revision_are_the_recorded_ones(run, gpt):
    theirs = json.loads((gpt / "metrics.json").read_text())
    ours = run.episodes.set_index("agent").loc["gpt-5.2"]
    exploration, maps = theirs["exploration"], theirs["cogmap"]
    expected = {
        "identification": exploration["false_belief_f1"],
        "identification_position": exploration["false_belief_f1_position"],
        "identification_orientation": exploration["false_belief_f1_facing"],
        "revision_cost": exploration["false_belief_action_cost"],
        "redundancy": exploration["false_belief_action_cost_after_seen"],
        "edge_coverage": exploration["last_edge_coverage"],
        "action_cost": exploration["action_cost"],
        "stability_position": maps["exploration"]["consistency"]["position_stability_avg"],
        "stability_facing": maps["exploration"]["consistency"]["facing_stability_avg"],
        "position_correctness": maps["cogmap_fb"]["metrics"]["changed"]["pos"],
        "orientation_correctness": maps["cogmap_fb"]["metrics"]["changed"]["facing"],
        "orientation_inertia": maps["cogmap_fb"]["metrics"]["retention"]["facing"],
    }
    assert ours[list(expected)].to_dict() == pytest.approx(expected, abs=1e-9)


def test_questions_without_their_text_keep_only_their_recorded_scores(run):
    assert run.answers["recorded"].all()
    assert run.answers["ceiling"].isna().all()
    assert run.answers.groupby("agent").size().to_dict() == {"gemini-3-pro-preview": 14, "gpt-5.2": 17}


def test_an_imported_episode_has_frames_and_a_stability_curve(run):
    frames = SUITE.frames(next(episode for episode in run if episode.header.agent == "gpt-5.2"))
    assert len(frames) == 15
    assert all(frame.draw().shapes for frame in frames)
    curve = sk.stability_curve(run.beliefs).query("agent == 'gpt-5.2' and attribute == 'facing'")
    assert curve["survival"].iloc[0] == 1 > curve["survival"].iloc[1]


def test_optional_files_may_be_missing_and_unknown_keys_are_ignored(gpt):
    for name in "metrics.json", "evaluation_turn_logs.json", "false_belief_turn_logs.json":
        (gpt / name).unlink()
    edit(gpt / EXPLORING, lambda turns: turns[1].update(novel={"key": 1}))
    row = sk.load(gpt).episodes.iloc[0]
    assert (row["status"], row["turns"]) == ("done", 9)
    assert row[["score"]].isna().all()


@pytest.mark.parametrize(
    "damage", [lambda path: path.write_text(path.read_text()[:900]), lambda p: p.write_text("[3]")]
)
def test_a_damaged_episode_is_named_and_the_rest_load(gpt, tmp_path, damage):
    damage(gpt / EXPLORING)
    with pytest.warns(UserWarning) as caught:
        episodes = sk.load(tmp_path / "logs").episodes
    assert any(str(gpt / EXPLORING) in str(warning.message) for warning in caught)
    assert episodes.query("status == 'done'")["agent"].tolist() == ["gemini-3-pro-preview"]


@pytest.mark.parametrize(
    ("reply", "valid", "failed", "cost"),
    [
        ("Actions: [Query(pan)]", True, True, 0),  # their release refuses it
        ("Actions: [Rotate(0),\nObserve()]", False, None, 0),  # and lists over several lines
        ("Actions: [JumpTo(LAPTOP), Observe()]", True, True, 1),  # and names in another case
    ],
)
def test_the_logged_outcome_wins_over_our_rules(gpt, reply, valid, failed, cost):
    def insert(turns):
        gain = turns[-1]["exploration_log"]["information_gain"]
        log = {"information_gain": gain, "is_action_fail": failed} if valid else {}
        turns.insert(
            -1, {"assistant_raw_message": reply, "info": {"is_valid_action": valid}, "exploration_log": log}
        )

    edit(gpt / EXPLORING, insert)
    turns = sk.load(gpt).turns
    assert turns.iloc[8][["log", "ok", "cost"]].tolist() == ["followed", False, cost]
    assert (turns["log"] == "same").sum() == len(turns) - 1


def test_a_turn_that_cannot_be_reproduced_is_flagged(gpt):
    edit(gpt / EXPLORING, lambda turns: turns[3]["exploration_log"].update(information_gain=0.9))
    assert sk.load(gpt).episodes["log_mismatch"].tolist() == [1]


def test_a_forced_termination_ends_the_phase(gpt):
    edit(gpt / EXPLORING, lambda turns: turns[-1].update(assistant_raw_message="[Rotate(90), Observe()]"))
    assert sk.load(gpt).turns.iloc[8][["action", "log"]].tolist() == ["Term()", "followed"]


def test_an_unfinished_revision_and_an_unscored_question_cost_only_themselves(gpt):
    edit(gpt / "false_belief_turn_logs.json", lambda turns: turns.pop())
    unscored = {"evaluation_log": {"score": None}}
    edit(gpt / "evaluation_turn_logs.json", lambda tasks: tasks["PovEvaluationTask"].update(other=unscored))
    with pytest.warns(UserWarning, match="is unfinished"):
        episodes = sk.load(gpt).episodes
    assert episodes.loc[0, ["status", "questions_answered"]].tolist() == ["done", 17]
    assert "identification" not in episodes


def test_a_passive_log_without_its_messages_has_no_route_and_no_ceiling(gpt):
    edit(
        gpt / "history_state.json",
        lambda s: s["observation_config"].update(exp_type="passive", proxy_agent="scout"),
    )
    row = sk.load(gpt).episodes.iloc[0]
    assert row["questions_answered"] == 17
    assert row[["information_gain", "action_cost", "ceiling", "map_overall"]].isna().all()


def test_tables_are_cached_elsewhere_until_a_file_changes(gpt, monkeypatch):
    before, first = sorted(gpt.parent.rglob("*")), sk.load(gpt)
    with monkeypatch.context() as patch, pytest.warns(UserWarning, match="logs 17 of the paper's"):
        patch.setattr(SUITE.importer, "read", None)
        assert sk.load(gpt).beliefs.equals(first.beliefs)
    assert sorted(gpt.parent.rglob("*")) == before
    edit(gpt / "evaluation_turn_logs.json", lambda tasks: tasks.pop("PovEvaluationTask"))
    assert len(sk.load(gpt).answers) < len(first.answers)


def test_fog_probes_are_scored_again(gpt):
    def add(turns):
        cells = [[1, 9], [3, 11], [2, 13], [5, 10]]
        turns[1]["exploration_log"] |= {
            "all_candidate_coords": cells,
            "all_correct_coords": [cells[0], cells[2]],
        }
        turns[1]["cogmap_log"]["fog_probe"] = {"original_response": '{"unexplored": ["A", "B"]}'}

    edit(gpt / EXPLORING, add)
    assert sk.load(gpt).turns["fog_f1"].dropna().tolist() == [0.5]
