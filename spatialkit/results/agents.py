"""Which episodes are one agent's. A label that stands for several agents is split."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from spatialkit.core.fingerprint import INCOMPLETE, Fingerprint
from spatialkit.core.seeding import content_hash
from spatialkit.results.sources import Source


class Player(NamedTuple):
    """Who played some of a source's episodes, as far as the records tell."""

    source: Source
    suite: str
    label: str
    who: tuple[tuple[str, str], ...]  # a fingerprint, with the settings and the model that the server named
    has_replied: bool

    def hashes(self) -> Fingerprint:
        """Its fingerprint after harmless edits. An incomplete hash matches only within its own folder."""
        accepted = {part: self.source.same_as.get(each, each) for part, each in self.who}
        folder = self.source.folder
        return {
            part: f"{each}{folder}" if each.endswith(INCOMPLETE) else each for part, each in accepted.items()
        }


class AgentLabels:
    """The tables' label for each player. With `reuse`, only unlike settings keep players apart."""

    def __init__(self, players: Iterable[Player], titles: dict[Path, str], reuse: bool) -> None:
        self._titles, self._reuse = titles, reuse
        self.split: set[str] = set()  # the labels that only a fingerprint splits
        self._namesakes: defaultdict[tuple[str, str], list[Player]] = defaultdict(list)
        for player in sorted(players, key=lambda each: not each.has_replied):
            if not self._is_corrected(player):
                self._namesakes[player.suite, player.label].append(player)

    def _differences(self, one: Player, other: Player) -> set[str]:
        own, others = one.hashes(), other.hashes()
        parts = {"settings"} if self._reuse else own.keys() & others.keys()
        return {part for part in parts if own[part] != others[part]}

    def replied_beside(self, player: Player) -> list[Player]:
        """The players with this one's label that have replied in its folder."""
        namesakes = self._namesakes[player.suite, player.label]
        return [each for each in namesakes if each.has_replied and each.source is player.source]

    def _is_corrected(self, player: Player) -> bool:
        others = self.replied_beside(player)
        return (
            not player.has_replied
            and bool(others)
            and all(self._differences(player, each) for each in others)
        )

    def of(self, player: Player) -> str | None:
        """Its label, or None if it never replied and has been corrected since."""
        if self._is_corrected(player):
            return None
        notes = set()
        for other in self._namesakes[player.suite, player.label]:
            parts = self._differences(player, other)
            if parts and "settings" not in parts:
                self.split.add(player.label)
            if parts == {"model"}:
                notes.add(player.hashes()["model"])
            elif parts and other.source is not player.source:
                notes.add(self._titles[player.source.folder])
            elif parts:
                notes.add(content_hash(player.hashes() | {"model": ""})[:6])
        return f"{player.label} [{', '.join(sorted(notes))}]" if notes else player.label
