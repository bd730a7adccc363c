"""`sk.plot.stability_explorer` in JupyterLab."""

import pytest
from playwright.sync_api import expect

import spatialkit as sk

MARKUP = "<b>$x$</b>"


def test_filtering_grouping_and_pointing(lab, tmp_path):
    agents = [{"name": "forgetful", "label": MARKUP, "position_drift": 0.3}, "oracle"]
    options = {"questions": 0, "probes": "global", "max_turns": 6, "vary": {"rooms": [2, 3]}}
    run = sk.run("rooms", agents, range(2), out=tmp_path, progress=False, **options)
    page = lab.run(f"explorer = sk.plot.stability_explorer({str(tmp_path)!r})\nexplorer")
    legend, status = page.locator(".legendtext"), page.locator(".sk-status")
    tags = "(scripted, privileged)"
    expect(legend).to_have_text([f"{MARKUP} {tags}: position", f"oracle {tags}: position"])
    expect(status).to_contain_text("Pooled over size (2 rooms, 3 rooms)")

    bands = page.locator(".scatterlayer .js-fill")
    expect(bands).to_have_count(2)
    page.get_by_label("Group by size").check()
    expect(legend).to_have_count(4)
    expect(bands).to_have_count(0)
    page.locator(".sk-filter-agent select").select_option(label=MARKUP)
    expect(legend).to_have_count(2)
    expect(legend).to_contain_text(["2 rooms", "3 rooms"])
    expect(status).not_to_contain_text("Pooled")

    page.locator(".sk-filter-size select").select_option(label="3 rooms")
    page.locator(".sk-filter-attribute select").select_option(label="facing")
    expect(legend).to_have_text([f"{MARKUP}, 3 rooms {tags}: facing"])
    beliefs = run.beliefs[(run.beliefs["agent"] == MARKUP) & (run.beliefs["n_rooms"] == 3)]
    curve = sk.stability_curve(beliefs, attribute="facing")
    assert lab.ask("list(explorer.figure.data[-1].y)") == pytest.approx(list(curve["survival"]))

    page.locator(".scatterlayer .point").nth(2).hover(force=True)
    at = curve.iloc[2]
    expect(page.locator(".hovertext")).to_contain_text(
        f"lag 2: {at.survival:.3f} [{at.low:.3f}, {at.high:.3f}]"
    )

    page.locator(".sk-filter-world select").select_option([])
    expect(status).to_contain_text("Nothing matches")
    expect(legend).to_have_count(0)


@pytest.mark.slow
def test_one_scene_fits_the_cell_survives_a_reload_and_fades_without_its_kernel(lab, tmp_path):
    sk.run("rooms", "forgetful", [0], out=tmp_path, questions=0, probes="global", progress=False)
    # A reload restores every widget of the kernel, shown or not.
    page = lab.run(f"old, new = (sk.plot.stability_explorer({str(tmp_path)!r}) for _ in range(2))\nnew")
    expect(page.locator(".legendtext")).to_have_count(1)
    expect(page.locator("[data-mime-type*=stderr]")).to_have_count(0)
    lab.reload()
    expect(page.locator(".legendtext")).to_have_count(1)
    size = page.viewport_size
    page.set_viewport_size({"width": 600, "height": size["height"]})
    page.wait_for_function("document.querySelector('.main-svg').getBoundingClientRect().width < 600")
    page.set_viewport_size(size)
    assert lab.ask("len(str(new.get_state()))") < 200_000
    lab.restart()
    page.locator(".sk-filter-attribute select").select_option(label="facing")
    expect(page.get_by_text("If it has been restarted, run this cell again")).to_be_visible()
    expect(page.locator(".sk-plot")).to_have_css("opacity", "0.25")
