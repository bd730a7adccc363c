"""Reading the changes that an agent reports at the end of the revision phase."""

import re
from collections.abc import Collection, Iterator
from itertools import groupby, product
from typing import NamedTuple

from spatialkit.core.reading.values import words_and_names

_KINDS = {
    **dict.fromkeys(("position", "pos", "moved", "move", "location"), "position"),
    **dict.fromkeys(("orientation", "ori", "rotated", "rotation", "facing", "turned"), "orientation"),
}
_UNCHANGED = "unchanged"  # read as a third kind, which claims nothing
_NOTHING = {"none", "nothing", "null", "false", "unchanged", "unmoved"}
_DENIALS = {*_NOTHING, "no", "not", "never", "same", "t"}  # the last is that of "didn't"
_FILLERS = {"changes", "change", "changed", "name", "type", "the", "and", "or", "also", "was", "is", "in"}
_BEFORE_A_LANDMARK = {"near", "by", "beside", "behind", "to", "toward", "towards", "from", "with", "at", "of"}
_ASIDE = re.compile(r"([^,;\n()]*)\(([^()]*)\)")


class _Word(NamedTuple):
    """A name, or a kind of change."""

    text: str
    is_kind: bool


def _words(text: str, names: Collection[str]) -> list[str]:
    return [word for word in words_and_names(text, names) if word in names or word not in _FILLERS]


def _without_asides(report: str, names: Collection[str]) -> str:
    """Drop the brackets that explain a whole claim, unless they hold a further claim."""

    def kept(match: re.Match[str]) -> str:
        before, inside = (_words(part, names) for part in match.groups())
        follows_claim = _KINDS.keys() & before and any(word in names for word in before)
        is_claim = _KINDS.keys() & inside and (inside[0] in names or _KINDS.keys() >= set(inside))
        return f"{match[1]} " if follows_claim and not is_claim else match[0]

    return _ASIDE.sub(kept, report)


def _meaning(words: list[str], names: Collection[str]) -> Iterator[_Word]:
    """One item's names and kinds. A name that only says where, as in "near the table", is left out."""
    padded, has_name = ["", "", *words, "", ""], False
    for at, word in enumerate(words, 2):
        earlier, before, _, after, later = padded[at - 2 : at + 3]
        if word in names:
            is_subject = not earlier if before == "to" else before == "of" and earlier in ("", *_KINDS)
            if is_subject or before not in _BEFORE_A_LANDMARK:
                has_name = True
                yield _Word(word, False)
        elif word in _KINDS:
            denied_before = before in _DENIALS and not (before in _NOTHING and earlier in _KINDS)
            denied_after = after in _NOTHING or (after in _DENIALS and not later)
            yield _Word(_UNCHANGED if denied_before or denied_after else _KINDS[word], True)
        elif word in _DENIALS and (has_name or word == _UNCHANGED):
            yield _Word(_UNCHANGED, True)


def _with_invented_name(item: list[_Word], words: list[str]) -> list[_Word]:
    """An item with a kind and no known name may be about something that the scene lacks."""
    others = [word for word in words if word not in _KINDS and word not in _DENIALS]
    if not item or not others or not all(word.is_kind for word in item):
        return item
    invented = _Word(" ".join(others), False)
    return [*item, invented] if words[0] in _KINDS else [invented, *item]


def read_changes(report: str, names: Collection[str]) -> list[tuple[str, str]]:
    """Read a report as (name, kind) pairs. Invented names are kept, and a missing kind is "unknown"."""
    claims: list[tuple[str, str]] = []
    heading: list[str] = []  # the kinds that come before their names, as in "moved: a, b; turned: c"
    waiting: list[str] = []  # the names that have no kind yet
    last: list[str] = []  # the names that a further kind is about, as in "a: moved, turned"
    for text in re.split(r"[,;\n]|\.\s", _without_asides(report, names)):
        words = _words(text, names)
        item = list(_meaning(words, names))
        if heading or not waiting:
            item = _with_invented_name(item, words)
        is_about_earlier = all(word.is_kind for word in item) and not heading and (waiting or last)
        kinds_lead = item and item[0].is_kind and not is_about_earlier
        for is_kind, run in groupby(item, lambda word: word.is_kind):
            said = [word.text for word in run]
            if is_kind and kinds_lead:
                claims += product(waiting, heading or ["unknown"])
                heading, waiting, last = said, [], []
            elif is_kind:
                heading, waiting, last = [], [], waiting or last
                claims += product(last, said)
            elif kinds_lead:
                claims += product(said, heading)
            else:
                waiting += said
    claims += product(waiting, heading or ["unknown"])
    return [claim for claim in dict.fromkeys(claims) if claim[1] != _UNCHANGED]
