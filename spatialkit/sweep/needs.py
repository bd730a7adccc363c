"""What episodes need of an agent and of this machine, found out before the first call."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

from spatialkit.agents.history import windowed
from spatialkit.core.driver import Driver
from spatialkit.core.episode import Episode, Sketch
from spatialkit.core.errors import InputError
from spatialkit.core.headers import new_header
from spatialkit.core.messages import Reply, Request
from spatialkit.core.options import as_given
from spatialkit.core.seeding import content_hash
from spatialkit.core.settings import Settings
from spatialkit.core.suite import Suite
from spatialkit.sweep.contract import check_plugins
from spatialkit.sweep.experiment import Experiment
from spatialkit.sweep.jobs import Job, one_of_each

_OPENING_REQUESTS = 3  # on which an `image_window` is tried
_MOST_COUNTED = 2000  # requests of a trial in which images are counted
_counted_images: dict[tuple[Suite[Any], str], int] = {}  # by the suite and a hash of its options


def check_agents(experiment: Experiment, jobs: list[Job]) -> None:
    """Raise if one of these agents lacks a key or a price, or cannot take the suite's tools or images."""
    suite = experiment.suite
    for job in _extremes(jobs):
        agent = job.agent
        if experiment.arguments.max_cost is not None:
            agent.check_cap()
        if agent.kind == "model":
            suite.needs.check_model(job.options)
            if agent.recorded.get("actions") == "tools" and suite.tools is None:
                raise InputError(f"{agent.label}: actions: {job.suite} has no actions to give as tools")
        agent.check(images := most_images(suite, job.options))
        if images > (agent.settings.image_window or images):
            _try_image_window(suite, job)


def check_worlds(experiment: Experiment, jobs: list[Job]) -> None:
    """Raise if a plug-in breaks the contract, or a file or a renderer that these episodes need is lacking."""
    for options in {id(job.options): job.options for job in _extremes(jobs)}.values():
        check_plugins(experiment.suite, options)
        experiment.suite.needs.check(options, experiment.seeds)


def _extremes(jobs: Iterable[Job]) -> list[Job]:
    """One job for each agent and condition, and another at the largest value that `adapt` may choose."""
    kinds = one_of_each(jobs)
    return kinds + [job.at(job.values[-1]) for job in kinds if job.adapted]


def most_images(suite: Suite[Any], options: Settings) -> int:
    """The most images that one request can hold, as the suite declares it or else as trials show it."""
    if (declared := suite.needs.most_images(options)) is not None:
        return declared
    if (key := (suite, content_hash(as_given(options)))) not in _counted_images:
        _counted_images[key] = _images_in_trials(suite, options)
    return _counted_images[key]


def uses_processes(suite: Suite[Any], options: Settings) -> bool:
    """Whether these episodes render or simulate, and so gain from worker processes."""
    declared = suite.needs.uses_processes
    return most_images(suite, options) > 0 if declared is None else declared


def forecaster_script(suite: Suite[Any], seed: int) -> Callable[[Request], str]:
    """The replies of the scripted agent that stands in for a model."""
    return partial(suite.baselines[suite.needs.forecaster]().reply, seed=seed, repeat=0)


def _requests(driver: Driver, script: Callable[[Request], str]) -> Iterator[Request]:
    while request := driver.request:
        yield request
        driver.answer(request.key, Reply(script(request)))


def _images_in_trials(suite: Suite[Any], options: Settings) -> int:
    """Play one seed by script, and again with empty replies, since an agent that fails plays for longest."""
    most = 0
    for is_scripted in True, False:
        with suppress(Exception):  # the contract's check or the episode itself reports it, with its line
            seed = suite.default_seeds(options)[0]
            driver = Driver.start(new_header(suite, options, seed, "trial", "scripted"))
            script = forecaster_script(suite, seed) if is_scripted else lambda request: ""
            for request in islice(_requests(driver, script), _MOST_COUNTED):
                most = max(most, sum(len(link.last.images) for link in request.conversation.links()))
    return most


def _try_image_window(suite: Suite[Any], job: Job) -> None:
    """Try the window on a scripted opening, since it cannot be raised once an episode has been paid for."""
    suite.needs.check(job.options, [job.seed])
    driver = Driver(Sketch(Episode(job.header())))
    for request in islice(_requests(driver, forecaster_script(suite, job.seed)), _OPENING_REQUESTS):
        windowed(request.conversation, None, job.agent.settings.image_window)
