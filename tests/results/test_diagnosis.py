"""`sk.diagnose`, with a suite that supplies causes and with one that does not."""

import numpy as np
import pandas as pd
import pytest

import spatialkit as sk
from spatialkit import extend
from spatialkit.core.registry import REGISTERED
from spatialkit.results.diagnosis import _shares
from tests.metrics.test_coverage import assert_covers, covered
from tests.viz.figures.support import chart, row


class Guessing(extend.Suite):
    """The answer is 0. 1 is "reversed", which a quarter of random mistakes are too."""

    name, names_causes = "guessing", True

    def setup(self, options, seed):
        return {"scene": seed}

    def play(self, header, journal):
        asked = extend.Conversation(extend.Message("user", str(header.seed)))
        yield extend.Request("question/0", "question", asked, context="0")

    def rows(self, episode):
        answers, causes = [], []
        for call in episode.calls.values():
            said = extend.final_answer(call.reply.readable)
            answers.append({"outcome": call.reply.outcome(said.isdigit()), "score": float(said == "0")})
            if said in ("1", "2", "3", "4") and self.names_causes:
                causes.append({"cause": "reversed", "lost": float(said == "1"), "chance": 0.25, "turn": 1})
        return extend.Rows(answers=answers, causes=causes)


@pytest.fixture(autouse=True)
def guessing():
    before = dict(REGISTERED)
    sk.register(Guessing)
    yield
    REGISTERED.clear()
    REGISTERED.update(before)


def played(seeds=range(16), **replies):
    agents = [
        {"name": lambda messages, said=said: said[int(messages[0]["content"]) % len(said)], "label": label}
        for label, said in replies.items()
    ]
    return sk.run("guessing", agents, seeds, progress=False, out="out")


def test_a_planted_cause_is_named_and_lucky_matches_are_not():
    run = played(planted="01", random="1234", half="11112341", right="0")
    table = sk.diagnose(run)
    planted = row(table, agent="planted", cause="reversed")
    assert (planted.share, planted.chance, planted.n, planted.lost, planted.turn) == (1, 0.25, 8, 0.5, 1)
    assert planted.low == pytest.approx(0.63, abs=0.01) and run[planted.example].header.seed % 2
    assert row(table, agent="random", cause="unexplained").share == 1
    lucky = row(table, agent="random", cause="reversed")
    assert (lucky.share, lucky.low, lucky.matched) == (0, 0, 0.25)
    assert row(table, agent="half", cause="reversed").share == pytest.approx(0.5)
    assert table.groupby("agent")["share"].sum().to_dict() == pytest.approx(
        {"half": 1, "planted": 1, "random": 1}
    )
    assert row(chart("diagnosis", run).table, agent="half", cause="reversed").value == pytest.approx(0.5)


@pytest.mark.filterwarnings("ignore:.*unparsable")
def test_a_suite_with_no_causes_gets_the_outcomes_of_its_replies(monkeypatch):
    monkeypatch.setattr(Guessing, "names_causes", False)
    table = sk.diagnose(played(range(8), mixed="0x11"))
    assert dict(table[["cause", "share"]].values) == pytest.approx(
        {"unexplained": 2 / 3, "unparsable": 1 / 3}
    )
    assert table["turn"].tolist() == [1, 1] and table["chance"].isna().all()


def test_nothing_lost_gives_no_rows_and_no_figure():
    run = played(range(2), right="0")
    assert sk.diagnose(run).empty and {"cause", "share", "example"} <= set(sk.diagnose(run))
    assert "lost points" in sk.plot.paper_figure("diagnosis", run).skipped
    with pytest.raises(sk.InputError, match="needs a run"):
        sk.diagnose(run.episodes)


def test_a_malformed_cause_breaks_the_contract(monkeypatch):
    monkeypatch.setattr(
        Guessing, "rows", lambda self, episode: extend.Rows({"score": 1}, causes=[{"lost": 0}])
    )
    with pytest.raises(sk.InputError, match="each of the causes needs"):
        extend.check(Guessing)


@pytest.mark.slow
def test_the_share_beyond_chance_is_covered():
    """Some mistakes follow a rule, and three in ten of the rest match it by luck."""
    rng, found = np.random.default_rng(0), {}
    for scenes in (10, 100):
        episodes = pd.DataFrame({"episode": range(scenes), "scene_id": range(scenes)})
        for planted in (0, 0.4, 0.9):
            ends = []
            for matched in rng.random((150, scenes)) < planted + 0.3 * (1 - planted):
                rule = episodes.assign(cause="rule", lost=1.0 * matched, chance=0.3, turn=1)
                rest = rule.assign(cause="unexplained", lost=1.0 * ~matched, chance=np.nan)
                shares = _shares(pd.concat([rule, rest], ignore_index=True), episodes)
                ends += shares[shares["cause"] == "rule"][["low", "high"]].to_numpy().tolist()
            found[scenes, planted] = covered(*np.transpose(ends), planted)
    assert_covers(found)
