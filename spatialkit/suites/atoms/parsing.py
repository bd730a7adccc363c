"""Reading a set of labels out of a reply, and writing one."""

import re
from collections.abc import Iterable

from spatialkit.extend import read_answer

_NUMBER = r"(?<![\w.])\d{1,9}(?!\w|\.\d)"
_NOUN = r"(?:loop|stick|mark|piece|chain|peg|person|wheel|post|number)s? "
_JOINER = rf"\n\s*+[-•] |[)\]}}],? (?:and )?[(\[{{]|[\s,;&#\"']|and\b|{_NOUN}"
_LIST = re.compile(rf"{_NUMBER}(?:(?:{_JOINER})++{_NUMBER})*+", re.I)
_REMARK = re.compile(rf"(?<=\d)\.?\n\s*+{_NOUN}\d+ (?!and\b)[a-z].*", re.I)  # a sentence under the list
_NONE = re.compile(r"^none\b|^\[\]$", re.I)
_EXCEPTION = re.compile(r"\b(?:except|excluding|apart from|other than|but)\b", re.I)


def _stated(text: str) -> list[frozenset[int]]:
    """Return each list of numbers in a text. "2-5" is two lists, since it may mean a pair or a range."""
    if _EXCEPTION.search(text):
        return []
    found = _LIST.findall(_REMARK.sub("", text))
    lists = [frozenset(map(int, re.findall(r"\d+", each))) for each in found]
    return [frozenset(), *lists] if _NONE.search(text) else lists


def read_labels(reply: str) -> frozenset[int] | None:
    """Return the one set of labels that a reply gives, or None if it gives none or several."""
    return read_answer(reply, _stated)


def spell(labels: Iterable[int]) -> str:
    """Return a set of labels as an answer."""
    return ", ".join(map(str, sorted(labels))) or "none"
