"""The progress bar, and the warnings that save a user from paying for a useless sweep."""

import sys
from collections import Counter, defaultdict

from spatialkit.core.episode import Json
from spatialkit.core.notices import is_watched, warn

_FEWEST_CALLS = 10
_COMMON = 0.2
_WAITING = "Waiting for batches, which can take a day. You may interrupt: the same call collects them later."
_ADVICE = {
    "truncated": "Raise the agent's max_tokens, or lower its effort.",
    "refused": "They score nothing, and are counted apart.",
    "unparsable": "sk.view shows what it wrote.",
}


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 or amount == 0 else f"${amount:.2g}"


class Progress:
    """Follows a sweep's events."""

    def __init__(
        self, total: int, done: int, costs: list[float | None], cap: float | None, shown: bool
    ) -> None:
        self.ended: set[str] = set()
        self.errors: dict[str, str] = {}
        self.refused: dict[str, str] = {}
        self.capped = False
        self.spent = sum(cost or 0.0 for cost in costs)
        self._calls, self._unpriced, self._cap = len(costs), costs.count(None), cap
        self._counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._warned: set[tuple[str, str]] = set()
        self._done_before = done
        self._batched: dict[str, int] = {}  # requests that are out, for each agent
        self._bar = None
        if shown and done < total:
            from tqdm.auto import tqdm

            interval = 0.5 if is_watched() else 30
            self._bar = tqdm(
                total=total, initial=done, unit="episode", miniters=0, mininterval=interval, smoothing=0
            )

    def take(self, events: list[Json]) -> None:
        for event in events:
            self._count(event)
        if self._bar is not None:
            self._bar.set_postfix_str(self._note(), refresh=False)
            self._bar.update(self._done_before + len(self.ended) - self._bar.n)
        self._warn_early()

    def _count(self, event: Json) -> None:
        if "ended" in event:
            self.ended.add(event["ended"])
            for name, found in (("error", self.errors), ("refused", self.refused)):
                if name in event:
                    found[event["ended"]] = event[name]
        elif "finish" in event:
            self._counts[event["agent"]].update(["calls", event["finish"]])
            self._calls += 1
            self._unpriced += event["cost"] is None
            self.spent += event["cost"] or 0.0
        elif "only_reasoning" in event:
            self._counts[event["agent"]].update(["only_reasoning"])
        elif "batched" in event:
            if event["batched"] and not any(self._batched.values()) and self._bar is not None:
                self._bar.write(_WAITING, file=sys.stderr)
            self._batched[event["agent"]] = event["batched"]
        elif "unbatched" in event and (event["agent"], "unbatched") not in self._warned:
            self._warned.add((event["agent"], "unbatched"))
            warn(f"{event['agent']}: what several batches left unanswered is asked live, at the full price.")
        elif "scored" in event:
            self._counts[event["agent"]].update(scored=event["scored"], unparsable=event["unparsable"])
        self.capped |= "capped" in event

    def _note(self) -> str:
        parts = []
        if self._calls:
            spend = dollars(self.spent) + ("" if self._cap is None else f" of {dollars(self._cap)}")
            if self._unpriced:
                spend = f"{spend} + unknown" if self.spent else "cost unknown"
            parts += [f"{self._calls:,} calls", spend]
        if batched := sum(self._batched.values()):
            parts.append(f"{batched:,} in batches")
        if failed := len(self.errors) + len(self.refused):
            parts.append(f"{failed} failed")
        return ", ".join(parts)

    def _warn_early(self) -> None:
        for agent, counts in self._counts.items():
            if counts["only_reasoning"] and (agent, "only_reasoning") not in self._warned:
                self._warned.add((agent, "only_reasoning"))
                warn(
                    f"{agent}: a whole reply came as only reasoning, which is never read for an answer, so "
                    "it is unparsable. If the server is your own, check that its reasoning parser suits the "
                    "model."
                )
            for fault, advice in _ADVICE.items():
                seen = counts["scored" if fault == "unparsable" else "calls"]
                if (
                    seen >= _FEWEST_CALLS
                    and counts[fault] >= _COMMON * seen
                    and (agent, fault) not in self._warned
                ):
                    self._warned.add((agent, fault))
                    warn(f"{agent}: {counts[fault]} of {seen} replies are {fault}. {advice}")

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
