"""Cutting a text into statements. The three lists of words here are all the English that reading knows."""

import re
from dataclasses import dataclass

_REFUSING = r"cannot|can't|unable|sorry|no idea|give up|refuse|\w*n[o']t (?:\w+ ){0,2}(?:answer|know|sure)"
_DOUBTING = r"not|\w+n't|if|unless|could|might|may|maybe|perhaps|or|unknown"
_RETRACTING = r"or|but|no(?! \w)|wait|actually|sorry|correction|instead|alternatively|maybe|perhaps"
_REFUSAL = re.compile(rf"\b(?:{_REFUSING})\b", re.I)
_DOUBT = re.compile(rf"\b(?:{_REFUSING}|{_DOUBTING})\b|[\w)\]}}]\?", re.I)
_RETRACTION = re.compile(rf"\W*+(?:[a-z']++,? )?(?:{_RETRACTING})\b", re.I)

_WORD = r"[^\W\d_][\w'-]*+"
_PHRASE = rf"{_WORD} {_WORD} [^\s,]++ \S"  # four words in a row, since three may be a name
_PROSE = re.compile(rf"(?<![\w'-]){_PHRASE}|^[A-Z][a-z']* [a-z]+ (?:[(\[]|[\w-]++(?![,:]))")
_LEAD_IN = re.compile(rf"[A-Za-z ]{{2,30}}:|[A-Z][a-z]+, {_WORD}[ (]|#+ |\({_WORD} ")
_LIST_ITEM = re.compile(r"[-•]+ ")
_BREAK = re.compile(r"(?<!,)\n\s*+|(?<=[.!?]) ++|(?<=[)\]}]) (?=[A-Z])|(?<=:) (?=[\[{])|, (?=(?:so|not) )")
_ASIDE = re.compile(rf" (?=\({_WORD} |- {_WORD}|because |since )|(?:[\]}}]|[_(]\)),? (?={_PHRASE})")

# Nothing inside JSON, a comment or a call's arguments is a statement, and a list's "2." ends no sentence.
_BRACES = r"\{(?:[^{}]++|" * 5 + r"\{\}" + r")*+(?:\}|\Z)" * 5
_OPAQUE = re.compile(rf"{_BRACES}|(?<=\w)\((?:[^()]++|\([^()]*+\))*+\)|//.*+|(?<=[,{{}}\])]) *+#.*+")
ONLY_DATA = re.compile(rf"(?:[\s,\[\]]++|{_BRACES}|\w++\([^()]*+\))++")  # JSON or calls, and no other word
_LIST_NUMBER = re.compile(r"(?<=\n) {0,9}\d{1,2}[.)](?= )|\A1[.)](?= .*\n\s*+2[.)] )")


@dataclass
class Statement:
    """A sentence, a list, or a run of lines with no sentence in them."""

    text: str
    outline: str  # the text, with each character of its opaque parts hidden

    def __post_init__(self) -> None:
        self.is_prose = bool(_PROSE.search(self.outline))
        self.is_doubtful = bool(_DOUBT.search(self.outline))
        self.is_refusal = self.is_doubtful and bool(_REFUSAL.search(self.outline))
        self.is_retraction = bool(_RETRACTION.match(self.outline))
        self.is_bare = not (self.is_prose or self.is_doubtful or self.is_retraction)

    def cut(self, start: int, end: int | None) -> "Statement":
        return Statement(self.text[start:end], self.outline[start:end])

    def split_at_aside(self) -> list["Statement"]:
        """What comes before an aside such as "(from north)" or "because it turned", and then the rest."""
        aside = _ASIDE.search(self.outline)
        return [self.cut(0, aside.end()), self.cut(aside.end(), None)] if aside else [self]


def _hidden(part: re.Match[str]) -> str:
    return part[0][0] + "_" * (len(part[0]) - 2) + part[0][1:][-1:]


def _continues(first: Statement, piece: Statement) -> bool:
    """Whether a piece belongs to the statement that `first` began. A lead-in such as "Next:" begins one."""
    if _LIST_ITEM.match(first.outline) and _LIST_ITEM.match(piece.outline):
        return True
    is_led_in = _LEAD_IN.match(piece.outline) and not _LEAD_IN.match(first.outline)
    return first.is_bare and piece.is_bare and not is_led_in


def statements(text: str) -> list[Statement]:
    """Cut a text into one statement or more, which give the text again when they are joined."""
    outline = _LIST_NUMBER.sub(lambda number: "-" * len(number[0]), _OPAQUE.sub(_hidden, text))
    whole, firsts = Statement(text, outline), dict[int, Statement]()
    starts = [0, *(found.end() for found in _BREAK.finditer(outline))]
    if len(starts) == 1:
        return [whole]
    for start, end in zip(starts, [*starts[1:], None], strict=True):
        piece = whole.cut(start, end)
        if not firsts or not _continues(next(reversed(firsts.values())), piece):
            firsts[start] = piece
    return [whole.cut(start, end) for start, end in zip(firsts, [*list(firsts)[1:], None], strict=True)]
