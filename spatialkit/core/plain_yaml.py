"""Reading YAML 1.2, in which `off` is a word and 010 is ten, within limits on depth and size."""

from typing import Any

from ruamel.yaml import YAML, MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from spatialkit.core.errors import InputError

MAX_DEPTH = 30
MAX_VALUES = 200_000  # once aliases are expanded


class _DatesAsText(SafeConstructor):
    """Builds the values of a document. A date such as a folder's name stays text."""


_DatesAsText.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)


def _check_size_and_keys(root: Node) -> None:
    """Refuse a huge document or a repeated key. The library's message would quote a value, such as a key."""
    nodes = [root]
    for node in nodes:
        if isinstance(node, SequenceNode):
            nodes += node.value
        elif isinstance(node, MappingNode):
            seen = set()
            for key, value in node.value:
                if not isinstance(key, ScalarNode):
                    raise MarkedYAMLError(problem="a key must be a name", problem_mark=key.start_mark)
                if key.value in seen:
                    problem = f"{key.value!r} is given twice"
                    raise MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
                nodes.append(value)
        if len(nodes) > MAX_VALUES:
            raise ValueError(f"holds more than {MAX_VALUES:,} values")


def _problem(error: MarkedYAMLError) -> str:
    if isinstance(error, MaxDepthExceededError):
        return "nested too deeply"
    if "'\\t'" in str(error.problem):
        return "YAML allows no tabs here; use spaces"
    if error.context and "double-quoted" in error.context:
        return f"{error.problem}; put a Windows path in single quotes"
    if error.context and error.context_mark:
        return f"{error.problem} ({error.context}, from line {error.context_mark.line + 1})"
    return str(error.problem)


def parse_yaml(text: str, source: str) -> Any:
    """The data in a YAML document. An error names the line but never quotes it, since it could hold a key."""
    text = text.replace("\xa0", " ")  # as pasted from a web page
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor, yaml.max_depth = _DatesAsText, MAX_DEPTH
    try:
        root = yaml.compose(text)
        if root is None:
            return None
        _check_size_and_keys(root)
        return yaml.constructor.construct_document(root)
    except MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(f"{source}: {line}{_problem(error)}") from None
    except ReaderError as error:
        line = f"line {len(text[: error.position + 1].splitlines())}"
        raise InputError(f"{source}: {line}: holds a control character; save it as plain text") from None
    except (ValueError, LookupError, AttributeError, AssertionError) as error:  # from a tag or a directive
        raise InputError(f"{source}: not valid YAML: {error}") from None
