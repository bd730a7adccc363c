"""The progress bar, and the warnings that save a user from paying for a useless sweep."""

import sys
from collections import Counter, defaultdict

from spatialkit.core.notices import is_watched, warn
from spatialkit.sweep.events import Event

_FEWEST_CALLS = 10
_COMMON = 0.2
_WAITING = "Waiting for batches, which can take a day. You may interrupt: the same call collects them later."
_ONLY_REASONING = (
    "a whole reply came as only reasoning, which is never read for an answer, so it is unparsable. "
    "If the server is your own, check that its reasoning parser suits the model."
)
_ADVICE = {
    "truncated": "Raise the agent's max_tokens, or lower its effort.",
    "refused": "They score nothing, and are counted apart.",
    "unparsable": "sk.view shows what it wrote.",
}


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 or amount == 0 else f"${amount:.2g}"


class Progress:
    """Follows a sweep's events. `spent` is what counts against the cap from before the sweep."""

    def __init__(self, total: int, done: int, spent: float, cap: float | None, shown: bool) -> None:
        self.ended: set[str] = set()
        self.errors: dict[str, str] = {}
        self.unplayable: dict[str, str] = {}
        self._spent, self._cap, self._done_before = spent, cap, done
        self._calls, self._has_unpriced = 0, False
        self._counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._warned: set[tuple[str, str]] = set()
        self._batched: dict[str, int] = {}  # requests that are out, for each agent
        self._bar = None
        if shown and done < total:
            from tqdm.auto import tqdm

            interval = 0.5 if is_watched() else 30
            self._bar = tqdm(
                total=total, initial=done, unit="episode", miniters=0, mininterval=interval, smoothing=0
            )

    def take(self, events: list[Event]) -> None:
        for event in events:
            self._count(event)
        if self._bar is not None:
            self._bar.set_postfix_str(self._note(), refresh=False)
            self._bar.update(self._done_before + len(self.ended) - self._bar.n)
        self._warn_early()

    def _count(self, event: Event) -> None:
        kind, subject, text, amount = event
        match kind:
            case "ended" | "error" | "unplayable":
                self.ended.add(subject)
                if kind == "error":
                    self.errors[subject] = text
                elif kind == "unplayable":
                    self.unplayable[subject] = text
            case "reply":
                self._counts[subject].update(["calls", text])
                self._calls += 1
                self._has_unpriced |= amount is None
                self._spent += amount or 0.0
            case "count":
                self._counts[subject][text] += int(amount or 0)
            case "batched":
                if amount and not any(self._batched.values()) and self._bar is not None:
                    self._bar.write(_WAITING, file=sys.stderr)
                self._batched[subject] = int(amount or 0)
            case "unbatched":
                self._warn(
                    subject, kind, "what several batches left unanswered is asked live, at the full price."
                )

    def _note(self) -> str:
        parts = []
        if self._calls:
            spend = dollars(self._spent) + ("" if self._cap is None else f" of {dollars(self._cap)}")
            if self._has_unpriced:
                spend = f"{spend} + unknown" if self._spent else "cost unknown"
            parts += [f"{self._calls:,} calls", spend]
        if batched := sum(self._batched.values()):
            parts.append(f"{batched:,} in batches")
        if failed := len(self.errors) + len(self.unplayable):
            parts.append(f"{failed} failed")
        return ", ".join(parts)

    def _warn_early(self) -> None:
        for agent, counts in self._counts.items():
            if counts["only reasoning"]:
                self._warn(agent, "only reasoning", _ONLY_REASONING)
            for outcome, advice in _ADVICE.items():
                seen = counts["scored" if outcome == "unparsable" else "calls"]
                if seen >= _FEWEST_CALLS and counts[outcome] >= _COMMON * seen:
                    self._warn(agent, outcome, f"{counts[outcome]} of {seen} replies are {outcome}. {advice}")

    def _warn(self, agent: str, topic: str, message: str) -> None:
        if (agent, topic) not in self._warned:
            self._warned.add((agent, topic))
            warn(f"{agent}: {message}")

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
