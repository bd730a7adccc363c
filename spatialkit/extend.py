"""The names that a plug-in needs. extend.pyi lists them, and docs/generated/extend.md describes them."""

import lazy_loader

# Each is imported on first use, so that a text suite does without MuJoCo and matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__package__, __file__)
