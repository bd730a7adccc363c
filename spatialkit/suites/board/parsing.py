"""Reading the answer to a query out of a reply."""

import re

from spatialkit.extend import (
    HEADINGS,
    read_answer as find_answer,
    read_heading,
    read_numbers,
    read_pairs,
    words,
)
from spatialkit.suites.board.queries import Answer, spell

_SYNONYMS = {
    "orientation": {heading + end: heading for heading in HEADINGS for end in ("", "ward", "wards")},
    "relative_orientation": {
        **{side + end: side for side in ("left", "right") for end in ("", "ward", "wards")},
        **dict.fromkeys(("forward", "forwards", "front", "ahead"), "forward"),
        **dict.fromkeys(("backward", "backwards", "back", "behind"), "backward"),
    },
}
# The axis and the sign that a word gives to the number beside it.
_AXES = {
    **dict.fromkeys(("x", "right"), (0, 1)),
    "left": (0, -1),
    **dict.fromkeys(("y", "forward", "forwards", "ahead"), (1, 1)),
    **dict.fromkeys(("backward", "backwards", "back", "behind"), (1, -1)),
}

_NUMBER = r"[-+]?\d{1,9}(?:\.\d{1,20})?"
_AXIS = "|".join(_AXES)
_ALONG_AN_AXIS = re.compile(
    rf"\b(?P<before>{_AXIS})[\"']? ?[=:]? ?(?P<number>{_NUMBER})(?!\w|\.\d)"
    rf"|(?<![\w.])(?P<distance>{_NUMBER}) (?:units? |tiles? )?(?:to the )?"
    rf"(?P<after>{_AXIS})\b(?![\"']? ?[=:])",
    re.I | re.ASCII,
)
# A capital letter may also be a particle's name, so it is a heading only where a heading would stand.
_INITIAL = re.compile(r"(?:^|\b(?:[Oo]r|faces|facing) )([NESW])\b(?! (?:faces|is|points)\b|[':/])")
_HALF = re.compile(r"\\[dt]?frac(?:\{(-?\d{1,9})\}|(\d))(?:\{2\}|2)")
_FRACTION = re.compile(r"(?<![\w.])(?:(\d{1,9}) {1,2})?(\d{1,9})/2(?!\d|\.\d)")
_SPACING = re.compile(r"~|\\q?quad|(?<=\d)(?=\\[dt]?frac)")  # the last parts a mixed number
_DETACHED_MINUS = re.compile(r"(?<=[(\[,]) {0,3}(?:- {1,2}|\{-\} ?)(?=\d)")


def with_decimals(text: str) -> str:
    """Rewrite halves as decimals, whether they are fractions or mixed numbers, in LaTeX or not."""
    text = _HALF.sub(lambda half: f"{half[1] or half[2]}/2", _SPACING.sub(" ", text))
    text = _FRACTION.sub(lambda parts: str(int(parts[1] or 0) + int(parts[2]) / 2), text)
    return _DETACHED_MINUS.sub("-", text)


def _points(text: str) -> set[Answer]:
    text = with_decimals(text.replace(";", ","))
    if "±" in text:
        return set()
    along: tuple[set[float], set[float]] = set(), set()
    for found in _ALONG_AN_AXIS.finditer(text):
        axis, sign = _AXES[(found["before"] or found["after"]).lower()]
        along[axis].add(sign * float(found["number"] or found["distance"]))
    if len(along[0]) == len(along[1]) == 1:
        return {(along[0].pop(), along[1].pop()), *read_pairs(_ALONG_AN_AXIS.sub("", text))}
    return {*read_pairs(text)}


def _stated(text: str, kind: str) -> set[Answer]:
    """The grammar of a query: every answer of this kind that a text states."""
    if kind == "tile":
        return {int(number) if number.is_integer() else str(number) for number in read_numbers(text)}
    if kind not in _SYNONYMS:
        return _points(text)
    stated: set[Answer] = {_SYNONYMS[kind][word] for word in words(text) if word in _SYNONYMS[kind]}
    if kind == "orientation":
        stated.update(filter(None, map(read_heading, [text, *_INITIAL.findall(text)])))
    return stated


def read_answer(reply: str, kind: str) -> str | None:
    """The one answer that a reply gives, as `spell` writes it; None if it gives none or several."""
    found = find_answer(reply, lambda text: _stated(text, kind))
    return None if found is None else spell(found)
