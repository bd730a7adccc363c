from . import extend as extend
from .core.agent import FatalServiceError as FatalServiceError, ServiceError as ServiceError
from .core.errors import (
    InputError as InputError,
    RecordError as RecordError,
    SpatialkitError as SpatialkitError,
)
from .core.registry import register as register
from .core.seeding import TEST_SEEDS as TEST_SEEDS, TRAIN_SEEDS as TRAIN_SEEDS
from .metrics.breaking_point import breaking_point as breaking_point
from .metrics.compare import compare as compare
from .metrics.stability import stability_curve as stability_curve
from .results.diagnosis import diagnose as diagnose
from .results.run import Run as Run, load as load
from .suites.rooms.scoring.single_map import score_map as score_map
from .sweep.api import arun as arun, forecast as forecast, run as run
from .training.env import make as make
from .training.problems import reward as reward
from .training.rollout import rollout as rollout
from .viz import plot as plot
from .viz.widgets.play import play as play
from .viz.widgets.view import view as view

__version__: str
