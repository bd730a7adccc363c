"""The notebooks and data that ship with the package."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[2]


def bundled(name: str) -> Path:
    """A wheel holds them inside the package, and a checkout beside it."""
    inside = _PACKAGE / "_bundled"
    return (inside if inside.is_dir() else _PACKAGE.parent) / name
