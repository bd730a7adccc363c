"""Long work is shared with real helper processes, and gives what one process would."""

import os
import time
import warnings

import pytest

from spatialkit.core import all_cores, notices
from spatialkit.core.all_cores import on_all_cores
from spatialkit.core.notices import with_bar


@pytest.fixture
def helpers(monkeypatch):
    """The helpers that are started on two cores, where any work is worth one."""
    started, start = [], all_cores.start_helper
    monkeypatch.setattr(all_cores, "cores", lambda: 2)
    monkeypatch.setattr(all_cores, "START_SECONDS", 1e-12)
    monkeypatch.setattr(all_cores, "start_helper", lambda *args: started.append(start(*args)) or started[-1])
    return started


def who_did(helpers, work, **more):
    """Which of six items a helper did. After the third, it is given time to do its share."""
    done = []
    for item, process in on_all_cores(work, range(6), **more):
        done.append((item, process))
        if item == 2:
            for helper in helpers:
                helper.wait(60)
            time.sleep(0.2)
    assert sorted(item for item, _ in done) == list(range(6))
    return [item for item, process in done if process != os.getpid()]


def test_a_helper_works_from_the_back(helpers):
    assert who_did(helpers, lambda item: print("noise") or os.getpid()) == [5, 4, 3]


def test_what_warns_or_fails_in_a_helper_is_done_here(helpers):
    here = os.getpid()

    def work(item):
        if item == 5:
            warnings.warn("five", stacklevel=1)
        if item == 3 and os.getpid() != here:
            os._exit(1)
        return os.getpid()

    with pytest.warns(UserWarning, match="five"):
        assert who_did(helpers, work) == [4]


def test_a_refused_result_is_worked_out_here(helpers):
    assert who_did(helpers, lambda item: os.getpid(), accept=lambda process: False) == []


def test_work_that_cannot_be_sent_is_done_here(helpers):
    unpicklable = (each for each in ())
    assert who_did(helpers, lambda item: unpicklable and os.getpid()) == [] == helpers


def test_an_interrupt_ends_the_helpers(helpers):
    here = os.getpid()

    def work(item):
        if os.getpid() != here:
            time.sleep(600)
        if item == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(on_all_cores(work, range(6)))
    assert len(helpers) == 1 and helpers[0].poll() is not None


def test_short_work_starts_no_helper(helpers, monkeypatch):
    monkeypatch.setattr(all_cores, "START_SECONDS", 60)
    assert list(on_all_cores(abs, [-1, -2, -3, -4])) == [(-1, 1), (-2, 2), (-3, 3), (-4, 4)] and not helpers


@pytest.mark.parametrize(("seconds", "is_shown"), [(-1, True), (60, False)])
def test_a_bar_appears_only_for_long_work(monkeypatch, capsys, seconds, is_shown):
    monkeypatch.setattr(notices, "BAR_AFTER_SECONDS", seconds)
    assert list(with_bar(iter("abc"), 3, "Scoring", "episode")) == list("abc")
    assert ("Scoring" in capsys.readouterr().err) == is_shown
