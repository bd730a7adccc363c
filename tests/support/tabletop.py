import runpy
from pathlib import Path

from spatialkit.suites.tabletop.env import TabletopEnv
from spatialkit.suites.tabletop.options import TabletopOptions

card = runpy.run_path(Path(__file__).parents[2] / "docs/scripts/tabletop_gallery.py")["card"]
LEVELS = [TabletopOptions(level=level) for level in range(6)]


def tabletop_env(task, **options):
    return TabletopEnv(TabletopOptions(task=task, **options))
