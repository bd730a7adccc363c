"""Reading JSON as models write it: wrapped, commented, and not always well formed."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any

MAX_REPAIR_CHARS = 60_000
MAX_NESTING = 20
# What models call the fields of an entry in JSON.
POSITION_KEYS = ("position", "pos", "coordinates", "coords", "location")
FACING_KEYS = ("facing", "orientation", "heading", "direction")
_STRING_OR_COMMENT = re.compile(r'("[^"\n]{0,200}")|//[^\n]*|(?<=[,{}\]]) {0,9}#[^\n]*')


def _bracketed(text: str) -> list[str]:
    """The outermost spans in braces or square brackets; none if they are nested too deeply."""
    spans, depth, start = [], 0, 0
    for match in re.finditer(r"[\[\]{}]", text):
        if match[0] in "[{":
            start = start if depth else match.start()
            depth += 1
            if depth > MAX_NESTING:
                return []
        elif depth:
            depth -= 1
            if not depth:
                spans.append(text[start : match.end()])
    return [*spans, text[start:]] if depth else spans


def without_comments(text: str) -> str:
    if "//" not in text and "#" not in text:
        return text
    return _STRING_OR_COMMENT.sub(lambda match: match[1] or "", text)


def read_json(answer: str) -> Any:
    """The longest JSON object (or failing that, list) in an answer, mended if need be; else None."""
    spans = _bracketed(without_comments(answer))
    if not spans:
        return None
    span = max(spans, key=lambda span: ("{" in span, ":" in span, len(span)))
    try:
        return json.loads(span)
    except ValueError:
        if len(span) > MAX_REPAIR_CHARS:
            return None
    import json_repair

    # Spellings that the repair would otherwise misread.
    span = re.sub(r"\(([^()\"]{0,60},[^()\"]{0,60})\)", r"[\1]", span)
    span = re.sub(r"(?<=[\[,:\s])\?{1,9}(?= ?[,\]}])", "null", span)
    span = re.sub(r"(?<=[\[,:\s])\+(?=\d)", "", span)
    span = re.sub(r"(?<=[:\s])([-+][xyXY])\b", r'"\1"', span)
    try:
        mended = json_repair.loads(span, skip_json_loads=True)
    except Exception:  # its failures on hostile text are not limited to documented types
        return None
    return mended if isinstance(mended, dict | list) and mended else None


def visit_entries(
    data: object, take: Callable[[str, Any, dict[str, Any]], bool], name_keys: Sequence[str] = ("name",)
) -> None:
    """Offer `take` each value in JSON data, since models wrap and group entries as they please.

    It gets the value's name (its own, or else its key), the value, and its fields by lower-case name. It
    says whether that was an entry; if not, it is offered what is inside.
    """

    def visit(key: str, value: object, depth: int) -> None:
        fields = {str(name).lower(): item for name, item in value.items()} if isinstance(value, dict) else {}
        for name in name_keys:
            if isinstance(own := fields.get(name), str) or (type(own) is int and not key):
                key = str(own)
                break
        if not take(key, value, fields) and depth < MAX_NESTING and isinstance(value, dict | list):
            for inner, item in value.items() if isinstance(value, dict) else (("", item) for item in value):
                visit(str(inner), item, depth + 1)

    visit("", data, 0)
