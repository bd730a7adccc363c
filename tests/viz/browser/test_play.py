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


def test_rooms_with_buttons_and_typing(lab, tmp_path):
    player = play(lab, "'rooms', 3, probes=[], questions=0", tmp_path)
    press(player, "Turn right")
    press(player, "Observe")
    asked(player, "act/2")
    expect(player.locator(".sk-transcript section").last).to_contain_text("Turns left: 19")
    expect(player.locator(".sk-viewer")).to_be_hidden()
    player.get_by_label("Your reply").fill("Term()")
    player.get_by_label("Your reply").press("Enter")
    expect(player.locator(".sk-viewer")).to_have_attribute("data-turn", "2")
    turns = sk.load(tmp_path).turns
    assert list(turns["action"]) == ["Rotate(90), Observe()", "Term()"]
    assert set(turns["agent_kind"]) == {"person"}


def test_board_with_one_click(lab, tmp_path):
    player = play(lab, "'board', 2, world='both'", tmp_path)
    assert player.locator(".sk-transcript img").count() == 1
    press(player, "west")
    expect(player.locator(".sk-questions tbody")).to_contain_text("west")
    assert list(sk.load(tmp_path).answers["answer"]) == ["west"]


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
