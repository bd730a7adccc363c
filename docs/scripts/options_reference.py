"""Write docs/generated/options.md from the declarations of the suites' options and the agents' settings."""

import json
from typing import Any, Literal, get_args, get_origin

from docs.scripts.pages import attributes, document, prose, save, table
from spatialkit.agents.local.spec import LocalSettings
from spatialkit.agents.models.providers import PROVIDERS
from spatialkit.agents.models.spec import ModelSettings
from spatialkit.agents.spec import CommonSettings
from spatialkit.core.options import dials_of
from spatialkit.core.registry import built_in_suites, get_suite
from spatialkit.core.settings import Settings
from spatialkit.suites.rooms.levels import PICTURE_LEVELS

LEVELS = range(6)
BOUNDS = {"ge": "at least", "gt": "above", "le": "at most"}


def shown(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(shown, value))
    return f"{value:g}" if isinstance(value, float) else str(value)


def choices(annotation: Any) -> list[Any]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for part in get_args(annotation) for choice in choices(part)]


def allowed(field: Any) -> str:
    bounds = [
        f"{words} {getattr(limit, name):,}"
        for limit in field.metadata
        for name, words in BOUNDS.items()
        if hasattr(limit, name)
    ]
    return ", ".join([*(f"`{shown(choice)}`" for choice in choices(field.annotation)), *bounds])


def settings_table(settings: type[Settings], names: list[str]) -> str:
    """Raises `KeyError` for a field that the docstrings do not describe."""
    meanings, dials, rows = attributes(settings), dials_of(settings), []
    for name in names:
        field = settings.model_fields[name]
        default = "by level" if len(dials.get(name, ())) > 1 else shown(field.default)
        rows.append([f"`{name}`", default, allowed(field), meanings[name]])
    return table(["Name", "Default", "Values", "Meaning"], rows)


def levels(suite: Any) -> list[str]:
    """A table of the dials. Those that hold lists are too wide for it, and follow it."""
    bundles, rows, lists = [suite.options({"level": level}) for level in LEVELS], [], []
    for name in dials_of(suite.options_type):
        values = [getattr(bundle, name) for bundle in bundles]
        if any(isinstance(value, tuple) for value in values):
            changes = [level for level in LEVELS if not level or values[level] != values[level - 1]]
            lists += [f"- `{name}` from level {level}: {shown(values[level])}." for level in changes]
        elif len(set(values)) > 1:
            rows.append([f"`{name}`", *map(shown, values)])
    return [table(["Dial", *LEVELS], rows), *(["\n".join(lists)] if lists else [])]


def picture_levels() -> list[str]:
    dials = list(PICTURE_LEVELS[min(PICTURE_LEVELS)])
    rows = ([f"`{name}`", *(values[name] for values in PICTURE_LEVELS.values())] for name in dials)
    return ["In the worlds `vision` and `both`, these dials differ:", table(["Dial", *PICTURE_LEVELS], rows)]


def scripted_agents(suite: Any) -> str:
    lines = []
    for name, agent in suite.baselines.items():
        line = f"- `{name}`{' (privileged)' if agent.privileged else ''}: {' '.join(prose(agent).split())}"
        for setting, field in agent.model_fields.items():
            among = f", among {allowed(field)}" if choices(field.annotation) else ""
            line += f" `{setting}` is {json.dumps(field.default)} by default{among}."
        lines.append(line)
    return "\n".join(lines)


def suite_sections(name: str) -> list[str]:
    suite, title = get_suite(name), name.title()
    options = sorted(suite.options_type.model_fields.keys() - {"level"})
    parts = [
        f"## {title}",
        settings_table(suite.options_type, options),
        f"### {title} levels",
        *levels(suite),
    ]
    if name == "rooms":
        parts += picture_levels()
    elif name == "atoms":
        parts.append(f"These are the values for the task `{suite.options({}).task}`.")
    return [*parts, f"### {title} scripted agents", scripted_agents(suite)]


def providers() -> str:
    rows = []
    for prefix, provider in PROVIDERS.items():
        places = [f"`{place}`" for place in (provider.address_variable, provider.address) if place]
        key = f"`{provider.key_variable}`" if provider.key_variable else ""
        images = provider.max_images or "not checked"
        if provider.early_claude_max_images:
            images = f"{images}, or {provider.early_claude_max_images} for Claude 4.5 and earlier"
        rows.append([f"`{prefix}/`", provider.api, key, ", or else ".join(places) or "`base_url`", images])
    return table(["Prefix", "API", "Key", "Address", "Images in a request"], rows)


def agent_sections() -> list[str]:
    common = list(CommonSettings.model_fields)
    parts = ["## Providers", providers()]
    parts += ["## Settings of every model and callable", settings_table(CommonSettings, common)]
    for title, settings in (("a model behind an API", ModelSettings), ("an `hf/` model", LocalSettings)):
        own = [name for name in settings.model_fields if name not in common]
        parts += [f"## Settings of {title}", settings_table(settings, own)]
    return parts


def pages() -> dict[str, str]:
    parts = [part for name in sorted(built_in_suites()) for part in suite_sections(name)]
    return {"options.md": document("Options and settings", __file__, [*parts, *agent_sections()])}


if __name__ == "__main__":
    for name, text in pages().items():
        save(name, text)
