"""What the scripts that write docs/generated share: Markdown tables, and docstrings as Markdown."""

import inspect
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

GENERATED = Path(__file__).resolve().parents[1] / "generated"


def document(title: str, script: str, parts: Iterable[str]) -> str:
    """A whole page, which names the script that wrote it."""
    origin = f"`python -m docs.scripts.{Path(script).stem}` writes this page. Do not edit it by hand."
    return "\n\n".join([f"# {title}", origin, *parts]) + "\n"


def save(name: str, text: str) -> None:
    (GENERATED / name).write_text(text, encoding="utf-8")


def table(headings: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def _unwrapped(subject: object) -> str:
    """The docstring, with each item of its lists on one line."""
    return re.sub(r"\n {8}", " ", inspect.getdoc(subject) or "")


def prose(subject: object) -> str:
    """A docstring as Markdown. Its indented `name: text` lines become a list."""
    text = re.sub(r"^Returns:\n((?: {4}.*\n?)+)", r"Returns: \1", _unwrapped(subject), flags=re.M)
    text = re.sub(r"^Args:\n", "", text, flags=re.M)
    paragraphs = []
    for paragraph in text.split("\n\n"):
        if paragraph.startswith("Returns: "):
            paragraphs.append(" ".join(paragraph.split()))
        else:
            paragraphs.append(re.sub(r"^ {4}(.+?): ", r"- `\1`: ", paragraph, flags=re.M))
    return "\n\n".join(paragraphs)


def attributes(subject: type) -> dict[str, str]:
    """The entries under `Attributes:` in the docstrings of a class and its bases."""
    found = {}
    for base in reversed(subject.__mro__):
        section = _unwrapped(base).partition("Attributes:\n")[2]
        found |= dict(re.findall(r"^ {4}(\w+): (.*)", section, re.M))
    return found
