"""From an agent as the user names it to its description."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from spatialkit.agents.methods.spec import callable_name, parse_method
from spatialkit.agents.models.spec import parse_model
from spatialkit.agents.spec import AgentSpec, CallableSpec, CommonSettings
from spatialkit.core.errors import InputError


def parse_agent(given: object, source: str = "agents", beside: Path | None = None) -> AgentSpec[Any] | None:
    """Check a name, a callable, or a dict with either as its `name`. None if it names a scripted agent.

    A method's file is looked for in the folder `beside` first.
    """
    pairs = given.items() if isinstance(given, Mapping) else [("name", given)]
    fields = {str(key).strip().lower(): value for key, value in pairs}
    if len(fields) < len(pairs):
        raise InputError(f"{source}: a setting is given twice")
    name, label = fields.pop("name", None), fields.pop("label", None)
    if label is not None and not (isinstance(label, str) and label.strip()):
        raise InputError(f"{source}: label: needs some text")
    spec: AgentSpec[Any]
    if callable(name):
        title = callable_name(name)
        options = CommonSettings.parse(fields, f"{source}: {title}")
        spec = CallableSpec(title, label, options, options.price, name)
    elif not isinstance(name, str):
        raise InputError(f'{source}: an agent is a name, a callable, or a dict with either under "name"')
    elif "/" in name:
        spec = parse_model(name.strip(), label, fields, source)
    else:
        return None
    if spec.options.method is None:
        return spec
    return replace(spec, method=parse_method(spec.options.method, f"{source}: {spec.name}", beside))
