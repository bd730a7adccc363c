"""An import path that an earlier manual's example uses, kept so that suites written from it still load."""

from spatialkit.core.headings import turned

__all__ = ["turned"]
