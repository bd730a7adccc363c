"""`sk.play` in JupyterLab."""

from playwright.sync_api import expect

import spatialkit as sk


def play(lab, arguments, out):
    page = lab.run(f"sk.play({arguments}, out={str(out)!r})")
    page.wait_for_selector(".sk-player[data-key]")
    return page.locator(".sk-player")


def press(player, name):
    player.get_by_role("button", name=name, exact=True).click()


def asked(player, key):
    expect(player).to_have_attribute("data-key", key)
    expect(player).to_have_attribute("aria-busy", "false")


def confirm(player, reason, button="Send anyway"):
    expect(player.get_by_role("alert")).to_contain_text(reason)
    expect(player).to_have_attribute("aria-busy", "false")
    press(player, button)


def cell(player, name):
    player.locator(f"[data-cell='{name}']").click()


def test_rooms_with_buttons_and_typing(lab, tmp_path):
    player = play(lab, "'rooms', 3, probes=[], questions=0", tmp_path)
    press(player, "Turn right")
    press(player, "Observe")
    asked(player, "act/2")
    expect(player.locator(".sk-transcript section").last).to_contain_text("Turns left: 19")
    expect(player.locator(".sk-viewer")).to_be_hidden()
    player.get_by_label("Your reply").fill("Term()")
    player.get_by_label("Your reply").press("Enter")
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


def test_a_double_click_sends_once_and_an_unreadable_reply_is_held_back(lab, tmp_path):
    player = play(lab, "'rooms', 3, probes=[], questions=0", tmp_path)
    player.get_by_role("button", name="Observe").evaluate("""button => {
        button.click();
        const again = () => document.querySelector(".sk-controls [title='Observe()']");
        return new Promise(done => setTimeout(() => done(again().click()), 350));
    }""")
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
    for _ in range(5):  # placed, then north, east, south and west
        cell(player, "2,-2")
    send("local/1")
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
        for button in (
            groups.locator("button").all() if in_order else groups.locator("button:first-child").all()
        ):
            button.click()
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
