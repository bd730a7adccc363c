"""`sk.view` in JupyterLab."""

import pytest
from playwright.sync_api import expect

from spatialkit.viz.episodes import frames_of
from tests.viz.samples import MARKUP, markup_sample

# Notes the page's height, and whether its plan or picture is blank, after every change to it.
WATCH = """viewer => {
  window.seen = new Set();
  const look = () => {
    const images = [...viewer.querySelectorAll("img")];
    const drawn = viewer.querySelector("[data-role] path, .sk-stage img");
    const full = drawn && images.every((image) => image.naturalWidth);
    seen.add(`${viewer.querySelector(".sk-panes").offsetHeight} ${full ? "full" : "blank"}`);
  };
  look();
  new MutationObserver(look).observe(viewer, { childList: true, subtree: true });
}"""


def view(lab, run, arguments=""):
    page = lab.run(f"sk.view({str(run.folders[0])!r}, {arguments})")
    page.wait_for_selector(".sk-viewer[data-turn]")
    return page.locator(".sk-viewer")


def at_turn(viewer, turn):
    expect(viewer).to_have_attribute("data-turn", str(turn))


@pytest.mark.parametrize("suite", ["rooms", "board", "tabletop"])
def test_stepping_shows_each_frame_without_a_blank_or_a_jump(lab, run_of, suite):
    run = run_of(suite)
    frames, viewer = frames_of(run[0]), view(lab, run)
    assert viewer.locator("img").count() == len(frames[0].images)
    viewer.evaluate(WATCH)
    moves = [
        (1, lambda: viewer.get_by_label("Next turn").click()),
        (2, lambda: lab.page.keyboard.press("ArrowRight")),
        (len(frames) - 1, lambda: viewer.get_by_label("Turn", exact=True).fill(str(len(frames) - 1))),
        (len(frames) - 2, lambda: viewer.get_by_label("Previous turn").click()),
    ]
    for turn, move in moves:
        move()
        at_turn(viewer, turn)
        assert viewer.locator("[data-part=saw] .sk-text").text_content() == frames[turn].shown
        assert viewer.locator("[data-part=said] .sk-text").text_content() == frames[turn].said
    [state] = lab.page.evaluate("[...seen]")
    assert state.endswith("full")


def test_play_runs_to_the_end_and_next_mistake_finds_each(lab, run_of):
    frames, viewer = frames_of(run_of("board")[0]), view(lab, run_of("board"), "turn=8")
    viewer.get_by_label("Play (space)").click()
    at_turn(viewer, 10)
    wrong = [turn for turn, frame in enumerate(frames) if frame.went_wrong]
    assert len(wrong) > 1
    for turn in wrong:
        viewer.get_by_role("button", name="Next mistake").click()
        at_turn(viewer, turn)
        expect(viewer.locator(".sk-wrong")).to_contain_text(frames[turn].went_wrong[0])
    assert viewer.locator("[data-role=belief] path").count() == 4


def test_layers_a_second_agent_and_the_questions(lab, run_of):
    run = run_of("rooms")
    viewer = view(lab, run, "turn=2")
    candidates, unseen = (
        viewer.locator(f"[data-role='{role}'] path") for role in ("candidate cell", "unseen floor")
    )
    assert (candidates.count(), unseen.count()) == (0, 1)
    viewer.get_by_label("candidate cell").check()
    viewer.get_by_label("unseen floor").uncheck()
    assert candidates.count() > 0 and unseen.count() == 0

    viewer.get_by_label("Compare with").select_option(run[1].header.episode)
    expect(viewer.locator(".sk-heading b")).to_have_text(["forgetful", "scout"])
    viewer.get_by_text("9 questions").click()
    mine, other = (run.answers[run.answers["agent"] == agent].iloc[0] for agent in ("forgetful", "scout"))
    given = [
        text for a in (mine, other) for text in (a["answer"], f"{a['score']:.2f}", f"{a['ceiling']:.2f}")
    ]
    cells = viewer.locator("tbody tr").first.locator(".sk-text, .sk-number").all_text_contents()
    assert cells == [mine["question"], mine["truth"], *given]

    viewer.get_by_label("Remove from the comparison").first.click()
    expect(viewer.locator(".sk-heading b")).to_have_text(["scout"])
    viewer.get_by_label("Episode", exact=True).select_option(run[0].header.episode)
    expect(viewer.locator(".sk-heading b")).to_have_text(["forgetful"])


LIVE = """
import asyncio
asked, allowed = asyncio.Event(), asyncio.Event()
async def slow(messages):
    asked.set()
    await allowed.wait()
    return "Observe()"
options = dict(max_turns=2, probes=[], questions=0, progress=False)
sweep = asyncio.create_task(sk.arun("rooms", [slow], [0], out="live", **options))
await asked.wait()
sk.view("live", turn=-1)
"""


def test_it_follows_a_run_that_is_still_going(lab):
    viewer = lab.run(LIVE).locator(".sk-viewer")
    expect(viewer.get_by_text("running")).to_be_visible()
    at_turn(viewer, 0)
    lab.ask("allowed.set()")
    at_turn(viewer, 2)
    expect(viewer.get_by_text("running")).to_be_hidden()


@pytest.mark.parametrize("reading", ["selected", "scrolled"])
def test_text_that_is_being_read_stays_while_a_run_grows(lab, reading):
    viewer = lab.run(LIVE.replace('"live"', repr(reading))).locator(".sk-viewer")
    at_turn(viewer, 0)
    box, place = (
        viewer.locator("[data-part=saw] .sk-scroll"),
        "box => [box.scrollTop, String(getSelection())]",
    )
    if reading == "selected":
        box.locator(".sk-text").select_text()
    else:
        box.evaluate("box => box.scrollBy(0, 40)")
    before = box.evaluate(place)
    # Running a cell would move the selection, so this goes straight to the kernel.
    kernel = "jupyterapp.shell.currentWidget.sessionContext.session.kernel"
    lab.page.evaluate(f"void {kernel}.requestExecute({{ code: 'allowed.set()' }})")
    expect(viewer.locator(".sk-counter")).to_have_text("0 / 2")
    assert any(before) and box.evaluate(place) == before


def test_saving_and_running_reach_the_notebook_and_other_keys_do_not(lab, run_of):
    viewer = view(lab, run_of("board"))
    lab.page.evaluate(
        "window.done = []; void jupyterapp.commands.commandExecuted.connect((_, c) => done.push(c.id))"
    )
    viewer.get_by_label("Next turn").click()
    for key in ("x", "ArrowRight", "ControlOrMeta+s"):
        lab.page.keyboard.press(key)
    lab.page.wait_for_function("done.includes('docmanager:save')")
    at_turn(viewer, 2)
    assert "notebook:cut-cell" not in lab.page.evaluate("done")
    viewer.get_by_label("Next turn").press("Shift+Enter")
    lab.page.wait_for_function("done.some((id) => /run/.test(id))")


def test_the_goal_is_drawn_on_request(lab, run_of):
    viewer = view(lab, run_of("tabletop"), "turn=1")
    picture = viewer.locator(".sk-stage img")
    seen = picture.get_attribute("src")
    viewer.get_by_label("Show the goal").check()
    marked = [image.data_url() for image in frames_of(run_of("tabletop")[0])[1].with_goal()]
    expect(picture).to_have_count(len(marked))
    assert picture.evaluate_all("all => all.map((image) => image.src)") == marked and seen not in marked
    viewer.get_by_label("Show the goal").uncheck()
    expect(picture).to_have_count(1)
    expect(picture).to_have_attribute("src", seen)


def test_a_models_text_stays_text(lab, tmp_path):
    viewer = view(lab, markup_sample(tmp_path), "turn=1")
    expect(viewer.locator("[data-part=said]")).to_contain_text(MARKUP)
    assert viewer.locator("[data-role=invented] path").count() == 1
    assert viewer.locator("img, script").count() == 0
    assert lab.page.evaluate("window.ran") is None


@pytest.mark.slow
def test_it_takes_on_the_dark_theme(lab, run_of):
    view(lab, run_of("board"))
    lab.theme("Dark")
    expect(lab.page.locator(".sk")).to_have_css("background-color", "rgb(21, 23, 26)")
    lab.theme("Light")
    expect(lab.page.locator(".sk")).to_have_css("background-color", "rgb(255, 255, 255)")
