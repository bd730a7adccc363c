"""A plug-in suite with a planted limit, whose `size` has a range that depends on its `task`."""

from typing import ClassVar, Literal

from pydantic import model_validator
from scipy.special import expit

from spatialkit import extend

SIZES = {"short": range(2, 14), "long": range(4, 61)}


class Options(extend.Settings):
    task: Literal["short", "long"] = extend.option("short", sweep=list(SIZES))
    size: int = extend.option(4, ge=1, le=100)

    @model_validator(mode="after")
    def _fair(self):
        if self.size not in SIZES[self.task]:
            raise ValueError(f"size: needs {SIZES[self.task][0]} to {SIZES[self.task][-1]}")
        return self


class Staircase(extend.Suite):
    name, options_type = "staircase", Options
    baselines: ClassVar = dict(extend.Suite.baselines)

    def setup(self, options, seed):
        return {"scene": [options.task, options.size, seed, extend.stream(seed, options.task).random()]}

    def play(self, header, journal):
        for part in "ab":
            text = " ".join(map(str, [part, *header.setup["scene"]]))
            yield extend.Request(part, "question", extend.Conversation(extend.Message("user", text)), "yes")

    def rows(self, episode):
        calls = episode.calls.values()
        return extend.Rows(
            {"floor": 0},
            answers=[
                {
                    "task": episode.header.options["task"],
                    "outcome": "answered",
                    "score": float("yes" in call.reply.text),
                }
                for call in calls
            ],
        )


def answer(question, limit=7.5):
    """Right half of the time at `limit`."""
    _, _, size, _, luck = question.split()
    return "yes" if float(luck) < expit(8 * (1 - int(size) / limit)) else "no"


def limited(messages):
    return answer(messages[-1]["content"])
