"""The least and the most that a column can hold. This decides which kind of interval its mean gets."""

import math
from collections.abc import Mapping
from fnmatch import fnmatchcase

Range = tuple[float, float]

SHARE: Range = (0.0, 1.0)
SIGNED: Range = (-1.0, 1.0)
AMOUNT: Range = (0.0, math.inf)
UNBOUNDED: Range = (-math.inf, math.inf)

_OF_EVERY_SUITE = {
    **dict.fromkeys(("score", "floor", "ceiling", "retention", "ok", "exists", "*_ok"), SHARE),
    **dict.fromkeys(("turns", "replies", "truncated", "refused", "unparsable", "wrong"), AMOUNT),
    **dict.fromkeys(("cost_usd", "seconds", "position_error", "n_*", "*_tokens"), AMOUNT),
}


def declared_range(column: str, ranges: Mapping[str, Range]) -> Range:
    """Look a column up in a suite's `ranges`, where `*` stands for any text. The first match counts."""
    declared = (*ranges.items(), *_OF_EVERY_SUITE.items())
    return next((span for pattern, span in declared if fnmatchcase(column, pattern)), UNBOUNDED)
