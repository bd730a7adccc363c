"""Reading a direction label and a distance label out of an answer."""

import re

from spatialkit.core.headings import COMPASS
from spatialkit.core.reading.answer import only
from spatialkit.core.reading.values import words
from spatialkit.suites.rooms.world.sight import AROUND

# A half is None if the answer gives no label for it, or two that contradict each other.
Labels = tuple[str | None, str | None]


class _Vocabulary:
    """The words of one kind of label.

    Spellings by label. Where one spelling holds another, the longer must come first.
    """

    def __init__(self, spellings: dict[str, str]) -> None:
        self.labels = list(spellings)
        choices = "|".join(f"({spelling.replace(' ', ' ?')})" for spelling in spellings.values())
        self.pattern = re.compile(rf"\b(?:{choices})\b")

    def found_in(self, text: str) -> list[str]:
        return [self.labels[(match.lastindex or 0) - 1] for match in self.pattern.finditer(text)]


_DISTANCES = _Vocabulary(
    {
        "same distance": "same distance",
        "near": "near(?:by)?",
        "mid distance": "(?:mid|middle|medium)(?: distance| range)?",
        "slightly far": "slight(?:ly)? far",
        "very far": "very far",
        "extremely far": "extreme(?:ly)? far",
        "far": "far",
    }
)
_COMPASS = _Vocabulary(
    {f"{a} {b}": f"{a} {b}|{b} {a}|{a[0]}{b[0]}" for a in ("north", "south") for b in ("east", "west")}
    | {heading: heading for heading in ("north", "east", "south", "west")}
)
_SIDES = ("left", "right")
_EGOCENTRIC = _Vocabulary(
    {
        f"front-slight-{s}": f"front slight(?:ly)? {s}|slight(?:ly)? (?:front {s}|{s} front|{s})"
        for s in _SIDES
    }
    | {f"front-{s}": f"front {s}|{s} front" for s in _SIDES}
    | {"front": "front|(?:straight )?ahead"}
    # These are never right, but naming one is an answer, and it contradicts a label beside it.
    | {"left": "left", "right": "right", "back": "back|behind"}
)
_FORE_AND_AFT = {"ahead": "(?:ahead|front|forward)", "behind": "(?:behind|back|rear)"}
_AROUND = _Vocabulary(
    {
        f"{label}-{side}": f"{spelling} (?:and )?(?:to )?(?:the |my |your )?{side}|{side} {spelling}"
        for label, spelling in _FORE_AND_AFT.items()
        for side in _SIDES
    }
    | _FORE_AND_AFT
    | {side: side for side in _SIDES}
)
_DIRECTIONS: dict[tuple[str, ...], _Vocabulary] = {COMPASS: _COMPASS, AROUND: _AROUND}
_INITIALS = {"n": "north", "e": "east", "s": "south", "w": "west"}
_MOST_WORDS_WITH_INITIALS = 4  # in prose, a lone letter is no direction


def read_labels(answer: str, asked: tuple[str, ...]) -> list[Labels]:
    """Every answer that a text states. `asked` are the directions on offer."""
    phrases = [
        words(phrase)
        for phrase in re.split(r"[,;/|\n]", re.sub(r"(?i)(?<=\w)'s\b|\b(?:so|as) far\b", "", answer))
    ]
    if (
        sum(word not in ("direction", "distance") for phrase in phrases for word in phrase)
        <= _MOST_WORDS_WITH_INITIALS
    ):
        phrases = [[_INITIALS.get(word, word) for word in phrase] for phrase in phrases]
    text = ", ".join(map(" ".join, phrases))
    directions, distances = _DIRECTIONS.get(asked, _EGOCENTRIC).found_in(text), _DISTANCES.found_in(text)
    if any(labels := (only(directions), only(distances))):
        return [labels]
    return [*((direction, None) for direction in directions), *((None, distance) for distance in distances)]
