"""Warnings and progress bars for the user."""

import contextlib
import os
import sys
import warnings
from collections.abc import Iterable
from pathlib import Path


def warn(message: str) -> None:
    """Warn at the user's own line."""
    ours, frame, level = (str(Path(__file__).parents[1]) + os.sep, contextlib.__file__), sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(ours):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


def is_watched() -> bool:
    return "ipykernel" in sys.modules or sys.stderr.isatty()


def with_bar(episodes: list[str], title: str) -> Iterable[str]:
    """The bar appears only if the work takes long, and goes when it is done."""
    if len(episodes) < 50 or not is_watched():
        return episodes
    from tqdm.auto import tqdm

    return tqdm(episodes, title, unit="episode", delay=10, mininterval=0.5, leave=False)
