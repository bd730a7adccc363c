"""`sk.play` in JupyterLab."""

import pytest
from playwright.sync_api import expect

import spatialkit as sk
from spatialkit.suites.tabletop.tasks.rope_two_rings import grasp_tip
from tests.support.server import ModelServer

# Gives the next click the time of the last plus a gap, however long a loaded machine really takes.
AFTER = """gap => addEventListener("click", (event) => {
  window.clicked = (window.clicked ?? 0) + gap;
  Object.defineProperty(event, "timeStamp", { value: clicked });
}, { capture: true, once: true })"""


def play(lab, arguments, out):
    page = lab.run(f"sk.play({arguments}, out={str(out)!r})")
    page.wait_for_selector(".sk-player[data-key]")
    return page.locator(".sk-player")


def click(control, **where):
    """A deliberate press: one that comes well after the last."""
    control.page.evaluate(AFTER, 1000)
    control.click(**where)


def press(player, name):
    click(button(player, name))


def asked(player, key):
    expect(player).to_have_attribute("data-key", key)
    expect(player).to_have_attribute("aria-busy", "false")


def confirm(player, reason, button="Send anyway"):
    expect(player.get_by_role("alert")).to_contain_text(reason)
    expect(player).to_have_attribute("aria-busy", "false")
    press(player, button)


def cell(player, name):
    click(player.locator(f"[data-cell='{name}']"))


def click_twice(control, gap, between=lambda: None):
    """With the real mouse, in one place, `gap` milliseconds apart."""
    page = control.page
    control.hover()
    for after in (1000, gap):
        page.evaluate(AFTER, after)
        page.mouse.down()
        page.mouse.up()
        between()


def button(player, name):
    return player.get_by_role("button", name=name, exact=True)


def test_rooms_with_buttons_and_typing(lab, tmp_path):
    player = play(lab, "'rooms', 3, probes=[], questions=0", tmp_path)
    press(player, "Turn right")
    press(player, "Observe")
    asked(player, "act/2")
    expect(player.locator(".sk-transcript section").last).to_contain_text("Turns left: 19")
    expect(player.locator(".sk-viewer")).to_be_hidden()
    player.get_by_label("Your reply").fill("Term()")
    player.get_by_label("Your reply").press("Control+Enter")
    confirm(player, "ends exploring")
    expect(player.locator(".sk-viewer")).to_have_attribute("data-turn", "2")
    turns = sk.load(tmp_path).turns
    assert list(turns["action"]) == ["Rotate(90), Observe()", "Term()"]
    assert set(turns["agent_kind"]) == {"person"}


def test_a_button_is_not_glued_to_typed_text(lab, tmp_path):
    player = play(lab, "'board', 2, world='both'", tmp_path)
    assert player.locator(".sk-transcript img").count() == 1
    player.get_by_label("Your reply").fill("north, then south, then")
    press(player, "west")
    asked(player, "")
    expect(player.locator(".sk-questions tbody")).to_contain_text("west")
    assert list(sk.load(tmp_path).answers["answer"]) == ["west"]


def test_the_grids_buttons_keep_their_icons_when_narrow(lab, tmp_path):
    player, size = play(lab, "'rooms', 1", tmp_path), lab.page.viewport_size
    press(player, "Observe")
    asked(player, "global/1")
    lab.page.set_viewport_size({"width": 480, "height": size["height"]})
    button = player.get_by_label("Show more cells")
    outer, icon = button.bounding_box(), button.locator("svg").bounding_box()
    lab.page.set_viewport_size(size)
    assert 0 < icon["height"] <= outer["height"] < 40


def test_tabletop_shows_the_picture_after_a_move(gl, lab, tmp_path):
    player = play(lab, "'tabletop'", tmp_path)
    press(player, "dz +1 cm")
    asked(player, "act/2")
    assert player.locator(".sk-transcript section").last.locator("img").evaluate("i => i.naturalWidth") == 512
    assert list(sk.load(tmp_path).turns["action"]) == ["Move(plate, 0, 0, 1, 0, 0, 0)"]


def test_an_agent_is_stepped_a_turn_at_a_time(lab, tmp_path):
    player = play(lab, "'rooms', 3, agent='scout', probes=['global']", tmp_path)
    for turn in (1, 2):
        press(player, "Play one turn")
        asked(player, f"act/{turn + 1}")
        expect(player.locator(".sk-viewer")).to_have_attribute("data-turn", str(turn))
    assert player.locator("[data-role=belief] path").count() > 0


@pytest.mark.parametrize("gap", [*(pytest.param(gap, marks=pytest.mark.slow) for gap in (100, 250)), 400])
def test_a_double_click_counts_once_on_every_kind_of_control(lab, tmp_path, gap):
    player = play(lab, "'rooms', 3, probes=['global'], questions=1, max_turns=1", tmp_path)
    click_twice(button(player, "Turn right"), gap)
    click_twice(button(player, "Observe"), gap, lambda: asked(player, "global/1"))
    expect(player.locator(".sk-grid g")).to_have_text(["agent"])  # the second click fell on the grid
    click_twice(player.locator("[data-cell='2,2']"), gap)
    expect(player.locator(".sk-grid g circle")).to_have_count(1)  # placed, and not turned
    click_twice(button(player, "Send"), gap, lambda: asked(player, "question/0"))
    expect(player.get_by_role("alert")).to_be_hidden()
    assert sk.load(tmp_path)[0].calls["act/1"].reply.text == "Rotate(90), Observe()"


def test_a_deliberate_second_press_counts_and_a_second_direction_replaces_the_first(lab, tmp_path):
    player = play(lab, "'rooms', 3, probes=[], questions=1, max_turns=1", tmp_path)
    typed = player.get_by_label("Your reply")
    click_twice(button(player, "Turn right"), 700)
    expect(typed).to_have_value("Rotate(90), Rotate(90)")
    press(player, "Observe")
    asked(player, "question/0")
    directions, distances = (
        player.locator(".sk-buttons", has_text=group).locator("button") for group in ("Direction", "Distance")
    )
    for choice in (directions.nth(1), distances.nth(0), directions.nth(2), distances.nth(3)):
        click(choice)
    expect(typed).to_have_value(f"{directions.nth(2).text_content()}, {distances.nth(3).text_content()}")


def test_a_note_and_an_unfilled_form_are_not_taken_for_answers(lab, tmp_path):
    player = play(lab, "'board', 2, level=3, probe_every=1000", tmp_path)
    press(player, "Insert the form")
    press(player, "Send")
    confirm(player, "not filled in for board")
    asked(player, "question/0")
    typed = player.get_by_label("Your reply")
    typed.fill("After the second action it is at (1, 2)")
    typed.press("Enter")
    expect(typed).to_have_value("After the second action it is at (1, 2)\n")
    press(player, "Send")
    confirm(player, "would be read as the answer (1, 2)", "Go back")
    run = sk.load(tmp_path)
    assert set(run.beliefs["outcome"]) == {"unparsable"} and "question/0" not in run[0].calls
    expect(player.locator(".sk-hand .sk-title")).to_contain_text("as seen from particle C?")
    expect(player.locator(".sk-hand .sk-title")).to_be_in_viewport()


def test_the_rope_is_grasped_by_a_click_in_a_picture(gl, lab, tmp_path):
    player = play(lab, "'tabletop', task='rope_two_rings'", tmp_path)
    call = grasp_tip(sk.play("tabletop", task="rope_two_rings", out=None)._expected().context.env.world)
    camera, u, v = call.removeprefix("Grasp(").removesuffix(")").split(", ")
    press(player, f"Look {camera}")
    asked(player, "act/2")
    press(player, "Pull…")
    press(player, "Send")
    confirm(player, "still 0", "Go back")
    press(player, f"Grasp {camera}…")
    picture = player.locator(".sk-grid image")
    assert picture.get_attribute("href") == sk.load(tmp_path)[0].facts["step/1"].images[0].data_url()
    scale = picture.bounding_box()["width"] / 512
    click(picture, position={"x": (int(u) + 0.5) * scale, "y": (int(v) + 0.5) * scale})
    press(player, "Send")
    asked(player, "act/3")
    step = sk.load(tmp_path)[0].facts["step/2"].data
    clicked = [int(number) for number in step["action"].removesuffix(")").split(", ")[1:]]
    assert clicked == pytest.approx([int(u), int(v)], abs=2)  # the picture is shown smaller than it is
    assert step["state"]["memory"]["grasp"][0].startswith("rope")


@pytest.mark.slow
def test_a_half_drawn_map_survives_a_reload_and_a_second_run_of_the_cell(lab, tmp_path):
    player = play(lab, "'rooms', 3", tmp_path)
    press(player, "Observe")
    asked(player, "global/1")
    cell(player, "2,2")
    player.get_by_label("Your reply").fill("a note")
    for again in (lab.reload, lambda: play(lab, "'rooms', 3", tmp_path)):
        again()
        expect(player.locator(".sk-grid g")).to_have_text(["agent", "penguin"])
        expect(player.get_by_label("Your reply")).to_have_value("a note")


def test_every_name_and_tool_of_the_largest_scene_shows_on_a_laptop(gl, lab, tmp_path):
    player = play(lab, "'rooms', 2, level=5, world='vision', probes=['global'], probe_every=1", tmp_path)
    for key in ("global/1", None):
        buttons = player.locator(".sk-hand button:visible").all()
        for each in (*buttons[::8], *buttons[-9:]):
            expect(each).to_be_in_viewport(ratio=0.99)
        if key:
            press(player, "Observe")
            asked(player, key)
    assert len(buttons) == 39  # 30 names, 7 tools, Send and Clear


def test_a_model_is_watched_and_its_reasoning_tokens_and_failed_replies_are_read(lab, tmp_path):
    with ModelServer(lambda messages: "FINAL ANSWER: Observe()") as server:
        agent = server.agent("anthropic")
        player = play(lab, f"'rooms', 3, agent={agent}, probes=[], questions=0", tmp_path)
        reader = player.locator(".sk-reader")
        click_twice(button(player, "Play one turn"), 400, lambda: asked(player, "act/2"))
        assert server.answered.total() == 1
        press(player, "Action")
        press(player, "Reasoning")
        expect(reader.locator(".sk-whole")).to_have_text("Thinking.")
        usage = sk.load(tmp_path)[0].calls["act/1"].reply.usage
        expect(reader).to_contain_text(f"{usage.input_tokens:,} input tokens")
        expect(reader).to_contain_text(f"{usage.output_tokens} output tokens")
        for turn, (fault, words) in enumerate(
            {"truncated": "was cut off", "refusal": "a refusal"}.items(), 2
        ):
            lab.page.keyboard.press("Escape")
            server.fault = fault
            press(player, "Play one turn")
            asked(player, f"act/{turn + 1}")
            expect(player.locator(".sk-understood")).to_contain_text(words)
            click(player.locator(".sk-words .sk-calls .sk-unread"))
            expect(reader.locator(".sk-verdict")).to_contain_text(words)
        lab.page.keyboard.press("Escape")


def test_an_unreadable_reply_is_held_back(lab, tmp_path):
    player = play(lab, "'rooms', 3, probes=[], questions=0", tmp_path)
    press(player, "Observe")
    asked(player, "act/2")
    player.get_by_label("Your reply").fill("go on")
    press(player, "Send")
    confirm(player, "would be rejected", "Go back")
    press(player, "Clear")
    press(player, "Stop exploring")
    confirm(player, "ends exploring", "Go back")
    expect(player.get_by_label("Your reply")).to_have_value("")
    assert list(sk.load(tmp_path).turns["action"]) == ["Observe()"]


def test_a_whole_rooms_episode_with_the_mouse_alone(lab, tmp_path):
    player = play(lab, "'rooms', 1, questions=1, revision=True, max_turns=2", tmp_path)

    def send(key):
        press(player, "Send")
        asked(player, key)

    press(player, "Turn round")
    press(player, "Observe")
    asked(player, "global/1")
    press(player, "Send")
    confirm(player, "no object or door", "Go back")
    press(player, "helicopter")
    cell(player, "2,-2")
    press(player, "Face west")
    send("local/1")
    expect(player.locator(".sk-hand .sk-title")).to_contain_text("only your latest view")
    expect(player.locator(".sk-grid g")).to_have_text(["you"])
    cell(player, "-2,2")
    send("fog/1")
    cell(player, "A")
    send("act/2")
    press(player, "Query helicopter")
    asked(player, "fog/2")
    send("global/2")
    expect(player.locator(".sk-grid g", has_text="helicopter")).to_be_visible()  # the last map is kept
    send("question/0")
    for number in range(9):
        expect(player.locator(".sk-hand .sk-title")).to_have_text(f"Question {number + 1} of 9")
        for place in range(player.locator(".sk-grid [aria-pressed]").count()):
            cell(player, f"{place},1")
        groups = player.locator(".sk-controls .sk-buttons")
        in_order = player.locator(".sk-controls h4", has_text="In order").count()
        is_final = groups.locator(".sk-final").count()
        for choice in groups.locator("button" if in_order else "button:first-of-type").all():
            click(choice)
        if not is_final:
            press(player, "Send")
        asked(player, f"question/{number + 1}" if number < 8 else "act/3")
    press(player, "helicopter moved")
    press(player, "chair turned")
    press(player, "Send")
    confirm(player, "ends the episode")
    expect(player.locator(".sk-viewer")).to_be_visible()
    run = sk.load(tmp_path)
    assert run.episodes[["status", "unparsable"]].values.tolist() == [["done", 0]]
    believed = run.beliefs.query("entity == 'helicopter' and turn == 2")
    assert believed[["position_error", "facing_ok"]].values.tolist() == [[0, True]]
    assert run[0].facts["turn/3"].data["reported"] == [["helicopter", "position"], ["chair", "orientation"]]
    calls = run.calls.set_index("key")
    assert calls["aid"]["global/1"] == "grid" and calls["aid"].isna()["act/1"] and calls["seconds"].min() > 0


def test_atoms_is_answered_by_clicking_on_the_picture(lab, tmp_path):
    player = play(lab, "'atoms', 1, task='top_sticks', size=30", tmp_path)
    [scene] = [episode.header.setup["scene"] for episode in sk.load(tmp_path)]
    picture = player.get_by_label("The picture")
    scale = picture.bounding_box()["width"] / int(picture.get_attribute("width"))
    assert scale > 0.9
    spots = {label: {"x": x * scale, "y": y * scale} for label, x, y, _ in scene["marks"]}
    wrong = min(spots.keys() - set(scene["answer"]))
    expect(player.locator(".sk-transcript .sk-text").last).to_be_in_viewport()
    click_twice(player.locator(f"[data-cell='{wrong}']").first, 250)
    lab.reload()
    expect(player.get_by_text(f"Chosen: {wrong}", exact=True)).to_be_visible()
    for label in *scene["answer"], wrong:
        click(picture, position=spots[label])
    expect(player.locator("[data-chosen=true]")).to_have_count(len(scene["answer"]))
    press(player, "Send")
    expect(player.locator(".sk-viewer")).to_be_visible()
    assert list(sk.load(tmp_path).episodes["score"]) == [1]
