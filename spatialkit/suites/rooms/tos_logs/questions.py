"""One of the authors' logged questions as one of ours, rebuilt from its text and its stored truth."""

import re
from collections.abc import Callable
from typing import Any

from spatialkit.core.episode import Json
from spatialkit.core.headings import HEADINGS
from spatialkit.suites.rooms.questions.belief_map import BeliefMap
from spatialkit.suites.rooms.questions.catalogue import question_type
from spatialkit.suites.rooms.questions.names import read_names
from spatialkit.suites.rooms.world.scene import AGENT
from spatialkit.suites.rooms.world.sight import DIRECTIONS, DISTANCES, Sighting

_LABELS = rf"({'|'.join(DIRECTIONS)}), ({'|'.join(DISTANCES)})"


def _found(pattern: str, text: str) -> tuple[str, ...]:
    if not (match := re.search(pattern, text)):
        raise ValueError(pattern)
    return match.groups()


def _origin(text: str, truth: BeliefMap) -> str:
    return next(iter(read_names(_found(r"(?m)^(.*)origin", text)[0], truth)), AGENT)


def _heading(text: str) -> str:
    return _found(rf"move to .*face ({'|'.join(HEADINGS)})", text)[0]


def _clue(stored: Json) -> list[Json]:
    clue = []
    for seen in stored["final_observation"]:
        kind, word, *_ = (seen.get("orientation") or "neither neither").split()
        facing, wall = (word if kind == wanted else None for wanted in ("facing", "on"))
        clue.append(Sighting(seen["name"], seen["direction"], seen["distance"], facing, wall).to_dict())
    return clue


def _steps(text: str) -> list[Json]:
    steps: list[Json] = []
    for line in re.findall(r"(?m)^\d+\. (.*)", text):
        if angle := re.fullmatch(r"Rotate\((-?\d+)\)", line):
            steps.append({"rotate": int(angle[1])})
            continue
        step: Json = dict(zip(("direction", "distance"), _found(_LABELS, line), strict=True))
        if line.startswith("Among"):  # it does not say among how many
            rank = re.search(r"(\d+)\w\w from left|(rightmost)", line)
            step |= {"among": None, "from_left": int(rank[1] or 99) if rank else 1}
        steps.append(step)
    return steps


def _route(plan: list[list[Any]]) -> str:
    return ", ".join(f"{'Rotate' if verb == 'rotate' else 'JumpTo'}({argument})" for verb, argument in plan)


def _parts(task: str, text: str, stored: Any, truth: BeliefMap) -> tuple[Json, str]:
    """The question's data and its true answer."""
    text = text.partition("Answer format")[0]
    names = read_names(text, truth)
    readers: dict[str, Callable[[], tuple[Json, str]]] = {
        "direction": lambda: ({"names": names}, stored),
        "persp.take": lambda: ({"names": names[::-1]}, stored),
        "perc.dec": lambda: ({"clue": _clue(stored)}, stored["answer"]),
        "act2view": lambda: ({"steps": _steps(text), "names": names}, stored),
        "view2act": lambda: ({"clue": _clue(stored)}, _route(stored["minimal_plan"])),
        "alloc.map": lambda: ({"names": names}, "; ".join(f"({x}, {y})" for x, y in stored)),
        "ment.rot": lambda: (
            {"names": names, "clockwise": "counterclockwise" not in text},
            ", ".join(stored),
        ),
        "loc2view": lambda: (
            {
                "origin": _origin(text, truth),
                "position": list(map(int, _found(r"move to \((-?\d+), (-?\d+)\)", text))),
                "heading": _heading(text),
                "names": names[-1:],
            },
            stored,
        ),
        "view2loc": lambda: (
            {"origin": _origin(text, truth), "heading": _heading(text), "clue": _clue(stored)},
            "({}, {})".format(*stored["coord"]),
        ),
    }
    return readers[task]()


def rebuild(name: str, text: str, stored: Any, truth: BeliefMap) -> Json | None:
    """Rebuild a logged question. Return None unless it then has the stored answer in this scene."""
    task = question_type(name)
    try:
        question, answer = _parts(name, text, stored, truth)
        right, solution = task.read(question, answer, truth), task.solution(question, truth)
    except (ValueError, LookupError, TypeError, AttributeError):  # another wording, or an abridged log
        return None
    if solution is None or solution.misfit:
        return None
    if name == "view2act" and not (right and task.score(question, right, right, truth)):
        right = solution.answers[0]  # a stored route may call a door "initial_pos", which nothing is
    if right is None:
        return None
    holds = task.score(question, right, right, truth) == 1 if task.open_ended else right in solution.answers
    return {"task": name, **question, "truth": task.write(right)} if holds else None
