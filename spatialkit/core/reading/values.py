"""The values that answers are made of, however they are spelled: names, numbers, points and calls."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from numbers import Real

import numpy as np

from spatialkit.core.headings import HEADINGS
from spatialkit.core.reading.reasoning import normalised

MAX_MAGNITUDE = 1e9  # larger numbers are no coordinates, and would overflow when squared

_NUMBER = r"[-+]?(?:\d{1,9}(?:\.\d{1,20})?|\.\d{1,20})"
_PAIR = re.compile(
    rf"(?<![\w.+-])(?:(?:x|right)[\"']?\s?[=:]\s?)?({_NUMBER})\s{{0,9}},\s{{0,9}}"
    rf"(?:[\"']?(?:y|forward)[\"']?\s?[=:]\s?)?({_NUMBER})(?!\w|\.\d)",
    re.I,
)
_LONE_NUMBER = re.compile(rf"(?<![\w.])({_NUMBER})(?:st|nd|rd|th)?(?!\w|\.\d)")
_CALL = re.compile(r"\b([A-Za-z_]{1,30})[ \t]{0,3}\(([^()]{0,2000})\)")


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """A name without its case, spacing and punctuation: what two spellings of it share."""
    return "".join(filter(str.isalnum, normalised(name).casefold()))


def words(text: str) -> list[str]:
    """The words of a text, in lower case."""
    return re.findall(r"[^\W_]+", text.casefold())


def words_and_names(text: str, names: Iterable[str]) -> list[str]:
    """The words of a text, with each run of them that spells a name replaced by that name.

    The longest name wins, so a red chair is not a chair.
    """
    by_key = {name_key(name): name for name in names}
    longest = 1 + max(len(words(name)) for name in by_key.values())  # "desklamp" may come as "desk lamp"
    tokens, found, start = words(text), [], 0
    while start < len(tokens):
        spans = range(min(start + longest, len(tokens)), start, -1)
        end = next((end for end in spans if "".join(tokens[start:end]) in by_key), start + 1)
        found.append(by_key.get("".join(tokens[start:end]), tokens[start]))
        start = end
    return found


def one_of(names: Iterable[str]) -> Callable[[str], list[str]]:
    """The grammar of a choice among names, whatever their case and spacing."""
    choices = set(names)
    return lambda text: [word for word in words_and_names(text, choices) if word in choices]


def read_numbers(text: str) -> list[float]:
    """The grammar of a number: every number in a text that is not part of a word."""
    return [float(number) for number in _LONE_NUMBER.findall(text)]


_HEADING_BY_KEY = {key: heading for heading in HEADINGS for key in (heading, heading[0])}


def read_heading(value: object) -> str | None:
    """North, east, south or west, from the word or its initial."""
    return _HEADING_BY_KEY.get(name_key(value).removeprefix("facing")) if isinstance(value, str) else None


def read_number(value: object) -> float | None:
    """A number, or text that is one; `+90`, `90°` and `90 degrees` included."""
    if type(value) is int:  # by far the commonest
        return value if abs(value) <= MAX_MAGNITUDE else None
    if isinstance(value, str):
        match = re.fullmatch(rf"({_NUMBER}) ?(?:°|deg|degrees?)?", value.strip(), re.I)
        return float(match[1]) if match else None
    if isinstance(value, Real) and not isinstance(value, bool) and abs(float(value)) <= MAX_MAGNITUDE:
        return float(value)
    return None


def read_pairs(text: str) -> list[tuple[float, float]]:
    """Every `x, y` in a text, bracketed or not."""
    return [(float(x), float(y)) for x, y in _PAIR.findall(text)]


def read_point(value: object) -> tuple[float, float] | None:
    """A position inside JSON: `[x, y]`, `{"x": ..., "y": ...}` or `"(x, y)"`."""
    if isinstance(value, str):
        pairs = read_pairs(value)
        return pairs[0] if len(pairs) == 1 else None
    if isinstance(value, dict):
        by_key = {str(key).lower(): item for key, item in value.items()}
        value = [by_key.get("x"), by_key.get("y")]
    if not isinstance(value, (list, tuple, np.ndarray)) or len(value) != 2:
        return None
    x, y = read_number(value[0]), read_number(value[1])
    return None if x is None or y is None else (x, y)


def read_calls(text: str) -> list[tuple[str, str]]:
    """Every `Name(arguments)` in a text, as the name as written and the text between its brackets."""
    return [(name, arguments.strip()) for name, arguments in _CALL.findall(text)]
