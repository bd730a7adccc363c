"""Splitting a reply at its answer labels, and taking the decoration off each part."""

import re

from spatialkit.core.reading.reasoning import without_reasoning
from spatialkit.core.reading.statements import statements

ANSWER_LABEL = "FINAL ANSWER:"
MAX_ANSWER_CHARS = 100_000  # a longer answer is unparsable; the reasoning before it may be any length

_LABEL = re.compile(
    r"final[ _]answer[*_` ]{0,6}:|^[#*_ ]{0,10}final answer[*_ \r]{0,6}$|<answer>", re.I | re.M
)
_LOOSE_LABEL = re.compile(
    r"^[#*_ ]{0,10}(?:answer[*_ ]{0,6}:|(?-i:FINAL ANSWER)\b(?! is\b)[*_]{0,3}(?: [-–—=] )?)"
    r"|final answer is\b:?|(?=\\boxed\{)",
    re.I | re.M,
)
_JOINED_BOXES = re.compile(
    r"(?:\}\$?|</answer>)( ?(?:[,;/]|,? ?(?:or|and)) ?)(?:\$?\\boxed\{|<answer>)", re.I
)
_CLOSING_TAG = re.compile("</answer>", re.I)
_LATEX = re.compile(r"\\(?:boxed|text\w{0,2}|math\w{2})\{([^{}]{0,2000})\}")
_LATEX_NOISE = re.compile(r"\\(?:boxed|(?:left|right)(?=[()\[\]])|[()\[\],;! ])|\$|\^\{?\\circ\}?")
_TICKS_AND_COMMENTS = re.compile(r"/\*[^*]{0,500}\*/|`(?:``(?:[a-z]{1,12}(?=\r?\n\s{0,9}[^\s`])|json)?)?")
# Signs that Unicode's compatibility form leaves apart.
_SIGNS = str.maketrans("−–—‐‒“”「」‘’、。【】⁄", '-----""""\'\',.[]/', "*\r\u200b\ufeff")


def split_at_labels(reply: str) -> tuple[list[str], str]:
    """What follows each label, in the order in which they count, and what precedes them all."""
    text, spans = without_reasoning(reply), list[str]()
    if "\\boxed" in text or "</" in text:
        text = _JOINED_BOXES.sub(r"\1", text)  # boxes side by side are one answer
    for label in (_LABEL, _LOOSE_LABEL):
        if "answer" not in text.lower() and "\\boxed" not in text:  # far quicker than the patterns
            break
        text, *labelled = label.split(text)
        spans += reversed(labelled)
    return spans, text


def undecorated(span: str) -> str:
    """A span without Markdown, LaTeX and typographic signs. A box takes the place of a sentence around it."""
    span = _CLOSING_TAG.split(span, maxsplit=1)[0]
    if len(span) > MAX_ANSWER_CHARS:
        return ""
    if "\\" in span or "$" in span:
        before, box, boxed = span.partition("\\boxed")
        if box and statements(before.strip())[0].is_prose:
            span = box + boxed
        for _ in range(3):  # \boxed{\text{...}}
            span = _LATEX.sub(r"\1", span)
        span = _LATEX_NOISE.sub("", span).replace("\\_", "_")
    return trimmed(_TICKS_AND_COMMENTS.sub("", span).translate(_SIGNS))


def trimmed(text: str) -> str:
    return text.strip(" \t\n\"'_").rstrip(" \t\n\"'_#")


def final_answer(reply: str) -> str:
    """All that follows the last answer label (or the whole reply), without its reasoning and decoration."""
    spans, before = split_at_labels(reply)
    return trimmed(undecorated(spans[0] if spans else before).rstrip(". "))
