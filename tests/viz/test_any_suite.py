"""Figures, the explorer and the report assume nothing of a suite."""

from typing import ClassVar

import pytest

import spatialkit as sk
from spatialkit.core import registry
from spatialkit.core.parts import Figures
from spatialkit.extend import Baseline, Conversation, Message, Request, Rows, Settings, Suite
from spatialkit.viz.figures import catalogue
from spatialkit.viz.figures.selection import Selection
from spatialkit.viz.widgets.explorer import Explorer
from spatialkit.viz.widgets.listing import entries
from spatialkit.viz.widgets.report_diagnosis import diagnosis_tables
from tests.viz.figures.support import chart


class Options(Settings):
    mode: int = 1
    limit: int | None = 5


class Wrong(Baseline):
    privileged: ClassVar = True

    def reply(self, request, seed, repeat):
        return "b"


class Bare(Suite):
    name, options_type = "bare", Options
    baselines: ClassVar = {**Suite.baselines, "wrong": Wrong}

    def setup(self, options, seed):
        return {"scene": seed}

    def play(self, header, journal):
        yield Request("q", "question", Conversation(Message("user", "Say a.")), context="a")

    def rows(self, episode):
        right = {f"{name}_ok": True for name in ("position", "facing", "exists", "room")}
        beliefs = [{"phase": "explore", "turn": turn, "entity": "e"} | right for turn in range(3)]
        scores = [float(call.reply.text.endswith("a")) for call in episode.calls.values()]
        return Rows(
            beliefs=beliefs, answers=[{"task": "t", "outcome": "answered", "score": s} for s in scores]
        )


@pytest.fixture(autouse=True)
def play(tmp_path):
    sk.register(Bare)
    yield lambda out="run", **more: sk.run(
        "bare", "wrong", [0, 1], out=tmp_path / out, progress=False, **more
    )
    registry.REGISTERED.clear()


def test_a_mode_may_be_a_number(play):
    series = chart("mean_scores", play(vary={"mode": [1, 2]})).table["series"]
    assert [label.partition(" (")[0] for label in series] == ["wrong, mode=1", "wrong, mode=2"]


def test_none_is_not_pooled_with_another_default(tmp_path):
    run = sk.run("bare", "oracle", [0], vary={"limit": [5, None]}, out=tmp_path / "run", progress=False)
    assert ["limit=none" in name for name in chart("mean_scores", run).table["series"]] == [False, True]


def test_the_explorer_has_the_facets_that_the_run_has(play, tmp_path):
    run = play()
    assert list(Explorer(Selection(run))._facets) == ["agent", "attribute"]
    sk.run("board", "oracle", [0], actions=4, probe_every=1, out=tmp_path / "board", progress=False)
    explorer = Explorer(Selection([*run.folders, tmp_path / "board"]))
    assert explorer._facets["size"]["values"] == ["4 actions", "none"]
    assert "Pooled" not in explorer._state()["status"]  # each size has a curve of its own, with its suite
    for facet, state in explorer._facets.items():
        explorer._choose(facet, grouped=not state["grouped"])
        assert {*explorer.table["suite"]} == {"bare", "board"}


def test_the_report_keeps_protocols_apart(play, monkeypatch):
    first = play("first")
    monkeypatch.setattr(Bare, "protocol", 2)
    run = sk.load(*first.folders, *play("second").folders, reuse=True)
    titles = [
        f"wrong, protocol={at} (scripted, privileged) · bare suite, mode=1 · lost 1.00" for at in (1, 2)
    ]
    assert [title for title, _ in diagnosis_tables(run)] == titles
    assert len({entry["label"] for entry in entries(run)}) == 4


def test_the_shared_figures_need_no_suite_and_cannot_be_replaced(monkeypatch):
    def ranking(selection): ...

    monkeypatch.setattr(catalogue, "suite_names", lambda: ["bare"])
    assert {*catalogue.notebooks()} == {"scores", "stability", "ladder", "diagnosis"}
    monkeypatch.setattr(Bare, "figures", lambda _: Figures([ranking]))
    with pytest.raises(sk.SpatialkitError, match="Two figures are called 'ranking'"):
        catalogue.drawers()
