"""An orderly stop on the signals that would end the process at once, such as a batch system's SIGTERM."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_ENDING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def ending_deferred(stop: Callable[[], None]) -> Iterator[None]:
    """Such a signal calls `stop`, and ends the process only after the block.

    A second SIGTERM ends it at once. A signal that the program handles or ignores is left to it.
    """
    received: list[int] = []

    def note(number: int, _: Any) -> None:
        received.append(number)
        if number == signal.SIGTERM:  # a terminal that closes may send two SIGHUPs
            signal.signal(number, signal.SIG_DFL)
        stop()

    is_main = threading.current_thread() is threading.main_thread()
    taken = [number for number in _ENDING if is_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, note)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
