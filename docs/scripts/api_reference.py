"""Write docs/generated/reference.md and extend.md from the signatures and docstrings of the public names."""

import ast
import inspect
import textwrap
from collections.abc import Iterator

import typer

import spatialkit as sk
from docs.scripts.pages import document, prose, save
from spatialkit import cli
from spatialkit.suites.rooms.questions.belief_map import BeliefMap
from spatialkit.suites.tabletop.physics.scene import Scene
from spatialkit.training.rollout import Rollout
from spatialkit.viz.widgets.play import PlayWidget

RETURNED = {"run": sk.Run, "rollout": Rollout, "widget": PlayWidget}
# A plug-in is handed these, and never imports them.
HANDED_TO_PLUGINS = {"Scene": Scene, "BeliefMap": BeliefMap}


def signature(function):
    found = inspect.signature(function)
    plain = []
    for parameter in found.parameters.values():
        if parameter.name != "self":
            default = parameter.default
            if callable(default) and default is not parameter.empty:
                default = ...  # its text would hold an address in memory
            plain.append(parameter.replace(annotation=parameter.empty, default=default))
    return str(found.replace(parameters=plain, return_annotation=found.empty))


def entry(name, value):
    parts = [f"### `{name}`"]
    if inspect.isroutine(value):
        awaited = "await " if inspect.iscoroutinefunction(value) else ""
        parts.append(f"`{awaited}{name}{signature(value)}`")
    return "\n\n".join([*parts, prose(value)])


def members(name, kind) -> Iterator[str]:
    """The entries of the methods and properties that have a docstring."""
    for key, declared in vars(kind).items():
        is_member = inspect.isfunction(declared) or isinstance(declared, property | classmethod)
        if is_member and not key.startswith("_") and declared.__doc__:
            yield entry(f"{name}.{key}", getattr(kind, key))


def fields(kind) -> list[str]:
    """A class's public fields as its source declares them, with their comments."""
    source = textwrap.dedent(inspect.getsource(kind))
    lines, declared = source.splitlines(), []
    for node in ast.parse(source).body[0].body:
        if isinstance(node, ast.AnnAssign) and not node.target.id.startswith("_"):
            first = node.lineno - 1
            while lines[first - 1].lstrip().startswith("#"):
                first -= 1
            declared += [line.removeprefix("    ") for line in lines[first : node.end_lineno]]
    return ["\n".join(["```text", *declared, "```"])] if declared else []


def commands() -> Iterator[str]:
    for name, command in typer.main.get_command(cli.app).commands.items():
        flags = (f"- `{each.opts[0]}`: {each.help}" for each in command.params)
        yield f"### `spatialkit {name}`\n\n{prose(command.callback)}\n\n" + "\n".join(flags)


def reference() -> str:
    parts = ["Arguments after `*` must be given by keyword. [Another page](extend.md) covers `sk.extend`."]
    for title, module in (("sk", sk), ("sk.plot", sk.plot)):
        parts.append(f"## `{title}`")
        for name in sorted(module.__all__):
            value = getattr(module, name)
            if isinstance(value, range | str):
                parts.append(f"### `{title}.{name}`" + (f"\n\n`{value}`" if isinstance(value, range) else ""))
            elif not inspect.ismodule(value):
                parts.append(entry(f"{title}.{name}", value))
    for name, kind in RETURNED.items():
        parts += [f"## A {name}", prose(kind), *members(name, kind)]
    return document("API reference", __file__, [*parts, "## Commands", *commands()])


def extend_reference() -> str:
    classes, functions, values = [], [], []
    names = {name: getattr(sk.extend, name) for name in sorted(sk.extend.__all__, key=str.lower)}
    for name, value in (names | HANDED_TO_PLUGINS).items():
        if isinstance(value, type):
            classes += [f"## `{name}`", prose(value), *fields(value), *members(name, value)]
        elif inspect.isroutine(value):
            functions.append(entry(name, value))
        else:
            values.append(f"- `{name}`" + ("" if callable(value) else f" is `{value!r}`"))
    parts = [*classes, "## Functions", *functions, "## Constants and types", "\n".join(values)]
    return document("The names in `spatialkit.extend`", __file__, parts)


def pages() -> dict[str, str]:
    return {"reference.md": reference(), "extend.md": extend_reference()}


if __name__ == "__main__":
    for name, text in pages().items():
        save(name, text)
