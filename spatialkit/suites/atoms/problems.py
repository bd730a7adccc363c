"""From a seed to a problem, its prompt, and the little of it that a record keeps."""

import hashlib
import json
from functools import lru_cache

from spatialkit.extend import ANSWER_LABEL, Json, stream
from spatialkit.suites.atoms.task import Scene, marks_in_picture
from spatialkit.suites.atoms.tasks import TASKS

_FORMAT = (
    f'There is at least one. End your reply with "{ANSWER_LABEL}" and then all of their numbers, separated '
    "by commas."
)


@lru_cache(maxsize=64)  # an episode needs it for its header, and again for its picture or text
def problem(task: str, size: int, seed: int) -> Scene:
    """Return the whole problem of a seed. It is the same with a picture and in words."""
    scene: Scene = TASKS[task].build(stream(seed, task, size), size)
    return scene


def summary(task: str, size: int, seed: int) -> Json:
    """Return what scoring and the viewers need. The digest tells one problem from another."""
    scene = problem(task, size, seed)
    return {
        "digest": hashlib.sha256(json.dumps(scene).encode()).hexdigest()[:16],
        "marks": marks_in_picture(scene),
        "answer": scene["answer"],
    }


def labels_of(summary: Json) -> set[int]:
    """Return the numbers that a problem shows."""
    return {label for label, *_ in summary["marks"]}


def prompt(task: str, size: int, seed: int, world: str) -> str:
    """Return all the text that an agent is shown."""
    about = TASKS[task]
    opening = about.in_words(problem(task, size, seed)) if world == "text" else about.legend
    return f"{opening}\n\n{about.question}\n\n{_FORMAT}"
