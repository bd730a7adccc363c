"""Reading an answer out of a reply. Nothing here raises, whatever the text."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np

from spatialkit.core.headings import HEADINGS
from spatialkit.core.reasoning import normalised
from spatialkit.core.reasoning import without_reasoning as without_reasoning

ANSWER_LABEL = "FINAL ANSWER:"
MAX_ANSWER_CHARS = 100_000  # a longer answer is unparsable; the reasoning before it may be any length
MAX_REPAIR_CHARS = 60_000
MAX_NESTING = 20
MAX_MAGNITUDE = 1e9  # larger numbers are no coordinates, and would overflow when squared
# What models call the fields of an entry in JSON.
POSITION_KEYS = ("position", "pos", "coordinates", "coords", "location")
FACING_KEYS = ("facing", "orientation", "heading", "direction")

_LABEL = re.compile(
    r"final[ _]answer[*_` ]{0,6}:|^[#*_ ]{0,10}final answer[*_ \r]{0,6}$|<answer>", re.I | re.M
)
_LOOSE_LABEL = re.compile(
    r"^[#*_ ]{0,10}(?:answer[*_ ]{0,6}:|(?-i:FINAL ANSWER)\b(?! is\b)[*_]{0,3}(?: [-–—=] )?)"
    r"|final answer is\b:?|\\boxed(?=\{)",
    re.I | re.M,
)
_LATEX = re.compile(r"\\(?:boxed|text\w{0,2}|math\w{2})\{([^{}]{0,2000})\}")
_LATEX_NOISE = re.compile(r"\\(?:left|right)(?=[()\[\]])|\\[()\[\],;! ]|\$|\^\{?\\circ\}?")
_TICKS_AND_COMMENTS = re.compile(r"/\*[^*]{0,500}\*/|`(?:``(?:[a-z]{1,12}(?=\r?\n\s{0,9}[^\s`])|json)?)?")
# Signs that Unicode's compatibility form leaves apart.
_PLAIN = str.maketrans("−–—‐‒“”「」‘’、。【】⁄", '-----""""\'\',.[]/', "*\u200b\ufeff")
_JOINED_BOXES = re.compile(
    r"(?:\}\$?|</answer>)( ?(?:[,;/]|,? ?(?:or|and)) ?)(?:\$?\\boxed\{|<answer>)", re.I
)
_NUMBER = r"[-+]?(?:\d{1,9}(?:\.\d{1,20})?|\.\d{1,20})"
_PAIR = re.compile(
    rf"(?<![\w.+-])(?:(?:x|right)[\"']?\s?[=:]\s?)?({_NUMBER})\s{{0,9}},\s{{0,9}}"
    rf"(?:[\"']?(?:y|forward)[\"']?\s?[=:]\s?)?({_NUMBER})(?!\w|\.\d)",
    re.I,
)
_STRING_OR_COMMENT = re.compile(r'("[^"\n]{0,200}")|//[^\n]*|(?<=[,{}\]]) {0,9}#[^\n]*')
_CALL = re.compile(r"\b([A-Za-z_]{1,30})[ \t]{0,3}\(([^()]{0,2000})\)")


def _after_last(pattern: re.Pattern[str], text: str) -> str | None:
    ends = [match.end() for match in pattern.finditer(text)]
    return text[ends[-1] :] if ends else None


def split_at_label(text: str) -> tuple[str, str]:
    """What precedes the first answer label, and the rest."""
    at = min(
        (found.start() for label in (_LABEL, _LOOSE_LABEL) if (found := label.search(text))),
        default=len(text),
    )
    return text[:at], text[at:]


def final_answer(reply: str) -> str:
    """What follows the last answer label (or the whole reply), without its decoration."""
    text = without_reasoning(reply)
    labelled = "answer" in text.lower() or "\\boxed" in text  # far quicker than the patterns
    text = _JOINED_BOXES.sub(r"\1", text) if labelled else text  # boxes side by side are one answer
    answer = _after_last(_LABEL, text) if labelled else None
    if labelled and answer is None and (answer := _after_last(_LOOSE_LABEL, text)) is not None:
        answer = "\\boxed" + answer if text.endswith("\\boxed" + answer) else answer
    answer = re.split(r"(?i)</answer>", text if answer is None else answer, maxsplit=1)[0]
    if len(answer) > MAX_ANSWER_CHARS:
        return ""
    if "\\" in answer or "$" in answer:
        for _ in range(3):  # \boxed{\text{...}}
            answer = _LATEX.sub(r"\1", answer)
        answer = _LATEX_NOISE.sub("", answer).replace("\\_", "_")
    answer = _TICKS_AND_COMMENTS.sub("", answer).translate(_PLAIN)
    return answer.strip(" \t\r\n\"'_").rstrip(" \t\r\n\"'_.")


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """A name without its case, spacing and punctuation: what two spellings of it share."""
    return "".join(filter(str.isalnum, normalised(name).casefold()))


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def words_and_names(text: str, names: Iterable[str]) -> list[str]:
    """The words of a text, with each run of them that spells a name replaced by that name.

    The longest name wins, so a red chair is not a chair.
    """
    by_key = {name_key(name): name for name in names}
    longest = 1 + max(len(words(name)) for name in by_key.values())  # "desklamp" may come as "desk lamp"
    tokens, found, start = words(text), [], 0
    while start < len(tokens):
        spans = range(min(start + longest, len(tokens)), start, -1)
        end = next((end for end in spans if "".join(tokens[start:end]) in by_key), start + 1)
        found.append(by_key.get("".join(tokens[start:end]), tokens[start]))
        start = end
    return found


_HEADING_BY_KEY = {key: heading for heading in HEADINGS for key in (heading, heading[0])}


def read_heading(value: object) -> str | None:
    """North, east, south or west, from the word or its initial."""
    return _HEADING_BY_KEY.get(name_key(value).removeprefix("facing")) if isinstance(value, str) else None


def read_number(value: object) -> float | None:
    """A number, or text that is one; `+90`, `90°` and `90 degrees` included."""
    if type(value) is int:  # by far the commonest
        return value if abs(value) <= MAX_MAGNITUDE else None
    if isinstance(value, str):
        match = re.fullmatch(rf"({_NUMBER}) ?(?:°|deg|degrees?)?", value.strip(), re.I)
        return float(match[1]) if match else None
    if isinstance(value, Real) and not isinstance(value, bool) and abs(float(value)) <= MAX_MAGNITUDE:
        return float(value)
    return None


def read_pairs(text: str) -> list[tuple[float, float]]:
    """Every `x, y` in a text, bracketed or not."""
    return [(float(x), float(y)) for x, y in _PAIR.findall(text)]


def read_point(value: object) -> tuple[float, float] | None:
    """A position inside JSON: `[x, y]`, `{"x": ..., "y": ...}` or `"(x, y)"`."""
    if isinstance(value, str):
        pairs = read_pairs(value)
        return pairs[0] if len(pairs) == 1 else None
    if isinstance(value, dict):
        by_key = {str(key).lower(): item for key, item in value.items()}
        value = [by_key.get("x"), by_key.get("y")]
    if not isinstance(value, (list, tuple, np.ndarray)) or len(value) != 2:
        return None
    x, y = read_number(value[0]), read_number(value[1])
    return None if x is None or y is None else (x, y)


def read_calls(text: str) -> list[tuple[str, str]]:
    """Every `Name(arguments)` in a text, as the name as written and the text between its brackets."""
    return [(name, arguments.strip()) for name, arguments in _CALL.findall(text)]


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
