"""The viewer's frames, from the record alone."""

from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import groupby

from spatialkit.extend import Area, Drawing, Episode, Frame, Line, Mark, Reading, rectangle
from spatialkit.suites.board.parsing import read_answer
from spatialkit.suites.board.probe import Belief
from spatialkit.suites.board.prompts import briefing, question, with_sightings
from spatialkit.suites.board.scoring import QUESTION, TRACK, Step, label_of, probe_key, steps_of
from spatialkit.suites.board.world import BOARD, Pose, Sizes, sizes_of

MAX_GRID = 50  # finer grids would be a grey wash
TRAIL = 200  # actions over which the board's path is drawn

Extent = tuple[float, float, float, float]


def _edges(centre: Pose, size: int) -> Extent:
    return centre.x - size / 2, centre.y - size / 2, centre.x + size / 2, centre.y + size / 2


@lru_cache(64)  # most actions leave the board where it is
def _grid(left: float, bottom: float, size: int) -> Line:
    """The tiles' edges as one line that winds up and down and then across, which is quick to draw."""
    ends = [(index, end) for index in range(size + 1) for end in ((size, 0) if index % 2 else (0, size))]
    upright = [(left + x, bottom + y) for x, y in reversed(ends)]
    return Line("grid", (*upright, *((left + x, bottom + y) for y, x in ends)))


def _draw(step: Step, sizes: Sizes, path: list[tuple[float, float]], extent: Extent) -> Drawing:
    size = sizes[BOARD]
    left, bottom, right, top = _edges(step.state[BOARD], size)
    shapes: list[Area | Line | Mark] = [Area("floor", rectangle(left, bottom, right, top))]
    if size <= MAX_GRID:
        shapes.append(_grid(left, bottom, size))
    trail = groupby(path[max(0, step.turn - TRAIL) : step.turn + 1])
    shapes.append(Line("path", tuple(point for point, _ in trail)))
    for name, pose in step.state.items():
        at, belief, label = (pose.x, pose.y), step.beliefs.get(name, Belief()), label_of(name, pose)
        if name in sizes and name != BOARD:
            shapes.append(Area("platform", rectangle(*_edges(pose, sizes[name])), label))
        shapes.append(
            Mark("missing" if step.probe and not belief.position else "truth", at, label, pose.facing)
        )
        if belief.position:
            shapes.append(Mark("belief", belief.position, label, belief.facing, labelled=False))
            if belief.position != at:
                shapes.append(Line("error", (belief.position, at)))
    return Drawing(tuple(shapes), extent)


def _in_words(poses: dict[str, Belief], flips: bool) -> str:
    lines = []
    for name, pose in poses.items():
        position = "({:.10g}, {:.10g})".format(*pose.position) if pose.position else "no position"
        flipped = {True: "flipped", False: "not flipped", None: None}[pose.flipped] if flips else None
        lines.append(f"{name}: {', '.join(filter(None, [position, pose.facing, flipped]))}")
    return "\n".join(lines)


def _readings(episode: Episode, step: Step, is_last: bool) -> Iterator[Reading]:
    setup = episode.header.setup
    if is_last and (call := episode.calls.get(QUESTION)):
        answer = read_answer(call.reply.readable, setup["scene"]["query"]["kind"])
        yield Reading(QUESTION, "Answer", answer, setup["truth"])
    if step.probe:
        truth = {
            name: Belief((pose.x, pose.y), pose.facing, pose.flipped) for name, pose in step.state.items()
        }
        understood = _in_words(step.beliefs, step.flips) or None
        yield Reading(probe_key(step.turn), "Probe", understood, _in_words(truth, step.flips))


def frames(episode: Episode) -> list[Frame]:
    """One frame an action. The last also holds the question and its answer."""
    problem, steps = episode.header.setup["scene"], list(steps_of(episode))
    sizes, actions = sizes_of(problem), with_sightings(problem)
    images = episode.facts[TRACK].images if TRACK in episode.facts else ()
    path = [(step.state[BOARD].x, step.state[BOARD].y) for step in steps]
    edges = (_edges(step.state[name], size) for step in steps for name, size in sizes.items())
    lefts, bottoms, rights, tops = zip(*edges, strict=True)
    extent = min(lefts), min(bottoms), max(rights), max(tops)
    result, wrong = [], set[tuple[str, str]]()
    for step in steps:
        turn, judged = step.turn, step.judged()
        shown = actions[turn - 1] if turn else briefing(problem, bool(images))
        answer = episode.calls.get(QUESTION) if turn == len(actions) else None
        # What a probe leaves out, or says unreadably, neither goes wrong nor comes right.
        new = step.contradictions() - wrong
        wrong = {(name, part) for name, part in wrong | new if not judged.get(name, {}).get(f"{part}_ok")}
        result.append(
            Frame(
                title=f"Action {turn} of {len(actions)}" if turn else "Start",
                said=answer.reply.text if answer else "",
                reasoning=answer.reply.reasoning if answer else "",
                shown=f"{shown}\n\n{question(problem)}" if turn == len(actions) else shown,
                images=() if turn else images,
                believed=step.probe.text if step.probe else "",
                draw=partial(_draw, step, sizes, path, extent),
                scores={
                    part: sum(row[f"{part}_ok"] for row in judged.values()) / len(judged)
                    for part in ("position", "facing")
                    if judged
                },
                went_wrong=tuple(f"{name} ({part})" for name, part in sorted(new)),
                readings=tuple(_readings(episode, step, turn == len(actions))),
            )
        )
    return result
