import pytest

import spatialkit as sk
from spatialkit.agents.history import IMAGES_LEFT_OUT, TURNS_LEFT_OUT, settled, windowed
from spatialkit.agents.naming import parse_agent
from spatialkit.core.agent import FatalServiceError
from spatialkit.core.errors import InputError
from tests.support.asking import ask, history, picture


def test_a_window_keeps_the_briefing_and_the_latest_turns():
    texts = [message.text for message in windowed(history(5).say("probe"), 2, None)]
    assert texts == ["briefing", TURNS_LEFT_OUT, "reply 3", "view 3", "reply 4", "view 4", "probe"]


def test_a_history_that_fits_is_sent_whole():
    assert windowed(history(3, True), 3, 5) == history(3, True).messages()


def test_an_image_window_keeps_the_briefing_s_images_the_latest_ones_and_all_text():
    messages = windowed(history(5, True), None, 4)
    assert [image for message in messages for image in message.images] == list(map(picture, (200, 201, 3, 4)))
    assert len(messages) == 11
    assert messages[2].text == f"view 0\n{IMAGES_LEFT_OUT}"


def test_the_server_sees_only_the_window(server, prefix):
    server.reply = lambda messages: str(sum(message["content"].count("<image>") for message in messages))
    assert ask(server.agent(prefix, image_window=3), history(9, True)).text == "3"


def test_an_image_window_too_small_for_one_turn_stops_the_sweep_without_a_call(server):
    with pytest.raises(FatalServiceError, match=r"image_window is 2, .* hold 3 images"):
        ask(server.agent(image_window=2), history(4, True))
    assert not server.calls


@pytest.mark.parametrize(("turns", "images"), [(None, None), (2, None), (None, 4), (3, 4)])
def test_what_is_settled_begins_the_next_request(turns, images):
    for turn in range(5, 9):
        start = settled(windowed(history(turn, True), turns, images))
        assert start
        assert windowed(history(turn + 1, True), turns, images)[: len(start)] == start


@pytest.mark.parametrize(("prefix", "limit"), [("azure", 50), ("anthropic", 600), ("openai", 1500)])
def test_image_limits_are_checked_before_spending(server, monkeypatch, prefix, limit):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "made-up")
    parse_agent(server.agent(prefix)).check(limit)
    with pytest.raises(InputError, match=f"could hold {limit + 1} images, and the limit is {limit}"):
        parse_agent(server.agent(prefix)).check(limit + 1)
    for remedy in ({"image_window": limit}, {"max_images": limit + 1}):
        parse_agent(server.agent(prefix, **remedy)).check(limit + 1)


def test_an_image_window_that_fits_only_the_briefing_is_refused_before_any_call(gl, server, tmp_path):
    briefing = len(sk.make("tabletop", task="rotation_transfer").reset(seed=0)[0]["images"])
    with pytest.raises(FatalServiceError, match=f"hold {briefing + 1} images"):
        sk.run("tabletop", server.agent(image_window=briefing), [0], task="rotation_transfer", out=tmp_path)
    assert not server.calls
