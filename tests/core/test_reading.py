"""What every suite's parser shares: reasoning markers, answer boxes and Unicode."""

import pytest

from spatialkit.core.reading.json_data import read_json
from spatialkit.core.reading.labels import final_answer
from spatialkit.core.reading.values import name_key, read_number

BLOCKS = [
    ("<think>", "</think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("analysis", "assistantfinal"),
    ("<seed:think>", "</seed:think>"),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|><|begin_of_solution|>"),
    ("<｜begin▁of▁thinking｜>", "<｜end▁of▁thinking｜>"),
    ("<|thinking|>", "<|answer|>"),
    ('<Scratchpad mode="deep">', "</Scratchpad>"),
    ("【think】", "【/think】"),
    ("<think><reflection>no</reflection>", "</think>"),
]


@pytest.mark.parametrize(("opening", "closing"), BLOCKS)
def test_an_answer_is_never_read_from_reasoning(opening, closing):
    draft = "FINAL ANSWER: [Rotate(180), Observe()]"
    assert final_answer(opening + draft) == final_answer(opening + draft + closing) == ""
    assert final_answer(f"{opening}{draft}{closing}Term()<|im_end|>") == "Term()"
    assert final_answer(f"{draft}{closing}Term()") == "Term()"  # the template opened the block


@pytest.mark.parametrize(
    "reply",
    [
        "[Reasoning]\nIt is 3.\nFINAL ANSWER: 7",
        "[Thinking] x<y, so [I think] it holds.\nFINAL ANSWER: 7",
        "analysis: the assistant finally sees it.\nFINAL ANSWER: 7",
        "FINAL ANSWER: 7\n[Analysis]FINAL ANSWER: 3[/Analysis]",
        "Not 3 but <|begin_of_box|>7<|end_of_box|>, of 9.",
        "FINAL ANSWER: <|begin_of_box|>7<|end_of_box|>",
        "<think><|begin_of_box|>3<|end_of_box|></think>7",
        "It is 3.\nＦＩＮＡＬ　ＡＮＳＷＥＲ：７。",
    ],
)
def test_what_is_outside_reasoning_is_read(reply):
    assert final_answer(reply) == "7"


def test_unicode_is_read_in_its_plain_form():
    assert read_json(final_answer('{"pan"： {"position"： [-2、 １]}}')) == {"pan": {"position": [-2, 1]}}
    assert read_number(final_answer("－90º")) == -90
    assert name_key("cafe\u0301 ｔａｂｌｅ") == name_key("Café table")
    assert final_answer("2½ 5²") == "2 1/2 5 2"


@pytest.mark.parametrize(
    "piece", ["<think>", "</think>", "<|a|>", "<a", "<a b=", "[think", "<|channel|>", "\u0301\u0316", "} or "]
)
def test_a_runaway_reply_does_not_hide_the_answer_after_it(piece):
    assert final_answer(piece * 5000 + "</think>FINAL ANSWER: 7") == "7"
