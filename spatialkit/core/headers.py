"""The header and the id of a new episode, and bringing a stored header up to date."""

import platform
import re
from dataclasses import replace
from functools import cache
from importlib import metadata
from typing import Any

from spatialkit import __version__
from spatialkit.core.episode import AgentKind, Header, Json
from spatialkit.core.options import as_in_id, changed_options, default_options, left_to_level, level_values
from spatialkit.core.registry import loaded_suite
from spatialkit.core.seeding import content_hash
from spatialkit.core.settings import Settings
from spatialkit.core.suite import Suite

_PACKAGES = ("numpy", "mujoco", "pillow", "json-repair", "openai", "anthropic")
_MAX_SLUG = 70
ADAPTED = "adapted"  # stands for the value that `adapt` chooses, in an id and in a condition's name


@cache
def _versions() -> dict[str, str]:
    own = {"python": platform.python_version(), "spatialkit": __version__}
    return own | {name: metadata.version(name) for name in _PACKAGES}


def new_header(
    suite: Suite[Any],
    options: Settings,
    seed: int,
    agent: str = "policy",
    agent_kind: AgentKind = "callable",
    repeat: int = 0,
    **more: Any,
) -> Header:
    """Draw an episode from its seed. `more` holds further fields of the header, such as `agent_settings`."""
    return Header(
        episode=episode_id(id_stem(suite, options, agent), seed, repeat),
        suite=suite.name,
        protocol=suite.protocol,
        agent=agent,
        agent_kind=agent_kind,
        seed=seed,
        options=options.model_dump(mode="json"),
        setup=suite.setup(options, seed),
        repeat=repeat,
        versions=_versions(),
        left_to_level=left_to_level(options),
        **more,
    )


def with_defaults(suite: str, given: Json) -> tuple[Json, list[str]]:
    """Recorded options with a value for all that they lack, and the dials that are left to the level."""
    if (found := loaded_suite(suite)) is None:
        return given, []
    options = default_options(found.options_type) | given
    at_level = level_values(found.options_type, options)
    left = {name: value for name, value in at_level.items() if options[name] is None}
    return options | left, list(left)


def upgrade(header: Header) -> Header:
    """A stored header as this release would have written it. Every header that is read goes through here."""
    if (suite := loaded_suite(header.suite)) is None:
        return header
    options = default_options(suite.options_type) | header.options
    if not header.left_to_level:  # an earlier release, whose ids tell which dials were given
        options = as_in_id(suite.options_type, options)
    options, left = with_defaults(header.suite, options)
    privileged = header.privileged
    if header.agent_kind == "scripted" and (
        baseline := suite.baselines.get(header.agent_settings.get("name", ""))
    ):
        privileged = privileged or baseline.is_privileged(options, header.setup)
    left = list(dict.fromkeys([*header.left_to_level, *left]))
    return replace(header, options=options, left_to_level=left, privileged=privileged)


def id_stem(
    suite: Suite[Any], options: Settings, label: str, adapted: str | None = None, linear: bool = False
) -> str:
    """The start of an episode's id. It leaves out the defaults, so that extending a run renames nothing."""
    changed = dict(sorted((changed_options(options) | ({adapted: ADAPTED} if adapted else {})).items()))
    if linear:
        changed["linear"] = True
    parts = [label, *(f"{name}={value}" for name, value in changed.items())]
    slug = "-".join(re.sub(r"[^a-z0-9.=]+", "_", part.lower()).strip("_") for part in parts)
    if slug != "-".join(parts) or "=" in label or len(slug) > _MAX_SLUG:
        slug = f"{slug[:_MAX_SLUG]}-{content_hash([label, changed])[:8]}"
    return f"{suite.name}-{slug}"


def episode_id(stem: str, seed: int, repeat: int) -> str:
    return f"{stem}-seed{seed}" + (f"-repeat{repeat}" if repeat else "")
