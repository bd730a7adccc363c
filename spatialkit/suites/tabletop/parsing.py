"""Reading a reply as one call of a tool."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from spatialkit.core.errors import suggest
from spatialkit.core.parsing import ANSWER_LABEL, final_answer, name_key, read_calls, without_comments
from spatialkit.core.remarks import has_second_thoughts, is_labelled
from spatialkit.suites.tabletop.tools import InvalidCall, Tool, parameters, tool_name, usage, written

_MAX_NUMBER = 1e6
_UNIT = re.compile(r"\s?(?:cm|°|deg|degrees?|px)$", re.I)
_BARE_LINE = re.compile(r"[\W\d]*+(?:[\w ]{1,20}: *+)?(?:\w++ ?\([^()]*+\)\W*+)+")
_KEYWORD = re.compile(r"[\"']?(\w+)[\"']?\s*[=:](.*)", re.S)
_OPENING_CALLS = re.compile(r"(?:(?:[\W\d]|\b(?:and|then|or|maybe|perhaps)\b)*+\w++ ?\([^()]*+\))+", re.I)
_DENIED_CALL = re.compile(
    r"(?:\bnot|n't|\bcannot) (?:(?:yet|ready|to|call|use) ){0,4}\w{1,20} ?\([^()]{0,200}\)", re.I
)
_SPREAD_CALL = re.compile(r"(?<=\w) ?\([^()]{1,2000}\)")
_SENTENCE_END = re.compile(r"(?<=[.!?;]) |, so ")
_ORDER = re.compile(
    r"(?:\b(?:I|we)(?: will|'ll)?|\blet me|\blet's|\b(?:action|answer|call|move) is|:)"
    r"(?: (?:now|just|use|call|choose|do|try|run)){0,3} \w{1,30} ?\(",
    re.I,
)
# Words that put a call in the past, in the future or in doubt.
_NOT_NOW = re.compile(
    r"\b(?:if|once|when|until|unless|before|after|afterwards|then|later|eventually|steps|could|might|would|"
    r"should|maybe|perhaps|whether|previous|previously|last|earlier|example|options?|was|tried)\b|\?",
    re.I,
)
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


def _calls_meant(answer: str, keys: Collection[str], labelled: bool) -> list[tuple[str, str]]:
    """The calls right after the label, since later ones are plans and not orders.

    Failing that, the last run of lines that are nothing but calls, or else the last sentence with one. With
    no label, that sentence must give it as an order: any other only mentions it.
    """

    def calls_in(text: str) -> list[tuple[str, str]]:
        return [call for call in read_calls(text) if name_key(call[0]) in keys]

    opening = _OPENING_CALLS.match(answer) if labelled else None
    first = calls_in(opening[0]) if opening else []
    if first and not has_second_thoughts(answer):
        return first
    answer = _SPREAD_CALL.sub(lambda call: call[0].replace("\n", " ").replace("\r", " "), answer)
    lines = [line for line in answer.splitlines() if line.strip()]
    alone: list[tuple[str, str]] = []
    lead_in = ""
    for is_bare, group in groupby(lines, _is_bare):
        run = list(group)
        if is_bare and (calls := calls_in("\n".join(run))) and not (alone and _NOT_NOW.search(lead_in)):
            alone = calls
        lead_in = "" if has_second_thoughts(run[-1]) else _SENTENCE_END.split(run[-1])[-1]
    if not labelled:
        sentences = (sentence for line in lines for sentence in _SENTENCE_END.split(line))
        lines = [text for text in sentences if _ORDER.search(text) and not _NOT_NOW.search(text)]
    return alone or first or next(filter(None, map(calls_in, reversed(lines))), [])


def _is_bare(line: str) -> bool:
    return bool(_BARE_LINE.fullmatch(line[:500])) and not _NOT_NOW.search(
        line.partition(":")[0].partition("(")[0]
    )


def read_action(reply: str, tools: Sequence[Tool], words: dict[str, list[str]]) -> Action:
    """The one call that a reply settles on."""
    by_key = {name_key(tool_name(tool)): tool for tool in tools}
    answer = _INNER_TUPLE.sub(r"[\1]", without_comments(final_answer(reply)))
    answer, labelled = _DENIED_CALL.sub("", answer), is_labelled(reply)
    name = answer.partition("\n\n")[0] if labelled else answer  # a call may lack its empty brackets
    calls = _calls_meant(answer, by_key, labelled) or ([(name, "")] if name_key(name) in by_key else [])
    if not calls:
        usages = ", ".join(map(usage, tools))
        raise Unreadable(f"No call of a tool was found. End with {ANSWER_LABEL} and one of: {usages}.")
    if len(calls) > 1:
        raise InvalidCall("Give exactly one call in each reply.")
    tool = by_key[name_key(calls[0][0])]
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
