"""`spatialkit report`, opened from disk."""

import shutil

import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

import spatialkit as sk
from spatialkit.cli import app
from spatialkit.viz.episodes import frames_of
from spatialkit.viz.widgets import report
from tests.viz.samples import MARKUP, markup_sample


def open_report(page, folders, path):
    """Returns the list that collects all else that the page asks for, and its errors."""
    result = CliRunner().invoke(app, ["report", *map(str, folders), "--out", str(path)])
    assert result.exit_code == 0, result.output
    strays = []
    page.on("request", lambda r: r.url.startswith(("data:", path.as_uri())) or strays.append(r.url))
    page.on("pageerror", lambda error: strays.append(error))
    page.context.set_offline(True)
    page.goto(path.as_uri())
    page.wait_for_selector(".sk-viewer[data-turn]")
    return strays


@pytest.mark.parametrize("suite", ["rooms", pytest.param("board", marks=pytest.mark.slow), "tabletop"])
def test_it_replays_offline(page, run_of, tmp_path, suite):
    run = run_of(suite)
    strays = open_report(page, run.folders, tmp_path / "report.html")
    frames = frames_of(run[1])
    assert page.locator(".dataframe tbody tr").count() == 2
    assert page.locator("img").count() == len(frames[0].images)
    page.get_by_label("Next episode").click()
    page.get_by_label("Next turn").click()
    expect(page.locator(".sk-viewer")).to_have_attribute("data-turn", "1")
    assert page.locator(".sk-heading b").text_content() == run[1].header.agent
    assert page.locator("[data-part=saw] .sk-text").text_content() == frames[1].shown
    assert page.locator("[data-role=floor] path, .sk-stage img").count() == 1
    assert strays == []


def test_a_models_text_stays_text(page, tmp_path):
    run = markup_sample(tmp_path / "a&lt;b")
    strays = open_report(page, run.folders, tmp_path / "report.html")
    page.get_by_label("Next turn").click()
    expect(page.locator("[data-part=said]")).to_contain_text(MARKUP)
    page.get_by_role("button", name="Map", exact=True).click()
    expect(page.locator(".sk-verdict")).to_contain_text("<img src=x onerror='window.ran=1'> <b>bold</b>")
    page.get_by_label("Previous call").click()
    expect(page.locator(".sk-whole")).to_contain_text(MARKUP)
    expect(page.locator(".dataframe td").first).to_contain_text("<b>bold</b>")
    assert page.title().startswith("a&lt;b")
    assert (page.locator("img").count(), page.evaluate("window.ran"), strays) == (0, None, [])


@pytest.mark.slow
def test_a_lost_image_is_named_and_costs_nothing_else(page, tmp_path):
    sk.run("board", ["oracle"], [0], world="both", out=tmp_path, progress=False)
    shutil.rmtree(tmp_path / "images")
    open_report(page, [tmp_path], tmp_path / "report.html")
    expect(page.locator("[data-part=saw]")).to_contain_text("Image 1: missing")
    assert page.locator("[data-role=truth] path").count() == 4


def test_a_report_that_leaves_replays_out_says_so(page, run_of, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "MOST_BYTES", 1)
    with pytest.warns(UserWarning, match="only 1 have replays"):
        open_report(page, run_of("board").folders, tmp_path / "report.html")
    expect(page.get_by_text("The summary covers all 2 episodes")).to_be_visible()
