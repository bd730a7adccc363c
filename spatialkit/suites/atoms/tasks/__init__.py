"""The tasks, by name."""

from typing import Any

from spatialkit.suites.atoms.task import Task
from spatialkit.suites.atoms.tasks.belted_wheels import BeltedWheels
from spatialkit.suites.atoms.tasks.joined_views import JoinedViews
from spatialkit.suites.atoms.tasks.linked_loops import LinkedLoops
from spatialkit.suites.atoms.tasks.matching_pegs import MatchingPegs
from spatialkit.suites.atoms.tasks.mirror_chains import MirrorChains
from spatialkit.suites.atoms.tasks.on_their_left import OnTheirLeft
from spatialkit.suites.atoms.tasks.toothed_pieces import ToothedPieces
from spatialkit.suites.atoms.tasks.top_sticks import TopSticks
from spatialkit.suites.atoms.tasks.turned_maze import TurnedMaze
from spatialkit.suites.atoms.tasks.winding_fences import WindingFences

_ALL: list[Task[Any]] = [
    LinkedLoops(),
    WindingFences(),
    TurnedMaze(),
    TopSticks(),
    MirrorChains(),
    MatchingPegs(),
    OnTheirLeft(),
    BeltedWheels(),
    ToothedPieces(),
    JoinedViews(),
]
TASKS = {task.name: task for task in _ALL}
