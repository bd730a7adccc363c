"""Reading the answer to a query out of a reply."""

import re

from spatialkit.core.headings import HEADINGS
from spatialkit.core.parsing import final_answer, read_heading, read_pairs, words
from spatialkit.core.reasoning import without_reasoning
from spatialkit.core.remarks import has_second_thoughts, is_labelled, without_denials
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
# Words that dress an answer without making a remark of it.
_DRESSING = {
    *words("the board particle is now at on to tile number faces facing points"),
    *_SYNONYMS["orientation"],
    *_SYNONYMS["relative_orientation"],
}

_NUMBER = r"[-+]?\d{1,9}(?:\.\d{1,20})?"
_LONE_NUMBER = re.compile(rf"(?<![\w.])({_NUMBER})(?:st|nd|rd|th)?(?!\w|\.\d)")
_AXIS = "|".join(_AXES)
_ALONG_AN_AXIS = re.compile(
    rf"\b(?P<before>{_AXIS})[\"']? ?[=:]? ?(?P<number>{_NUMBER})(?!\w|\.\d)"
    rf"|(?<![\w.])(?P<distance>{_NUMBER}) (?:units? |tiles? )?(?:to the )?"
    rf"(?P<after>{_AXIS})\b(?![\"']? ?[=:])",
    re.I | re.ASCII,
)
# A capital letter may also be a particle's name, so it is a heading only where a heading would stand.
_INITIAL = re.compile(r"(?:^|\b(?:or|faces|facing) )([NESW])\b(?! (?:faces|is|points)\b|[':/])")
_HALF = re.compile(r"\\[dt]?frac(?:\{(-?\d{1,9})\}|(\d))(?:\{2\}|2)")
_FRACTION = re.compile(r"(?<![\w.])(?:(\d{1,9}) {1,2})?(\d{1,9})/2(?!\d|\.\d)")
_SPACING = re.compile(r"~|\\q?quad|(?<=\d)(?=\\[dt]?frac)")  # the last parts a mixed number
_DETACHED_MINUS = re.compile(r"(?<=[(\[,]) {0,3}(?:- {1,2}|\{-\} ?)(?=\d)")
_REMARK = re.compile(r"\n|(?<=[.!;]) (?=[A-Za-z(])| \((?=[A-Za-z]{2})| - (?=[A-Za-z])| (?=because|since)")
_REFUSAL = re.compile(r"\b(?:sorry|cannot|can't|unable)\b", re.I)


def with_decimals(text: str) -> str:
    """Halves as decimals, whether they are fractions or mixed numbers, in LaTeX or not."""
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
    """Every answer of this kind that a text states."""
    if kind == "tile":
        numbers = map(float, _LONE_NUMBER.findall(text))
        return {int(number) if number.is_integer() else str(number) for number in numbers}
    if kind not in _SYNONYMS:
        return _points(text)
    stated: set[Answer] = {_SYNONYMS[kind][word] for word in words(text) if word in _SYNONYMS[kind]}
    if kind == "orientation":
        stated.update(filter(None, map(read_heading, [text, *_INITIAL.findall(text)])))
    return stated


def _is_bare(text: str) -> bool:
    return all(len(word) == 1 or word.isdigit() or word in _DRESSING for word in words(with_decimals(text)))


def _before_remarks(text: str, kind: str) -> set[Answer]:
    """What a text states if it opens with a bare answer and does not go back on it."""
    parts = _REMARK.split(text)
    if not _is_bare(parts[0]) or has_second_thoughts(text) or not _stated(parts[0], kind):
        return set()
    return set().union(*(_stated(part, kind) for part in parts if _is_bare(part)))


def _boxed(reply: str) -> str:
    """The reply from its box on, if it has just one. A label after the box still outranks it."""
    _, *boxes = without_reasoning(reply).split("\\boxed")
    return f"\\boxed{boxes[0]}" if len(boxes) == 1 else reply


def read_answer(reply: str, kind: str) -> str | None:
    """The one answer that a reply gives, as `spell` writes it; None if it gives none or several."""
    text = without_denials(final_answer(reply))
    stated = _stated(text, kind)
    if len(stated) > 1 and is_labelled(reply):
        text = without_denials(final_answer(_boxed(reply)))
        stated = _before_remarks(text, kind) or _stated(text, kind)
    if len(stated) != 1 or (_REFUSAL.search(text) and not is_labelled(reply)):
        return None
    return spell(stated.pop())
