"""Telling an answer from what a model says about it."""

import re

from spatialkit.core.parsing import final_answer, split_at_label, words
from spatialkit.core.reasoning import without_reasoning

_DENIAL = re.compile(r"\bnot\b(?:(?!\bbut\b)[^,;.:\n]){0,200}", re.I)
_BREAK = re.compile(r"\n\s*(?=\S)|(?<=[^\d][.!]) (?=[A-Z(])")
_LIST_ITEM = re.compile(r"[-•]|\d{1,2}[.)]")
_PROSE = {
    "is",
    "are",
    "it",
    "that",
    "this",
    "i",
    "we",
    "because",
    "since",
    "comes",
    "after",
    "relative",
    "note",
}
_SECOND_THOUGHTS = {"or", "wait", "actually", "maybe", "perhaps", "alternatively", "correction", "instead"}


def is_labelled(reply: str) -> bool:
    return bool(split_at_label(without_reasoning(reply))[1])


def has_second_thoughts(text: str) -> bool:
    return not _SECOND_THOUGHTS.isdisjoint(words(text))


def without_denials(text: str) -> str:
    return _DENIAL.sub("", text)


def readings(reply: str) -> list[str]:
    """The answer, and before it, the answer without the sentences that follow it. What is denied is left out.

    Without a label the sentences may come first, and one with second thoughts is part of the answer.
    """
    answer = without_denials(final_answer(reply))
    starts = [found.end() for found in _BREAK.finditer(answer)]
    for start, end in zip(starts, [*starts[1:], len(answer)], strict=False):
        if _PROSE & set(words(answer[start:end])) and not _LIST_ITEM.match(answer, start):
            if is_labelled(reply) and not has_second_thoughts(answer[start:]):
                return [answer[:start], answer]
            break
    return [answer]
