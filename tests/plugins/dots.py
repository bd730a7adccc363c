"""A vision suite that uses every part of the contract, and imports only `spatialkit.extend`."""

from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np

from spatialkit import extend


class Options(extend.LevelledSettings):
    colour: Literal["red", "blue"] = extend.option("red", sweep=["red", "blue"])
    size: int = extend.dial(3, 6, 12, ge=1, le=16, sets="n_cells")
    views: int = extend.dial(1, 1, 3, ge=1)


class Guess(extend.Baseline):
    def reply(self, request, seed, repeat):
        return "1"


def credit(header, reply):
    count = extend.read_answer(reply.readable, extend.read_numbers)
    return extend.Credit(float(count == len(header.setup["scene"])), info={"count": count})


class Training(extend.Training):
    def credit(self, header, request, reply):
        return credit(header, reply)

    def export(self, header, request):
        return {"answer": request.context}


class Buttons(extend.HumanInput):
    def controls(self, request):
        return [extend.Control(str(count), str(count), final=True, whole=True) for count in range(17)]


def dots_by_colour(selection):
    return extend.bar_chart(extend.labelled_means(selection, "dots", by=["colour"]), "Score", panel="colour")


def dots_against_size(selection):
    return extend.line_chart(
        extend.labelled_means(selection, "dots", by=["size"]), "size", ("Cells", "Score")
    )


class Dots(extend.Suite):
    name, options_type, training, human_input = "dots", Options, Training(), Buttons()
    baselines: ClassVar = {**extend.Suite.baselines, "guess": Guess}

    def setup(self, options, seed):
        lit = extend.stream(seed, "dots").random(options.size) < 0.4
        return {"scene": np.flatnonzero(lit).tolist()}

    def play(self, header, journal):
        pixels = np.zeros((8, 32, 3), np.uint8)
        pixels[4, [2 * x for x in header.setup["scene"]], 0 if header.options["colour"] == "red" else 2] = 255
        images = (extend.Image.from_pixels(pixels),) * header.options["views"]
        asked = extend.Conversation(extend.Message("user", "How many dots are there?", images))
        yield extend.Request("count", "question", asked, len(header.setup["scene"]), wait=False)

    def rows(self, episode):
        answers = []
        for call in episode.calls.values():
            earned = credit(episode.header, call.reply)
            outcome = call.reply.outcome(earned.info["count"] is not None)
            answers.append({"task": "count", "outcome": outcome, "score": earned.score})
        size = episode.header.options["size"]
        return extend.Rows({"n_cells": size, "floor": 1 / (size + 1)}, answers=answers)

    def frames(self, episode):
        floor = extend.Area("floor", extend.rectangle(-0.5, -0.5, episode.header.options["size"] - 0.5, 0.5))
        marks = [extend.Mark("truth", (x, 0), f"dot {x}") for x in episode.header.setup["scene"]]
        return [
            replace(frame, draw=lambda: extend.Drawing((floor, *marks))) for frame in super().frames(episode)
        ]

    def figures(self):
        return extend.Figures([dots_by_colour, dots_against_size])
