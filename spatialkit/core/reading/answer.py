"""The one rule that finds the answer in a reply. Marked reasoning, such as `<think>`, is never read.

1. The candidates are the texts after each label, last first, and then the unlabelled text. `FINAL ANSWER:`
and `<answer>` outrank `Answer:` and a LaTeX box. The first candidate with an answer of the right type
decides.
2. If a complete answer stands alone after its label, later sentences are a remark and are ignored. The
exception is a remark that opens with a word such as "or", "wait" or "actually" and names another answer.
3. Otherwise, two different answers in one candidate count as none.
4. An unlabelled answer must stand alone or be in the last sentence. Before a label with other text after it,
only JSON and the last line count.
5. A question gives no answer, nor does a sentence with a word such as "not", "if", "or" or "maybe". Such a
sentence after a label, or a closing refusal, also ends the search.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from spatialkit.core.reading.labels import split_at_labels, trimmed, undecorated
from spatialkit.core.reading.statements import ONLY_DATA, Statement, statements

Answer = TypeVar("Answer")
MOST_LABELS = 20
_JSON = re.compile(r"\{[^{}:]*+:")


def only(answers: list[Answer]) -> Answer | None:
    """The answer, unless there is none or there are two that differ."""
    return answers[0] if answers and all(answer == answers[0] for answer in answers[1:]) else None


def read_answer(
    reply: str,
    grammar: Callable[[str], Iterable[Answer]],
    is_complete: Callable[[Answer], bool] = lambda answer: True,
) -> Answer | None:
    """The one answer that a reply gives, or None if it gives none or several.

    `grammar` takes plain text and returns every answer that it states. Where an answer may lack a part,
    `is_complete` says whether it has them all, since only a complete answer can be followed by a remark.
    """
    spans, before = split_at_labels(reply)
    texts = [text for span in spans[:MOST_LABELS] if (text := undecorated(span).lstrip(".:"))]
    first = texts[0] if texts else undecorated(before)
    if ONLY_DATA.fullmatch(first) and (found := list(grammar(first))):  # the same result, found sooner
        return only(found)
    reader = _Reader(grammar, is_complete)
    for said in map(statements, texts):
        if (found := reader.after_label(said)) or said[0].is_doubtful:
            return only(found)
    said = statements(undecorated(before) if texts else first)
    if said[-1].is_refusal:
        return None
    if texts:  # what leads up to a labelled text is working, apart from JSON and the last line
        return only(reader.standing_bare([it for it in said if _JSON.search(it.text) or it is said[-1]]))
    return only(reader.standing_bare(said) or reader.in_last_sentence(said))


@dataclass
class _Reader(Generic[Answer]):
    """The places where an answer may stand. Each method gives all the answers that it finds there."""

    grammar: Callable[[str], Iterable[Answer]]
    is_complete: Callable[[Answer], bool]

    def after_label(self, said: list[Statement]) -> list[Answer]:
        """The complete answer that opens a labelled text, or else every answer in that text."""
        first, *rest = said
        opening, *aside = first.split_at_aside()
        goes_on = rest and rest[0].text[:1].islower() and not rest[0].is_doubtful  # "and then the chair"
        if opening.is_bare and (rest or aside) and not goes_on:
            for head, remarks in (first, rest), (opening, aside + rest):
                if only(found := self._complete(head)) is not None:
                    return found + self._replacements(remarks)
        if opening.is_bare:
            return self._together([opening, *aside, *rest])
        return [] if first.is_doubtful or said[-1].is_refusal else self._together(said)

    def standing_bare(self, said: list[Statement]) -> list[Answer]:
        """The first answer that is no part of a sentence, with all later ones, since it may be a draft."""
        for at, first in enumerate(said):
            if first.is_bare and (found := self._stated([first])):
                if not all(map(self.is_complete, found)):
                    return self._together(said[at:])
                rest = said[at + 1 :]
                found += [answer for each in rest for answer in self._complete(each)]
                return found + self._replacements(rest)
        return []

    def in_last_sentence(self, said: list[Statement]) -> list[Answer]:
        return self._together(said) if not said[-1].is_doubtful and self._stated(said[-1:]) else []

    def _stated(self, said: list[Statement]) -> list[Answer]:
        return list(self.grammar(trimmed("".join(each.text for each in said).rstrip(". \n"))))

    def _complete(self, statement: Statement) -> list[Answer]:
        return [] if statement.is_doubtful else list(filter(self.is_complete, self._stated([statement])))

    def _together(self, said: list[Statement]) -> list[Answer]:
        found = self._stated([each for each in said if not each.is_doubtful])
        return found + self._replacements(said[1:]) if found else []

    def _replacements(self, remarks: list[Statement]) -> list[Answer]:
        """The answers that are named after "Wait", "Or" and the like."""
        return next((self._stated(remarks[at:]) for at, each in enumerate(remarks) if each.is_retraction), [])
