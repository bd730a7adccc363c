"""An episode as the JSON that the page in the folder `web` draws."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache

from spatialkit.core.episode import Episode, Json
from spatialkit.core.messages import Image
from spatialkit.core.replay import Area, Drawing, Mark, Point
from spatialkit.viz.episodes import frames_of, tags_of
from spatialkit.viz.viewport import framed, glyph_size
from spatialkit.viz.widgets.calls import Calls

WORDS = ("title", "said", "reasoning", "shown", "believed", "remark")


@lru_cache(1024)  # most shapes recur from frame to frame
def svg_path(points: tuple[Point, ...], closed: bool) -> str:
    path = "L".join(f"{x:.10g} {y:.10g}" for x, y in points)
    return f"M{path}{'Z' if closed else ''}" if points else ""


def _drawing(drawing: Drawing) -> Json:
    shapes, extent = framed(drawing)
    marks, errors = [], []
    unframed = (shape for shape in drawing.shapes if isinstance(shape, Mark))
    paths: dict[tuple[str, str], list[str]] = defaultdict(list)
    for shape in shapes:
        if isinstance(shape, Mark):
            mark = next(unframed)  # one that is off the plan is drawn elsewhere, with a longer label
            label = shape.name if shape.labelled else ""
            marks.append((mark.role, mark.name, mark.facing, label, mark.at, shape.at))
        elif isinstance(shape, Area):
            paths[shape.role, shape.name].append(svg_path(tuple(shape.corners), closed=True))
        elif shape.role == "error":
            errors.append((shape.points[0], shape.points[-1]))
        else:
            paths[shape.role, ""].append(svg_path(tuple(shape.points), closed=False))
    return {
        "extent": extent,
        "glyph": glyph_size(extent, len({mark[1] for mark in marks})),
        "roles": sorted({shape.role for shape in shapes}),
        "paths": [(role, name, "".join(parts)) for (role, name), parts in paths.items()],
        "errors": errors,
        "marks": marks,
    }


def _curves(by_turn: Iterable[Mapping[str, float | None]]) -> dict[str, list[tuple[int, float]]]:
    curves = defaultdict(list)
    for turn, values in enumerate(by_turn):
        for name, value in values.items():
            if value is not None and math.isfinite(value):
                curves[name].append((turn, value))
    return curves


class Replay:
    """One episode's frames as JSON for the page."""

    def __init__(self, episode: Episode) -> None:
        self.episode, self.frames = episode, frames_of(episode)
        self.calls = Calls(episode, self.frames)
        self._drawn = [frame.draw for frame in self.frames if frame.draw]

    @cached_property
    def images(self) -> dict[str, Image]:
        shown = (image for frame in self.frames for image in frame.images)
        return {image.digest: image for image in (*self.calls.images(), *shown)}

    def outline(self, scoring: Json) -> Json:
        """All that does not change from turn to turn. `scoring` is from `listing.scorings`."""
        frames = self.frames
        # The legend is filled from a few frames at once, so that it seldom grows during a replay.
        samples = self._drawn[:: max(1, len(self._drawn) // 4)] + self._drawn[-2:]
        return {
            "length": len(frames),
            "tags": tags_of(self.episode.header),
            "error": self.episode.error,
            "roles": sorted({shape.role for draw in samples for shape in draw().shapes}),
            "pictured": any(frame.images for frame in frames),
            "wrong": [turn for turn, frame in enumerate(frames) if frame.went_wrong],
            "curves": _curves(frame.scores for frame in frames),
            "measures": _curves(frame.measures for frame in frames),
            "tolerances": frames[-1].tolerances if frames else {},
            "calls": self.calls.listed(),
            **scoring,
            "answers": self.calls.with_keys(scoring["answers"]),
        }

    def frame(self, turn: int) -> Json:
        frame = self.frames[turn]
        return {
            **{part: getattr(frame, part) for part in WORDS},
            "images": [image.digest for image in frame.images],
            "went_wrong": frame.went_wrong,
            **self.calls.of_frame(frame),
            "drawing": _drawing(frame.draw()) if frame.draw else None,
        }
