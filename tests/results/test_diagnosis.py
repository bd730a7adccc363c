"""`sk.diagnose`, with a suite that supplies causes and with one that does not."""

import numpy as np
import pytest

import spatialkit as sk
from spatialkit import extend
from spatialkit.core.registry import REGISTERED
from spatialkit.metrics.intervals import SHARE
from spatialkit.results.diagnosis import net_shares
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
    assert (
        planted.low == pytest.approx((0.63 - 0.25) / 0.75, abs=0.01) and run[planted.example].header.seed % 2
    )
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


def test_the_share_beyond_chance_is_covered():
    """Some mistakes follow a rule, and three in ten of the rest match it by luck."""
    rng, found = np.random.default_rng(0), {}
    for scenes in (2, 10, 25, 100):
        for planted in (0, 0.4, 0.9):
            matched = 1.0 * (rng.random((scenes, 2000)) < planted + 0.3 * (1 - planted))
            by_scene = np.stack([1 - matched, matched, 0 * matched, 0 * matched + 0.3], axis=-1)
            _, low, high = net_shares(by_scene, SHARE, scenes)
            found[scenes, planted] = covered(low[:, 1], high[:, 1], planted)
            found[scenes, planted, "unexplained"] = covered(low[:, 0], high[:, 0], 1 - planted)
    assert_covers(found)
