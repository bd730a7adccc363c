"""The rules that a set of options stands for."""

from collections.abc import Mapping
from typing import Any

from spatialkit.suites.rooms.world.rules import Rules


def rules_of(options: Mapping[str, Any]) -> Rules:
    """`options` are as a record holds them."""
    # The authors' images have no floor lines, and their camera is not stated.
    return Rules(exact_cells=options["world"] != "text" and options["renderer"] != "dataset")
