"""Reading the changes that an agent reports at the end of the revision phase."""

import re
from collections.abc import Collection

from spatialkit.core.parsing import words_and_names

_KINDS = {
    **dict.fromkeys(("position", "pos", "moved", "move", "location"), "position"),
    **dict.fromkeys(("orientation", "ori", "rotated", "rotation", "facing", "turned"), "orientation"),
}
_FILLERS = {"changes", "change", "changed", "name", "type", "the", "and", "or", "also", "was", "none", "no"}


def read_changes(report: str, names: Collection[str]) -> list[tuple[str, str]]:
    """(name, kind) pairs. A name that the scene lacks is kept, and a name with no kind gets "unknown"."""
    items = [words_and_names(item, names) for item in re.split(r"[,;\n]", report)]
    said = [word for item in items for word in item if word in names or word not in _FILLERS]
    if said and said[0] in _KINDS:  # "moved: a, b; turned: c" is the usual form, backwards
        items = [item[::-1] for item in reversed(items)]
    changes: list[tuple[str, str]] = []
    group: list[str] = []  # the names that the next kind is about
    waiting = False
    for item in items:
        others = [word for word in item if word not in _KINDS and word not in _FILLERS]
        if others and not waiting and not any(word in names for word in item) and _KINDS.keys() & item:
            group = [" ".join(others)]
        for word in item:
            if word in names:
                group, waiting = [*group, word] if waiting else [word], True
            elif word in _KINDS:
                changes += [(name, _KINDS[word]) for name in group]
                waiting = False
    return list(dict.fromkeys(changes + [(name, "unknown") for name in group if waiting]))
