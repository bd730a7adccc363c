"""An episode as the JSON that the page in the folder `web` draws."""

import base64
from collections import defaultdict
from collections.abc import Sequence

from spatialkit.core.drawing import Area, Drawing, Mark, Point
from spatialkit.core.episode import Episode, Json
from spatialkit.viz.episodes import frames_of, tags_of
from spatialkit.viz.viewport import framed, glyph_size

_WORDS = ("title", "said", "reasoning", "shown", "believed")


def data_address(content: bytes, kind: str = "png") -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def svg_path(points: Sequence[Point], closed: bool) -> str:
    return "M" + "L".join(f"{x:.10g} {y:.10g}" for x, y in points) + "Z" * closed if points else ""


def _drawing(drawing: Drawing) -> Json:
    shapes, extent = framed(drawing)
    marks, errors = [], []
    paths: dict[tuple[str, str], list[str]] = defaultdict(list)
    for shape in shapes:
        if isinstance(shape, Mark):
            marks.append((shape.role, shape.name, shape.facing, shape.labelled, *shape.at))
        elif isinstance(shape, Area):
            paths[shape.role, shape.name].append(svg_path(shape.corners, closed=True))
        elif shape.role == "error":
            errors.append((shape.points[0], shape.points[-1]))
        else:
            paths[shape.role, ""].append(svg_path(shape.points, closed=False))
    return {
        "extent": extent,
        "glyph": glyph_size(extent, len({mark[1] for mark in marks})),
        "roles": sorted({shape.role for shape in shapes}),
        "paths": [(role, name, "".join(parts)) for (role, name), parts in paths.items()],
        "errors": errors,
        "marks": marks,
    }


class Replay:
    """One episode's frames as JSON for the page."""

    def __init__(self, episode: Episode) -> None:
        self.episode, self.frames = episode, frames_of(episode)
        self.images = {image.digest: image for frame in self.frames for image in frame.images}
        self._drawn = [frame.draw for frame in self.frames if frame.draw]

    def outline(self, answers: list[Json]) -> Json:
        """All that does not change from turn to turn."""
        frames = self.frames
        curves = defaultdict(list)
        for turn, frame in enumerate(frames):
            for name, score in frame.scores.items():
                curves[name].append((turn, score))
        # The legend is filled from a few frames at once, so that it seldom grows during a replay.
        samples = self._drawn[:: max(1, len(self._drawn) // 4)] + self._drawn[-2:]
        return {
            "length": len(frames),
            "tags": tags_of(self.episode.header),
            "error": self.episode.error,
            "roles": sorted({shape.role for draw in samples for shape in draw().shapes}),
            "parts": [part for part in (*_WORDS, "images") if any(getattr(frame, part) for frame in frames)],
            "wrong": [turn for turn, frame in enumerate(frames) if frame.went_wrong],
            "curves": curves,
            "answers": answers,
        }

    def frame(self, turn: int) -> Json:
        frame = self.frames[turn]
        return {
            **{part: getattr(frame, part) for part in _WORDS},
            "images": [image.digest for image in frame.images],
            "went_wrong": frame.went_wrong,
            "drawing": _drawing(frame.draw()) if frame.draw else None,
        }
