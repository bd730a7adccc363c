"""The eleven query cases: their true answers, and reading an answer out of a reply."""

import re

from spatialkit.core.episode import Json
from spatialkit.core.frames import HEADINGS, RELATIVE, relative_facing
from spatialkit.core.parsing import final_answer, read_heading, read_pairs, words
from spatialkit.envs.board.world import BOARD, State, tile_of

Answer = tuple[float, float] | str | int

# Each case's kind, what it asks about, and what that is relative to.
CASES: dict[str, tuple[str, str, str | None]] = {
    "board_location": ("location", BOARD, None),
    "particle_location": ("location", "particle", None),
    "board_orientation": ("orientation", BOARD, None),
    "particle_orientation": ("orientation", "particle", None),
    "particle_tile": ("tile", "particle", None),
    "particle_location_from_particle": ("relative_location", "particle", "particle"),
    "particle_location_from_board": ("relative_location", "particle", BOARD),
    "board_location_from_particle": ("relative_location", BOARD, "particle"),
    "particle_orientation_from_particle": ("relative_orientation", "particle", "particle"),
    "particle_orientation_from_board": ("relative_orientation", "particle", BOARD),
    "board_orientation_from_particle": ("relative_orientation", BOARD, "particle"),
}
CHOICES = {"orientation": HEADINGS, "relative_orientation": RELATIVE}

_CASE_BY_SHAPE = {shape: case for case, shape in CASES.items()}
_SYNONYMS = {
    "orientation": {heading + end: heading for heading in HEADINGS for end in ("", "ward", "wards")},
    "relative_orientation": {
        **{side + end: side for side in ("left", "right") for end in ("", "ward", "wards")},
        **dict.fromkeys(("forward", "forwards", "front", "ahead"), "forward"),
        **dict.fromkeys(("backward", "backwards", "back", "behind"), "backward"),
    },
}
_NUMBER = r"[-+]?\d{1,9}(?:\.\d{1,20})?"
_LONE_NUMBER = re.compile(rf"(?<![\w.])({_NUMBER})(?:st|nd|rd|th)?(?!\w|\.\d)")
_HALVES = re.compile(r"\\[dt]?frac\{(-?\d{1,9})\}\{2\}|(?<![\w.])(?<!\d )(\d{1,9})/2(?![\d.])")
_NAMED = [
    re.compile(rf"\b(?:{names})[\"']? ?[=:] ?({_NUMBER})(?!\w|\.\d)", re.I)
    for names in ("x|right", "y|forward")
]


def case_of(query: Json) -> str:
    of, other = (
        name if name in (BOARD, None) else "particle" for name in (query["of"], query.get("relative_to"))
    )
    return _CASE_BY_SHAPE[query["kind"], str(of), other]


def answer_to(query: Json, state: State, size: int) -> Answer:
    kind, pose = query["kind"], state[query["of"]]
    if kind == "location":
        return pose.x, pose.y
    if kind == "orientation":
        return pose.facing
    if kind == "tile":
        return tile_of(state, query["of"], size)
    viewer = state[query["relative_to"]]
    return viewer.sees(pose) if kind == "relative_location" else relative_facing(pose.facing, viewer.facing)


def spell(answer: Answer) -> str:
    """One spelling for each answer, so that equal text means an equal answer."""
    if isinstance(answer, tuple):
        x, y = (repr(number + 0.0).removesuffix(".0") for number in answer)  # adding 0.0 clears -0.0
        return f"({x}, {y})"
    return str(answer)


def _stated(text: str, kind: str) -> set[Answer]:
    """Every answer of this kind that a text states."""
    if kind in CHOICES:
        said = words(text)
        if kind == "orientation" and (heading := read_heading(text)):
            return {heading}
        return {_SYNONYMS[kind][word] for word in said if word in _SYNONYMS[kind]}
    if kind == "tile":
        numbers = map(float, _LONE_NUMBER.findall(text))
        return {int(number) if number.is_integer() else str(number) for number in numbers}
    text = _HALVES.sub(lambda match: str(int(match[1] or match[2]) / 2), text)
    text = re.sub(r"(?<=[(\[,]) ?- (?=\d)", "-", text)
    xs, ys = (pattern.findall(text) for pattern in _NAMED)
    named = [(float(xs[0]), float(ys[0]))] if len(xs) == len(ys) == 1 else []
    return {*read_pairs(text), *named}


def read_answer(reply: str, kind: str) -> str | None:
    """The one answer that a reply gives, as `spell` writes it; None if it gives none or several."""
    text = final_answer(reply)
    stated = _stated(text, kind)
    if len(stated) > 1:
        # A bare answer stands, even if a paragraph of explanation follows it.
        first = re.split(r"\n\s*\n", text, maxsplit=1)[0]
        bare = len(words(first)) == 1 if kind in CHOICES else not any(map(str.isalpha, first))
        stated = _stated(first, kind) if bare else stated
    return spell(stated.pop()) if len(stated) == 1 else None
