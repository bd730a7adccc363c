"""Warnings and progress bars for the user."""

import contextlib
import os
import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")

BAR_AFTER_SECONDS = 0.5


def warn(message: str) -> None:
    """Warn at the user's own line."""
    ours, frame, level = (str(Path(__file__).parents[1]) + os.sep, contextlib.__file__), sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(ours):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


def is_watched() -> bool:
    return "ipykernel" in sys.modules or sys.stderr.isatty()


def with_bar(items: Iterator[Item], total: int, title: str, unit: str) -> Iterator[Item]:
    """The same items, with a progress bar that appears if they take long, and goes when they are done."""
    began = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if done < total and time.monotonic() - began > BAR_AFTER_SECONDS:
            from tqdm.auto import tqdm

            interval = 0.2 if is_watched() else 30
            yield from tqdm(items, title, total, leave=False, unit=unit, initial=done, mininterval=interval)
