"""Errors whose message is all that a user needs; the command line prints them without a traceback."""

import inspect
import os
import sysconfig
import traceback
from collections.abc import Iterable
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

_PACKAGE = str(Path(__file__).parents[1]) + os.sep
_LIBRARIES = ("<frozen", *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")))


class SpatialkitError(Exception):
    """A fault that the user can fix from the message."""


class InputError(SpatialkitError, ValueError):
    """A malformed option, scene or file."""


class RecordError(SpatialkitError):
    """A record that is damaged, or that does not match the episode being resumed."""


def suggest(name: object, valid: Iterable[object]) -> str:
    """The end of a message about an unknown name: the nearest valid one, and the choices."""
    choices = [str(choice) for choice in valid]
    by_lower = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(str(name).lower(), by_lower, n=1, cutoff=0.5)
    hint = f"Did you mean {by_lower[nearest[0]]!r}? " if nearest else ""
    return f"{hint}Choose from: {', '.join(choices)}."


class PluginError(InputError):
    """A plug-in that is missing, cannot be loaded or breaks the contract."""


class MissingPluginError(PluginError):
    """A name that is neither built in nor registered."""


def is_library_file(file: str) -> bool:
    """Whether the file is Python's own or an installed package's."""
    return file.startswith(_LIBRARIES)


def describe(error: BaseException) -> str:
    """An error in one line. A bug comes with its file and line, in the user's own code if it has any."""
    if isinstance(error, SpatialkitError):
        return str(error)
    if isinstance(error, SyntaxError):
        return f"SyntaxError: {error.msg} ({error.filename}, line {error.lineno})"
    frames = traceback.extract_tb(error.__traceback__)
    outside = [frame for frame in frames if not frame.filename.startswith((*_LIBRARIES, _PACKAGE))]
    ours = [frame for frame in frames if frame.filename.startswith(_PACKAGE)]
    # An installed plug-in lies among the libraries, and is the first of them that our code calls.
    called = frames[frames.index(ours[-1]) + 1 :][:1] if ours else []
    return f"{type(error).__name__}: {error}{where(outside or called or frames)}"


def where(frames: list[traceback.FrameSummary]) -> str:
    """The file and line of a traceback's last frame, to end a message with."""
    return f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""


def located(defined: type) -> str:
    """A class's file, line and name, to begin a message with."""
    with suppress(OSError, TypeError):
        return f"{inspect.getfile(defined)}, line {inspect.getsourcelines(defined)[1]}: {defined.__name__}"
    # A notebook's class has no source, but its methods know their cell.
    if method := next(filter(inspect.isfunction, vars(defined).values()), None):
        return f"{method.__code__.co_filename}, line {method.__code__.co_firstlineno}: {defined.__name__}"
    return defined.__name__
