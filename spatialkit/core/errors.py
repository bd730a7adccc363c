"""Errors whose message is all that a user needs; the command line prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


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
