"""The header and the id of a new episode."""

import platform
import re
from functools import cache
from importlib import metadata
from typing import Any

from spatialkit.core.episode import AgentKind, Header, Json
from spatialkit.core.seeding import content_hash
from spatialkit.core.settings import Settings
from spatialkit.core.suite import Suite

_PACKAGES = ("spatialkit", "numpy", "mujoco", "pillow", "json-repair", "openai", "anthropic")
_MAX_SLUG = 70


@cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: metadata.version(name) for name in _PACKAGES}


def new_header(
    suite: Suite[Any],
    options: Settings,
    seed: int,
    repeat: int,
    label: str,
    kind: AgentKind,
    settings: Json,
    privileged: bool = False,
) -> Header:
    return Header(
        episode=episode_id(id_stem(suite, options, label), seed, repeat),
        suite=suite.name,
        protocol=suite.protocol,
        agent=label,
        agent_kind=kind,
        seed=seed,
        options=options.model_dump(mode="json"),
        setup=suite.setup(options, seed),
        repeat=repeat,
        privileged=privileged,
        agent_settings=settings,
        versions=_versions(),
    )


def id_stem(suite: Suite[Any], options: Settings, label: str) -> str:
    """Leaves out the defaults and ignores what is varied, so that extending a run renames nothing."""
    changed = dict(sorted(options.model_dump(mode="json", exclude_defaults=True).items()))
    parts = [label, *(f"{name}={value}" for name, value in changed.items())]
    slug = "-".join(re.sub(r"[^a-z0-9.=]+", "_", part.lower()).strip("_") for part in parts)
    if slug != "-".join(parts) or "=" in label or len(slug) > _MAX_SLUG:
        slug = f"{slug[:_MAX_SLUG]}-{content_hash([label, changed])[:8]}"
    return f"{suite.name}-{slug}"


def episode_id(stem: str, seed: int, repeat: int) -> str:
    return f"{stem}-seed{seed}" + (f"-repeat{repeat}" if repeat else "")
