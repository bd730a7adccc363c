"""The agents of a run, each with a label of its own."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from spatialkit.agents.models.providers import redact
from spatialkit.agents.naming import parse_agent
from spatialkit.agents.spec import AgentSpec, ScriptedSpec
from spatialkit.core.episode import AgentKind, Json
from spatialkit.core.errors import InputError, suggest
from spatialkit.core.notices import warn
from spatialkit.core.seeding import content_hash
from spatialkit.core.suite import Suite


@dataclass(frozen=True)
class LabelledAgent:
    """An agent of a sweep, with the label that its episodes carry."""

    label: str
    spec: AgentSpec[Any]

    @property
    def own_label(self) -> bool:
        """Whether the user chose the label."""
        return self.spec.label is not None

    @cached_property
    def settings(self) -> Json:
        return self.spec.settings

    @property
    def kind(self) -> AgentKind:
        return self.spec.kind

    @property
    def full_label(self) -> str:
        """The name with the settings that were given, such as `forgetful(skip=0.1)`."""
        given = {name: value for name, value in self.settings.items() if name in self.spec.given}
        if method := self.spec.method:
            del given["method"]
            given = method.settings | given
        if "system" in given and not re.fullmatch(r"[\w .!?-]{1,30}", str(given["system"])):
            given["system"] = content_hash(given["system"])[:8]
        shown = [
            f"{name}={value if isinstance(value, str) else json.dumps(value, sort_keys=True)}"
            for name, value in given.items()
        ]
        return self.spec.title + (f"({', '.join(shown)})" if shown else "")


def parse_agents(
    given: object, suite: Suite[Any], source: str, beside: Path | None = None
) -> list[LabelledAgent]:
    if isinstance(given, str):
        given = [name for name in given.split(",") if name.strip()]
    elif isinstance(given, Mapping) or callable(given):
        given = [given]
    agents = list(given) if isinstance(given, Iterable) else []
    if not agents:
        raise InputError(
            f"{source}: needs at least one agent: a model such as openai/MODEL, or one of "
            f"{', '.join(suite.baselines)}"
        )
    return [_labelled_agent(agent, suite, source, beside) for agent in agents]


def _tidy(label: str) -> str:
    """An accent can be saved in two ways, and both must find the same records."""
    return unicodedata.normalize("NFC", label.strip())


def _labelled_agent(given: Any, suite: Suite[Any], source: str, beside: Path | None) -> LabelledAgent:
    if spec := parse_agent(given, source, beside):
        return LabelledAgent(_tidy(spec.label or spec.title), spec)
    pairs = given.items() if isinstance(given, Mapping) else [("name", given)]
    fields = {str(field).strip().lower(): value for field, value in pairs}
    name, label = fields.pop("name").strip().lower(), fields.pop("label", None)
    if name not in suite.baselines:
        raise InputError(
            f"{source}: {suite.name} has no agent {redact(name)!r}. {suggest(name, suite.baselines)} "
            "A model is named with its provider, as in openai/MODEL."
        )
    baseline = suite.baselines[name].parse(fields, f"{source}: {name}")
    return LabelledAgent(_tidy(label or name), ScriptedSpec.of(name, label and _tidy(label), baseline))


def _as_begun(agent: LabelledAgent, recorded: Mapping[str, Json]) -> LabelledAgent:
    """An agent whose episodes were begun without thinking goes on so, or unlike episodes would be pooled."""
    older = replace(agent, spec=agent.spec.without_thinking())
    own = [
        settings
        for label, settings in recorded.items()
        if agent.label == (label if agent.own_label else label.partition("(")[0])
    ]
    if agent.settings in own or older.settings not in own:
        return agent
    warn(
        f"{agent.label} was begun here without Claude's thinking turned on, and goes on that way. "
        "To play it with thinking, give it a new label or a new folder."
    )
    return older


def labelled(agents: list[LabelledAgent], recorded: Mapping[str, Json], source: str) -> list[LabelledAgent]:
    """Settle the labels. An agent that is already `recorded` keeps its own, so it is not paid for again."""
    agents = [_as_begun(agent, recorded) for agent in agents]
    names = Counter(agent.label for agent in agents)
    chosen = {agent.label for agent in agents if agent.own_label}
    settled = []
    for agent in agents:
        label = agent.label
        if not agent.own_label:
            known = [
                old
                for old, settings in recorded.items()
                if settings == agent.settings and old not in chosen and old.partition("(")[0] == label
            ]
            shared = names[label] > 1 or any(old.startswith(f"{label}(") for old in recorded)
            label = min(known) if known else agent.full_label if shared else label
        settled.append(replace(agent, label=label))
    label, count = Counter(agent.label for agent in settled).most_common(1)[0]
    if count > 1:
        raise InputError(
            f'{source}: {count} agents would be called {label!r}. Tell them apart, as in {{"name": ..., '
            '"label": "second"}, or set repeats to play the same agent again.'
        )
    return settled
