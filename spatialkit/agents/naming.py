"""From agents as the user names them to their descriptions, each with a label of its own."""

import json
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import product
from pathlib import Path
from types import MappingProxyType
from typing import Any

from spatialkit.agents.callables import CallableSpec
from spatialkit.agents.keys import redact
from spatialkit.agents.local.spec import LocalSettings, LocalSpec, is_local, parse_local
from spatialkit.agents.methods.spec import callable_name, parse_method
from spatialkit.agents.models.spec import ModelSettings, parse_model
from spatialkit.agents.prices import Price
from spatialkit.agents.spec import ADDRESS, CONNECTION, AgentSpec, CommonSettings, ScriptedSpec
from spatialkit.core.agent import Baseline
from spatialkit.core.episode import Json
from spatialkit.core.errors import InputError, suggest
from spatialkit.core.seeding import content_hash

Baselines = Mapping[str, type[Baseline]]


def listed_agents(given: object, source: str) -> list[Json]:
    """One agent, a list, or names with commas between them, as a dict for each."""
    if isinstance(given, str):
        given = [name for name in given.split(",") if name.strip()]
    elif isinstance(given, Mapping) or callable(given):
        given = [given]
    if not isinstance(given, Iterable):
        return []
    agents = []
    for agent in given:
        pairs = agent.items() if isinstance(agent, Mapping) else [("name", agent)]
        agents.append({str(key).strip().lower(): value for key, value in pairs})
        if len(agents[-1]) < len(pairs):
            raise InputError(f"{source}: a setting is given twice")
    return agents


def parse_agent(
    given: object,
    source: str = "agents",
    baselines: Baselines = MappingProxyType({}),
    beside: Path | None = None,
) -> AgentSpec[Any]:
    """Check a name, a callable, or a dict with either as its `name`.

    A method's file or a checkpoint's folder is looked for in the folder `beside` first.
    """
    [fields] = listed_agents([given], source)
    name, label = fields.pop("name", None), fields.pop("label", None)
    if label is not None and not (isinstance(label, str) and label.strip()):
        raise InputError(f"{source}: label: needs some text")
    spec: AgentSpec[Any]
    if callable(name):
        settings = CommonSettings.parse(fields, f"{source}: {callable_name(name)}")
        spec = CallableSpec(callable_name(name), settings, settings.price, name)
    elif not isinstance(name, str):
        raise InputError(f'{source}: an agent is a name, a callable, or a dict with either under "name"')
    elif is_local(name):
        spec = parse_local(name, fields, source, beside)
    elif "/" in name:
        spec = parse_model(name.strip(), fields, source)
    elif (name := name.strip().lower()) in baselines:
        baseline = baselines[name].parse(fields, f"{source}: {name}")
        spec = ScriptedSpec(name, CommonSettings(concurrency=sys.maxsize), Price.model_validate(0), baseline)
    else:
        raise InputError(
            f"{source}: the suite has no agent {redact(name)!r}. {suggest(name, baselines)} "
            "A model is named with its provider, as in openai/MODEL."
        )
    method, title = None, spec.name
    if spec.settings.method is not None:
        method = parse_method(spec.settings.method, f"{source}: {spec.name}", beside)
        title = f"{spec.name}+{method.name}"
        is_vote = method.is_built_in and method.name == "vote"
        if is_vote and isinstance(spec, LocalSpec) and "temperature" not in spec.given:
            # Greedy decoding would give the same sample every time.
            spec = replace(spec, settings=spec.settings.model_copy(update={"temperature": 1.0}))
    # An accent can be saved in two ways, and both must find the same records.
    title = unicodedata.normalize("NFC", (label or title).strip())
    spec = replace(spec, method=method, label=title, has_own_label=label is not None)
    return replace(spec, fingerprint=spec.take_fingerprint())


def variable_settings(agent: Json, baselines: Baselines) -> set[str]:
    """The settings of this agent that `vary` can take, which are those that change replies."""
    name = agent.get("name")
    if isinstance(name, str) and (baseline := baselines.get(name.strip().lower())):
        return set(baseline.model_fields)
    settings = CommonSettings if callable(name) else LocalSettings if is_local(name) else ModelSettings
    return settings.model_fields.keys() - CONNECTION - ADDRESS


def variants(agent: Json, vary: Mapping[str, list[Any]], baselines: Baselines, source: str) -> list[Json]:
    """The agent once for each combination of the varied settings that it has."""
    names = [name for name in vary if name in variable_settings(agent, baselines)]
    if clash := agent.keys() & names:
        raise InputError(f"{source}: {min(clash)}: is both set and varied; keep one")
    found = []
    for values in product(*(vary[name] for name in names)):
        chosen = dict(zip(names, values, strict=True))
        if isinstance(label := agent.get("label"), str):
            chosen["label"] = _with_settings(label, chosen)
        found.append(agent | chosen)
    return found


def _with_settings(label: str, settings: Json) -> str:
    """A label such as `forgetful(skip=0.1)`. A long system prompt is shown as its hash."""
    shown = []
    for name, value in settings.items():
        if name == "system" and not re.fullmatch(r"[\w .!?-]{1,30}", str(value)):
            value = content_hash(value)[:8]
        text = value if isinstance(value, str) else json.dumps(value, sort_keys=True, default=callable_name)
        shown.append(f"{name}={text}")
    return f"{label}({', '.join(shown)})" if shown else label


def with_labels(agents: list[AgentSpec[Any]], recorded: Mapping[str, Json]) -> list[AgentSpec[Any]]:
    """Tell agents of one name apart by their settings.

    `recorded` has the settings of each label in the folder. An agent that is there keeps its label, so that
    it is not paid for again.
    """
    names = Counter(agent.label for agent in agents)
    chosen = {agent.label for agent in agents if agent.has_own_label}
    settled = []
    for agent in agents:
        label = agent.label
        namesakes = sorted(old for old in recorded if old.partition("(")[0] == label)
        known = [old for old in namesakes if recorded[old] == agent.recorded and old not in chosen]
        if known and not agent.has_own_label:
            label = known[0]
        elif (names[label] > 1 or set(namesakes) - {label}) and not agent.has_own_label:
            given = {
                name: value for name, value in agent.recorded.items() if name in agent.given - {"method"}
            }
            label = _with_settings(label, (agent.method.settings if agent.method else {}) | given)
        settled.append(replace(agent, label=label))
    for label, count in Counter(agent.label for agent in settled).items():
        if count > 1:
            raise InputError(
                f'agents: {count} agents would be called {label!r}. Tell them apart, as in {{"name": ..., '
                '"label": "second"}, or set repeats to play the same agent again.'
            )
    return settled
