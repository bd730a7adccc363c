"""Reading long replies and finding one's way, on the report's page, which has the viewer's own script."""

from dataclasses import replace
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

import spatialkit as sk
from spatialkit.agents.history import TURNS_LEFT_OUT
from spatialkit.core.messages import Reply, Usage
from spatialkit.results.run import Run
from spatialkit.results.sources import InMemory
from spatialkit.viz.episodes import frames_of
from spatialkit.viz.widgets.report import write_report
from tests.viz.samples import NO_ANSWER, RAMBLE, rambling_sample

RAMBLER, SCOUT, VOTER = range(3)
CLIPPED = """node => {
  const inner = node.getBoundingClientRect();
  const box = node.closest(".sk-scroll, .sk-words").getBoundingClientRect();
  return inner.top < box.top - 1 || inner.bottom > box.bottom + 1 ||
    node.scrollHeight > node.clientHeight + 1;
}"""


def reported(run):
    write_report(run, run.folders[0] / "report.html")
    return run


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return reported(rambling_sample(tmp_path_factory.mktemp("rambling")))


def visit(page, run, rows=(0,), turn=1):
    place = urlencode([*(("episode", run[row].header.episode) for row in rows), ("turn", turn)])
    page.goto(f"{(run.folders[0] / 'report.html').as_uri()}#{place}")
    at_turn(page, turn)


def at_turn(page, turn):
    expect(page.locator(".sk-viewer")).to_have_attribute("data-turn", str(turn))


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def test_a_long_reply_leads_with_what_was_understood_and_can_be_read_whole(page, run):
    page.set_viewport_size({"width": 1366, "height": 768})
    visit(page, run)
    call, whole = run[RAMBLER].calls["act/1"], page.locator(".sk-whole")
    assert len(call.reply.text) > 20_000
    expect(page.locator(".sk-understood")).to_have_text("Understood: Rotate(90), Observe()")
    box, text = (
        page.locator(f"[data-part=said] {name}").bounding_box() for name in (".sk-scroll", ".sk-text")
    )
    assert text["y"] + text["height"] == pytest.approx(box["y"] + box["height"], abs=2)  # its end is in view
    page.get_by_label("Read whole: said").click()
    expect(whole).to_contain_text("FINAL ANSWER")
    assert whole.text_content() == call.reply.text and whole.bounding_box()["height"] > 450
    press(page, "Prompt")
    page.get_by_text("Earlier messages").click()
    expect(whole.locator(".sk-text")).to_have_count(2)
    assert whole.locator(".sk-text").all_text_contents() == [m.text for m in call.conversation.messages()]
    page.keyboard.press("Escape")
    page.get_by_label("Read whole: saw").click()
    assert page.locator("dialog[open] .sk-text").text_content() == frames_of(run[RAMBLER])[1].shown


def test_tokens_cost_reasoning_and_the_window_are_shown(page, tmp_path):
    run = sk.run("rooms", ["scout"], [0], max_turns=3, probes=[], questions=0, out=tmp_path, progress=False)
    episode = run[0]
    episode.header = replace(episode.header, agent_kind="model", agent_settings={"window": 1})
    reply = Reply("Observe()", reasoning="Hm.", usage=Usage(1200, output_tokens=34), cost_usd=0.012)
    episode.calls["act/3"] = replace(episode.calls["act/3"], reply=reply)
    visit(page, reported(Run([InMemory(tmp_path, [episode])])), turn=3)
    page.get_by_label("Read whole: reasoning").click()
    expect(page.locator(".sk-whole")).to_have_text("Hm.")
    expect(page.locator(".sk-reader")).to_contain_text("1,200 input tokens · 34 output tokens · $0.012")
    press(page, "Prompt")
    page.get_by_text("Earlier messages").click()
    expect(page.locator(".sk-whole")).to_contain_text(TURNS_LEFT_OUT)


def test_the_replies_behind_probes_and_questions_are_shown(page, run):
    visit(page, run)
    for probe in ("Local map", "Fog"):
        press(page, f"{probe} · unparsable")
        expect(page.locator(".sk-verdict")).to_contain_text(f"{probe}, as understoodNothing")
        assert page.locator(".sk-whole").text_content() == RAMBLE + NO_ANSWER
        press(page, "Prompt")
        page.keyboard.press("Escape")
    page.get_by_text("9 questions").click()
    page.get_by_role("button", name="Read the reply").nth(4).click()
    asked = run.answers[run.answers["agent"] == "rambler"].iloc[4]
    expect(page.locator(".sk-verdict .sk-text").last).to_have_text(asked["truth"])
    press(page, "Prompt")
    assert page.locator(".sk-whole .sk-text").text_content() == asked["question"]


def test_a_methods_notes_and_inner_calls_are_shown(page, run):
    visit(page, run, [VOTER])
    expect(page.locator("[data-part=notes]")).to_contain_text(run[VOTER].calls["act/1"].reply.notes["votes"])
    press(page, "Action · 2 inner calls")
    press(page, "Inner call 2")
    expect(page.get_by_role("button", name="Inner call 2")).to_have_attribute("aria-pressed", "true")
    assert page.get_by_label("Call", exact=True).input_value() == "act/1#2"
    assert page.locator(".sk-whole").text_content() == run[VOTER].inner_calls["act/1"]["act/1#2"].reply.text


def test_a_revision_is_told_in_words_and_blames_no_change_before_it_is_shown(page, tmp_path):
    options = {"revision": True, "probes": ["global"], "questions": 0, "progress": False}
    run = reported(sk.run("rooms", ["forgetful"], [2], out=tmp_path, **options))
    frames, changed = frames_of(run[0]), run.beliefs.dropna(subset="verdict")
    first = 1 + run.episodes["turns"][0]
    assert set(changed["verdict"]) == {"updated", "stale"}
    for row in changed.itertuples():
        blamed = [n for n in range(first, len(frames)) if f"{row.entity} (" in " ".join(frames[n].went_wrong)]
        assert min(blamed, default=row.turn) >= row.turn
        assert row.verdict == "updated" or row.turn in blamed
    visit(page, run, turn=first)
    assert page.locator(".sk-remark").text_content().count("not shown yet") == (changed["turn"] > first).sum()
    page.keyboard.press("End")
    expect(page.locator(".sk-remark")).to_contain_text("Reported rightly")
    words = page.locator(".sk-remark").text_content()
    assert "Not reported: bicycle turned." in words
    assert "bicycle turned from south to east: shown at turn 17, and the map stayed stale." in words


def test_the_loss_split_is_shown_and_a_cause_opens_its_example(page, run):
    visit(page, run, [SCOUT])
    row = sk.diagnose(run).query("agent == 'voter'").iloc[0]
    link = page.locator(".sk-diagnosis section", has_text="voter").locator("tr").first
    expect(link).to_contain_text(f"{row['share']:.0%}")
    link.get_by_role("link", name=row["cause"]).click()
    at_turn(page, row["turn"])
    expect(page.locator(".sk-heading b")).to_have_text("voter")
    parts = ("exploration", "belief", "reasoning", "format")
    split = ", ".join(f"{part} {run.episodes[f'loss_{part}'][VOTER]:.2f}" for part in parts)
    expect(page.locator(".sk-losses")).to_contain_text(f"Lost 1.00: {split}")


def test_a_cause_opens_at_its_evidence_and_one_agent_is_told_from_itself(page, tmp_path):
    agents = [{"name": "planted", "fault": fault, "label": fault} for fault in ("mirrored", "left-right")]
    options = {"probes": ["global"], "questions": 1, "vary": {"max_turns": [4, 5]}, "progress": False}
    run = reported(sk.run("rooms", agents, [0], out=tmp_path, **options))
    visit(page, run)
    marked = page.locator("td.sk-evidence")

    page.get_by_role("link", name="map: mirrored").first.click()
    wrong = run.beliefs.query("agent == 'mirrored' and max_turns == 4 and error_kind == 'mirrored'")
    began = wrong[wrong["turn"] == wrong["turn"].min()]
    for arrive in (lambda: page.wait_for_url("**cause=map*"), page.reload):
        arrive()
        at_turn(page, began["turn"].iloc[0])
        expect(page.locator(".sk-words .sk-evidence")).to_be_in_viewport()
        ringed = page.locator(".sk-ring").evaluate_all("all => all.map((ring) => ring.dataset.name)")
        assert set(ringed) == set(began["entity"])
        expect(page.locator(".sk-wrong")).to_contain_text("position: mirrored)")
        expect(marked.first).to_be_visible()

    page.get_by_role("link", name="answer: left and right confused").first.click()
    slips = run.answers.query("agent == 'left-right' and max_turns == 4 and loss_reasoning > 0")
    expect(marked.locator(".sk-text")).to_have_text(list(slips["answer"]))
    expect(marked.first).to_be_in_viewport(ratio=0.99)
    expect(marked.first).to_contain_text("to “answer: left and right confused”")
    expect(page.locator(".sk-ring, td .sk-tag")).to_have_count(0)

    visit(page, run, [0, 1])
    heads = [f"left-right, max_turns={turns}" for turns in (4, 5)]
    expect(page.locator(".sk-heading b")).to_have_text(heads)
    expect(page.locator(".sk-questions th", has_text="left-right")).to_have_text(heads)


def test_an_image_is_enlarged_by_the_keyboard_which_works_on_after_its_button_closes_it(page, run):
    visit(page, run)
    page.locator("[data-part=saw] .sk-scroll").focus()
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".sk-enlarged img")).to_be_visible()
    page.locator(".sk-enlarged").get_by_label("Close (Esc)").click()
    for turn in (2, 3):
        page.keyboard.press("ArrowRight")
        at_turn(page, turn)


def test_keys_step_after_a_pick_and_scroll_within_a_reply(page, run):
    visit(page, run, [SCOUT], turn=0)
    picker = page.get_by_label("Episode", exact=True)
    picker.focus()
    picker.select_option(run[RAMBLER].header.episode)
    expect(page.locator(".sk-heading b")).to_have_text("rambler")
    for key, turn in (("ArrowRight", 1), ("n", 2), ("End", 3), ("Home", 0), ("ArrowRight", 1)):
        page.keyboard.press(key)
        at_turn(page, turn)
    assert picker.input_value() == run[RAMBLER].header.episode
    page.locator("[data-part=said] .sk-scroll").click()
    for key in ("Home", "Space", "End", "ArrowRight"):
        page.keyboard.press(key)
    at_turn(page, 2)
    expect(page.get_by_label("Play (space)")).to_be_visible()
    page.get_by_role("button", name="Action", exact=True).focus()  # the next turn replaces this button
    for turn in (1, 0):
        page.keyboard.press("ArrowLeft")
        at_turn(page, turn)


def test_a_filter_with_one_match_opens_it_and_a_reload_keeps_the_place(page, tmp_path):
    run = reported(sk.run("board", ["blind"], range(8), out=tmp_path, progress=False))
    visit(page, run)
    page.get_by_label("Filter the episodes").fill("seed 5")
    expect(page.locator(".sk-heading")).to_contain_text("seed 5")
    page.keyboard.press("Enter")
    page.keyboard.press("ArrowRight")
    page.wait_for_function("() => location.hash.endsWith('seed5&turn=2')")
    page.reload()
    at_turn(page, 2)
    expect(page.locator(".sk-heading")).to_contain_text("seed 5")
    page.evaluate("location.hash = 'episode=gone'")
    expect(page.get_by_text("This report has no replay of gone.")).to_be_visible()


def test_pointing_at_an_object_singles_out_its_belief_off_the_plan(page, run):
    visit(page, run)
    truth = page.locator("[data-role=truth] path").first
    truth.hover(force=True)
    belief = page.locator("[data-role=belief] .sk-pointed")
    expect(belief).to_have_attribute("data-name", truth.get_attribute("data-name"))
    expect(page.locator(".sk-tip")).to_contain_text("belief: (90, 2)")


@pytest.mark.parametrize("width", [420, 1440])
def test_nothing_is_cut_off_side_by_side(page, run, width):
    page.set_viewport_size({"width": width, "height": 900})
    visit(page, run, [RAMBLER, VOTER], turn=2)
    page.get_by_text("9 questions").click()
    first, second = (pane.bounding_box() for pane in page.locator(".sk-pane").all())
    assert (second["y"] >= first["y"] + first["height"]) == (width == 420)
    assert page.get_by_label("Turn", exact=True).bounding_box()["width"] >= 180
    assert [node.evaluate(CLIPPED) for node in page.locator(".sk-words img, .sk-wrong").all()] == [False] * 4
    texts = page.locator(".sk-questions .sk-text")
    assert not any(texts.evaluate_all("all => all.map((text) => text.scrollHeight > text.clientHeight + 1)"))
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator(".sk-questions table").bounding_box()["width"] <= width


def test_each_measurement_has_a_curve(page, run_of, tmp_path):
    run = reported(Run([InMemory(tmp_path, [run_of("tabletop")[0]])]))
    visit(page, run)
    turn = run.turns.iloc[0]
    expect(page.locator(".sk-charts")).to_contain_text(f"position error (cm){turn['position_error_cm']:.2f}")
    expect(page.locator(".sk-charts")).to_contain_text(f"angle error (deg){turn['angle_error_deg']:.2f}")
    expect(page.locator(".sk-charts")).to_contain_text("tolerance 0.2")
    expect(page.locator(".sk-curves > svg .sk-tolerance")).to_have_count(2)
