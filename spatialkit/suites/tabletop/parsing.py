"""Reading a reply as one call of a tool."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spatialkit.core.errors import suggest
from spatialkit.core.reading.answer import read_answer
from spatialkit.core.reading.json_data import without_comments
from spatialkit.core.reading.labels import ANSWER_LABEL, split_at_labels
from spatialkit.core.reading.values import name_key, read_calls
from spatialkit.suites.tabletop.tools import InvalidCall, Tool, parameters, tool_name, usage, written

_MAX_NUMBER = 1e6
_UNIT = re.compile(r"\s?(?:cm|°|deg|degrees?|px)$", re.I)
_KEYWORD = re.compile(r"[\"']?(\w+)[\"']?\s*[=:](.*)", re.S)
_ENDS_WITH_CALL = re.compile(r"\)\W*+\Z")
_INNER_TUPLE = re.compile(r"(?<=,)\s{0,9}\(([^()]{0,100},[^()]{0,100})\)(?=\s{0,9}[,)])")


@dataclass(frozen=True)
class Action:
    """A tool with the arguments that a reply gave it."""

    tool: Tool
    arguments: tuple[str | float, ...]

    def __str__(self) -> str:
        return written(self.tool, *self.arguments)


class Unreadable(InvalidCall):
    """A reply with no call in it."""


def read_action(reply: str, tools: Sequence[Tool], words: dict[str, list[str]]) -> Action:
    """The one call that a reply settles on."""
    by_key = {name_key(tool_name(tool)): tool for tool in tools}
    is_labelled = bool(split_at_labels(reply)[0])

    def grammar(text: str) -> list[list[tuple[str, str]]]:
        text = _INNER_TUPLE.sub(r"[\1]", without_comments(text))
        if text.isalpha():  # a call may lack its empty brackets
            text += "()"
        calls = [(name_key(name), given) for name, given in read_calls(text) if name_key(name) in by_key]
        # With no label, a call in the middle of a sentence is only mentioned.
        return [calls] if calls and (is_labelled or _ENDS_WITH_CALL.search(text)) else []

    calls = read_answer(reply, grammar, lambda calls: len(calls) == 1)
    if not calls:
        usages = ", ".join(map(usage, tools))
        raise Unreadable(f"No call of a tool was found. End with {ANSWER_LABEL} and one of: {usages}.")
    if len(calls) > 1:
        raise InvalidCall("Give exactly one call in each reply.")
    tool = by_key[calls[0][0]]
    given = _by_parameter(tool, calls[0][1])
    return Action(tool, tuple(_value(name, given[name], words) for name in parameters(tool)))


def _by_parameter(tool: Tool, text: str) -> dict[str, str]:
    names, given = parameters(tool), {}
    items = text.rstrip(", \n").split(",") if text else []
    if len(items) > len(names):
        raise InvalidCall(f"Too many arguments. Write {usage(tool)}.")
    for name, item in zip(names, items, strict=False):
        value = item.strip(" \t\r\n[]{}")
        if keyword := _KEYWORD.fullmatch(value):
            name, value = keyword[1].lower(), keyword[2]
        if name not in names or name in given:
            raise InvalidCall(f"The argument {name[:40]!r} is unknown or repeated. Write {usage(tool)}.")
        given[name] = value.strip(" \t\r\n\"'")
    if missing := [name for name in names if not given.get(name)]:
        raise InvalidCall(f"Missing {', '.join(missing)}. Write {usage(tool)}.")
    return given


def _value(name: str, text: str, words: dict[str, list[str]]) -> str | float:
    if name in words:
        for word in words[name]:
            if name_key(word) == name_key(text):
                return word
        raise InvalidCall(f"Unknown {name} {text[:40]!r}. {suggest(text[:40], words[name])}")
    try:
        number = float(_UNIT.sub("", text))
    except ValueError:
        number = np.nan
    if not abs(number) <= _MAX_NUMBER:
        raise InvalidCall(f"{name} must be a finite number of a sensible size, not {text[:40]!r}.")
    return number
