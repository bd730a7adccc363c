"""A grid posterior over an agent's limit, as in QUEST+ (Watson, 2017).

The score, scaled from 0 at the floor to 1 at the ceiling, falls along a logistic curve that passes one half
at the limit. `adapt` asks the posterior what to play next, and `breaking_point` asks it where the limit is.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from spatialkit.metrics.intervals import TAIL, Floats, t_quantile

# A floor this near to 1 is ignored, as the problem is trivial. With a ceiling this near to it, all is lost.
LEAST_GAP = 0.05
_KNEE = 4  # the curve's axis is linear below this value, and logarithmic above it
_CELLS = 150  # of limits, over the range and a quarter of it on either side
_WIDTHS = np.geomspace(1 / 500, 1.5, 12)  # of the curve, as shares of the range
# The scaled score on the easiest and on the hardest problems, and the prior weight of that pair.
_TOPS, _BOTTOMS, _WEIGHTS = np.array(
    [(1, 0, 8), (0.94, 0, 4), (0.8, 0, 1), (1, -0.2, 2), (1, 0.15, 2), (0.8, 0.15, 1)]
).T
_SURPRISE = 0.005  # no curve rules a result out


def _position(values: ArrayLike) -> Floats:
    return np.asarray(np.arcsinh(np.asarray(values, float) / _KNEE))


def _filled(bounds: Floats, values: Floats, default: float) -> Floats:
    """Floors or ceilings, where a missing one is like those at the nearest values."""
    if not len(known := np.flatnonzero(~np.isnan(bounds))):
        return np.full(len(bounds), default)
    known = known[np.argsort(values[known], kind="stable")]
    return np.where(np.isnan(bounds), np.interp(values, values[known], bounds[known]), bounds)


class LimitPosterior:
    """What an agent's results say about its limit, which is sought in and around `span`.

    Each of `results` has an episode's value of the option, score, floor and ceiling. The last two may be NaN.
    """

    def __init__(self, results: Floats | Sequence[Sequence[float | None]], span: tuple[float, float]) -> None:
        values, scores, floors, ceilings = np.array(results, float).reshape(-1, 4).T
        self._played, which, counts = np.unique(values, return_inverse=True, return_counts=True)
        floors, ceilings = (
            np.bincount(which, _filled(each, values, default)) / counts
            for each, default in ((floors, 0), (ceilings, 1))
        )
        floors = np.where(floors > 1 - LEAST_GAP, 0, floors)
        is_lost = ceilings - floors < LEAST_GAP
        self._floors, self._ceilings = np.where(is_lost, 0, floors), np.where(is_lost, 1, ceilings)
        scores = np.where(is_lost[which], 0, np.clip(scores, 0, 1))

        self._degrees = max(len(scores) - 2, 1)
        low, high = _position(span)
        self._length = high - low or 1.0
        self._edges = np.linspace(low - self._length / 4, high + self._length / 4, _CELLS + 1)
        self._limits = (self._edges[1:] + self._edges[:-1]) / 2

        means, won = self._mean_scores(self._played), np.bincount(which, scores)
        fit = np.log(means) @ won + np.log1p(-means) @ (counts - won)
        # Partial credit varies less than 0s and 1s do, and so tells more: this is a quasi-likelihood.
        # The dispersion is estimated from the best curve's residuals, and that of one more fair coin.
        best = means[np.unravel_index(fit.argmax(), fit.shape)]
        fit *= 1 + (scores * (1 - scores)).sum() / (((scores - best[which]) ** 2).sum() + 0.25)
        self._likelihood = np.exp(fit - fit.max())
        self._mass = self._likelihood * _WEIGHTS / (self._likelihood * _WEIGHTS).sum()

    def _mean_scores(self, values: Floats) -> Floats:
        """The score that each curve expects. The axes are the limit, the width, the ends and the value."""
        distances = (self._limits[:, None] - _position(values)) / self._length
        heights = np.tanh(distances[:, None, None] / _WIDTHS[:, None, None] / 2)
        scaled = 0.5 + heights * np.where(heights > 0, _TOPS[:, None] - 0.5, 0.5 - _BOTTOMS[:, None])
        if len(self._played):
            floors, ceilings = (np.interp(values, self._played, y) for y in (self._floors, self._ceilings))
            scaled = floors + (ceilings - floors) * scaled
        return np.asarray(np.clip(scaled, _SURPRISE, 1 - _SURPRISE))

    def expected_scores(self, values: Floats) -> Floats:
        """The posterior mean of the score at each value."""
        return np.asarray(np.tensordot(self._mass, self._mean_scores(values), 3))

    def quantiles(self, shares: Sequence[float]) -> Floats:
        """The values below which the limit lies with these probabilities."""
        cumulative = np.r_[0, self._mass.sum(axis=(1, 2)).cumsum()]
        return np.asarray(_KNEE * np.sinh(np.interp(shares, cumulative, self._edges)))

    def interval(self) -> tuple[float, float]:
        """The central 95% of the posterior, widened to hold the profile t interval.

        The second does not rest on the prior, so it holds for a very sudden or a very slow fall too.
        """
        cells = np.flatnonzero(
            self._likelihood.max(axis=(1, 2)) >= np.exp(-(t_quantile(self._degrees) ** 2) / 2)
        )
        ends = np.r_[self.quantiles([TAIL, 1 - TAIL]), _KNEE * np.sinh(self._edges[np.r_[cells, cells + 1]])]
        return float(ends.min()), float(ends.max())

    def most_telling(self, values: Sequence[int], count: int) -> list[int]:
        """The `count` values to play together that leave the least expected variance in the limit.

        Each is chosen in turn, over every way in which those before it could be passed or failed.
        """
        passes = self._mean_scores(np.array(values)).reshape(-1, len(values))
        limits = np.broadcast_to(self._limits[:, None, None], self._mass.shape).ravel()
        branches, chosen = self._mass.reshape(1, -1), []
        for _ in range(count):
            # einsum stays on one core, where the threads of `@` stall badly on a busy machine.
            both = np.stack([branches, branches * limits])
            passed = np.einsum("sbc,cv->sbv", both, passes)
            failed = both.sum(axis=2, keepdims=True) - passed
            explained = sum(moment**2 / mass for mass, moment in (passed, failed))
            best = int(np.sum(explained, axis=0).argmax())
            chosen.append(values[best])
            branches = np.concatenate([branches * passes[:, best], branches * (1 - passes[:, best])])
        return chosen


def limit_with_interval(results: Floats) -> tuple[float, float, float]:
    """The posterior's median and interval. Each is infinite if it lies beyond the values that were played.

    A result with no score counts as a failure for the low end, and as a success for the high end. The median
    is missing if it is only by such results that the limit could lie among the values.
    """
    least, most = span = results[:, 0].min(), results[:, 0].max()
    is_open = np.isnan(results[:, 1])
    posteriors = [LimitPosterior(results[~is_open], span)]
    if is_open.any():
        is_open_score = is_open[:, None] & [0, 1, 0, 0]
        posteriors += [LimitPosterior(np.where(is_open_score, score, results), span) for score in (0, 1)]
    medians = [float(each.quantiles([0.5])[0]) for each in posteriors]
    ends = [end for each in posteriors for end in each.interval()]
    point, low, high = (
        math.inf if value > most else -math.inf if value < least else value
        for value in (medians[0], min(ends), max(ends))
    )
    is_hidden = medians[0] > results[~is_open, 0].max() and min(medians) <= most and is_open.any()
    return math.nan if is_hidden else point, min(low, most), max(high, least)
