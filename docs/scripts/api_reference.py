"""Writes docs/generated/reference.md from the signatures and docstrings of the public names."""

import inspect
import re
from pathlib import Path

import spatialkit as sk
from spatialkit.training.rollout import Rollout
from spatialkit.viz.widgets.play import PlayWidget

PAGE = Path(__file__).parents[1] / "generated" / "reference.md"
INTRO = """# API reference

Made from the docstrings by `python docs/scripts/api_reference.py`.
[Public API](../api.md) says what is promised, and
[plug-ins](../extending.md) describes `sk.extend`. Arguments after `*` must be given by keyword."""
RETURNED = {"run": sk.Run, "rollout": Rollout, "widget": PlayWidget}


def signature(function):
    found = inspect.signature(function)
    plain = [p.replace(annotation=p.empty) for p in found.parameters.values() if p.name != "self"]
    return str(found.replace(parameters=plain, return_annotation=found.empty))


def entry(name, value):
    call = "" if isinstance(value, property) else signature(value)
    awaited = "await " if inspect.iscoroutinefunction(value) else ""
    text = re.sub(r"\n {8}", " ", inspect.getdoc(value))
    text = re.sub(r"^ {4}(\*{0,2}\w+):", r"- `\1`:", text, flags=re.M)
    text = re.sub(r"^(Args|Returns):\n *", lambda m: "" if m[1] == "Args" else "Returns: ", text, flags=re.M)
    return f"### `{name}`\n\n" + (f"`{awaited}{name}{call}`\n\n" if call else "") + text


def page():
    parts = [INTRO]
    for title, module in (("sk", sk), ("sk.plot", sk.plot)):
        functions = {name: getattr(module, name) for name in module.__all__}
        parts.append(f"## `{title}`")
        parts += [entry(f"{title}.{name}", f) for name, f in functions.items() if inspect.isfunction(f)]
    for name, kind in RETURNED.items():
        parts.append(f"## A {name}\n\n{inspect.getdoc(kind)}")
        parts += [entry(f"{name}.{key}", value) for key, value in vars(kind).items() if is_public(key, value)]
    return "\n\n".join(parts) + "\n"


def is_public(name, value):
    return not name.startswith("_") and (inspect.isfunction(value) or isinstance(value, property))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
