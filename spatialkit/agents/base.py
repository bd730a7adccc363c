"""An import path that an earlier manual's example uses, kept so that suites written from it still load."""

from spatialkit.core.agent import Baseline

__all__ = ["Baseline"]
