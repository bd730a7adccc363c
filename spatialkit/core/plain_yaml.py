"""YAML that means what it says: `off` is a word, 010 is ten, 1:30 is text, and no key comes twice."""

import re
from typing import Any

import yaml

from spatialkit.core.errors import InputError

MAX_DEPTH = 30
MAX_VALUES = 200_000  # once aliases are expanded
_TAG = "tag:yaml.org,2002:"
_SCALARS = {
    "null": r"~|null|",
    "bool": r"true|false",
    "int": r"[-+]?[0-9]{1,30}",
    "float": r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=e))(e[-+]?[0-9]+)?",
    "merge": r"<<",
}


class _Loader(yaml.SafeLoader):
    """A YAML loader that guesses no types and takes no key twice."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        None: [(_TAG + tag, re.compile(f"({pattern})$", re.I)) for tag, pattern in _SCALARS.items()]
    }
    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise yaml.MarkedYAMLError(problem="nested too deeply", problem_mark=self.get_mark())
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


_Loader.add_constructor(_TAG + "int", lambda _, node: int(node.value))


def _check(root: yaml.Node) -> None:
    stack = [root]
    for _ in range(MAX_VALUES):
        if not stack:
            return
        node = stack.pop()
        if isinstance(node, yaml.SequenceNode):
            stack += node.value
        elif isinstance(node, yaml.MappingNode):
            seen = set()
            for key, value in node.value:
                if not isinstance(key, yaml.ScalarNode):
                    raise yaml.MarkedYAMLError(problem="a key must be a name", problem_mark=key.start_mark)
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"{key.value!r} is given twice", problem_mark=key.start_mark
                    )
                seen.add(key.value)
                stack.append(value)
        if len(stack) > MAX_VALUES:
            break
    raise ValueError(f"holds more than {MAX_VALUES:,} values")


def parse_yaml(text: str, source: str) -> Any:
    """A message never quotes a line, which could hold a key."""
    text = text.replace("\xa0", " ").rstrip("\x1a")  # as pasted from a web page; as ended by old editors
    try:
        loader = _Loader(text)
        root = loader.get_single_node()
        if root is None:
            return None
        _check(root)
        return loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        fault = str(error.problem)
        if "'\\t'" in fault:
            fault = "YAML allows no tabs here; use spaces"
        elif error.context and "double-quoted" in error.context:
            fault += "; put a Windows path in single quotes"
        elif error.context and error.context_mark:
            fault += f" ({error.context}, from line {error.context_mark.line + 1})"
        raise InputError(f"{source}: {line}{fault}") from None
    except yaml.reader.ReaderError as error:
        number = text.count("\n", 0, error.position) + 1
        raise InputError(
            f"{source}: line {number}: holds a control character; save it as plain text"
        ) from None
    except (ValueError, LookupError, AttributeError, RecursionError) as error:  # from a tag such as !!int
        raise InputError(f"{source}: not valid YAML: {error}") from None
