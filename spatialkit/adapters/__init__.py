"""One file for each outside harness. Each needs that harness installed, and uses only our public names."""

from collections.abc import Iterator
from contextlib import contextmanager

import spatialkit as sk


class MissingExtraError(sk.InputError, ImportError):
    """An adapter's harness is not installed."""


@contextmanager
def needs(extra: str) -> Iterator[None]:
    """Turn a failed import into a message that says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(f'{error}. Install it with: pip install "spatialkit-eval[{extra}]"') from None
