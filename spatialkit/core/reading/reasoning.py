"""Telling a reply's reasoning from the rest. Markers are known by their form: each model has its own."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Literal

Role = Literal["open", "close", "finish", "box", "unbox", "noise"]

_STEMS = "think|thought|reason|analysis|scratch_?pad|reflection|monologue"
_STEM = re.compile(_STEMS)
_MARKER = re.compile(
    r"(?=[<◁⟨〈《\[【a])(?:"
    r"<\|channel\|?> ?(?P<channel>final|analysis|commentary|thought|thinking|reasoning)?"
    r"|[<◁⟨〈《]{1,2}(?P<tag>[|/]{0,2}[A-Za-z][\w:▁-]{0,80}+[|/]{0,2})"
    r"(?: \w{1,20}=[^<>\n]{1,80})?[>▷⟩〉》]{1,2}"
    rf"|[\[【](?P<square>/?(?i:(?:{_STEMS})(?:ing|s)?))[\]】]"
    # Channels whose special tokens a server has stripped.
    r"|\A(?P<opening>analysis)(?=[A-Z\d\[{(])|assistant(?P<stripped>final|analysis|commentary))"
)
_HINT = re.compile(rf"[<◁⟨〈《【]|\[/?(?i:{_STEMS})")
_CLOSING = re.compile(r"/|(?<![a-z])(?:end|stop|close)")
_ANSWERING = re.compile("answer|final|response|solution")
# Without a space, 2½ would become 21/2, and 5² 52.
_AFTER_A_DIGIT = re.compile(r"(?<=\d)(?=[²³¹¼-¾⁰-₉⅐-⅞])")
_PIECE = 1000  # characters; normalising takes quadratic time in a run of combining marks


def normalised(text: str) -> str:
    """Text in Unicode's compatibility form, where a full-width letter, digit or sign is the ordinary one."""
    if text.isascii():
        return text
    text = _AFTER_A_DIGIT.sub(" ", text).replace("º", "°")
    return "".join(
        unicodedata.normalize("NFKC", text[at : at + _PIECE]) for at in range(0, len(text), _PIECE)
    )


def _role_of_tag(tag: str) -> Role | None:
    is_closing = bool(_CLOSING.search(tag))
    if _STEM.search(tag):
        return "close" if is_closing else "open"
    if "|" not in tag:
        return None  # ordinary markup
    if tag == "channel|":
        return "finish"
    if "box" in tag:
        return "unbox" if is_closing else "box"
    return "finish" if _ANSWERING.search(tag) and not is_closing else "noise"


def _markers(text: str) -> Iterator[tuple[re.Match[str], Role]]:
    found = list(_MARKER.finditer(text))
    squares = {marker["square"].lower() for marker in found if marker["square"]}
    for marker in found:
        if tag := marker["tag"]:
            if role := _role_of_tag(tag.lower()):
                yield marker, role
        elif word := marker["square"]:
            # [Reasoning] and the like may be mere headings, so unless closed they are left alone.
            if word[0] == "/":
                yield marker, "close"
            elif f"/{word.lower()}" in squares or (word[:2].lower() == "th" and not word.istitle()):
                yield marker, "open"
        else:
            yield marker, "finish" if "final" in (marker["channel"], marker["stripped"]) else "open"


def without_reasoning(reply: str) -> str:
    """The reply, normalised, less its reasoning blocks, closed or not, and less its special tokens."""
    text = normalised(reply)
    if not (text.startswith("analysis") or "assistant" in text or _HINT.search(text)):
        return text
    kept: list[str] = []
    opened: list[str] = []  # the stems of the blocks that are open, outermost first
    at = settled = 0  # how far the text is read, and how many kept parts precede the last block's end
    for marker, role in _markers(text):
        if not opened:
            kept += [text[at : marker.start()], {"box": "<answer>", "unbox": "</answer>"}.get(role, "")]
        at = marker.end()
        stem = found[0] if (found := _STEM.search(marker[0].lower())) else ""
        if role == "open" and stem not in opened:
            opened.append(stem)
        elif role in ("close", "finish"):
            # Some chat templates open the block in the prompt, so a lone closing marker ends reasoning too.
            if not opened and (role == "close" or not settled):
                del kept[settled:]
            del opened[opened.index(stem) if role == "close" and stem in opened else 0 :]
            settled = len(kept)
    return "".join(kept if opened else [*kept, text[at:]])
