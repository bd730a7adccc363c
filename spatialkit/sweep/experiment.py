"""What a sweep is to play, from keyword arguments or a YAML file, checked before anything runs."""

import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, get_args

from pydantic import Field, PositiveInt, field_validator

from spatialkit.agents.naming import listed_agents, parse_agent, variable_settings, variants
from spatialkit.agents.spec import AgentSpec
from spatialkit.core.episode import Json
from spatialkit.core.errors import InputError, suggest
from spatialkit.core.files import read_yaml
from spatialkit.core.options import changed_options, swept_options
from spatialkit.core.plugins import load_plugins
from spatialkit.core.registry import get_suite, suite_names
from spatialkit.core.seeding import content_hash, parse_seeds, stream
from spatialkit.core.settings import Settings
from spatialkit.core.suite import Suite

MAX_EPISODES = 1_000_000
ADAPTIVE_SEEDS = range(32)
_ROUND_NUMBERS = sorted({digits * 10**power for digits in range(100) for power in range(5)})


class Arguments(Settings):
    """A sweep's arguments, other than what it plays. All but `repeats` are one for the whole sweep."""

    repeats: PositiveInt = 1
    out: Path | None = None
    concurrency: int | None = Field(None, ge=1, le=10_000)
    max_cost: float | None = Field(None, ge=0)
    scheduler: Any = None
    reuse: bool = False

    @field_validator("out", mode="before")
    @classmethod
    def _whole_path(cls, out: object) -> Path:
        if not (isinstance(out, str | os.PathLike) and str(out).strip()):
            raise ValueError(f"needs the path of a folder (got {out!r:.60})")
        return Path(out).expanduser().resolve()


_FIELDS = ("agents", "seeds", "vary", "adapt", "plugins", *Arguments.model_fields)


@dataclass(frozen=True)
class Experiment:
    """A checked description of a sweep, or of one of its parts if it has several."""

    suite: Suite[Any]
    agents: list[AgentSpec[Any]]
    conditions: list[Settings]  # the suite's options, once for each combination in `vary`
    varied: frozenset[str]
    seeds: list[int]
    arguments: Arguments
    adapted: str | None = None  # the option that `adapt` chooses, for which `conditions` have a stand-in
    values: tuple[int, ...] = ()  # what it chooses from, if not from all that the suite accepts

    @cached_property
    def shuffled_seeds(self) -> list[int]:
        """The order of play. It is random, so that a sweep that is cut short has played a fair sample."""
        return [self.seeds[at] for at in stream(0, "order of play").permutation(len(self.seeds))]


def _plain_name(given: object) -> str:
    return re.sub(r"[-\s]+", "_", str(given).strip().lower())


def _by_name(given: object, source: str) -> Json:
    if not isinstance(given, Mapping):
        raise InputError(f"{source}: needs names with values")
    named = {}
    for key, value in given.items():
        name = _plain_name(key)
        if name in named:
            raise InputError(f"{source}: {name}: given twice")
        named[name] = value
    return named


def _read_file(path: Path) -> list[tuple[Suite[Any], Json]]:
    """Each part of the file: a suite, and its own fields over those at the top."""
    fields = _by_name(read_yaml(path), str(path))
    load_plugins(fields.pop("plugins", None), path.parent)
    listed = fields.pop("suites", None)
    if bool(listed) == bool(fields.get("suite")):
        raise InputError(
            f"{path}: needs a line such as `suite: rooms`, or else `suites` for several. "
            f"Choose from: {', '.join(suite_names())}."
        )
    if not isinstance(parts := listed or [{}], list):
        raise InputError(f"{path}: suites: needs a list, such as [board, {{suite: rooms, seeds: 0-4}}]")
    found = []
    for part in parts:
        own = _by_name({"suite": part} if isinstance(part, str) else part, f"{path}: suites")
        if shared := own.keys() & {"plugins", *Arguments.model_fields} - {"repeats"}:
            raise InputError(
                f"{path}: suites: {min(shared)}: is one for the whole sweep, so it goes at the top"
            )
        own = _overridden(fields, own, f"{path}: ")
        try:
            found.append((get_suite(own.pop("suite", "")), own))
        except InputError as error:
            raise InputError(f"{path}: suite: {error}") from None
    return found


def _overridden(saved: Json, fields: Json, prefix: str) -> Json:
    """`fields` over `saved`. Setting an option stops it from being varied, and the other way round."""
    if saved.get("vary"):
        vary = _by_name(saved["vary"], f"{prefix}vary")
        saved = saved | {"vary": {option: values for option, values in vary.items() if option not in fields}}
    varied = _by_name(fields.get("vary") or {}, "vary")
    return {field: value for field, value in saved.items() if field not in varied} | fields


def given_fields(given: Mapping[str, Any]) -> Json:
    """A call's arguments by their plain names, once its plug-ins are loaded.

    None is a value only for a suite's option. For the rest it means "not given", so it never lifts a cap.
    """
    set_here = {name: value for name, value in given.items() if value is not None or name not in _FIELDS}
    fields = _by_name(set_here, "run")
    load_plugins(fields.pop("plugins", None))
    return fields


def parse_experiments(target: str | os.PathLike[str], fields: Json) -> list[Experiment]:
    """The parts of a sweep. `target` is a suite's name, or an experiment file that `fields` override."""
    name = os.fspath(target) if isinstance(target, str | os.PathLike) else repr(target)
    if not re.search(r"[./\\]", name):
        return [_experiment(get_suite(name), fields, "", None)]
    parts, prefix, experiments = _read_file(Path(name).expanduser()), f"{name}: ", []
    beside = None if "agents" in fields else Path(name).expanduser().parent
    options = {option for suite, _ in parts for option in suite.options_type.model_fields}
    for suite, saved in parts:
        of_others = options - suite.options_type.model_fields.keys()
        own = {field: value for field, value in fields.items() if field not in of_others}
        experiments.append(_experiment(suite, _overridden(saved, own, prefix), prefix, beside))
    # An option in which the parts differ is varied within their folder.
    differing = {field for _, a in parts for _, b in parts for field in a if a[field] != b.get(field, ...)}
    return [replace(each, varied=each.varied | differing) for each in experiments]


def _experiment(suite: Suite[Any], fields: Json, prefix: str, beside: Path | None) -> Experiment:
    known = [*_FIELDS, *suite.options_type.model_fields]
    for field in fields:
        if field not in known:
            raise InputError(f"{prefix}{suite.name} has no option {field!r}. {suggest(field, known)}")
    options = {name: value for name, value in fields.items() if name not in _FIELDS}
    fields = {name: value for name, value in fields.items() if value is not None}
    named = listed_agents(fields.get("agents"), f"{prefix}agents")
    if not named:
        raise InputError(
            f"{prefix}agents: needs at least one agent: a model such as openai/MODEL, or one of "
            f"{', '.join(suite.baselines)}"
        )
    settings = _vary(fields.get("vary", {}), suite, named, options, f"{prefix}vary")
    vary = {name: settings.pop(name) for name in list(settings) if name in suite.options_type.model_fields}
    seeds = parse_seeds(fields["seeds"], f"{prefix}seeds") if "seeds" in fields else []
    own = {name: value for name, value in fields.items() if name in Arguments.model_fields}
    arguments = Arguments.parse(own, prefix.removesuffix(": "))
    adapted = _adapted(fields, suite, arguments, f"{prefix}adapt") if "adapt" in fields else None
    listed = vary.pop(adapted, ()) if adapted else ()
    total = math.prod([len(named), len(seeds) or 1, arguments.repeats, *map(len, (vary | settings).values())])
    if total > MAX_EPISODES:
        raise InputError(f"{prefix}{total:,} episodes are more than the limit of {MAX_EPISODES:,} a sweep")
    agents = [
        parse_agent(variant, f"{prefix}agents", suite.baselines, beside)
        for agent in named
        for variant in variants(agent, settings, suite.baselines, f"{prefix}vary")
    ]
    source = f"{prefix}{suite.name} options"
    given = [options | dict(zip(vary, row, strict=True)) for row in product(*vary.values())]
    values: tuple[int, ...] = ()
    if adapted:
        for each in given:
            choices = adaptable_values(suite, each, adapted, listed, source)
            each[adapted] = choices[0]
        values, seeds = choices if listed else (), seeds or list(ADAPTIVE_SEEDS)
    parsed = (suite.options(each, source) for each in given)
    conditions = {content_hash(changed_options(each)): each for each in parsed}
    seeds = seeds or sorted({seed for each in conditions.values() for seed in suite.default_seeds(each)})
    varied = frozenset({*vary, *swept_options(suite.options_type)})
    return Experiment(suite, agents, list(conditions.values()), varied, seeds, arguments, adapted, values)


def _adapted(fields: Json, suite: Suite[Any], arguments: Arguments, source: str) -> str:
    """The option that `adapt` names."""
    types = {name: field.annotation for name, field in suite.options_type.model_fields.items()}
    whole = [name for name, kind in types.items() if int in (kind, *get_args(kind))]
    if (name := _plain_name(fields["adapt"])) not in whole:
        hint = suggest(name, whole) if whole else "It has none."
        raise InputError(f"{source}: {name!r:.60} is not a whole-number option of {suite.name}. {hint}")
    if name in fields:
        raise InputError(
            f"{source}: {name}: is both set and adapted. To narrow its values, list them in vary"
        )
    if arguments.repeats > 1:
        raise InputError(f"{source}: plays each seed once, so give more seeds in place of repeats")
    return name


def adaptable_values(
    suite: Suite[Any], options: Json, name: str, listed: Sequence[Any] = (), source: str | None = None
) -> tuple[int, ...]:
    """What `adapt` chooses from: the `listed` values, or those that the suite accepts, about 10% apart."""
    advice = f"List two whole numbers or more in vary, as in vary={{{name!r}: [2, 4, 8]}}"
    if listed:
        accepted = [getattr(suite.options(options | {name: value}, source), name) for value in listed]
    else:
        accepted = []
        for value in _ROUND_NUMBERS:
            with suppress(InputError):
                suite.options(options | {name: value})
                accepted.append(value)
    if not accepted:
        suite.options(options, source)  # another option may be at fault
    if not all(isinstance(value, int) for value in [*listed, *accepted]) or len(set(accepted)) < 2:
        raise InputError(f"adapt: {name}: has no range to choose from with these options. {advice}")
    if listed:
        return tuple(sorted(set(accepted)))
    if accepted[-1] == _ROUND_NUMBERS[-1]:
        raise InputError(f"adapt: {name}: has no largest value. {advice}")
    values = accepted[:1]
    for value in accepted[1:]:
        if value >= 1.1 * values[-1] or value == accepted[-1]:
            values.append(value)
    return tuple(values)


def _vary(given: object, suite: Suite[Any], agents: list[Json], options: Json, source: str) -> Json:
    """The values of each varied option of the suite, and of each varied setting of the agents."""
    settings = {name for agent in agents for name in variable_settings(agent, suite.baselines)}
    known = [*suite.options_type.model_fields, *sorted(settings)]
    swept = swept_options(suite.options_type)
    vary = {name: list(values) for name, values in swept.items() if name not in options}
    for name, values in _by_name(given, source).items():
        if name not in known:
            hint = suggest(name, known)
            raise InputError(f"{source}: {suite.name} has no option {name!r}, nor has an agent. {hint}")
        if name in options:
            raise InputError(f"{source}: {name}: is both set and varied; keep one")
        listed = isinstance(values, Iterable) and not isinstance(values, str | Mapping)
        vary[name] = [value.item() if hasattr(value, "item") else value for value in values] if listed else []
        if not vary[name]:
            raise InputError(
                f"{source}: {name}: needs a list of values in square brackets (got {values!r:.60})"
            )
    return vary
