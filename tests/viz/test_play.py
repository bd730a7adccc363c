import _thread
import signal
import threading

import pytest

import spatialkit as sk
from spatialkit.suites.rooms import prompts
from spatialkit.sweep.single_episode import open_episode

ROOMS = {"probes": [], "questions": 0, "max_turns": 3}


def test_a_persons_episode_sits_in_the_tables_beside_an_agents(tmp_path):
    truth = sk.run("board", ["oracle"], [2], out=tmp_path, progress=False).answers["truth"][0]
    game = sk.play("board", 2, out=tmp_path, label="pilot")
    game.reply(truth)
    rows = sk.load(tmp_path).episodes[["agent", "agent_kind", "status", "score"]].to_numpy().tolist()
    assert rows == [["oracle", "scripted", "done", 1], ["pilot", "person", "done", 1]]
    with pytest.raises(sk.SpatialkitError, match="is over"):
        game.reply("again")
    assert sk.play("board", 2, out=tmp_path, label="pilot").episode.header.repeat == 1


def test_a_person_and_an_agent_never_share_a_label(tmp_path):
    sk.run("board", "blind", [0], out=tmp_path, progress=False)
    with pytest.raises(sk.InputError, match="another player called 'blind'"):
        sk.play("board", 1, out=tmp_path, label="blind")
    sk.play("board", 0, out=tmp_path, label="oracle").reply("north")
    with pytest.raises(sk.InputError, match="another player called 'oracle'"):
        sk.run("board", "oracle", [0, 1], out=tmp_path, progress=False)


def test_running_the_cell_again_resumes_the_episode(tmp_path):
    first = sk.play("rooms", 3, out=tmp_path, **ROOMS)
    first.reply("Observe()")
    second = sk.play("rooms", 3, out=tmp_path, **ROOMS)
    with pytest.raises(sk.SpatialkitError, match="taken over"):
        first.reply("Term()")
    second.reply("Term()")
    run = sk.load(tmp_path)
    assert (list(run.turns["action"]), list(run.episodes["status"])) == (["Observe()", "Term()"], ["done"])


def test_a_cell_that_defines_its_agent_again_resumes_too(tmp_path):
    games = []
    for _ in range(2):
        agent = {"name": lambda messages: "Observe()", "label": "mine", "window": 4}
        games.append(sk.play("rooms", 3, agent=agent, out=tmp_path, **ROOMS))
        games[-1].step()
    assert (games[1].episode.header.repeat, len(games[1].episode.calls)) == (0, 2)


def test_the_truth_is_kept_from_a_person_until_the_end():
    game = sk.play("rooms", 3, out=None, **ROOMS)
    assert "image/png" not in game._repr_mimebundle_()[0]
    assert game._state()["index"] is None and "frame" not in game._handlers()
    game.reply("Term()")
    assert "image/png" in game._repr_mimebundle_()[0]


def test_a_step_is_one_action_with_its_probes():
    game = sk.play("rooms", 3, agent="scout", out=None, probes=["global", "local"])
    game.step()
    assert [call.kind for call in game.episode.calls.values()] == ["act", "probe", "probe"]


def test_a_stepped_episode_is_the_one_that_a_run_plays(tmp_path):
    game = sk.play("board", 1, agent="forgetful", probe_every=5, out=None)
    for _ in range(3):
        game.step()
    [played] = sk.run("board", ["forgetful"], [1], probe_every=5, out=tmp_path, progress=False)
    assert game.episode.status == "done"
    assert [c.reply.text for c in game.episode.calls.values()] == [
        c.reply.text for c in played.calls.values()
    ]


def test_one_folder_takes_watched_episodes_of_any_suite_and_options(tmp_path):
    sk.run("board", "oracle", [0], out=tmp_path, progress=False)
    sk.play("board", agent="oracle", actions=4, out=tmp_path).step()
    sk.play("rooms", agent="scout", out=tmp_path, **ROOMS).step()
    summary = sk.run("board", "oracle", [0, 1], out=tmp_path, progress=False).summary()
    assert sorted(zip(summary["suite"], summary["episodes"], strict=True)) == [
        ("board", 1),
        ("board", 2),
        ("rooms", 1),
    ]


def test_a_failed_call_can_be_tried_again(tmp_path):
    replies = [sk.ServiceError("busy"), "north"]

    def flaky(messages):
        if isinstance(reply := replies.pop(0), Exception):
            raise reply
        return reply

    game = sk.play("board", 2, agent=flaky, out=tmp_path)
    with pytest.raises(sk.ServiceError, match="busy"):
        game.step()
    game.step()
    assert list(sk.load(tmp_path).answers["answer"]) == ["north"]


def test_a_fault_in_the_world_is_an_error_and_keeps_the_reply(tmp_path, monkeypatch):
    game = sk.play("rooms", 2, probes=[], out=tmp_path)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(prompts, "feedback", lambda *_: 1 / 0)
        game.reply("first")
    assert list(sk.load(tmp_path).episodes["status"]) == ["error"]
    assert sk.play("rooms", 2, probes=[], out=tmp_path)._state()["key"] == "act/2"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sise": 4}, "Did you mean 'size'"),
        ({"label": " "}, "label"),
        ({"agent": "blind", "label": "x"}, "label"),
    ],
)
def test_bad_arguments_record_nothing(tmp_path, arguments, message):
    with pytest.raises(sk.InputError, match=message):
        sk.play("board", out=tmp_path / "play", **arguments)
    assert not (tmp_path / "play").exists()


def test_a_second_kernel_is_told_that_it_plays_a_repeat(tmp_path):
    first = open_episode("board", 0, {}, tmp_path)
    with pytest.warns(UserWarning, match="another kernel"):
        assert sk.play("board", 0, out=tmp_path).episode.header.repeat == 1
    first.close()


def test_an_interrupted_step_keeps_its_reply_and_the_widget_goes_on(tmp_path, request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    released = threading.Event()

    def slow(messages):
        if not released.is_set():
            _thread.interrupt_main()
            released.wait(60)
        return "Observe()"

    widget = sk.play("rooms", 0, agent=slow, out=tmp_path, probes=[])
    with pytest.raises(KeyboardInterrupt):
        widget.step()
    assert widget._state()["thinking"]
    released.set()
    widget._stepping.result()
    widget.step()
    assert list(sk.load(tmp_path)[0].calls) == ["act/1", "act/2"]


def test_a_scene_that_is_played_again_after_its_truth_was_shown_is_not_averaged_in(tmp_path):
    truth = sk.run("board", ["oracle"], [2], progress=False).answers["truth"][0]
    sk.play("board", 2, out=tmp_path).reply("no idea")
    sk.play("board", 2, out=tmp_path).reply(truth)
    other_world = sk.play("board", 2, out=tmp_path, probe_every=5)
    assert other_world.episode.header.privileged
    rows = sk.load(tmp_path).summary().dropna(subset="score")[["agent", "score", "privileged"]]
    assert rows.values.tolist() == [["person", 0, False], ["person (replay)", 1, True]]
