from spatialkit.suites.tabletop.env import TabletopEnv
from spatialkit.suites.tabletop.options import TabletopOptions

LEVELS = [TabletopOptions(level=level) for level in range(6)]


def tabletop_env(task, **options):
    return TabletopEnv(TabletopOptions(task=task, **options))
