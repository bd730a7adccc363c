"""A linear rollout is one conversation that only grows, and `info` tells what each reply measured."""

import pickle
from itertools import pairwise

import pytest

import spatialkit as sk
from spatialkit.core.linear import NEXT_TURN
from tests.support.rollouts import SUITES, played, small_options

ROOMS = {"rooms": 2, "max_turns": 5, "questions": 1}
CASES = [
    *((suite, small_options(suite)) for suite in SUITES),
    ("rooms", ROOMS | {"revision": True, "ask_every": 2}),
    ("rooms", ROOMS | {"scaffold": "own_map", "probe_style": "inline"}),
    ("rooms", ROOMS | {"mode": "passive"}),
]


@pytest.mark.parametrize("half_wrong", [False, True])
@pytest.mark.parametrize(("suite", "options"), CASES)
def test_it_only_grows_and_scores_as_branches_do(suite, options, half_wrong, gl):
    linear, branching = (sk.rollout(suite, 1, linear=flag, **options) for flag in (True, False))
    steps, others = played(linear, half_wrong), played(branching, half_wrong)
    for (before, text, _), (after, _, _) in pairwise(steps):
        assert after[:-1] == [*before, {"role": "assistant", "content": text}]
        assert after[-1]["role"] == "user"
    assert [step[1:] for step in steps] == [step[1:] for step in others]
    assert linear.score == branching.score == pickle.loads(pickle.dumps(linear)).score
    assert all(info["ok"] == (text != "I cannot tell.") for _, text, info in steps)


def test_everything_is_said_once():
    said = [messages[-1]["content"] for messages, *_ in played(sk.rollout("rooms", 1, linear=True, **ROOMS))]
    run = sk.run("rooms", "oracle", [1], progress=False, **ROOMS)
    feedback = [fact.data["text"] for key, fact in run[0].facts.items() if key.startswith("turn/")]
    assert [sum(text in each for each in said) for text in feedback] == [1] * len(feedback)
    assert said.count(NEXT_TURN) == len(feedback) - 1


def test_info_holds_what_the_tables_do():
    episode = sk.rollout("rooms", 2, linear=True, rooms=2, max_turns=8, questions=1)
    assert episode.info == {}
    episode.reply("gibberish")
    assert episode.info == {"ok": False, "information_gain": 0}
    episode.reply("gibberish")
    assert not episode.info["ok"] and episode.info["map_overall"] == 0
    infos = [info for *_, info in played(episode)]
    episode.save("run")
    turns = sk.load("run").turns[1:]
    gains = [info["information_gain"] for info in infos if "information_gain" in info]
    assert gains == pytest.approx(sk.load("run").turns["information_gain"].diff()[1:].tolist())
    assert sum(gains) > 0
    for column in ("map_overall", "local_overall", "fog_f1"):
        measured = [info[column] for info in infos if column in info]
        assert measured[-turns[column].count() :] == turns[column].dropna().tolist()


def test_linear_episodes_are_a_condition_of_their_own():
    for seed in range(4):
        for linear in (False, True):
            episode = sk.rollout("board", seed, linear=linear, actions=4, probe_every=1)
            played(episode, half_wrong=linear)
            episode.save("run")
    run = sk.load("run")
    assert run.episodes["repeat"].max() == 0
    assert run.summary()[["linear", "episodes"]].values.tolist() == [[False, 4], [True, 4]]
    assert run.episodes["condition"].str.contains("linear=True").tolist() == run.episodes["linear"].tolist()
    assert set(sk.stability_curve(run.beliefs)["linear"]) == {False, True}
    assert "linear" in sk.diagnose(run)
    assert sk.compare(run.episodes, "linear", False, True)["difference"].abs().item() == 0.5
    with pytest.raises(sk.InputError, match="linear: needs True or False"):
        sk.rollout("board", linear="no")
