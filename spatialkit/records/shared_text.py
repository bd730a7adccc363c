"""Format 2's one addition: a message that begins like an earlier one is stored without that beginning."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from spatialkit.core.episode import Json
from spatialkit.core.messages import Conversation

_FEWEST_SHARED = 200  # characters


class SharedText:
    """Compares each new text with the longest that the record has so far."""

    def __init__(self, links: Iterable[Conversation]) -> None:
        texts = enumerate(link.last.text for link in links)
        self._number, self._longest = max(texts, key=lambda each: len(each[1]), default=(0, ""))

    def stored(self, text: str) -> Json:
        sizes = range(1, min(len(text), len(self._longest)) + 1)
        shared = bisect_left(sizes, True, key=lambda size: not text.startswith(self._longest[:size]))
        if shared < _FEWEST_SHARED:
            return {"text": text}
        return {"begins": [self._number, shared], "text": text[shared:]}

    def add(self, number: int, text: str) -> None:
        """For a message that is now in the file."""
        if len(text) > len(self._longest):
            self._number, self._longest = number, text


def whole_text(stored: Json, links: Sequence[Conversation]) -> str:
    if "begins" not in stored:
        return str(stored["text"])
    number, shared = stored["begins"]
    if number < 0 or not 0 <= shared <= len(links[number].last.text):
        raise ValueError
    return str(links[number].last.text[:shared] + stored["text"])
