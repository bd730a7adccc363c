"""The simplest account of each wrong belief in a map.

One wrong place fits some account by luck, so an account needs evidence. It is counted in bits: each wrong
belief that the account puts right adds by how closely it does, and each belief that it fails on takes away.

The values of `beliefs.error_kind` are:
    uncertain: The belief fits all that was shown, so it is no fault.
    mirrored: It is right once flipped about an axis or a diagonal, or left for right in its view.
    turned: It is right once turned by a quarter or a half about the start.
    viewer's frame: It has the position or facing that it had in a view, with ahead taken for north.
    lost pose: It is right from where the agent wrongly believed itself to be.
    wrong heading: No other kind fits, and the agent had its own facing wrong when it first mapped it.
    swapped: It has changed places with another.
    stale: It is kept although a later view ruled it out.
    dropped: It is missing from the map.
    unexplained: None of these fits, as when a distance was misjudged.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

from spatialkit.core.episode import EXPLORE
from spatialkit.core.headings import HEADINGS, from_local, quarter_turns, to_local, turned
from spatialkit.suites.rooms.scoring.maps import within
from spatialkit.suites.rooms.scoring.possible import Possible
from spatialkit.suites.rooms.scoring.timeline import Step, Timeline
from spatialkit.suites.rooms.world.places import Place, Places
from spatialkit.suites.rooms.world.scene import AGENT

UNCERTAIN, UNEXPLAINED, WRONG_HEADING = "uncertain", "unexplained", "wrong heading"
_CELLS = 100  # about how many a wrong belief could have been in
_FACING_BITS = math.log2(3)
_COST_IF_RIGHT, _COST_IF_WRONG = 2, 1  # of a belief that an account fails on
_ENOUGH_FOR_A_MAP, _ENOUGH_FOR_A_VIEW, _ENOUGH_FOR_A_SWAP = 3.5, 8, 3
_ENOUGH_AGAINST_STALE = 12  # a guess that was kept needs no other account
_NORTH = Place(0, 0, "north")


class Frame(NamedTuple):
    """The pose that a belief was laid out from, and the one that it should have been."""

    used: Place
    true: Place
    mirrored: bool = False

    def undo(self, belief: Place, facing_only: bool) -> Place:
        used, true, sign = self.used, self.true, -1 if self.mirrored else 1
        assert used.facing and true.facing
        facing = belief.facing and turned(true.facing, 90 * sign * quarter_turns(used.facing, belief.facing))
        if facing_only:
            return belief._replace(facing=facing)
        right, forward = to_local(belief.x - used.x, belief.y - used.y, used.facing)
        dx, dy = from_local(sign * right, forward, true.facing)
        return Place(true.x + dx, true.y + dy, facing)


def _frames_of_a_map() -> Iterator[tuple[str, Frame]]:
    yield from (("mirrored", Frame(Place(0, 0, heading), _NORTH, True)) for heading in HEADINGS)
    yield from (("turned", Frame(Place(0, 0, heading), _NORTH)) for heading in HEADINGS[1:])


def _frames_of_a_view(viewer: Place, believed: Place) -> list[tuple[str, Frame]]:
    return [
        ("mirrored", Frame(viewer, viewer, True)),
        ("viewer's frame", Frame(_NORTH, viewer)),
        ("viewer's frame", Frame(viewer._replace(facing="north"), viewer)),
        ("lost pose", Frame(believed, viewer)),
    ]


def _strength(account: tuple[float, str, list[str]]) -> float:
    """Rank an account. A lost pose can mimic a turned map and has more freedom, so it counts for less."""
    bits, kind, _ = account
    return round(bits * (0.6 if kind == "lost pose" else 1), 6)


class BeliefErrors:
    """Names the errors of an episode's maps. It is given each step in turn."""

    def __init__(self, timeline: Timeline, possible: Possible) -> None:
        self._timeline, self._possible = timeline, possible
        self._tolerance: int = timeline.options.tolerance
        self._first_view: dict[str, Step] = {}
        self._last_view: dict[str, Step] = {}
        self._shown_again: set[str] = set()  # since the changes
        self._frames: dict[int, list[tuple[str, Frame]]] = {}  # by turn
        self._guesses: dict[str, Place] = {}  # beliefs that fitted the evidence once, and are still held
        # Whether the first map after an entity's latest view had the agent facing the wrong way.
        self._misoriented: dict[str, bool] = {}

    def kinds(self, step: Step, ideal: Places) -> dict[str, str]:
        """Name the error of each wrong belief about a seen entity. `ideal` is empty if it is not known."""
        if step.turn:
            for seen in step.turn.seen:
                self._first_view.setdefault(seen.name, step)
                self._last_view[seen.name] = step
                self._misoriented.pop(seen.name, None)
        if step.turn and step.phase != EXPLORE:
            self._shown_again.update(step.turn.shown)
        self._frames[step.number] = _frames_of_a_view(step.truth[AGENT], self._pose_used(step))
        if not step.probed:
            return {}
        if not step.probed.map.parsed:
            return dict.fromkeys(step.first_seen, step.probed.outcome)
        places, kinds, faulty = step.probed.places, {}, []
        is_misoriented = self._pose_used(step).facing != step.pose.facing
        self._misoriented = dict.fromkeys(self._last_view, is_misoriented) | self._misoriented
        for name in step.first_seen:
            belief, true = places.get(name), step.truth[name]
            if belief and within(belief, true, self._tolerance) and true.facing in (None, belief.facing):
                continue
            if ideal and belief == ideal.get(name):
                kinds[name] = UNCERTAIN
            elif belief is None:
                kinds[name] = "dropped"
            elif kind := self._outdated(step, name, belief):
                kinds[name] = kind
            elif self._is_sound(step, name, belief):
                kinds[name] = UNCERTAIN
            else:
                faulty.append(name)
                is_held = self._guesses.get(name) == belief and true.facing in (None, belief.facing)
                kinds[name] = "stale" if is_held else UNEXPLAINED
        self._guesses = {n: places[n] for n in places if kinds.get(n) in (UNCERTAIN, "stale")}
        if faulty:
            accounts = [*self._wrong_frames(step, faulty), *self._swaps(step, faulty)]
            # The strongest goes first, and of equals the simplest, which is listed first.
            explained: dict[str, str] = {}
            for bits, kind, names in sorted(accounts, key=_strength, reverse=True):
                taken = (name for name in names if kinds[name] != "stale" or bits >= _ENOUGH_AGAINST_STALE)
                explained = dict.fromkeys(taken, kind) | explained
            kinds |= explained
        for name in faulty:
            if kinds[name] == UNEXPLAINED and self._misoriented.get(name):
                kinds[name] = WRONG_HEADING
        return kinds

    def _pose_used(self, step: Step) -> Place:
        """The agent's own entry in its map if the evidence rules that out, and otherwise its true pose."""
        true = step.truth[AGENT]
        believed = step.probed.places.get(AGENT, true) if step.probed else true
        believed = believed._replace(facing=believed.facing or true.facing)
        anchor = step.turn.anchor if step.turn else AGENT
        is_near = within(believed, true, self._tolerance) or self._possible.allows(anchor, believed)
        return true if is_near and believed.facing == true.facing else believed

    def _outdated(self, step: Step, name: str, belief: Place) -> str | None:
        """Name the error of believing a changed object as it was. It is stale only once shown again."""
        before = self._timeline.explored
        if step.phase == EXPLORE or before.truth[name] == step.truth[name]:
            return None
        was, true = before.truth[name], step.truth[name]
        old = [was, *filter(None, [before.probed.places.get(name) if before.probed else None])]
        if was[:2] == true[:2]:
            is_kept = belief.facing != true.facing and any(belief.facing == place.facing for place in old)
        else:
            is_kept = any(within(belief, place, self._tolerance) for place in old)
        if not is_kept:
            return None
        return "stale" if name in self._shown_again else UNCERTAIN

    def _position_bits(self, step: Step, name: str, place: Place) -> float | None:
        """The evidence in a place being right or possible, in bits. None if it is neither."""
        if within(place, step.truth[name], 0):
            return math.log2(_CELLS)
        counts = [(2 * self._tolerance + 1) ** 2] if within(place, step.truth[name], self._tolerance) else []
        if self._possible.allows(name, place):
            counts.append(self._possible.count(name) or 1)
        return max(0.0, math.log2(_CELLS / min(counts))) if counts else None

    def _is_sound(self, step: Step, name: str, place: Place) -> bool:
        facing = step.truth[name].facing
        return facing in (None, place.facing) and self._position_bits(step, name, place) is not None

    def _gain(self, step: Step, name: str, belief: Place, undone: Place) -> float | None:
        """The evidence from a faulty belief; None if undoing the error does not put it right."""
        bits, facing = self._position_bits(step, name, undone), step.truth[name].facing
        if bits is None:
            return None
        turned_back = _FACING_BITS if belief.facing != facing == undone.facing and facing else 0
        if self._position_bits(step, name, belief) is None:
            return bits + turned_back
        return turned_back or None

    def _rules(self, step: Step, names: list[str]) -> Iterator[tuple[str, Mapping[str, Frame], bool]]:
        """An error, the frame that it gives each entity, and whether it touches only facings."""
        for kind, frame in (*_frames_of_a_map(), *self._frames[step.number][1::2]):
            yield kind, dict.fromkeys(names, frame), False
        for views in self._first_view, self._last_view:
            for index, (kind, _) in enumerate(self._frames[step.number]):
                own = {name: self._frames[views[name].number][index][1] for name in names if name in views}
                yield kind, own, False
                if index < 2:
                    yield kind, own, True

    def _wrong_frames(self, step: Step, faulty: list[str]) -> Iterator[tuple[float, str, list[str]]]:
        """Each error that the whole map bears out, or else the entities that one view first showed."""
        assert step.probed
        places = step.probed.places
        names = [name for name in step.first_seen if name in places]
        for kind, frames, facing_only in self._rules(step, names):
            gains = {}
            for name in faulty:
                undone = frames[name].undo(places[name], facing_only) if name in frames else places[name]
                if (gain := self._gain(step, name, places[name], undone)) is not None:
                    gains[name] = gain
            if sum(gains.values()) < _ENOUGH_FOR_A_MAP:
                continue
            by_view: dict[int, float] = defaultdict(float)
            for name, frame in frames.items():
                if name in faulty:
                    by_view[step.first_seen[name]] += gains.get(name, -_COST_IF_WRONG)
                elif not self._is_sound(step, name, frame.undo(places[name], facing_only)):
                    by_view[step.first_seen[name]] -= _COST_IF_RIGHT
            if (bits := sum(by_view.values())) >= _ENOUGH_FOR_A_MAP:
                yield bits, kind, list(gains)
            for view, bits in by_view.items():
                if bits >= _ENOUGH_FOR_A_VIEW:
                    shown = [name for name in gains if step.first_seen[name] == view]
                    yield bits - _ENOUGH_FOR_A_VIEW + _ENOUGH_FOR_A_MAP, kind, shown

    def _swaps(self, step: Step, faulty: list[str]) -> Iterator[tuple[float, str, list[str]]]:
        assert step.probed
        places = step.probed.places
        for a, b in combinations(faulty, 2):
            one = self._gain(step, a, places[a], places[b])
            other = one and self._gain(step, b, places[b], places[a])
            if one and other and (bits := one + other - math.log2(len(faulty))) >= _ENOUGH_FOR_A_SWAP:
                yield bits, "swapped", [a, b]
