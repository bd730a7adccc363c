"""Agents whose limits are known, played by the real chooser without a sweep around it."""

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

import spatialkit as sk
from spatialkit.core.registry import get_suite
from spatialkit.sweep.adapt import Result, next_values, round_slices
from spatialkit.sweep.experiment import adaptable_values

RANGES = {
    "six": tuple(range(6)),
    "twelve": tuple(range(3, 15)),
    "wide": adaptable_values(get_suite("board"), {}, "actions"),
}
# The scaled score, by how many widths a value lies below the limit. Each passes one half at 0.
SHAPES = {
    "logistic": expit,
    "normal": lambda z: ndtr(z / 1.6),
    "gumbel": lambda z: 0.5 ** np.exp(np.clip(-0.72 * z, -50, 50)),
    "straight": lambda z: np.clip(0.5 + z / 6, 0, 1),
    "sudden": lambda z: 1.0 * (z > 0),
    "lapses": lambda z: 0.87 * expit(z + np.log(0.5 / 0.37)),
}
KINDS = [*SHAPES, "decay", "varying floor", "partial credit"]


class Planted:
    """An agent with a random limit and slope. `play` gives a score, a floor and a ceiling for each value."""

    def __init__(self, kind, values, rng):
        self.kind, self.values, self.rng = kind, values, rng
        if values[-1] > 100:
            self.limit = np.exp(rng.uniform(np.log(8), np.log(1500)))
            self.width = self.limit * rng.uniform(0.1, 0.3)
        else:
            self.limit = rng.uniform(values[0] + 0.6, values[-1] - 0.6)
            self.width = (values[-1] - values[0]) * rng.uniform(0.04, 0.1)

    def play(self, values):
        x = np.array(values, float)
        scaled = SHAPES.get(self.kind, expit)((self.limit - x) / self.width)
        floor, ceiling = np.full(len(x), 0.1), np.ones(len(x))
        if self.kind == "decay":  # each step is a chance to slip
            scaled = 0.5 ** (x / self.limit)
        if self.kind == "varying floor":
            floor = 1 / (2 + x - self.values[0])
        if self.kind == "partial credit":  # as in rooms: 27 questions, and each scene has its own ceiling
            scaled = 0.15 + 0.7 * expit((self.limit - x) / self.width / 1.5)
            floor, ceiling = floor + 0.1, self.rng.uniform(0.7, 1, len(x))
            mean = floor + (ceiling - floor) * scaled
            return self.rng.binomial(27, self.rng.beta(20 * mean, 20 * (1 - mean))) / 27, floor, ceiling
        return self.rng.binomial(1, floor + (ceiling - floor) * scaled), floor, ceiling

    def error(self, point):
        """In steps, or as a log ratio on a wide range. A point beyond the range counts as at its end."""
        point = np.clip(point, self.values[0], self.values[-1])
        return np.log(max(point, 1) / self.limit) if self.values[-1] > 100 else point - self.limit


def adaptively(agent, episodes):
    results = []
    for part in round_slices(episodes):
        values = next_values(results, agent.values, len(range(episodes)[part]))
        results += map(Result, values, *agent.play(values))
    return results


def evenly(agent, episodes):
    places = (np.arange(episodes) + agent.rng.random()) * len(agent.values) / episodes
    values = [agent.values[int(place)] for place in places]
    return list(map(Result, values, *agent.play(values)))


def found(results, by_curve=True):
    """The point and its interval, from `sk.breaking_point`."""
    table = pd.DataFrame(results).assign(scene_id=range(len(results)), agent="planted")
    row = sk.breaking_point(table.assign(adapted="value") if by_curve else table, "value").iloc[0]
    return row["point"], row["low"], row["high"]
